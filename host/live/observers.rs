//! The record that each `agents observe` keeps of its sessions, and how those join what adapters see.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::system::{self, System};
use super::{Processes, Running, Survey};
use crate::adapters::Adapter;
use crate::config::{Environment, store};
use crate::model::live::{Evidence, Live, LiveSession, Outcome};

/// An observer can outlive an upgrade. Raise this only if its record cannot be read by defaulting what is new.
const FORMAT: u32 = 1;

/// The writer of a record, which removes it when it is dropped.
pub struct Observer {
    path: PathBuf,
    record: Record,
    published_at: Option<Instant>,
    has_failed: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    /// The observer's pid and start. A record counts only while that very process runs.
    pub identity: (u32, u64),
    agent: String,
    /// What the agent calls itself.
    agent_name: Option<String>,
    instance_id: String,
    pid: u32,
    port: Option<u16>,
    sessions: Vec<Observed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    #[serde(rename = "sighting")]
    pub live_session: LiveSession,
    /// It is new and has had no prompt, so its files are not worth looking for.
    pub is_blank: bool,
}

impl Observer {
    /// `pid` is the agent's.
    pub fn new(env: &Environment, agent: &str, instance_id: &str, pid: u32, port: Option<u16>) -> Self {
        let identity = system::now().entry(std::process::id()).map(|entry| entry.identity()).unwrap_or_default();
        let (agent, instance_id) = (agent.to_owned(), instance_id.to_owned());
        Self {
            path: folder(env).join(format!("{}-{}.json", identity.0, identity.1)),
            record: Record {
                format: FORMAT,
                identity,
                agent,
                agent_name: None,
                instance_id,
                pid,
                port,
                sessions: Vec::new(),
            },
            published_at: None,
            has_failed: false,
        }
    }

    /// The agent's id, as `ps` has it where these adapters are loaded.
    pub fn agent<'a>(&'a self, adapters: &'a [Arc<Adapter>]) -> &'a str {
        self.record.named(adapters).map_or(&self.record.agent, |adapter| adapter.id())
    }

    pub fn instance_id(&self) -> &str {
        &self.record.instance_id
    }

    pub fn published_at(&self) -> Instant {
        self.published_at.unwrap_or_else(Instant::now)
    }

    /// Writes the record if it has changed. Only the first of a run of failures is an error.
    pub fn publish(&mut self, agent_name: Option<&str>, sessions: Vec<Observed>) -> Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        if self.published_at.replace(Instant::now()).is_none() {
            // An observer that was killed could not remove its own.
            let system = system::now();
            records(folder)
                .filter(|(_, it)| !it.is_alive(&*system))
                .for_each(|(path, _)| drop(std::fs::remove_file(path)));
        }
        if self.record.sessions == sessions && self.record.agent_name.as_deref() == agent_name && !self.has_failed {
            return Ok(());
        }
        (self.record.agent_name, self.record.sessions) = (agent_name.map(str::to_owned), sessions);
        let written = store::write(&self.path, &serde_json::to_vec(&self.record)?);
        match std::mem::replace(&mut self.has_failed, written.is_err()) {
            true => Ok(()),
            false => written.with_context(|| format!("cannot write to {}", folder.display())),
        }
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        std::fs::remove_file(&self.path).ok();
    }
}

/// The records of the observers that run and are in sight.
pub(super) fn alive(env: &Environment, processes: &Processes) -> Vec<Record> {
    let records = records(&folder(env)).map(|(_, record)| record);
    records
        .filter(|it| it.format == FORMAT && processes.get(it.identity.0).is_some() && it.is_alive(&*processes.system))
        .collect()
}

/// Puts the observed sessions in place of what adapters made of the same agents.
pub(super) fn merge(survey: &Survey, adapters: &[Arc<Adapter>], running: &mut Vec<Running>) {
    let mut observed = Vec::new();
    for record in alive(survey.env, survey.processes) {
        let adapter = record.adapter(adapters, running);
        let agent = adapter.as_ref().map_or(&*record.agent, |adapter| adapter.id());
        let is_same = |it: &mut Running| {
            it.agent == agent
                && (survey.processes.descends(it.live_session.live.pid, record.identity.0) || record.has(it))
        };
        let replaced: Vec<_> = running.extract_if(.., is_same).map(|it| it.live_session).collect();
        for Observed { mut live_session, is_blank } in record.sessions.iter().cloned() {
            let twins = replaced.iter().filter(|it| it.session_id == live_session.session_id);
            live_session.sources = twins.clone().flat_map(|twin| twin.sources.clone()).collect();
            live_session.outcome = live_session.outcome.or(live_session.implied_outcome());
            // Some agents tell the editor of an error as if it were a reply, and only their own files know better.
            let mut failures = twins.filter(|twin| twin.outcome == Some(Outcome::Failed));
            if let Some(twin) = failures.next().filter(|_| live_session.outcome == Some(Outcome::Done)) {
                (live_session.outcome, live_session.live.error) = (twin.outcome, twin.live.error.clone());
            }
            let (instance_id, pid, port) = (record.instance_id.clone(), record.pid, record.port);
            let shared = record.sessions.len() > 1;
            live_session.live = Live { instance_id, pid, port, shared, evidence: Evidence::Acp, ..live_session.live };
            let placed = survey.place(agent, adapter.as_ref(), live_session);
            observed.extend(placed.map(|placed| Running { needs_search: !is_blank, ..placed }));
        }
    }
    running.append(&mut observed);
}

impl Record {
    fn is_alive(&self, system: &dyn System) -> bool {
        system.entry(self.identity.0).is_some_and(|entry| entry.identity() == self.identity)
    }

    fn has(&self, other: &Running) -> bool {
        let id = &other.live_session.session_id;
        id.is_some() && self.sessions.iter().any(|session| session.live_session.session_id == *id)
    }

    /// A wrapper script hides which agent it starts. Then the agent's own word tells.
    fn named<'a>(&self, adapters: &'a [Arc<Adapter>]) -> Option<&'a Arc<Adapter>> {
        let name = self.agent_name.as_deref().unwrap_or_default().to_lowercase();
        let first_word = name.rsplit('/').next().and_then(|name| name.split([' ', '-', '_']).next());
        let by_id = |id: &str| adapters.iter().find(|adapter| adapter.id() == id);
        by_id(&self.agent).or_else(|| by_id(first_word?))
    }

    /// The one that it names, or else the one that has seen its process or a session of it.
    fn adapter(&self, adapters: &[Arc<Adapter>], running: &[Running]) -> Option<Arc<Adapter>> {
        let seen = || running.iter().find(|it| it.live_session.live.pid == self.pid || self.has(it))?.adapter.clone();
        self.named(adapters).cloned().or_else(seen)
    }
}

fn folder(env: &Environment) -> PathBuf {
    env.state_dir().join("observers")
}

fn records(folder: &std::path::Path) -> impl Iterator<Item = (PathBuf, Record)> + use<> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|end| end == "json")).filter_map(|path| {
        let record = serde_json::from_slice(&std::fs::read(&path).ok()?);
        let record = record.inspect_err(|error| tracing::debug!("{} is no record: {error}", path.display())).ok()?;
        Some((path, record))
    })
}
