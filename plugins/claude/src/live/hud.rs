//! The records and locks that the hook script of Claude HUD, later called Capacitor, keeps for its users.

use std::collections::BTreeMap;

use agents_sdk::live::{Process, Status};
use agents_sdk::{Timestamp, document, files, time};
use serde::Deserialize;
use serde_json::Value;

use super::CLOCK_SLACK;

/// Below this, a time since 1970 is in seconds.
const LEAST_MILLISECONDS: Timestamp = 1_000_000_000_000;

pub struct Hud {
    records: BTreeMap<String, Record>,
    locks: Vec<Lock>,
}

#[derive(Clone, Deserialize)]
struct Record {
    state: String,
    cwd: Option<String>,
    updated_at: Option<String>,
    working_on: Option<String>,
    pid: Option<u32>,
}

#[derive(Deserialize)]
struct Lock {
    pid: u32,
    path: Option<String>,
    session_id: Option<String>,
    #[serde(default)]
    created: Value,
    #[serde(default)]
    started: Value,
    /// In seconds.
    proc_started: Option<Timestamp>,
    #[serde(skip)]
    modified_at: Timestamp,
}

impl Hud {
    pub fn read(roots: &[String]) -> Self {
        #[derive(Deserialize)]
        struct File {
            sessions: BTreeMap<String, Value>,
        }

        let name = |root: &str| if root.ends_with("/.capacitor") { "sessions" } else { "hud-session-states-v2" };
        let files =
            roots.iter().filter_map(|root| document::read::<File>(&format!("{root}/{}.json", name(root))).ok()?);
        let records = files.flat_map(|file| file.sessions);
        let records = records.filter_map(|(id, record)| Some((id, Record::deserialize(record).ok()?)));
        Self { records: records.collect(), locks: Vec::new() }
    }

    /// Locks are only worth listing for a process that has no state file.
    pub fn with_locks(&self, roots: &[String]) -> Self {
        let mut locks = Vec::new();
        for folder in roots.iter().map(|root| format!("{root}/sessions")) {
            let names = files::entries(&folder).into_iter().flatten().filter(|name| name.ends_with(".lock"));
            locks.extend(names.filter_map(|name| Lock::read(&format!("{folder}/{name}/meta.json"))));
        }
        Self { records: self.records.clone(), locks }
    }

    pub fn is_locked(&self, process: &Process) -> bool {
        self.lock_of(process).is_some()
    }

    /// The session that its lock names, or else that of the freshest record that has its pid or its lock's folder.
    pub fn session_of(&self, process: &Process) -> Option<&String> {
        let lock = self.lock_of(process);
        let is_its = |record: &Record| match (record.pid, lock.and_then(|lock| lock.path.as_ref()), &record.cwd) {
            (Some(pid), ..) => pid == process.pid,
            (None, Some(path), Some(cwd)) => {
                cwd.strip_prefix(path).is_some_and(|it| it.is_empty() || it.starts_with('/'))
            }
            _ => false,
        };
        let records = self.records.iter().filter(|(_, it)| is_its(it) && it.time() >= Some(process.started_at));
        lock.and_then(|lock| lock.session_id.as_ref()).or(records.max_by_key(|(_, it)| it.time()).map(|(id, _)| id))
    }

    pub fn status(&self, session_id: &str) -> Option<Status> {
        let record = self.records.get(session_id)?;
        let status = match record.state.as_str() {
            "ready" => Status::ready(),
            "working" => Status::working(),
            "compacting" => Status::working().detail("compacting"),
            "blocked" | "waiting" => Status::needs_permission(),
            _ => return None,
        };
        Some(status.since(record.time()))
    }

    pub fn working_on(&self, session_id: &str) -> Option<String> {
        self.records.get(session_id)?.working_on.clone()
    }

    fn lock_of(&self, process: &Process) -> Option<&Lock> {
        let is_its = |lock: &&Lock| match lock.proc_started {
            Some(seconds) => seconds.saturating_mul(1000).abs_diff(process.started_at) <= CLOCK_SLACK as u64,
            None => lock.time() >= process.started_at - CLOCK_SLACK,
        };
        self.locks.iter().filter(|lock| lock.pid == process.pid).filter(is_its).max_by_key(|lock| lock.time())
    }
}

impl Record {
    /// The script writes whole seconds, so this is the end of that second.
    fn time(&self) -> Option<Timestamp> {
        time::parse(self.updated_at.as_deref()?).map(|time| if time % 1000 == 0 { time + 999 } else { time })
    }
}

impl Lock {
    fn read(path: &str) -> Option<Self> {
        Some(Self { modified_at: files::stat(path).ok()?.modified_at, ..document::read(path).ok()?? })
    }

    fn time(&self) -> Timestamp {
        let read = |value: &Value| match value.as_i64() {
            Some(seconds) if seconds < LEAST_MILLISECONDS => Some(seconds.saturating_mul(1000)),
            number => number.or_else(|| time::parse(value.as_str()?)),
        };
        read(&self.created).or_else(|| read(&self.started)).unwrap_or(self.modified_at)
    }
}
