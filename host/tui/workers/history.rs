//! Listing the history, again whenever it may have changed.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::{News, Outbox, Worker};
use crate::config::Settings;
use crate::live::Change;
use crate::model::session::Session;
use crate::query::{Answer, Host, LimitsRequest, ListRequest, Request};
use crate::refresh::Progress;
use crate::tui::list::Entry;

/// After a listing it rests this many times as long, since a working agent changes the history all the time.
const REST: u32 = 20;

/// A listing that takes longer than this allows for is of a huge history, or had much to scan.
const LONGEST_REST: Duration = Duration::from_secs(10);

pub fn run(settings: Arc<Settings>, changes: &Receiver<Change>, outbox: &Outbox) {
    let mut host = Host::open(settings).with_progress(Percent(outbox.clone(), AtomicU64::new(0)));
    for (round, change) in changes.iter().enumerate() {
        if changes.try_iter().fold(change.adapters, |any, change| any | change.adapters) {
            host.reload();
        }
        let start = Instant::now();
        let request = ListRequest { subagents: true, ..ListRequest::default() };
        let Answer { result: sessions, warnings } = host.read(&request.needs(&host.settings.env), |history| {
            outbox.send(News::Notice(history.expiry_notice()?));
            outbox.send(News::Limits(LimitsRequest::default().answer(history)?));
            request.answer(history)
        });
        outbox.warn(Worker::History, &warnings, sessions.as_ref().err(), &host.settings.env);
        // After a failure the last list stays, if there is one.
        if sessions.is_ok() || round == 0 {
            outbox.send(News::History(entries(sessions.unwrap_or_default())));
        }
        // The first also compiles adapters and fills the index, so it says nothing of the next.
        if round > 0 {
            std::thread::sleep((start.elapsed() * REST).min(LONGEST_REST));
        }
    }
}

/// A sub-agent is kept if its parent is gone, because a search then leads to the sub-agent itself.
fn entries(mut sessions: Vec<Session>) -> Vec<Entry> {
    let ids: HashSet<_> = sessions.iter().map(|session| session.id.clone()).collect();
    let has_parent = |session: &Session| session.parent_id.as_ref().is_some_and(|parent| ids.contains(parent));
    sessions.retain(|session| session.session_id.is_some() && !(session.is_subagent() && has_parent(session)));
    sessions.into_iter().map(Session::ended).map(Entry::new).collect()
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
