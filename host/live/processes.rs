//! The current user's processes, and which of them are agents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::system::{self, Entry, System};
use crate::adapters::Adapter;
use crate::config::{Clock, Environment};
use crate::model::live::{Lock, Process};
use crate::model::manifest::Live;
use crate::model::source::portable;

/// Limits sight to one process and its descendants.
const ROOT_VARIABLE: &str = "AGENTS_PROCESS_ROOT";

/// For this many milliseconds after its start, a process is expected to become another program.
const YOUTH: i64 = 3000;

/// How far up a chain of parents is followed; pids that are reused during a scan could make a ring.
const ANCESTOR_LIMIT: usize = 128;

/// From this many processes on, reading them on every core pays for waking the threads.
const MANY: usize = 100;

pub struct Processes {
    pub(super) system: Box<dyn System>,
    /// None for those that are not the user's.
    entries: BTreeMap<u32, Option<Entry>>,
    root: Option<u32>,
    /// The processes that a trusted adapter's `programs` match.
    agents: Vec<(Arc<Adapter>, u32)>,
}

impl Processes {
    pub fn scan(env: &Environment, adapters: &[Arc<Adapter>]) -> Self {
        // A value that is no pid must not lift the limit.
        let root = env.variable(ROOT_VARIABLE).map(|value| value.to_string_lossy().trim().parse().unwrap_or(u32::MAX));
        let mut processes = Self { system: system::now(), entries: BTreeMap::new(), root, agents: Vec::new() };
        processes.read_missing(adapters);
        processes
    }

    /// Scans again at a fraction of the cost, by taking old processes that are no agents to be what they were.
    pub(super) fn update(&mut self, adapters: &[Arc<Adapter>]) {
        let (now, agents) = (Clock::SYSTEM.now().millis(), std::mem::take(&mut self.agents));
        let is_agent = |pid| agents.iter().any(|(_, agent)| *agent == pid);
        let may_differ =
            |it: &Entry| now - it.started_at.millis() < YOUTH || is_agent(it.pid) || is_agent(it.parent_pid);
        self.entries.retain(|_, entry| !entry.as_ref().is_some_and(may_differ));
        self.system = system::now();
        self.read_missing(adapters);
    }

    fn read_missing(&mut self, adapters: &[Arc<Adapter>]) {
        let has_root = self.root.is_none_or(|root| self.system.entry(root).is_some());
        let pids = BTreeSet::from_iter(if has_root { self.system.pids() } else { Vec::new() });
        self.entries.retain(|pid, _| pids.contains(pid));
        let mut fresh: Vec<_> = pids.into_iter().filter(|pid| !self.entries.contains_key(pid)).collect();
        self.entries.extend(read_each(&fresh, |pid| self.system.entry(pid)));
        fresh.retain(|&pid| self.get(pid).is_some());
        self.system.focus(&fresh);
        for (pid, arguments) in read_each(&fresh, |pid| self.system.arguments(pid)) {
            let Some(Some(entry)) = self.entries.get_mut(&pid) else { continue };
            entry.arguments = arguments;
            let names: Vec<_> = entry.names().collect();
            let matching = watched(adapters).filter(|(_, live)| live.programs.iter().any(|it| names.contains(&&**it)));
            self.agents.extend(matching.map(|(adapter, _)| (adapter.clone(), pid)));
        }
        let forks = Vec::from_iter(self.agents.iter().map(|&(_, pid)| pid).filter(|&pid| self.is_fork_of_agent(pid)));
        self.agents.retain(|(_, pid)| !forks.contains(pid));
    }

    /// Whatever an agent starts has the agent's arguments at first, which would make the agent look like its launcher.
    fn is_fork_of_agent(&self, pid: u32) -> bool {
        self.lineage(pid).find(|it| !it.is_fork).is_some_and(|origin| origin.pid != pid && self.is_agent(origin.pid))
    }

    /// A process that is in sight.
    pub fn get(&self, pid: u32) -> Option<&Entry> {
        self.lineage(pid).next().filter(|_| self.root.is_none_or(|root| self.descends(pid, root)))
    }

    /// Whether `pid` is `ancestor` or one of its descendants.
    pub fn descends(&self, pid: u32, ancestor: u32) -> bool {
        self.lineage(pid).any(|entry| entry.pid == ancestor)
    }

    /// The folders in which agents run.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        self.agents.iter().filter_map(|&(_, pid)| self.system.cwd(pid)).collect()
    }

    /// The processes in sight that may be reading a terminal.
    pub(super) fn foreground(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().flatten().filter(|entry| entry.is_foreground).filter_map(|entry| self.get(entry.pid))
    }

    pub(super) fn agents(&self) -> impl Iterator<Item = (&Arc<Adapter>, &Entry)> {
        self.agents.iter().filter_map(|(adapter, pid)| Some((adapter, self.get(*pid)?)))
    }

    pub(super) fn is_agent(&self, pid: u32) -> bool {
        self.agents.iter().any(|(_, agent)| *agent == pid)
    }

    /// A process, its parent, and so on.
    pub(super) fn lineage(&self, pid: u32) -> impl Iterator<Item = &Entry> {
        let entry = |pid| self.entries.get(&pid)?.as_ref();
        std::iter::successors(entry(pid), move |child| entry(child.parent_pid)).take(ANCESTOR_LIMIT)
    }

    pub(super) fn children(&self, pid: u32) -> impl Iterator<Item = &Entry> {
        self.entries.values().flatten().filter(move |entry| entry.parent_pid == pid)
    }

    /// A process as adapters are shown it.
    pub(super) fn describe(&self, entry: &Entry, pane: Option<String>) -> Process {
        Process {
            pid: entry.pid,
            parent_pid: entry.parent_pid,
            name: entry.name.clone(),
            arguments: entry.arguments.clone(),
            cwd: self.system.cwd(entry.pid).as_deref().map(portable),
            started_at: entry.started_at,
            start_ticks: entry.start_ticks,
            pane,
            children: self.children(entry.pid).map(|child| child.name.clone()).collect(),
        }
    }

    /// The locks that a process holds on files granted to `adapter`, under the names that it knows them by.
    pub(super) fn locks(&self, pid: u32, adapter: &Adapter) -> Vec<Lock> {
        let granted = |real: &Path| {
            adapter.grants.granted.iter().find_map(|grant| {
                let rest = real.strip_prefix(grant.real_base.as_ref()?).ok()?;
                grant.glob.matches(rest).then(|| Lock { path: portable(&grant.base.join(rest)), pid })
            })
        };
        system::locked_files(pid, |real| granted(real).is_some()).iter().filter_map(|real| granted(real)).collect()
    }
}

fn read_each<T: Send>(pids: &[u32], read: impl Fn(u32) -> T + Sync) -> Vec<(u32, T)> {
    let pair = |&pid: &u32| (pid, read(pid));
    if pids.len() < MANY { pids.iter().map(pair).collect() } else { pids.par_iter().map(pair).collect() }
}

/// The adapters that may be shown processes and screens, with their patterns.
pub(super) fn watched(adapters: &[Arc<Adapter>]) -> impl Iterator<Item = (&Arc<Adapter>, &Live)> {
    adapters.iter().filter(|it| it.is_trusted).filter_map(|adapter| Some((adapter, adapter.manifest.live.as_ref()?)))
}
