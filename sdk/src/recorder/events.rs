//! How turns go on and end. That bears on a transcript, and on the state of a session that is running.

use std::collections::HashSet;

use super::Recorder;
use crate::live::Step;

/// The course of a turn. Prompts, replies, tool calls and results tell of it by themselves.
impl Recorder {
    /// The agent finished its reply, and is back at its prompt.
    pub fn turn_ended(&mut self) {
        self.step(Step::End(None));
    }

    /// The user stopped the turn. Pending tool calls are cancelled, and a notice says so.
    pub fn interrupted(&mut self) {
        self.step_with(Step::interrupted);
        self.cancel_pending_tool_calls();
        self.notice("Interrupted");
    }

    /// An error stopped the turn. Pending tool calls are cancelled, and a notice has the error.
    pub fn failed(&mut self, error: &str) {
        self.step_with(|| Step::End(Some(error.to_owned())));
        self.cancel_pending_tool_calls();
        self.notice(if error.is_empty() { "The request failed" } else { error });
    }

    /// If the last thing to happen was a [failure](Self::failed), the turn goes on after all.
    pub fn retrying(&mut self) {
        let last = self.replay.as_mut().and_then(|replay| replay.steps.last_mut());
        if let Some((_, step)) = last.filter(|(_, step)| step.is_failure()) {
            *step = Step::Progress;
        }
    }

    /// The user is asked to allow the tool call with this id.
    pub fn asked(&mut self, id: &str) {
        self.step_with(|| Step::Asked(id.to_owned()));
    }

    /// The tool call with this id was allowed, or needs no approval unless it is [asked](Self::asked) for later.
    pub fn allowed(&mut self, id: &str) {
        self.step_with(|| Step::Allowed(id.to_owned()));
    }

    /// The conversation so far was replaced by this summary.
    pub fn compacted(&mut self, summary: &str) {
        self.notice(format!("Compacted\n\n{summary}").trim_end());
    }

    /// Places a record in a conversation that is a tree. A notice marks one that does not follow the record before it.
    pub fn node(&mut self, id: Option<&str>, parent_id: Option<&str>) {
        if id.zip(self.turns()).is_some_and(|(id, turns)| turns.tree.starts_branch(id, parent_id)) {
            self.notice("Went back to an earlier point; a new branch starts here");
        }
    }

    /// Anything else that bears only on the state, such as [`Step::at_rest`].
    #[inline]
    pub fn step(&mut self, step: Step) {
        self.step_with(|| step);
    }

    #[inline]
    pub(super) fn step_with(&mut self, step: impl FnOnce() -> Step) {
        if let Some(replay) = &mut self.replay {
            replay.add(self.context.time, step());
        }
    }
}

/// The ids of the records so far, and the last of them.
#[derive(Default)]
pub struct Tree(HashSet<String>, Option<String>);

impl Tree {
    fn starts_branch(&mut self, id: &str, parent_id: Option<&str>) -> bool {
        let last = self.1.replace(id.to_owned());
        let goes_back = parent_id != last.as_deref() && parent_id.is_none_or(|id| self.0.contains(id));
        self.0.insert(id.to_owned()) && goes_back
    }
}
