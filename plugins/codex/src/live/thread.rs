//! The threads that are loaded, and their files.

use std::collections::BTreeSet;

use agents_sdk::live::{self, KnownSession, Observation, Process};
use agents_sdk::{Source, Timestamp, files, time};
use serde::Deserialize;
use serde_json::Value;

use crate::file_name::FileName;

const DAY: Timestamp = 24 * 60 * 60 * 1000;

pub struct Thread<'a> {
    /// Until the first prompt it has no sources, and its `cwd` is empty.
    pub session: KnownSession,
    pub parent_id: Option<String>,
    /// Unknown where locks cannot be seen.
    pub holder: Option<&'a Process>,
}

#[derive(Deserialize)]
struct Header {
    payload: Meta,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    cwd: String,
    timestamp: String,
    parent_thread_id: Option<String>,
    source: Value,
}

/// The threads whose locks are held. Where none is, those that one of `clients` may have.
pub fn loaded<'a>(observation: &'a Observation, clients: &[&Process]) -> Vec<Thread<'a>> {
    let mut ids: Vec<(String, Option<&Process>)> = Vec::new();
    for lock in &observation.locks {
        let holder = observation.processes.iter().find(|process| process.pid == lock.pid);
        ids.extend(id_of_lock(&lock.path).filter(|_| holder.is_some()).map(|id| (id.to_owned(), holder)));
    }
    let (mut has_lock_files, sees_locks) = (false, observation.processes.iter().any(|it| it.start_ticks.is_some()));
    // Only Linux shows who holds a lock; elsewhere its file must do. Older versions have no locks at all.
    for root in observation.roots.iter().filter(|_| observation.locks.is_empty() && !clients.is_empty()) {
        let Ok(names) = files::entries(&format!("{root}/thread-writer-locks")) else { continue };
        has_lock_files |= !names.is_empty();
        ids.extend(
            names.iter().filter_map(|name| id_of_lock(name)).filter(|_| !sees_locks).map(|id| (id.into(), None)),
        );
    }
    let resumed = clients.iter().filter_map(|client| client.resumed());
    let mut times: Vec<_> = ids.iter().map(|(id, _)| id.as_str()).chain(resumed).filter_map(created_at).collect();
    let is_lockless = ids.is_empty() && !clients.is_empty() && !has_lock_files;
    if ids.is_empty() && !is_lockless {
        return Vec::new();
    }
    times.extend(clients.iter().filter(|_| is_lockless).map(|client| client.started_at));
    // A rewind adds a file to the folder of its own day.
    times.push(observation.now);
    let rollouts = rollouts(observation, &times);
    if is_lockless {
        let is_recent = |(root, path): &&(&str, String)| {
            let modified_at = live::source(root, path).map(|source| source.modified_at);
            clients
                .iter()
                .any(|client| modified_at >= Some(client.started_at) || client.resumed() == id_of_rollout(path))
        };
        let recent: BTreeSet<_> =
            rollouts.iter().filter(is_recent).filter_map(|(_, path)| id_of_rollout(path)).collect();
        ids.extend(recent.into_iter().map(|id| (id.to_owned(), None)));
    }
    let sources = |id: &str| {
        let own = rollouts.iter().filter(|(_, path)| id_of_rollout(path) == Some(id));
        own.filter_map(|(root, path)| live::source(root, path)).collect()
    };
    ids.iter().map(|(id, holder)| Thread::read(id, sources(id), *holder)).collect()
}

impl<'a> Thread<'a> {
    fn read(id: &str, sources: Vec<Source>, holder: Option<&'a Process>) -> Self {
        let header = sources.first().and_then(|source| live::records::<Header>(&source.path).next());
        let meta = header.map(|header| header.payload).unwrap_or_default();
        let subagent = meta.source.get("subagent");
        let spawner = subagent.map(|it| it["thread_spawn"]["parent_thread_id"].as_str().unwrap_or_default().to_owned());
        let started_at = created_at(id).or_else(|| time::parse(&meta.timestamp));
        let updated_at = sources.iter().map(|source| source.modified_at).max().or(started_at);
        let session =
            KnownSession { session_id: id.into(), cwd: meta.cwd, title: None, started_at, updated_at, sources };
        Self { session, parent_id: meta.parent_thread_id.or(spawner), holder }
    }
}

/// The roots and paths of the files of the days around `times`, and of those that the index knows, oldest first.
fn rollouts<'a>(observation: &'a Observation, times: &[Timestamp]) -> BTreeSet<(&'a str, String)> {
    // Folders are named in local time, which is within a day of UTC.
    let days = times.iter().flat_map(|time| [time - DAY, *time, time + DAY]);
    let days = days.filter_map(|time| jiff::Timestamp::from_millisecond(time).ok());
    let days: BTreeSet<_> = days.map(|time| jiff::tz::Offset::UTC.to_datetime(time).date()).collect();
    let known = observation.sessions.iter().flat_map(|session| &session.sources);
    let mut found: BTreeSet<_> = known.map(|source| (source.root.as_str(), source.path.clone())).collect();
    for (root, day) in observation.roots.iter().flat_map(|root| days.iter().map(move |day| (root, day))) {
        let folder = format!("{root}/sessions/{}/{:02}/{:02}", day.year(), day.month(), day.day());
        found.extend(
            files::entries(&folder).into_iter().flatten().map(|name| (root.as_str(), format!("{folder}/{name}"))),
        );
    }
    found
}

fn id_of_lock(path: &str) -> Option<&str> {
    files::name(path).strip_suffix(".lock").filter(|id| !id.starts_with('.'))
}

fn id_of_rollout(path: &str) -> Option<&str> {
    FileName::parse(files::name(path)).filter(|_| path.ends_with(".jsonl")).map(|name| name.thread)
}

/// The time in a UUID of version 7.
fn created_at(id: &str) -> Option<Timestamp> {
    Timestamp::from_str_radix(&id.get(..15)?.strip_suffix("-7")?.replace('-', ""), 16).ok()
}
