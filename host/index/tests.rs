//! The store by itself, fed with made-up scans.

use std::path::Path;

use rusqlite::ffi;

use super::*;
use crate::model::fragment::{Activity, Call, Calls, Change, Fragment, Merge, Tariff, key};
use crate::model::session::Relation;
use crate::model::source::{Source, Stamp};
use crate::model::time::Time;
use crate::model::tokens::Tokens;

const AGENT: &str = "a";

fn scope(key: &str, is_passing: bool) -> [Scope; 1] {
    [Scope { agent: AGENT.to_owned(), key: key.to_owned(), is_passing, ..Scope::default() }]
}

fn open(folder: &Path) -> Index {
    let mut index = Index::open(folder);
    index.select(scope("usual", false)).unwrap();
    index
}

fn source(session: &str, size: u64) -> Source {
    Source { path: format!("/{session}"), stamp: Stamp { size, ..Stamp::default() }, ..Source::default() }
}

/// A file of one session, which ends at its number of calls. Each has one token of output.
fn scanned(session: &str, calls: &[&str]) -> Scanned {
    let tokens = Tokens { output: 1, ..Tokens::default() };
    let list = calls.iter().map(|name| Call { key: key(Some(name)), tokens, ..Call::default() }).collect();
    let (updated_at, tariffs) = (Time::from_millis(calls.len() as i64), vec![Tariff::default()]);
    let activity = Activity { updated_at, calls: Calls { tariffs, list }, ..Activity::default() };
    let fragment = Fragment { primary: true, activity, ..Fragment::default() };
    Scanned {
        source: source(session, calls.len() as u64),
        resumed_at: None,
        keeps_earlier: false,
        changes: vec![Change { session_id: session.to_owned(), part: String::new(), merge: Merge::Update, fragment }],
        warnings: Vec::new(),
        dependencies: Vec::new(),
        has_forgotten: false,
        checkpoint: None,
    }
}

fn store(index: &Index, scanned: Scanned) -> Result<bool> {
    let mut batch = index.batch()?;
    let is_stored = batch.store(AGENT, scanned)?;
    batch.finish()?;
    index.settle_forks(AGENT).map(|()| is_stored)
}

fn remove(index: &Index, session: &str) {
    let mut batch = index.batch().unwrap();
    batch.remove(AGENT, &format!("/{session}")).unwrap();
    batch.finish().and_then(|()| index.settle_forks(AGENT)).unwrap();
}

fn output(index: &Index, session: &str) -> Option<u64> {
    index.row(AGENT, session).unwrap().map(|row| row.summary.usage.output)
}

#[test]
fn only_the_first_of_two_runs_adds_what_was_appended() {
    let folder = tempfile::tempdir().unwrap();
    let index = open(folder.path());
    store(&index, scanned("s", &["x"])).unwrap();
    let resumed_at = index.checkpoint(AGENT, "/s").unwrap().map(|(revision, _)| revision);
    let appended = |call| Scanned { resumed_at, keeps_earlier: true, ..scanned("s", &[call]) };
    assert_eq!(["y", "z"].map(|call| store(&index, appended(call)).unwrap()), [true, false]);
    assert_eq!(output(&index, "s"), Some(2));
}

#[test]
fn only_sources_that_differ_are_unsure() {
    let folder = tempfile::tempdir().unwrap();
    let index = open(folder.path());
    ["same", "grown", "gone"].into_iter().for_each(|session| assert!(store(&index, scanned(session, &[])).unwrap()));
    let found = vec![source("same", 0), source("grown", 1), source("new", 0)];
    let Comparison { unsure, gone } = index.compare(AGENT, found, index.marks(AGENT).unwrap()).unwrap();
    let unsure: Vec<_> = unsure.iter().map(|(source, known)| (&*source.path, known.is_some())).collect();
    assert_eq!((unsure, gone), (vec![("/grown", true), ("/new", false)], vec!["/gone".to_owned()]));
}

#[test]
fn a_copied_call_counts_in_the_fork_once_its_owner_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    let index = open(folder.path());
    store(&index, scanned("fork", &["x", "y", "z"])).unwrap();
    store(&index, scanned("parent", &["x", "y"])).unwrap();
    assert_eq!([output(&index, "parent"), output(&index, "fork")], [Some(2), Some(1)]);
    remove(&index, "parent");
    assert_eq!([output(&index, "parent"), output(&index, "fork")], [None, Some(3)]);
}

