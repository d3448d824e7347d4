//! Showing each adapter what its patterns match, and nothing else.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::panes::{PaneFinder, Place};
use super::system::Entry;
use super::{LastSeen, Processes, Running, hooks, launches};
use crate::adapters::{Adapter, Instance};
use crate::config::{Clock, Environment};
use crate::disk::Projects;
use crate::index::Index;
use crate::model::live::{KnownSession, Live, LiveSession, Observation, Pane, Process, State};
use crate::model::source::portable;
use crate::model::warning::Warning;

/// How many of a folder's indexed sessions an adapter is shown.
const SESSIONS_SHOWN: u32 = 16;

/// One look at the processes and their panes.
pub struct Survey<'a> {
    pub env: &'a Environment,
    pub processes: &'a Processes,
    places: Vec<Place>,
}

impl<'a> Survey<'a> {
    pub fn new(
        env: &'a Environment,
        adapters: &[Arc<Adapter>],
        processes: &'a Processes,
        finder: &mut PaneFinder,
    ) -> Self {
        Self { env, processes, places: finder.find(env, adapters, processes) }
    }

    /// The projects that an agent working in `cwd` may keep its files in.
    pub fn projects(env: &Environment, cwd: impl Into<PathBuf>) -> impl Iterator<Item = PathBuf> {
        let cwd = cwd.into();
        Projects::new(&env.home).checkout(&cwd).filter(|checkout| *checkout != cwd).into_iter().chain([cwd])
    }

    /// Calls the adapters that have a process, all at once.
    pub(super) fn ask(
        &self,
        adapters: &[Arc<Adapter>],
        index: &Index,
        last_seen: &mut LastSeen,
        warnings: &mut impl Extend<Warning>,
    ) -> Result<Vec<Running>> {
        std::thread::scope(|threads| {
            let mut calls = Vec::new();
            for adapter in adapters {
                let Some(observation) = self.observation(adapter, index)? else { continue };
                let (projects, observation) = (projects(self.env, &observation), Arc::new(observation));
                last_seen.show(adapter.id(), observation.clone());
                calls.push((
                    adapter,
                    threads.spawn(move || Instance::new(adapter.clone()).live(&observation, &projects)),
                ));
            }
            let mut running = Vec::new();
            for (adapter, call) in calls {
                let answer = call.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                warnings.extend(answer.as_ref().err().map(|failure| adapter.warning(failure.to_string())));
                let live_sessions = last_seen.update(adapter.id(), answer.ok());
                running.extend(live_sessions.into_iter().filter_map(|it| self.place(adapter.id(), Some(adapter), it)));
            }
            Ok(running)
        })
    }

    /// Adds what the host knows of a live session's process. None if that is not running.
    pub(super) fn place(
        &self,
        agent: &str,
        adapter: Option<&Arc<Adapter>>,
        mut live_session: LiveSession,
    ) -> Option<Running> {
        let entry = self.processes.get(live_session.live.pid)?;
        // One that has ended since the scan had no folder left to show, and so looks like an agent with no session.
        self.processes.system.entry(entry.pid)?;
        live_session.cwd = live_session.cwd.or_else(|| self.processes.system.cwd(entry.pid).as_deref().map(portable));
        if let Some((_, place)) = self.place_of(entry) {
            live_session.live.pane = Some(place.pane.id.clone());
            live_session.live.tmux_socket = Some(portable(&place.socket));
            live_session.live.is_in_view = place.pane.is_in_view;
            live_session.live.guess |= place.stranger == Some(entry.pid);
            live_session.live.controls.is_in_front =
                entry.is_foreground && place.owner.as_ref().is_some_and(|owner| owner.id() == agent);
        }
        let live = &mut live_session.live;
        if !adapter.is_some_and(|it| it.is_trusted && it.manifest.live.as_ref().is_some_and(|live| live.answers)) {
            live.controls.keys.clear();
        }
        let has_keys = live.controls.keys.iter().any(|keys| !keys.is_empty());
        let can_answer = has_keys && live.controls.is_in_front && !live.guess && live_session.state == State::Waiting;
        live.question_id = can_answer.then(|| question_id(live));
        Some(Running {
            agent: agent.to_owned(),
            adapter: adapter.cloned(),
            live_session,
            started_at: entry.started_at,
            needs_search: false,
        })
    }

