//! What has changed between two looks at the running sessions, and which changes the user would want to hear of.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde::Serialize;

use crate::model::live::{EXITED, LiveSession, Outcome, State};
use crate::model::session::Session;
use crate::model::time::Time;

/// For how many milliseconds a change is kept back while its outcome or question is missing. It also hides a flicker.
const PATIENCE: i64 = 1500;

/// A session that is in another state than before, or has had another turn.
#[derive(Serialize)]
pub struct Transition {
    pub at: Time,
    /// None for what was already running at the first look.
    pub previous_state: Option<State>,
    /// Also once the session is idle, and has no `live`.
    pub instance_id: String,
    #[serde(flatten)]
    pub session: Session,
    #[serde(skip)]
    pub event: Option<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Waiting,
    Finished(Option<Outcome>),
    /// The agent went in the middle of a turn.
    Exited,
}

#[derive(Default)]
pub struct Transitions {
    first_look: Option<Time>,
    rows: Vec<Row>,
    /// The last turn that each session is known to have ended, by id. A session can leave the list and come back.
    turns: HashMap<String, Turn>,
}

/// A session as it was last told of.
struct Row {
    session: Session,
    /// Since when a change has been kept back.
    held_since: Option<Time>,
}

/// What tells one ended turn of a session from the next.
#[derive(Clone, Copy, PartialEq)]
struct Turn {
    prompts: u64,
    ended_at: Option<Time>,
}

impl Transitions {
    /// The changes since the last look. `last_word` is asked about each session that has gone in a turn.
    pub fn see(
        &mut self,
        sessions: Vec<Session>,
        at: Time,
        mut last_word: impl FnMut(&Session) -> Option<LiveSession>,
    ) -> Vec<Transition> {
        let is_first = self.first_look.is_none();
        self.first_look.get_or_insert(at);
        let (mut gone, mut changed) = (std::mem::take(&mut self.rows), Vec::new());
        for session in &sessions {
            // When its terminal closes, a session can go on in a daemon.
            let has_moved =
                |row: &Row| row.session.id == session.id && !sessions.iter().any(|it| carries_on(&row.session, it));
            let place = gone.iter().position(|row| carries_on(&row.session, session));
            let mut earlier = place.or(gone.iter().position(has_moved)).map(|place| gone.remove(place));
            if let Some(row) = earlier.take_if(|row| self.holds_back(row, session, at)) {
                self.rows.push(Row { held_since: row.held_since.or(Some(at)), ..row });
                continue;
            }
            let earlier = earlier.map(|row| row.session);
            let previous_state = (!is_first).then(|| earlier.as_ref().map_or(State::Idle, |it| it.state));
            let event = previous_state.and_then(|previous| self.event(previous, session));
            self.remember(session, is_first || event.is_some());
            let has_changed = |earlier: Session| {
                told(&earlier) != told(session) || session.outcome.is_some() && session.outcome != earlier.outcome
            };
            if event.is_some() || earlier.is_none_or(has_changed) {
                let instance_id = instance_id(session).to_owned();
                changed.push(Transition { at, previous_state, instance_id, session: session.clone(), event });
            }
            self.rows.push(Row { session: session.clone(), held_since: None });
        }
        let idle = |Row { session, .. }| Transition {
            at,
            previous_state: Some(session.state),
            instance_id: instance_id(&session).to_owned(),
            event: self.departure(&session, &sessions, &mut last_word),
            session: session.ended(),
        };
        gone.into_iter().map(idle).chain(changed).collect()
    }

    /// Whether a change is being kept back, so that another look is due soon.
    pub fn is_holding(&self) -> bool {
        self.rows.iter().any(|row| row.held_since.is_some())
    }

    fn holds_back(&self, row: &Row, session: &Session, at: Time) -> bool {
        let is_unsettled = session.live.as_ref().is_some_and(|live| live.is_unsettled);
        let has_old_outcome = row.session.state == State::Working && self.is_told(session);
        row.session.state != session.state
            && (is_unsettled || has_old_outcome)
            && row.held_since.is_none_or(|since| at.millis() - since.millis() < PATIENCE)
    }

