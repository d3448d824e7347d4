//! The facts of live state that the contract has no field for.

use super::{LiveSession, Process};
use crate::Limit;

const OUTCOME: &str = "outcome";
const UNSETTLED: &str = "unsettled";
const SHARED: &str = "shared";

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The agent finished its reply.
    Done,
    /// The user stopped it.
    Interrupted,
    /// An error stopped it.
    Failed,
}

impl Outcome {
    fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
        }
    }
}

impl LiveSession {
    /// How its last turn ended, if it is ready and that is known.
    pub fn outcome(&self) -> Option<Outcome> {
        let name = find(&self.attributes, OUTCOME)?;
        [Outcome::Done, Outcome::Interrupted, Outcome::Failed].into_iter().find(|outcome| outcome.name() == name)
    }

    /// Whether its outcome or its question is about to be written. The host waits a moment before it tells of it.
    pub fn is_unsettled(&self) -> bool {
        find(&self.attributes, UNSETTLED).is_some()
    }

    /// Says that its process also serves other sessions, so that the user is not told to end it.
    pub fn shared(self) -> Self {
        self.with(SHARED, "closed")
    }

    /// As [`shared`](Self::shared), for a session with no terminal, which the manifest's resume command attaches to.
    pub fn attachable(self) -> Self {
        self.with(SHARED, "attachable")
    }

    /// Adds a reading of a quota that only the running agent shows, as of now.
    pub fn with_limit(self, limit: &Limit) -> Self {
        limit.attributes(None).fold(self, |session, (name, value)| session.with(&name, &value))
    }

    /// Adds how many tokens its latest request sent, and how many its model can be sent.
    pub fn with_context(self, used: Option<u64>, window: Option<u64>) -> Self {
        let facts =
            [("context.used", used), ("context.window", window)].into_iter().filter_map(|(name, it)| Some((name, it?)));
        facts.fold(self, |session, (name, tokens)| session.with(name, &tokens.to_string()))
    }

    pub(super) fn with_outcome(self, outcome: Option<Outcome>) -> Self {
        self.with(OUTCOME, outcome.map_or("unknown", Outcome::name))
    }

    /// Says that its details may be a moment behind its state. The host then waits briefly before it tells of a change.
    pub fn unsettled(self) -> Self {
        self.with(UNSETTLED, "true")
    }

    pub(super) fn with(mut self, name: &str, value: &str) -> Self {
        self.attributes.retain(|(other, _)| other != name);
        self.attributes.push((name.to_owned(), value.to_owned()));
        self
    }
}

impl Process {
    /// The session that it had when it was last seen, if the host is asking only how that session's turn ended.
    ///
    /// The process may be gone by now. Report the session, even if one that is ready would otherwise be left out.
    pub fn last_session(&self) -> Option<&str> {
        find(&self.attributes, "last-session")
    }

    /// The session that `agents resume` started it on.
    pub(super) fn launched_on(&self) -> Option<&str> {
        find(&self.attributes, "resumed")
    }
}

fn find<'a>(attributes: &'a [(String, String)], name: &str) -> Option<&'a str> {
    attributes.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
}
