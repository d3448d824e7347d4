//! Watching for changes, and keeping the live sessions up to date. A scan of the history never holds this up.

use std::collections::HashSet;
use std::sync::mpsc::Sender;

use super::{News, Outbox, Worker};
use crate::live::Change;
use crate::query::{Answer, Host, LimitsRequest, Request, RunningRequest};
use crate::tui::list::Entry;

/// Passes on to `history` the changes that concern it, the first of which is the start.
pub fn run(mut host: Host, history: &Sender<Change>, outbox: &Outbox) {
    let (mut watcher, mut ids) = (host.watcher(), HashSet::new());
    history.send(Change { history: true, adapters: true }).ok();
    loop {
        let request = RunningRequest::default();
        let Answer { result: live, warnings } = host.read(&request.needs(&host.settings.env), |history| {
            outbox.send(News::Limits(LimitsRequest::default().answer(history)?));
            request.answer(history)
        });
        outbox.warn(Worker::Live, &warnings, live.as_ref().err(), &host.settings.env);
        if let Ok(live) = live {
            let before = std::mem::replace(&mut ids, live.iter().map(|session| session.id.clone()).collect());
            outbox.send(News::Live(live.into_iter().map(Entry::new).collect()));
            // One that ended before it saved anything has to leave the history too.
            if !before.is_subset(&ids) {
                history.send(Change::default()).ok();
            }
        }
        let change = watcher.wait();
        if change.adapters {
            host.reload();
        }
        if change.history {
            history.send(change).ok();
        }
    }
}
