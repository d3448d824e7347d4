//! Waiting until live state or history may have changed: file events, and a poll for what has none.

mod files;
mod polled;
mod pulse;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::adapters::{Adapter, Catalog};
use crate::config::Settings;
use files::Files;
pub use polled::Polled;
use pulse::Pulse;

/// How often processes and screens are looked at. With the time to answer, a change shows within a second.
const POLL: Duration = Duration::from_millis(600);

/// How long a burst of writes is given to end, and the least time between two changes.
const DEBOUNCE: Duration = Duration::from_millis(40);
const PAUSE: Duration = Duration::from_millis(200);

/// Some states come with time alone, such as a tool call that has not ended, and an agent can come and go between
/// two polls. So a change is reported again after each of these delays, the last of which repeats. The short ones
/// catch a call that counts as waiting 750 ms after it was written, whichever later write the delays count from.
const ECHOES: [Duration; 5] = [
    Duration::from_millis(500),
    Duration::from_millis(130),
    Duration::from_millis(130),
    Duration::from_secs(5),
    Duration::from_secs(30),
];

/// What may have changed. Live state always may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// An agent's files, and so its sessions and transcripts.
    pub history: bool,
    /// The adapters or their data roots: call `Host::reload`.
    pub adapters: bool,
}

const HISTORY: Change = Change { history: true, adapters: false };

/// Make one before the first query, so that nothing falls between them. It can be moved to a thread of its own.
pub struct Watcher {
    settings: Arc<Settings>,
    adapters: Vec<Arc<Adapter>>,
    files: Files,
    pulse: Pulse,
    next_poll: Instant,
    reported_at: Instant,
    /// How many of the echoes have been given since the last real change.
    echoes: usize,
    /// The marks of what other machines had said at the last poll.
    heard: (u64, u64),
}

impl Watcher {
    pub fn new(settings: Arc<Settings>, polled: Polled) -> Self {
        let adapters = Catalog::load(&settings).adapters;
        let (pulse, files, now) = (Pulse::new(&settings.env, &adapters), Files::new(polled), Instant::now());
        let heard = settings.board.marks();
        let mut watcher =
            Self { heard, settings, adapters, files, pulse, next_poll: now + POLL, reported_at: now, echoes: 0 };
        watcher.aim();
        watcher
    }

    /// Blocks until something may have changed.
    pub fn wait(&mut self) -> Change {
        loop {
            if let Some(change) = self.wait_for(Duration::from_secs(3600)) {
                return change;
            }
        }
    }

    /// The same, but gives none once `timeout` has passed.
    pub fn wait_for(&mut self, timeout: Duration) -> Option<Change> {
        let deadline = Instant::now() + timeout;
        loop {
            let echo = self.next_echo();
            let mut change = self.files.next(echo.min(deadline).min(self.next_poll));
            if change.is_some() {
                std::thread::sleep(DEBOUNCE.max(PAUSE.saturating_sub(self.reported_at.elapsed())));
            }
            if Instant::now() >= self.next_poll {
                change = either(change, self.poll());
            }
            if change.is_some() {
                let change = either(change, self.files.drain())?;
                self.echoes = 0;
                return Some(self.report(change));
            }
            if Instant::now() >= echo {
                self.echoes += 1;
                return Some(self.report(Change { history: self.files.is_blind(), adapters: false }));
            }
            if Instant::now() >= deadline {
                return None;
            }
        }
    }

    fn next_echo(&self) -> Instant {
        // Without file events, only asking again finds what has changed.
        let delay = match self.files.is_blind() {
            true if self.pulse.has_agents() => POLL,
            true => ECHOES[self.echoes.min(ECHOES.len() - 2)],
            false => ECHOES[self.echoes.min(ECHOES.len() - 1)],
        };
        self.reported_at + delay
    }

    fn poll(&mut self) -> Option<Change> {
        self.next_poll = Instant::now() + POLL;
        let change = match self.pulse.has_changed(&self.settings.env, &self.adapters) {
            true => Some(self.aim().unwrap_or_default()),
            false => self.files.follow(),
        };
        let before = std::mem::replace(&mut self.heard, self.settings.board.marks());
        let heard = (before != self.heard).then_some(Change { history: before.1 != self.heard.1, adapters: false });
        either(either(change, heard), self.files.polled.have_changed().then_some(HISTORY))
    }

    /// Watches the files of the present adapters, also in the projects where agents now run.
    fn aim(&mut self) -> Option<Change> {
        let env = &self.settings.env;
        self.files.aim(env, &self.adapters, &self.pulse.projects(env));
        self.files.follow()
    }

    fn report(&mut self, change: Change) -> Change {
        // An agent's first turn makes its folder of sessions, and must not be looked at without it.
        let change = self.files.follow().unwrap_or(change);
        if change.adapters {
            self.adapters = Catalog::load(&self.settings).adapters;
            self.pulse = Pulse::new(&self.settings.env, &self.adapters);
            self.aim();
        }
        if change.history {
            // What an event has told must not be told again by the next poll.
            self.files.polled.have_changed();
        }
        self.reported_at = Instant::now();
        change
    }
}

fn either(a: Option<Change>, b: Option<Change>) -> Option<Change> {
    let both = |a: Change, b: Change| Change { history: a.history || b.history, adapters: a.adapters || b.adapters };
    a.into_iter().chain(b).reduce(both)
}
