//! Running an adapter natively, in `cargo test`.
//!
//! These functions panic where the adapter fails, as a test should. How the calls that sessions share are settled, and
//! the sandbox itself, are for `agents adapter check`.

mod account;
mod check;
pub(crate) mod database;
pub(crate) mod disk;
mod merge;
mod outline;
mod sample;
mod scene;

use std::collections::BTreeMap;

use crate::{Adapter, Recorder, Relation, SessionSources, Source, Timestamp, Tokens, TranscriptRequest, Turn};
use account::Account;

pub use check::{assert_expected, check};
pub use outline::outline;
pub use sample::{Sample, source, sources};
pub use scene::Scene;

/// What scanning found.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scan {
    /// In order of their ids.
    pub sessions: Vec<Session>,
    /// What the user would be told.
    pub warnings: Vec<String>,
}

/// A session, as far as the scanned sources tell of it.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Session {
    /// The agent's own id for it.
    pub session_id: String,
    /// The user's title, else the agent's, else the first prompt.
    pub title: Option<String>,
    /// The start of its first prompt, or else of its task.
    pub first_prompt: Option<String>,
    /// The folder in which it started, or to which it was moved.
    pub cwd: Option<String>,
    /// The latest branch.
    pub git_branch: Option<String>,
    /// The latest model.
    pub model: Option<String>,
    /// The earliest time of its own.
    pub started_at: Option<Timestamp>,
    /// The latest time of its own.
    pub updated_at: Option<Timestamp>,
    /// The `session_id` of its parent, and what it is to that.
    pub parent: Option<(String, Relation)>,
    /// Whether it is a sub-agent, with or without a parent.
    pub is_subagent: bool,
    /// Each once, in the order in which they were earned.
    pub badges: Vec<String>,
    /// The role in which each key is offered.
    pub link_keys: BTreeMap<String, String>,
    /// How many it has of its own.
    pub prompts: usize,
    /// How many it has of its own.
    pub tool_calls: usize,
    /// The sum of its own calls.
    pub usage: Tokens,
}

/// Scans a source from its start.
pub fn scan<A: Adapter>(source: &Source) -> Scan {
    let mut account = Account::default();
    account.scan::<A>(source);
    let sessions = merge::sessions(&[(&source.path, &account.fragments)]);
    Scan { sessions: sessions.into_iter().map(|(session, _)| session).collect(), warnings: account.warnings }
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
