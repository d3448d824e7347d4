//! Live sessions in a few words.

use super::styled::{Line, RED, state_style};
use super::{gauges, words};
use crate::model::live::{Outcome, State};
use crate::model::session::Session;
use crate::model::text::one_line;

/// What can be asked of a live session by name, in templates and by commands that are notified.
pub const FACTS: [&str; 24] = [
    "id",
    "session_id",
    "instance_id",
    "agent",
    "agent_name",
    "state",
    "guess",
    "outcome",
    "error",
    "detail",
    "working_on",
    "question",
    "title",
    "project",
    "project_name",
    "cwd",
    "git_branch",
    "model",
    "context",
    "question_id",
    "pid",
    "pane",
    "machine",
    "unseen",
];

/// One of [`FACTS`] on one line, which is empty where it is unknown.
pub fn fact(session: &Session, name: &str) -> String {
    let live = session.live.as_ref();
    let value = match name {
        "id" => Some(session.id.clone()),
        "session_id" => session.session_id.clone(),
        "instance_id" => live.map(|live| live.instance_id.clone()),
        "agent" => Some(session.agent.clone()),
        "agent_name" => Some(session.agent_name.clone()),
        "state" => Some(session.state.name().to_owned()),
        "guess" => is_guess(session).then(|| "?".to_owned()),
        "outcome" => session.outcome.map(|outcome| outcome.name().to_owned()),
        "error" => live.and_then(|live| live.error.clone()),
        "detail" => session.detail.clone(),
        "working_on" => session.working_on.clone(),
        "question" => live.and_then(|live| live.question.clone()),
        "title" => session.title.clone(),
        "project" => session.project.clone(),
        "project_name" => Some(words::project_name(session)),
        "cwd" => session.cwd.clone(),
        "git_branch" => session.git_branch.clone(),
        "model" => session.model.clone(),
        "context" => session.context.map(gauges::context),
        "question_id" => live.and_then(|live| live.question_id.clone()),
        "pid" => live.map(|live| live.pid.to_string()),
        "pane" => live.and_then(|live| live.pane.clone()),
        "machine" => session.machine.clone(),
        "unseen" => session.unseen.then(|| "*".to_owned()),
        _ => None,
    };
    crate::model::text::printable(&value.unwrap_or_default()).replace(['\n', '\t'], " ")
}

pub fn is_guess(session: &Session) -> bool {
    session.live.as_ref().is_some_and(|live| live.guess)
}

pub fn has_failed(session: &Session) -> bool {
    session.outcome == Some(Outcome::Failed)
}

/// The word for its state, which for one that is ready after a failed turn is `failed`.
pub fn state_word(session: &Session) -> &'static str {
    if has_failed(session) { Outcome::Failed.name() } else { session.state.name() }
}

pub fn style(session: &Session) -> anstyle::Style {
    if has_failed(session) {
        RED.bold()
    } else if session.unseen {
        state_style(session.state).bold()
    } else {
        state_style(session.state)
    }
}

/// Its [word](state_word), with `?` after a guess, and `*` if it has finished unseen.
pub fn state(session: &Session) -> Line {
    Line::new(style(session), state_word(session).to_owned() + &fact(session, "guess") + &fact(session, "unseen"))
}

/// `interrupted`, if its last turn was.
pub fn interruption(session: &Session) -> Option<&'static str> {
    session.outcome.filter(|outcome| *outcome == Outcome::Interrupted).map(Outcome::name)
}

/// A state in a table's cell, which is empty for what does not run.
pub fn state_cell(state: State) -> Line {
    Line::new(state_style(state), if state == State::Idle { "" } else { state.name() })
}

/// What it waits for or works on, or what stopped it.
pub fn doing(session: &Session) -> Option<String> {
    let live = session.live.as_ref()?;
    let candidates = match session.state {
        State::Waiting => [&session.working_on, &live.question, &session.detail],
        State::Working => [&session.working_on, &live.activity, &session.detail],
        State::Ready | State::Idle => [&live.error, &session.detail, &None],
    };
    candidates.into_iter().find_map(Option::as_deref).or(interruption(session)).map(one_line)
}
