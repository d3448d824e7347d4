//! Keeping the live sessions and the history up to date.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{News, Outbox};
use crate::index::Progress;
use crate::model::live::State;
use crate::model::session::Session;
use crate::model::warning::Warning;
use crate::query::{Filter, Host};
use crate::render::words;
use crate::tui::list::Entry;

/// After listing the history it rests this many times as long, since a working agent changes it all the time.
const REST: u32 = 20;

/// The first scan can take a minute, and says nothing about the next.
const LONGEST_REST: Duration = Duration::from_secs(10);

struct Lister {
    host: Host,
    outbox: Outbox,
    live_ids: BTreeSet<String>,
    /// Those of the last listing of the history.
    warnings: Vec<Warning>,
    is_stale: bool,
    rests_until: Instant,
}

pub fn run(host: Host, outbox: Outbox) {
    let mut watcher = host.watcher();
    let host = host.with_progress(Percent(outbox.clone(), AtomicU64::new(0)));
    let (live_ids, warnings) = Default::default();
    let mut lister = Lister { host, outbox, live_ids, warnings, is_stale: true, rests_until: Instant::now() };
    loop {
        lister.look();
        let change = match lister.is_stale {
            true => watcher.wait_for(lister.rests_until.saturating_duration_since(Instant::now())).unwrap_or_default(),
            false => watcher.wait(),
        };
        lister.is_stale |= change.history;
        if change.adapters {
            lister.host.reload();
        }
    }
}

impl Lister {
    fn look(&mut self) {
        let outcome = self.list_live();
        let of_live = self.warnings_after(outcome);
        if self.is_stale && Instant::now() >= self.rests_until {
            let (start, outcome) = (Instant::now(), self.list_history());
            self.warnings = self.warnings_after(outcome);
            (self.is_stale, self.rests_until) = (false, Instant::now() + (start.elapsed() * REST).min(LONGEST_REST));
        }
        let all = self.host.catalog.warnings().chain(of_live).chain(self.warnings.iter().cloned());
        let described = all.map(|warning| words::warning(&warning, &self.host.settings.env));
        self.outbox.send(News::Warnings(described.collect()));
    }

    fn list_live(&mut self) -> Result<()> {
        let live = self.host.running(&Filter::default())?;
        let ids = live.iter().map(|session| session.id.clone()).collect();
        // A session that has ended must not be missing from the history, nor stand there as it once was.
        if !self.live_ids.is_subset(&ids) {
            (self.is_stale, self.rests_until) = (true, Instant::now());
        }
        self.live_ids = ids;
        self.outbox.send(News::Live(live.into_iter().map(Entry::new).collect()));
        Ok(())
    }

    fn list_history(&mut self) -> Result<()> {
        let mut sessions = self.host.sessions(&Filter { subagents: true, ..Filter::default() })?;
        // A sub-agent is kept if its parent is gone, because a search then leads to the sub-agent itself.
        let ids: HashSet<_> = sessions.iter().map(|session| session.id.clone()).collect();
        let has_parent = |session: &Session| session.parent_id.as_ref().is_some_and(|parent| ids.contains(parent));
        sessions.retain(|session| session.session_id.is_some() && !(session.is_subagent() && has_parent(session)));
        let idle = |session| Session { state: State::Idle, detail: None, working_on: None, live: None, ..session };
        self.outbox.send(News::History(sessions.into_iter().map(idle).map(Entry::new).collect()));
        Ok(())
    }

    fn warnings_after(&mut self, outcome: Result<()>) -> Vec<Warning> {
        let failure = outcome.err().map(|error| Warning::general(format!("cannot list sessions: {error:#}")));
        self.host.take_warnings().into_iter().chain(failure).collect()
    }
}

/// Tells the dashboard of each new percent.
struct Percent(Outbox, AtomicU64);

impl Progress for Percent {
    fn report(&self, done: u64, total: u64) {
        let percent = (done * 100).checked_div(total).unwrap_or(0);
        if self.1.swap(percent, Ordering::Relaxed) != percent {
            self.0.send(News::Progress(percent));
        }
    }
}
