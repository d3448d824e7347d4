//! One session: its turn, its tool calls, and what it is waiting for.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use agent_client_protocol_schema::v1::{
    RequestId, SessionId, ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate, ToolKind,
};
use tracing::Span;

use crate::config::Clock;
use crate::model::live::{Live, LiveSession, Outcome, State};
use crate::model::text::{first_chars, one_line};
use crate::model::time::Time;

/// How many tool calls of a turn are remembered. Loading a session replays all that it ever had.
const CALL_LIMIT: usize = 256;

pub struct Session {
    pub id: SessionId,
    pub cwd: Option<String>,
    pub is_blank: bool,
    /// Oldest first.
    pub questions: Vec<Question>,
    /// Some agents take a prompt while they work on another.
    turns: VecDeque<Turn>,
    turns_begun: u64,
    calls: VecDeque<ToolCall>,
    outcome: Option<Outcome>,
    /// Why the last turn failed.
    error: Option<String>,
    /// None once this silence has timed out.
    heard_at: Option<Instant>,
    state: State,
    since: Time,
}

struct Turn {
    span: Span,
    start: Instant,
    is_cancelled: bool,
}

/// A request that only the user can answer.
pub struct Question {
    id: RequestId,
    detail: &'static str,
    text: Option<String>,
    choices: Vec<String>,
}

impl Question {
    pub fn permission(id: RequestId, title: Option<String>, choices: Vec<String>) -> Self {
        Self { id, detail: "permission prompt", text: title, choices }
    }

    pub fn open(id: RequestId, text: Option<String>) -> Self {
        Self { id, detail: "question", text, choices: Vec::new() }
    }
}

impl Session {
    pub fn new(id: SessionId) -> Self {
        Self {
            id,
            cwd: None,
            is_blank: false,
            questions: Vec::new(),
            turns: VecDeque::new(),
            turns_begun: 0,
            calls: VecDeque::new(),
            outcome: None,
            error: None,
            heard_at: None,
            state: State::Ready,
            since: Clock::SYSTEM.now(),
        }
    }

    pub fn has_turn(&self) -> bool {
        !self.turns.is_empty()
    }

    pub fn begin_turn(&mut self) {
        if !self.has_turn() {
            self.calls.clear();
        }
        self.turns_begun += 1;
        let span = tracing::debug_span!("turn", session = fact(&self.id.0), number = self.turns_begun);
        tracing::debug!(parent: &span, "began");
        self.turns.push_back(Turn { span, start: Instant::now(), is_cancelled: false });
        (self.outcome, self.error, self.is_blank) = (None, None, false);
        self.hear();
    }

    /// Takes the prompts that came during a turn as part of it.
    pub fn join_turns(&mut self) {
        self.turns.truncate(1);
    }

    /// Not every agent says `cancelled` at the end of a turn that the editor has cancelled.
    pub fn cancel(&mut self) {
        self.turns.iter_mut().for_each(|turn| turn.is_cancelled = true);
    }

    /// None if there was no turn.
    pub fn end_turn(&mut self, stop_reason: &str, error: Option<&str>) -> Option<Outcome> {
        let turn = self.turns.pop_front()?;
        tracing::debug!(parent: &turn.span, "ended after {:.0?}: {}", turn.start.elapsed(), fact(stop_reason));
        self.outcome = Some(match stop_reason {
            _ if turn.is_cancelled => Outcome::Interrupted,
            "cancelled" => Outcome::Interrupted,
            "error" => Outcome::Failed,
            _ if error.is_some() => Outcome::Failed,
            _ => Outcome::Done,
        });
        self.error = error.filter(|_| self.outcome == Some(Outcome::Failed)).map(fact);
        if !self.has_turn() {
            self.questions.clear();
        }
        self.outcome
    }

    /// Returns the call's kind, which an update need not repeat.
    pub fn update_call(&mut self, ToolCallUpdate { tool_call_id, fields, .. }: &ToolCallUpdate) -> ToolKind {
        let known = self.calls.iter().position(|call| call.tool_call_id == *tool_call_id);
        let mut call = known.and_then(|it| self.calls.remove(it)).unwrap_or(ToolCall::new(tool_call_id.clone(), ""));
        call.title = fields.title.as_deref().map_or(call.title, fact);
        call.status = fields.status.unwrap_or(call.status);
        call.kind = fields.kind.unwrap_or(call.kind);
        let kind = call.kind;
        self.calls.push_front(call);
        self.calls.truncate(CALL_LIMIT);
        kind
    }

    pub fn title_of(&self, id: &ToolCallId) -> Option<String> {
        self.calls.iter().find(|call| call.tool_call_id == *id).and_then(title)
    }

    pub fn close_question(&mut self, id: &RequestId) {
        if self.questions.extract_if(.., |question| question.id == *id).count() > 0 {
            self.hear();
        }
    }

    pub fn hear(&mut self) {
        self.heard_at = Some(Instant::now());
    }

    /// True once for each silence. Waiting for the user is none.
    pub fn times_out(&mut self, timeout: Duration) -> bool {
        self.state == State::Working && self.heard_at.take_if(|at| at.elapsed() >= timeout).is_some()
    }

    /// Brings the state up to date with the last message.
    pub fn settle(&mut self) {
        let state = match (self.questions.is_empty(), self.turns.front()) {
            (false, _) => State::Waiting,
            (true, Some(_)) => State::Working,
            (true, None) => State::Ready,
        };
        if state != self.state {
            (self.state, self.since) = (state, Clock::SYSTEM.now());
            self.turns.front().inspect(|turn| tracing::debug!(parent: &turn.span, "{}", state.name()));
        }
    }

    pub fn live_session(&self) -> LiveSession {
        let question = self.questions.first();
        let is_open = |call: &&ToolCall| matches!(call.status, ToolCallStatus::Pending | ToolCallStatus::InProgress);
        LiveSession {
            session_id: Some(fact(&self.id.0)),
            cwd: self.cwd.as_deref().map(|cwd| crate::model::text::printable(cwd).into_owned()),
            state: self.state,
            detail: question.map(|question| question.detail.to_owned()),
            working_on: self.calls.iter().filter(|_| self.state != State::Ready).find(is_open).and_then(title),
            outcome: self.outcome.filter(|_| self.state == State::Ready),
            live: Live {
                since: Some(self.since),
                question: question.and_then(|question| question.text.as_deref()).map(fact),
                choices: question.iter().flat_map(|question| &question.choices).map(|choice| fact(choice)).collect(),
                error: self.error.clone(),
                ..Live::default()
            },
            ..LiveSession::default()
        }
    }
}

fn title(call: &ToolCall) -> Option<String> {
    Some(call.title.clone()).filter(|title| !title.is_empty())
}

/// The agent's text, made fit for a line of a table.
fn fact(text: &str) -> String {
    one_line(&first_chars(text.to_owned(), 1000))
}
