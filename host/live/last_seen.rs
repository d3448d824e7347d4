//! What each adapter was last shown and last said, for a program that keeps looking. One failed call must not end its
//! sessions, and a session that has gone can only be asked about as it was.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::live::{LiveSession, Observation};

#[derive(Default)]
pub struct LastSeen {
    live_sessions: HashMap<String, Vec<LiveSession>>,
    /// What the adapters were shown at the latest look, and at the one before it.
    shown: HashMap<String, Arc<Observation>>,
    shown_before: HashMap<String, Arc<Observation>>,
}

impl LastSeen {
    pub(super) fn look_again(&mut self) {
        self.shown_before = std::mem::take(&mut self.shown);
    }

    pub(super) fn show(&mut self, agent: &str, observation: Arc<Observation>) {
        self.shown.insert(agent.to_owned(), observation);
    }

    pub(super) fn shown_before(&self, agent: &str) -> Option<&Observation> {
        self.shown_before.get(agent).map(Arc::as_ref)
    }

    /// The agent's live sessions, or if its adapter failed to give any, the last ones as guesses.
    pub fn update(&mut self, agent: &str, live_sessions: Option<Vec<LiveSession>>) -> Vec<LiveSession> {
        let known = self.live_sessions.entry(agent.to_owned()).or_default();
        match live_sessions {
            Some(live_sessions) => *known = live_sessions,
            None => known.iter_mut().for_each(|live_session| live_session.live.guess = true),
        }
        known.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::live::State;

    #[test]
    fn a_failed_call_keeps_the_state_as_a_guess_until_the_next_answer() {
        let (mut seen, working) =
            (LastSeen::default(), LiveSession { state: State::Working, ..LiveSession::default() });
        let mut update = |agent, live_sessions| -> Vec<_> {
            seen.update(agent, live_sessions).iter().map(|it| (it.state, it.live.guess)).collect()
        };
        assert_eq!(update("a", Some(vec![working])), [(State::Working, false)]);
        assert_eq!(update("b", None), []);
        assert_eq!(update("a", None), [(State::Working, true)]);
        assert_eq!(update("a", Some(Vec::new())), []);
        assert_eq!(update("a", None), []);
    }
}
