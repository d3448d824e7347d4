//! What `live` takes and returns, as the model's types.

use super::exports::live as wit;
use super::gauges::gauges;
use super::{fact, is_session_id, path, printable};
use crate::config::Clock;
use crate::model::live::{
    Controls, Evidence, Input, KnownSession, Live, LiveSession, Observation, Outcome, Pane, Process, State,
};
use crate::model::text::first_chars;
use crate::model::time::Time;

/// The most choices, and the most sources, that one live session keeps.
const LIST_LIMIT: usize = 64;

const KEYS: [&str; 8] = ["Enter", "Escape", "Tab", "Space", "Up", "Down", "Left", "Right"];

/// The most keys that make one choice.
const KEY_LIMIT: usize = 10;

/// More characters than the largest terminal holds.
const SCREEN_LIMIT: usize = 100_000;

pub fn observation(seen: &Observation, roots: Vec<String>) -> wit::Observation {
    let hooks = seen
        .hooks
        .iter()
        .map(|hook| wit::Hook { received_at: hook.received_at.millis(), payload: hook.payload.clone() });
    wit::Observation {
        now: seen.now.millis(),
        roots,
        processes: seen.processes.iter().map(|it| process(it.clone(), process_attributes(it.pid, seen))).collect(),
        panes: seen.panes.iter().cloned().map(pane).collect(),
        locks: seen.locks.iter().map(|lock| wit::Lock { path: lock.path.clone(), pid: lock.pid }).collect(),
        hooks: hooks.collect(),
        sessions: seen.sessions.iter().cloned().map(known_session).collect(),
        attributes: Vec::from_iter(seen.sees_locks.then(|| ("locks".to_owned(), "seen".to_owned()))),
    }
}

pub fn live_session(session: wit::LiveSession) -> LiveSession {
    let attribute = |name: &str| session.attributes.iter().find(|(other, _)| other == name).map(|(_, it)| it.as_str());
    let outcome = attribute("outcome").map(|name| Outcome::ALL.into_iter().find(|outcome| outcome.name() == name));
    // An empty label is left out, and must take its keys along.
    let choices = session.choices.into_iter().enumerate().filter_map(|(place, label)| Some((place, fact(label)?)));
    let (places, choices): (Vec<_>, _) = choices.take(LIST_LIMIT).unzip();
    let keys = places.iter().map(|place| attribute(&format!("choice.{place}.keys")).and_then(keys).unwrap_or_default());
    let input = match attribute("input") {
        Some("text") => Input::Text,
        Some("menu") => Input::Menu,
        _ => Input::Unknown,
    };
    let live = Live {
        controls: Controls { keys: keys.collect(), input, is_in_front: false },
        dialog: attribute("dialog").map(|dialog| printable(first_chars(dialog.to_owned(), SCREEN_LIMIT))),
        shared: attribute("shared").is_some(),
        attachable: attribute("shared") == Some("attachable"),
        is_unsettled: attribute("unsettled").is_some(),
        pid: session.pid,
        since: session.since.and_then(Time::from_millis),
        evidence: match session.evidence {
            wit::Evidence::StateFile => Evidence::StateFile,
            wit::Evidence::Lock => Evidence::Lock,
            wit::Evidence::Hook => Evidence::Hook,
            wit::Evidence::Title => Evidence::Title,
            wit::Evidence::Screen => Evidence::Screen,
            wit::Evidence::Transcript => Evidence::Transcript,
            wit::Evidence::Process => Evidence::Process,
        },
        guess: session.guess,
        question: fact(session.question),
        choices,
        error: fact(session.error),
        activity: fact(session.activity),
        input_mode: fact(session.input_mode),
        screen: session.screen.map(|screen| printable(first_chars(screen, SCREEN_LIMIT))),
        ..Live::default()
    };
    let live_session = LiveSession {
        session_id: session.session_id.filter(|id| is_session_id(id)),
        sources: session.sources.into_iter().take(LIST_LIMIT).collect(),
        cwd: path(session.cwd),
        state: match session.state {
            wit::State::Ready => State::Ready,
            wit::State::Working => State::Working,
            wit::State::Waiting => State::Waiting,
        },
        detail: fact(session.detail),
        working_on: fact(session.working_on),
        outcome: None,
        gauges: gauges(&session.attributes, Clock::SYSTEM.now()),
        live,
    };
    let outcome = outcome.unwrap_or(live_session.implied_outcome()).filter(|_| live_session.state == State::Ready);
    LiveSession { outcome, ..live_session }
}

/// None unless each is a digit, a small letter or one of [`KEYS`].
fn keys(names: &str) -> Option<Vec<String>> {
    let is_known = |name: &&str| matches!(name.as_bytes(), [b'0'..=b'9' | b'a'..=b'z']) || KEYS.contains(name);
    let keys = Vec::from_iter(names.split(' ').take(KEY_LIMIT + 1));
    (keys.len() <= KEY_LIMIT && keys.iter().all(is_known)).then(|| keys.into_iter().map(str::to_owned).collect())
}

fn process_attributes(pid: u32, seen: &Observation) -> Vec<(String, String)> {
    let resumed = seen.resumed.iter().map(|fact| ("resumed", fact));
    let facts = resumed.chain(seen.last_session.iter().map(|fact| ("last-session", fact)));
    facts.filter(|(_, (owner, _))| *owner == pid).map(|(name, (_, id))| (name.to_owned(), id.clone())).collect()
}

fn process(
    Process { pid, parent_pid, name, arguments, cwd, started_at, start_ticks, pane, children }: Process,
    attributes: Vec<(String, String)>,
) -> wit::Process {
    let started_at = started_at.millis();
    wit::Process { pid, parent_pid, name, arguments, cwd, started_at, start_ticks, pane, children, attributes }
}

fn pane(Pane { id, command, title, screen, .. }: Pane) -> wit::Pane {
    wit::Pane { id, command, title, screen, attributes: Vec::new() }
}

fn known_session(session: KnownSession) -> wit::KnownSession {
    wit::KnownSession {
        session_id: session.session_id,
        cwd: session.cwd,
        title: session.title,
        started_at: session.started_at.map(Time::millis),
        updated_at: session.updated_at.map(Time::millis),
        sources: session.sources.iter().map(Into::into).collect(),
    }
}
