//! The threads that are loaded, and their files.

use std::collections::BTreeSet;

use agents_sdk::live::{self, KnownSession, Observation, Process};
use agents_sdk::{Timestamp, files, jsonl, time};

use crate::file_name::{FileName, created_at};
use crate::records::Header;

const DAY: Timestamp = 24 * 60 * 60 * 1000;

pub struct Thread<'a> {
    /// Until the first prompt it has no sources, and its `cwd` is empty.
    pub session: KnownSession,
    pub parent_id: Option<String>,
    /// Unknown where locks cannot be seen.
    pub holder: Option<&'a Process>,
}

/// A thread's lock file.
struct Lock<'a> {
    path: String,
    holder: Option<&'a Process>,
}

/// The roots and paths of rollouts, oldest first.
type Rollouts<'a> = BTreeSet<(&'a str, String)>;

/// The threads whose locks are held; in a version without locks, those that one of `clients` may have.
pub fn loaded<'a>(observation: &'a Observation, clients: &[&Process]) -> Vec<Thread<'a>> {
    let Some(locks) = locks(observation) else { return recent(observation, clients) };
    let locks: Vec<_> = locks.iter().filter_map(|lock| Some((id_of_lock(&lock.path)?, lock))).collect();
    if locks.is_empty() {
        return Vec::new();
    }
    let rollouts = rollouts(observation, locks.iter().filter_map(|(id, _)| created_at(id)));
    locks.iter().map(|(id, lock)| Thread::read(id, &rollouts, Some(lock))).collect()
}

/// None for a version that has no locks.
fn locks(observation: &Observation) -> Option<Vec<Lock<'_>>> {
    if !observation.locks.is_empty() {
        let holder = |pid| observation.processes.iter().find(|process| process.pid == pid);
        let held = observation.locks.iter().map(|lock| Lock { path: lock.path.clone(), holder: holder(lock.pid) });
        return Some(held.filter(|lock| lock.holder.is_some()).collect());
    }
    let mut locks = Vec::new();
    for folder in observation.roots.iter().map(|root| format!("{root}/thread-writer-locks")) {
        let paths = files::entries(&folder).into_iter().flatten().map(|name| format!("{folder}/{name}"));
        locks.extend(paths.map(|path| Lock { path, holder: None }));
    }
    // Where nothing shows who holds a lock, the file must do, though it outlives a kill.
    (!locks.is_empty()).then(|| if observation.sees_locks() { Vec::new() } else { locks })
}

fn recent<'a>(observation: &'a Observation, clients: &[&Process]) -> Vec<Thread<'a>> {
    let resumed = clients.iter().filter_map(|client| created_at(client.resumed()?));
    let rollouts = rollouts(observation, resumed.chain(clients.iter().map(|client| client.started_at)));
    let is_recent = |(root, path): &&(&str, String)| {
        let modified_at = live::source(root, path).map(|source| source.modified_at);
        clients.iter().any(|client| modified_at >= Some(client.started_at) || client.resumed() == id_of_rollout(path))
    };
    let ids = distinct(rollouts.iter().filter(is_recent).filter_map(|(_, path)| id_of_rollout(path)));
    ids.into_iter().map(|id| Thread::read(id, &rollouts, None)).collect()
}

impl<'a> Thread<'a> {
    fn read(id: &str, rollouts: &Rollouts, lock: Option<&Lock<'a>>) -> Self {
        let own = rollouts.iter().filter(|(_, path)| id_of_rollout(path) == Some(id));
        let sources: Vec<_> = own.filter_map(|(root, path)| live::source(root, path)).collect();
        let header = |source| jsonl::torn_header(source).or_else(|| live::records(&source.path).next());
        let Header { timestamp, payload: meta } = sources.first().and_then(header).unwrap_or_default();
        let parent_id = meta.is_subagent().then(|| meta.spawner().unwrap_or_default().to_owned());
        let started_at = created_at(id).or_else(|| time::parse(&timestamp));
        // Resuming a thread need not write to it, but makes its lock file.
        let loaded_at = lock.and_then(|lock| files::stat(&lock.path).ok()).map(|file| file.modified_at);
        let updated_at = sources.iter().map(|source| source.modified_at).max().max(loaded_at).or(started_at);
        let session = KnownSession {
            session_id: id.into(),
            cwd: meta.cwd.unwrap_or_default(),
            title: None,
            started_at,
            updated_at,
            sources,
        };
        Self { session, parent_id, holder: lock.and_then(|lock| lock.holder) }
    }
}

/// The files of the days around `times`, those of today, where a rewind adds one, and those that the index knows.
fn rollouts<'a>(observation: &'a Observation, times: impl Iterator<Item = Timestamp>) -> Rollouts<'a> {
    // Folders are named in local time, which is within a day of UTC.
    let days = times.chain([observation.now]).flat_map(|time| [time - DAY, time, time + DAY]);
    let days = days.filter_map(|time| jiff::Timestamp::from_millisecond(time).ok());
    let days = distinct(days.map(|time| jiff::tz::Offset::UTC.to_datetime(time).date()));
    let known = observation.sessions.iter().flat_map(|session| &session.sources);
    let mut found: BTreeSet<_> = known.map(|source| (source.root.as_str(), source.path.clone())).collect();
    for (root, day) in observation.roots.iter().flat_map(|root| days.iter().map(move |day| (root, day))) {
        let folder = format!("{root}/sessions/{}/{:02}/{:02}", day.year(), day.month(), day.day());
        found.extend(
            files::entries(&folder).into_iter().flatten().map(|name| (root.as_str(), format!("{folder}/{name}"))),
        );
    }
    found
}

/// A few items, each once. A set of each type would add a sort and a tree to the component.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

fn id_of_lock(path: &str) -> Option<&str> {
    files::name(path).strip_suffix(".lock").filter(|id| !id.starts_with('.'))
}

fn id_of_rollout(path: &str) -> Option<&str> {
    FileName::parse(files::name(path)).filter(|_| path.ends_with(".jsonl")).map(|name| name.thread)
}
