//! Noticing cheaply that an agent has started, ended, run a command or drawn on its screen.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::path::PathBuf;
use std::sync::Arc;

use crate::adapters::Adapter;
use crate::config::Environment;
use crate::live::panes::{self, PaneFinder};
use crate::live::{Processes, Survey, observers};

/// Every so many polls all processes are read again, which finds an old shell that has become an agent.
const POLLS_TO_A_SCAN: usize = 25;

pub struct Pulse {
    processes: Processes,
    finder: PaneFinder,
    polls: usize,
    /// Digests of the agents' processes, and of their screens if they have any.
    seen: (u64, Option<u64>),
    /// How much the processes in panes had written when the screens were last read.
    written: Vec<(u32, Option<u64>)>,
}

impl Pulse {
    pub fn new(env: &Environment, adapters: &[Arc<Adapter>]) -> Self {
        let (processes, finder) = (Processes::scan(env, adapters), PaneFinder::default());
        let mut pulse = Self { processes, finder, polls: 0, seen: (0, None), written: Vec::new() };
        pulse.take(env, adapters);
        pulse
    }

    pub fn has_changed(&mut self, env: &Environment, adapters: &[Arc<Adapter>]) -> bool {
        self.polls += 1;
        if self.polls.is_multiple_of(POLLS_TO_A_SCAN) {
            self.processes = Processes::scan(env, adapters);
        } else {
            self.processes.update(adapters);
        }
        let before = self.seen;
        self.take(env, adapters);
        self.seen != before
    }

    pub fn has_agents(&self) -> bool {
        self.processes.agents().next().is_some() || self.seen.1.is_some()
    }

    /// The projects in which running agents keep their files.
    pub fn projects(&self, env: &Environment) -> BTreeSet<PathBuf> {
        let agents = self.processes.agents().filter(|(adapter, _)| adapter.grants.reads_projects());
        let folders = agents.filter_map(|(_, entry)| self.processes.system.cwd(entry.pid));
        folders.flat_map(|cwd| Survey::projects(env, cwd)).collect()
    }

    fn take(&mut self, env: &Environment, adapters: &[Arc<Adapter>]) {
        let processes = &self.processes;
        let children = |pid| Vec::from_iter(processes.children(pid).map(|child| &child.name));
        let agents = processes.agents().map(|(_, it)| (it.identity(), it.is_foreground, children(it.pid)));
        // An observer that is killed leaves its record as it was.
        let observers = observers::alive(env, processes).into_iter().map(|record| record.identity);
        self.seen.0 = digest((BTreeSet::from_iter(agents), BTreeSet::from_iter(observers)));
        // Running tmux costs more than all the rest, and a screen changes only when its program writes.
        let in_panes = panes::candidates(processes).into_iter();
        let written: Vec<_> = in_panes.map(|entry| (entry.pid, processes.system.written(entry.pid))).collect();
        if written != self.written || written.iter().any(|(_, count)| count.is_none()) {
            let places = self.finder.find(env, adapters, processes);
            let screens = Vec::from_iter(places.iter().map(|place| (&place.pane.title, &place.pane.screen)));
            (self.written, self.seen.1) = (written, (!places.is_empty()).then(|| digest(screens)));
        }
    }
}

fn digest(value: impl Hash) -> u64 {
    xxhash_rust::xxh3::Xxh3DefaultBuilder.hash_one(value)
}
