//! What the end of a transcript says of the state.

use serde_json::Value;

use super::{Process, State, Status};
use crate::{Blocks, ContentBlock, Timestamp, ToolCall, View};

/// An edit ends, and a command's process appears, well within this many milliseconds, unless the user is being asked.
const START_TIME: Timestamp = 750;

/// What stands for the error in the ends of turns that have none and are not done. No agent's message starts with NUL.
const INTERRUPTED: &str = "\0interrupted";
const AT_REST: &str = "\0at rest";

/// Something that a transcript records, as far as it bears on the state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// A turn began with this text.
    Prompt(String),
    /// The agent asked for a tool. [`Step::tool_call`] makes one.
    #[non_exhaustive]
    ToolCall {
        /// What later steps call it.
        id: String,
        /// The tool.
        name: String,
        /// Its arguments.
        input: Value,
    },
    /// The user was asked to allow the call with this id.
    Asked(String),
    /// The call with this id was allowed, or needs no approval unless a later step asks for it.
    Allowed(String),
    /// The call with this id ended.
    ToolResult(String),
    /// Any other sign that the turn goes on.
    Progress,
    /// The turn is done, or failed with this error. [`Step::interrupted`] and [`Step::at_rest`] make the other ends.
    ///
    /// Of two in a row the earlier one's error stays, so put [`Step::Progress`] before a reply that may be a retry.
    End(Option<String>),
}

impl Step {
    /// A [`Step::ToolCall`].
    pub fn tool_call(id: &str, name: &str, input: &Value) -> Self {
        Self::ToolCall { id: id.to_owned(), name: name.to_owned(), input: input.clone() }
    }

    /// The user stopped the turn.
    pub fn interrupted() -> Self {
        Self::End(Some(INTERRUPTED.to_owned()))
    }

    /// No turn is under way, as when a session opens or closes. It does not say how the last one ended.
    pub fn at_rest() -> Self {
        Self::End(Some(AT_REST.to_owned()))
    }

    pub(crate) fn is_failure(&self) -> bool {
        matches!(self, Self::End(Some(error)) if error != INTERRUPTED && error != AT_REST)
    }
}

impl Blocks {
    /// A step for each block: a tool call, its result, or progress.
    pub fn steps(&self) -> Vec<Step> {
        let step = |block: &ContentBlock| match block.kind.as_str() {
            "tool_use" | "toolCall" => {
                Step::tool_call(&block.id, block.name.as_deref().unwrap_or_default(), &block.input.value())
            }
            "tool_result" => Step::ToolResult(block.id.clone()),
            _ => Step::Progress,
        };
        self.blocks.iter().map(step).collect()
    }
}

/// The state after the last turn's steps.
pub(super) struct Tail {
    pub status: Status,
    /// The process of a command that may have needed approval is there.
    pub is_running: bool,
}

type Timed = (Option<Timestamp>, Step);

pub(super) fn read(mut steps: impl Iterator<Item = Timed>, process: &Process, now: Timestamp) -> Option<Tail> {
    let mut turn = Vec::new();
    while let Some((time, step)) = steps.next() {
        match step {
            Step::End(error) if turn.is_empty() => {
                return Some(Tail { status: ending(time, error, steps, process), is_running: false });
            }
            Step::End(_) => break,
            _ => turn.push((time, step)),
        }
        if matches!(turn.last(), Some((_, Step::Prompt(_)))) {
            break;
        }
    }
    let mut working = match turn.last()? {
        (time, Step::Prompt(text)) => Status::working().working_on(text).since(*time),
        _ => Status::working(),
    };
    working.written_at = turn.iter().filter_map(|(time, _)| *time).max();
    let calls: Vec<_> = turn.iter().rev().filter_map(|step| open_call(step, &turn, &working, process, now)).collect();
    // The first call that surely blocks matters most; any other may only be queued behind one that runs.
    let urgent = calls.into_iter().min_by_key(|call| call.status.state != State::Waiting || call.status.guess);
    urgent.or(Some(Tail { status: working, is_running: false }))
}

/// How the turn ended whose last step has this time and error.
fn ending(
    time: Option<Timestamp>,
    mut error: Option<String>,
    mut earlier: impl Iterator<Item = Timed>,
    process: &Process,
) -> Status {
    let mut before = earlier.next();
    // An agent may close a turn with a further record, which has no time or does not repeat the error.
    let time = time.or(before.as_ref().and_then(|(time, _)| *time));
    while error.as_deref() == Some(AT_REST) {
        match before.filter(|(time, _)| time.is_none_or(|time| time >= process.started_at)) {
            Some((_, Step::End(end))) => (error, before) = (end, earlier.next()),
            _ => return Status::ready().since(time),
        }
    }
    if let (None, Some((_, Step::End(Some(end))))) = (&error, before) {
        error = Some(end).filter(|end| end != AT_REST);
    }
    match error.as_deref() {
        None => Status::done(),
        Some(INTERRUPTED) => Status::interrupted(),
        Some(error) => Status::failed(error),
    }
    .since(time)
}

fn open_call(step: &Timed, turn: &[Timed], working: &Status, process: &Process, now: Timestamp) -> Option<Tail> {
    let (time, Step::ToolCall { id, name, input }) = step else { return None };
    let is_its = |step: &Step| matches!(step, Step::Asked(it) | Step::Allowed(it) | Step::ToolResult(it) if it == id);
    if turn.iter().any(|(_, step)| matches!(step, Step::ToolResult(_)) && is_its(step)) {
        return None;
    }
    let waiting = Status { written_at: working.written_at, ..Status::needs_permission() }.since(*time);
    let has_had_time = time.is_some_and(|time| now.saturating_sub(time) >= START_TIME);
    let (status, is_running) = match (turn.iter().find(|(_, step)| is_its(step)), ToolCall::new(name, input).view) {
        (Some((asked_at, Step::Asked(_))), _) => (waiting.since(asked_at.or(*time)), false),
        (Some(_), _) => (working.clone(), false),
        (_, View::Shell(shell)) if process.runs(&shell.command) => (working.clone().guess(), true),
        (_, View::Shell(_) | View::Diff(_)) if has_had_time => (waiting.guess(), false),
        _ => (working.clone().guess(), false),
    };
    let was_working = status.state == State::Working;
    let status = status.tool(name, input);
    let status = if was_working && status.state == State::Waiting { status.since(*time) } else { status };
    Some(Tail { status, is_running })
}