    /// None if the agent has no process.
    fn observation(&self, adapter: &Arc<Adapter>, index: &Index) -> Result<Option<Observation>> {
        let is_own = |other: &Arc<Adapter>| other.id() == adapter.id();
        let owned = || self.places.iter().enumerate().filter(|(_, place)| place.owner.as_ref().is_some_and(is_own));
        let matched = self.processes.agents().filter(|(other, _)| is_own(other)).map(|(_, entry)| entry);
        let entries: Vec<_> = matched.chain(owned().filter_map(|(_, it)| self.processes.get(it.stranger?))).collect();
        let Some(first_start) = entries.iter().map(|entry| entry.started_at).min() else { return Ok(None) };
        let pane_of = |entry| self.place_of(entry).map(|(position, _)| self.pane_id(position));
        let mut observation = Observation {
            now: Clock::SYSTEM.now(),
            processes: entries.iter().map(|entry| self.processes.describe(entry, pane_of(entry))).collect(),
            panes: owned().map(|(position, place)| Pane { id: self.pane_id(position), ..place.pane.clone() }).collect(),
            locks: entries.iter().flat_map(|entry| self.processes.locks(entry.pid, adapter)).collect(),
            sees_locks: super::system::SHOWS_LOCKS,
            hooks: hooks::read(self.env, adapter.id(), first_start),
            resumed: entries
                .iter()
                .filter_map(|it| Some((it.pid, launches::read(self.env, adapter.id(), it)?)))
                .collect(),
            ..Observation::default()
        };
        observation.sessions = known_sessions(index, adapter, folders(&observation))?;
        Ok(Some(observation))
    }

    fn place_of(&self, entry: &Entry) -> Option<(usize, &Place)> {
        self.places.iter().enumerate().find(|(_, place)| place.pids.contains(&entry.pid))
    }

    /// The id by which adapters know a pane. Each server counts from `%0`, so tmux's own may not be enough.
    fn pane_id(&self, position: usize) -> String {
        let id = &self.places[position].pane.id;
        let is_taken = self.places[..position].iter().any(|other| other.pane.id == *id);
        if is_taken { format!("{id}.{position}") } else { id.clone() }
    }
}

/// What an adapter makes now of a session that the process `pid` had at the look before the latest.
///
/// An agent that runs one turn goes as soon as it has written the end, and so looks just like one that was killed.
pub fn last_word(
    env: &Environment,
    adapter: &Arc<Adapter>,
    last_seen: &LastSeen,
    (pid, session_id): (u32, &str),
) -> Result<Option<LiveSession>, Warning> {
    let Some(earlier) = last_seen.shown_before(adapter.id()) else { return Ok(None) };
    let observation = Observation {
        now: Clock::SYSTEM.now(),
        processes: earlier.processes.iter().map(|process| Process { pane: None, ..process.clone() }).collect(),
        panes: Vec::new(),
        last_session: Some((pid, session_id.to_owned())),
        ..earlier.clone()
    };
    let answer = Instance::new(adapter.clone()).live(&observation, &projects(env, &observation));
    let live_sessions = answer.map_err(|failure| adapter.warning(failure.to_string()))?;
    Ok(live_sessions.into_iter().find(|live_session| live_session.session_id.as_deref() == Some(session_id)))
}

/// The same for as long as a process asks one question, however its pane wraps it.
fn question_id(live: &Live) -> String {
    let shown = live.dialog.as_ref().or(live.screen.as_ref()).or(live.question.as_ref());
    let text: String = shown
        .into_iter()
        .chain(&live.choices)
        .flat_map(|text| text.chars())
        .filter(|&c| !c.is_whitespace() && !('─'..='╿').contains(&c))
        .collect();
    format!("{:x}-{:016x}", live.pid, xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

fn projects(env: &Environment, observation: &Observation) -> Vec<PathBuf> {
    let projects = folders(observation).into_iter().flat_map(|cwd| Survey::projects(env, cwd));
    Vec::from_iter(projects.collect::<BTreeSet<_>>())
}

fn folders(observation: &Observation) -> BTreeSet<&str> {
    observation.processes.iter().filter_map(|process| process.cwd.as_deref()).collect()
}

fn known_sessions(index: &Index, adapter: &Adapter, folders: BTreeSet<&str>) -> Result<Vec<KnownSession>> {
    let mut sessions = Vec::new();
    for cwd in folders {
        for row in index.rows_in(adapter.id(), cwd, SESSIONS_SHOWN)? {
            sessions.push(KnownSession {
                cwd: cwd.to_owned(),
                title: row.summary.shown_title(),
                started_at: row.started_at,
                updated_at: row.updated_at,
                sources: index.sources(&row)?.sources,
                session_id: row.session_id,
            });
        }
    }
    sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at));
    Ok(sessions)
}
