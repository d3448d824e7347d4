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
use xxhash_rust::xxh3::xxh3_64;

use super::pool::Pool;
use crate::model::session::Session;
use crate::model::warning::Warning;
use crate::query::{Filter, Host};

/// How long a quiet watch outlasts its last reader, who is usually just going to another page.
const LINGER: Duration = Duration::from_secs(30);

/// A hash of each session, by id.
type Versions = HashMap<String, u64>;

/// How things stand. Each reader compares it with the last that it saw, so a slow one misses nothing and queues nothing.
#[derive(Clone)]
struct Snapshot {
    running: Arc<Vec<Session>>,
    history: Arc<Versions>,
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
    let (mut watcher, mut history) = (host.watcher(), None);
    loop {
        match look(&mut host, history.take()) {
            Ok(snapshot) => {
                history = Some(snapshot.history.clone());
                snapshots.send_replace(Some(snapshot));
            }
            Err(error) => pool.report(vec![Warning::general(format!("cannot look for changes: {error:#}"))]),
        }
        pool.report(host.take_warnings());
        let change = watcher.wait_for(LINGER).unwrap_or_default();
        if snapshots.is_closed() {
            snapshots.send_replace(None);
            return;
        }
        if change.adapters {
            host.reload();
        }
        history = history.filter(|_| !change.history && !change.adapters);
    }
}

/// `history` is given if it is known not to have changed.
fn look(host: &mut Host, history: Option<Arc<Versions>>) -> Result<Snapshot> {
    let history = match history {
        Some(history) => history,
        None => Arc::new(versions(&host.sessions(&Filter { subagents: true, ..Filter::default() })?)),
    };
    Ok(Snapshot { running: Arc::new(host.running(&Filter::default())?), history })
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
    fn events_since(&self, last: Option<&Self>) -> Vec<Event> {
        let live = || Event::default().event("live").data(json!(*self.running).to_string());
        let Some(last) = last else { return vec![live()] };
        let mut ids = BTreeSet::from_iter(differences(&last.history, &self.history));
        ids.extend(differences(&versions(&last.running), &versions(&self.running)));
        let change = (!ids.is_empty()).then(|| Event::default().event("change").data(json!(ids).to_string()));
        (last.running != self.running).then(live).into_iter().chain(change).collect()
    }
}

fn versions(sessions: &[Session]) -> Versions {
    // Postcard, because JSON has times only to the second.
    let version = |session| xxh3_64(&postcard::to_stdvec(session).expect("a session is plain data"));
    sessions.iter().map(|session| (session.id.clone(), version(session))).collect()
}

/// The ids that came, went or changed.
fn differences(before: &Versions, after: &Versions) -> Vec<String> {
    before.keys().chain(after.keys()).filter(|&id| before.get(id) != after.get(id)).cloned().collect()
}