#[test]
fn children_and_changes_are_found_without_reading_other_sessions() {
    let folder = tempfile::tempdir().unwrap();
    let (index, mut position) = (open(folder.path()), Position::default());
    ["stranger", "gone"].into_iter().for_each(|session| assert!(store(&index, scanned(session, &[])).unwrap()));
    assert!(index.changes(&mut position).is_ok_and(|all| all.is_whole && all.versions.len() == 2));
    let mut child = scanned("child", &[]);
    child.changes[0].fragment.parent = Some(("parent".to_owned(), Relation::Subagent));
    store(&index, child).unwrap();
    remove(&index, "gone");
    index.db.execute("UPDATE sessions SET summary = x'ff' WHERE session = 'stranger'", []).unwrap();

    let [child] = &index.children(AGENT, "parent").unwrap()[..] else { panic!("not one child") };
    let changes = index.changes(&mut position).unwrap();
    assert_eq!(changes.versions, [("a::child".to_owned(), Some(child.version)), ("a::gone".to_owned(), None)].into());
    assert!(!changes.is_whole && index.changes(&mut position).unwrap().versions.is_empty());
}

#[test]
fn the_version_changes_with_a_file_even_if_no_count_does() {
    let folder = tempfile::tempdir().unwrap();
    let index = open(folder.path());
    let version = |size| {
        store(&index, Scanned { source: source("s", size), ..scanned("s", &["x"]) }).unwrap();
        index.row(AGENT, "s").unwrap().unwrap().version
    };
    let [first, again, grown] = [1, 1, 2].map(version);
    assert!(first == again && first != grown);
}

#[test]
fn scopes_are_kept_by_use_and_passing_ones_never_push_out_the_usual() {
    let folder = tempfile::tempdir().unwrap();
    let mut index = open(folder.path());
    store(&index, scanned("s", &["x"])).unwrap();
    let mut after = |others: &[&str], is_passing| {
        others.iter().for_each(|key| index.select(scope(key, is_passing)).unwrap());
        index.select(scope("usual", false)).unwrap();
        output(&index, "s")
    };
    assert_eq!(after(&["p1", "p2", "p3", "p4"], true), Some(1));
    assert_eq!([after(&["1", "2"], false), after(&["3", "4"], false)], [Some(1); 2]);
    assert_eq!(after(&["5", "6", "7"], false), None);
}

#[test]
fn a_locked_file_is_taken_up_again_at_the_first_question_after_it_is_free() {
    let folder = tempfile::tempdir().unwrap();
    let (mut index, other) = (open(folder.path()), open(folder.path()));
    store(&index, scanned("s", &["x"])).unwrap();
    let lock = other.batch().unwrap();
    assert!(index.recover(&store(&index, scanned("t", &[])).unwrap_err()));
    index.begin_question();
    assert_eq!(index.path(), None);
    drop(lock);
    index.begin_question();
    index.select(scope("usual", false)).unwrap();
    assert_eq!((index.path(), output(&index, "s")), (other.path(), Some(1)));
}

#[test]
fn running_out_of_memory_is_no_damage() {
    let folder = tempfile::tempdir().unwrap();
    let mut index = open(folder.path());
    store(&index, scanned("s", &["x"])).unwrap();
    let mut after = |code| {
        assert!(index.recover(&Fault(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None))));
        index.select(scope("usual", false)).unwrap();
        output(&index, "s")
    };
    assert_eq!([after(ffi::SQLITE_NOMEM), after(ffi::SQLITE_CORRUPT)], [Some(1), None]);
}

#[test]
fn the_index_of_another_version_stays_until_it_is_abandoned() {
    let folder = tempfile::tempdir().unwrap();
    let [recent, old] = ["index.sqlite", "index-1.sqlite"].map(|name| folder.path().join(name));
    std::fs::write(&recent, "another version's").unwrap();
    std::fs::File::create(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(open(folder.path()).path().is_some());
    assert_eq!((std::fs::read(recent).unwrap().len(), old.exists()), (17, false));
}
