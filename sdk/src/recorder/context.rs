//! What the events that follow belong to: which session and part, which time and model, and whose history.

use super::billing::CALL;
use super::{Context, Recorder, Turns, set};
use crate::Timestamp;
use crate::bindings::exports::agents::adapter::scanner::Merge;

/// Choosing the session.
impl Recorder {
    /// Attributes what follows to this session, and forgets the time, model and part of any other.
    pub fn session(&mut self, id: &str) {
        if self.context.session_id != id || self.transcript.is_some() {
            self.context = Context { session_id: id.to_owned(), ..Context::default() };
            self.is_open = false;
        }
    }

    /// Says which part of the session this source holds. Parts add up; by default there is one, named `""`.
    ///
    /// Where several sources give the same part, only that of the highest `rank` counts.
    pub fn part(&mut self, name: &str, rank: u32) {
        if self.context.part != name || self.context.rank != rank {
            (self.context.part, self.context.rank, self.is_open) = (name.to_owned(), rank, false);
        }
    }

    /// As [`part`](Self::part), for a source that only adds to a session and does not show that it exists.
    pub fn supplement(&mut self, name: &str) {
        self.part(name, 0);
        self.context.is_supplement = true;
    }

    /// Drops all that this source has said about the session, in earlier scans too, so that it can be told anew.
    pub fn restart(&mut self) {
        *self.fragment() = self.empty_fragment(Merge::Replace);
        if let Some(turns) = self.turns() {
            *turns = Turns::default();
        }
    }

    /// Says that the session is no longer in this source.
    pub fn remove(&mut self) {
        *self.fragment() = self.empty_fragment(Merge::Remove);
        self.is_open = false;
    }

    /// The session whose transcript is being read, or `None` during a scan, when texts may be left out.
    pub fn wanted(&self) -> Option<&str> {
        self.transcript.as_ref().map(|(id, _)| id.as_str())
    }
}

/// Dating and attributing what follows.
impl Recorder {
    /// Dates what follows, and widens the session's time span. `None` leaves the time as it was.
    pub fn at(&mut self, time: impl Into<Option<Timestamp>>) {
        let time = time.into();
        if let Some(forked_at) = self.context.forked_at {
            self.context.is_inherited = time.is_none_or(|time| time < forked_at);
            self.context.forked_at = self.context.is_inherited.then_some(forked_at);
        }
        let Some(time) = time else { return };
        self.context.time = Some(time);
        if !self.context.is_inherited {
            let fragment = self.primary();
            fragment.started_at = Some(fragment.started_at.map_or(time, |start| start.min(time)));
            fragment.updated_at = fragment.updated_at.max(Some(time));
        }
    }

    /// Names the model of the replies and calls that follow.
    pub fn model(&mut self, model: &str) {
        if !model.is_empty() {
            set(&mut self.context.model, model);
            if !self.context.is_supplement {
                set(&mut self.fragment().model, model);
            }
        }
    }

    /// Says whether what follows is the parent's history, which is shown but not counted.
    pub fn inherited(&mut self, is_inherited: bool) {
        self.context.is_inherited = is_inherited;
    }

    /// Says that what follows is [inherited](Self::inherited) until something is [dated](Self::at) at this time or later.
    pub fn forked_at(&mut self, time: impl Into<Option<Timestamp>>) {
        self.context.forked_at = time.into();
    }

    /// Says that everything up to here, in earlier scans too, was the parent's history.
    pub fn inherited_so_far(&mut self) {
        let fragment = self.fragment();
        (fragment.prompts, fragment.tool_calls, fragment.calls, fragment.badges) = Default::default();
        fragment.attributes.retain(|(name, _)| !name.starts_with(CALL));
        (fragment.task, fragment.started_at, fragment.updated_at) = (None, None, None);
        if fragment.merge == Merge::Update {
            fragment.merge = Merge::Recount;
        }
        if let Some(turns) = self.turns() {
            turns.inherit_all();
        }
    }
}
