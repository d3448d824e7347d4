//! Running an adapter natively, in `cargo test`.
//!
//! These functions panic where the adapter fails, as a test should. They read one source at a time; how sources
//! merge, and the sandbox itself, are for `agents adapter check`.

mod check;
pub(crate) mod database;
pub(crate) mod disk;
mod scene;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::bindings::exports::agents::adapter::scanner::{Fragment, Merge};
use crate::{Adapter, Recorder, Relation, SessionSources, Source, Timestamp, Tokens, TranscriptRequest, Turn, files};

pub use check::{Sample, assert_expected, check, outline, sources};
pub use scene::Scene;

/// What a scan of one source found.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scan {
    /// In order of their ids.
    pub sessions: Vec<Session>,
    /// What the user would be told.
    pub warnings: Vec<String>,
}

/// A session, as far as one source tells of it. The fields are those of `agents list --json`.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Session {
    pub session_id: String,
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub model: Option<String>,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub parent: Option<(String, Relation)>,
    pub badges: Vec<String>,
    /// The role in which each key is offered.
    pub link_keys: BTreeMap<String, String>,
    pub prompts: usize,
    pub tool_calls: usize,
    pub usage: Tokens,
}

/// The file at `path` within the data root `root`, as the host would offer it.
pub fn source(root: impl AsRef<Path>, path: &str) -> Source {
    let root = std::path::absolute(root).expect("a root").to_string_lossy().replace('\\', "/");
    let path = format!("{root}/{path}");
    let files::Metadata { size, modified_at, .. } = files::stat(&path).unwrap_or_else(|error| panic!("{error}"));
    Source { path, root, size, modified_at }
}

/// Scans a source from its start.
pub fn scan<A: Adapter>(source: &Source) -> Scan {
    let mut account = Account::default();
    account.scan::<A>(source);
    Scan { sessions: sessions(account.fragments), warnings: account.warnings }
}

/// What a host would hold of one source.
#[derive(Default)]
struct Account {
    fragments: Vec<Fragment>,
    warnings: Vec<String>,
    state: Option<Vec<u8>>,
}

impl Account {
    fn scan<A: Adapter>(&mut self, source: &Source) {
        self.try_scan::<A>(source).unwrap_or_else(|error| panic!("{}: {error}", source.path));
    }

    fn try_scan<A: Adapter>(&mut self, source: &Source) -> crate::Result<()> {
        loop {
            let mut recorder = Recorder::for_scan(self.state.clone());
            A::read(source, &mut recorder)?;
            let result = recorder.into_scan_result();
            if self.state.is_none() {
                self.fragments.clear();
            }
            self.fragments.extend(result.fragments);
            (self.warnings, self.state) = (result.warnings, result.state);
            if !result.more {
                return Ok(());
            }
        }
    }
}

fn sessions(fragments: Vec<Fragment>) -> Vec<Session> {
    let mut by_session = BTreeMap::<String, Vec<Fragment>>::new();
    for fragment in fragments {
        by_session.entry(fragment.session_id.clone()).or_default().push(fragment);
    }
    by_session.into_values().filter_map(sum).collect()
}

/// The transcript of a session that has these sources and no ancestors.
pub fn transcript<A: Adapter>(session_id: &str, sources: &[Source]) -> Vec<Turn> {
    let session = SessionSources { session_id: session_id.to_owned(), sources: sources.to_vec() };
    transcript_of::<A>(&TranscriptRequest { session, ancestors: Vec::new(), attributes: Vec::new() })
}

/// The transcript that answers any request.
pub fn transcript_of<A: Adapter>(request: &TranscriptRequest) -> Vec<Turn> {
    let mut recorder = Recorder::for_transcript(&request.session.session_id);
    A::transcript(request, &mut recorder).unwrap_or_else(|error| panic!("{error}"));
    recorder.into_turns()
}

fn sum(fragments: Vec<Fragment>) -> Option<Session> {
    if fragments.last()?.merge == Merge::Remove {
        return None;
    }
    let last_start = |merges: &[Merge]| fragments.iter().rposition(|fragment| merges.contains(&fragment.merge));
    let told = &fragments[last_start(&[Merge::Replace, Merge::Remove]).unwrap_or(0)..];
    let counted = &fragments[last_start(&[Merge::Replace, Merge::Remove, Merge::Recount]).unwrap_or(0)..];
    let last = |fact: fn(&Fragment) -> &Option<String>| told.iter().rev().find_map(|fragment| fact(fragment).clone());
    let prompts = || counted.iter().flat_map(|fragment| &fragment.prompts);
    let task = counted.iter().find_map(|fragment| fragment.task.clone());
    let first_prompt = prompts().map(|prompt| prompt.text.clone()).find(|text| !text.is_empty()).or(task);
    let mut badges = HashSet::new();
    Some(Session {
        session_id: told[0].session_id.clone(),
        title: last(|f| &f.user_title).or(last(|f| &f.agent_title)).or(first_prompt.clone()),
        first_prompt,
        cwd: told.iter().find_map(|fragment| fragment.cwd.clone()),
        git_branch: last(|f| &f.git_branch),
        model: last(|f| &f.model),
        started_at: counted.iter().filter_map(|fragment| fragment.started_at).min(),
        updated_at: counted.iter().filter_map(|fragment| fragment.updated_at).max(),
        parent: told.iter().rev().find_map(|f| f.parent.clone()).map(|parent| (parent.session_id, parent.relation)),
        badges: counted.iter().flat_map(|f| f.badges.clone()).filter(|badge| badges.insert(badge.clone())).collect(),
        link_keys: told.iter().flat_map(|f| f.link_keys.clone()).map(|link| (link.key, link.role)).collect(),
        prompts: distinct(prompts().map(|prompt| &prompt.key)),
        tool_calls: distinct(counted.iter().flat_map(|fragment| &fragment.tool_calls)),
        usage: usage(counted),
    })
}

fn distinct<'a>(keys: impl Iterator<Item = &'a Option<String>>) -> usize {
    let mut seen = HashSet::new();
    keys.filter(|key| key.is_none() || seen.insert(*key)).count()
}

fn usage(fragments: &[Fragment]) -> Tokens {
    let mut calls: Vec<_> = fragments.iter().flat_map(|fragment| &fragment.calls).collect();
    calls.sort_by_key(|call| call.tokens.output);
    let (mut seen, mut total) = (HashSet::new(), Tokens::default());
    for call in calls.into_iter().rev().filter(|call| call.key.is_none() || seen.insert(&call.key)) {
        total += call.tokens;
    }
    total
}