    fn event(&self, previous: State, session: &Session) -> Option<Event> {
        let finished = Some(Event::Finished(session.outcome));
        match (previous, session.state) {
            (State::Waiting, State::Waiting) => None,
            (_, State::Waiting) => Some(Event::Waiting),
            // The work was no turn, unless it was another session's.
            (State::Working, State::Ready) if self.is_told(session) => {
                session.live.as_ref().is_some_and(|live| live.guess).then_some(Event::Finished(None))
            }
            (State::Working, State::Ready) => finished,
            // A turn can end at a dialog, or pass between two looks.
            (_, State::Ready) => finished.filter(|_| self.has_new_turn(session)),
            _ => None,
        }
    }

    fn departure(
        &mut self,
        session: &Session,
        running: &[Session],
        last_word: impl FnOnce(&Session) -> Option<LiveSession>,
    ) -> Option<Event> {
        let told = self.turns.get(&session.id);
        let is_in_turn = match session.state {
            State::Working => true,
            State::Waiting => session.prompts > told.map_or(0, |turn| turn.prompts),
            State::Ready | State::Idle => false,
        };
        // A session of another machine may only be out of reach.
        if !is_in_turn || session.machine.is_some() {
            return None;
        }
        let began_at = Turn::of(session).ended_at;
        let is_its_end = |end: &LiveSession| {
            end.outcome.is_some() && end.live.since >= began_at && told.is_none_or(|it| end.live.since > it.ended_at)
        };
        match last_word(session).filter(is_its_end) {
            Some(end) => {
                self.turns.insert(session.id.clone(), Turn { prompts: session.prompts, ended_at: end.live.since });
                Some(Event::Finished(end.outcome))
            }
            None if running.iter().any(|other| pid(other) == pid(session)) => Some(Event::Finished(None)),
            None => Some(Event::Exited),
        }
    }

    /// Whether the session's outcome is that of a turn which had ended before.
    fn is_told(&self, session: &Session) -> bool {
        let turn = Turn::of(session);
        session.outcome.is_some() && turn.ended_at.is_some() && self.turns.get(&session.id) == Some(&turn)
    }

    /// Both facts must be new, because they are not read at the same moment.
    fn has_new_turn(&self, session: &Session) -> bool {
        let (turn, first) = (Turn::of(session), Turn { prompts: 0, ended_at: self.first_look });
        let told = self.turns.get(&session.id).unwrap_or(&first);
        session.outcome.is_some() && turn.prompts > told.prompts && turn.ended_at > told.ended_at
    }

    fn remember(&mut self, session: &Session, has_ended: bool) {
        let turn = Turn::of(session);
        // With a further prompt and no end, a turn is beginning.
        let is_settled = has_ended || self.turns.get(&session.id).is_some_and(|told| turn.prompts <= told.prompts);
        if session.state == State::Ready && is_settled {
            self.turns.insert(session.id.clone(), turn);
        }
    }
}

impl Event {
    pub fn name(self) -> &'static str {
        if self == Self::Waiting { "waiting" } else { "finished" }
    }

    /// Empty where there is none, or it is not known.
    pub fn outcome(self) -> &'static str {
        match self {
            Self::Finished(Some(outcome)) => outcome.name(),
            Self::Exited => EXITED,
            Self::Waiting | Self::Finished(None) => "",
        }
    }
}

impl Turn {
    fn of(session: &Session) -> Self {
        Self { prompts: session.prompts, ended_at: session.live.as_ref().and_then(|live| live.since) }
    }
}

/// An instance gets another id when its process takes on a second session, or is left with one.
fn told(session: &Session) -> (State, &str, &str) {
    (session.state, &session.id, instance_id(session))
}

/// Whether two looks show the same session in the same process, or an agent and then the session that it began.
fn carries_on(earlier: &Session, later: &Session) -> bool {
    let is_begun = earlier.session_id.is_none() && instance_id(earlier) == instance_id(later);
    pid(earlier) == pid(later) && (earlier.id == later.id || is_begun)
}

fn instance_id(session: &Session) -> &str {
    session.live.as_ref().map_or("", |live| &live.instance_id)
}

fn pid(session: &Session) -> Option<(&Option<String>, u32)> {
    session.live.as_ref().map(|live| (&session.machine, live.pid))
}
