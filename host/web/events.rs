//! Server-sent events. One thread watches for all readers, and only while there are any.

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::get;
use serde_json::json;
use tokio::sync::watch;
use tokio_stream::wrappers::{ReceiverStream, WatchStream};
use tokio_stream::{Stream, StreamExt};

use crate::index::Position;
use crate::model::session::Session;
use crate::model::warning::Warning;
use crate::query::pool::Pool;
use crate::query::{History, Host, Needs, Request, RunningRequest};

/// How long a quiet watch outlasts its last reader, who is usually just going to another page.
const LINGER: Duration = Duration::from_secs(30);

/// The version of each session, by id. One that is gone has none.
type Versions = HashMap<String, Option<u64>>;

/// How things stand. Each reader compares it with the last that it saw, so a slow one misses nothing and queues nothing.
#[derive(Clone, Default)]
struct Snapshot {
    running: Arc<Vec<Session>>,
    /// All sessions as they once were, and those that have changed since.
    base: Arc<Versions>,
    changed: Arc<Versions>,
}

pub fn routes(pool: Arc<Pool>) -> Router<Arc<Pool>> {
    let (snapshots, (wake, woken)) = (watch::Sender::new(None), mpsc::sync_channel(1));
    let publisher = snapshots.clone();
    std::thread::spawn(move || woken.iter().for_each(|()| publish(&pool, &publisher)));
    let subscribe = async move || {
        let events = events(snapshots.subscribe());
        // If it is full, the thread will look for readers anyway.
        wake.try_send(()).ok();
        Sse::new(events).keep_alive(KeepAlive::default())
    };
    Router::new().route("/api/events", get(subscribe))
}

/// Sends a snapshot after each change, until nobody reads them.
fn publish(pool: &Pool, snapshots: &watch::Sender<Option<Snapshot>>) {
    if snapshots.is_closed() {
        return;
    }
    let mut host = Host::open(pool.settings.clone());
    let (mut watcher, mut needs) = (host.watcher(), Needs::everything());
    let (mut snapshot, mut position) = (Snapshot::default(), Position::default());
    loop {
        let mut answer = host.read(&needs, |history| snapshot.update(history, &mut position));
        match &answer.result {
            Ok(()) => drop(snapshots.send_replace(Some(snapshot.clone()))),
            Err(error) => answer.warnings.push(Warning::general(format!("cannot look for changes: {error:#}"))),
        }
        pool.report(answer.warnings);
        let change = watcher.wait_for(LINGER).unwrap_or_default();
        if snapshots.is_closed() {
            snapshots.send_replace(None);
            return;
        }
        if change.adapters {
            host.reload();
        }
        needs.history = change.history || change.adapters || answer.result.is_err();
    }
}

fn events(snapshots: watch::Receiver<Option<Snapshot>>) -> impl Stream<Item = Result<Event, Infallible>> {
    let (sender, receiver) = tokio::sync::mpsc::channel(1);
    let closed = sender.clone();
    let relay = async move {
        let (mut snapshots, mut last) = (WatchStream::new(snapshots).filter_map(|snapshot| snapshot), None);
        while let Some(snapshot) = snapshots.next().await {
            for event in snapshot.events_since(last.as_ref()) {
                sender.send(Ok(event)).await.ok();
            }
            last = Some(snapshot);
        }
    };
    tokio::spawn(async move {
        tokio::select! {
            () = relay => {}
            () = closed.closed() => {}
        }
    });
    ReceiverStream::new(receiver)
}

impl Snapshot {
    fn update(&mut self, history: &History, position: &mut Position) -> Result<()> {
        self.running = Arc::new(RunningRequest::default().answer(history)?);
        let changes = history.changes(position)?;
        if changes.is_whole {
            (self.base, self.changed) = (Arc::new(changes.versions), Arc::default());
        } else if !changes.versions.is_empty() {
            Arc::make_mut(&mut self.changed).extend(changes.versions);
        }
        Ok(())
    }

    /// The ids of the stored sessions that came, went or changed.
    fn differences(&self, last: &Self) -> Vec<String> {
        let version = |it: &Self, id| it.changed.get(id).or(it.base.get(id)).copied().flatten();
        let bases = [&self.base, &last.base].into_iter().filter(|_| !Arc::ptr_eq(&self.base, &last.base));
        let ids = bases.chain([&self.changed, &last.changed]).flat_map(|versions| versions.keys());
        ids.filter(|&id| version(self, id) != version(last, id)).cloned().collect()
    }

    fn events_since(&self, last: Option<&Self>) -> Vec<Event> {
        let live = || Event::default().event("live").data(json!(*self.running).to_string());
        let Some(last) = last else { return vec![live()] };
        let mut ids = BTreeSet::from_iter(self.differences(last));
        for (these, those) in [(&self.running, &last.running), (&last.running, &self.running)] {
            ids.extend(these.iter().filter(|session| !those.contains(session)).map(|session| session.id.clone()));
        }
        let change = (!ids.is_empty()).then(|| Event::default().event("change").data(json!(ids).to_string()));
        (last.running != self.running).then(live).into_iter().chain(change).collect()
    }
}
