//! Processes as the `sysinfo` crate lists them, with what it lacks from the kernel, where that can be asked.

use std::path::PathBuf;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Uid, UpdateKind};

use super::{Entry, System, kernel};
use crate::model::time::Time;

pub struct Portable {
    /// None where the system cannot be asked.
    all: Option<sysinfo::System>,
    user: Option<Uid>,
}

impl Portable {
    pub fn new() -> Self {
        let all = sysinfo::System::new().inspect_err(|error| tracing::debug!("no processes: {error}")).ok();
        let mut system = Self { all, user: None };
        system.refresh(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_user(UpdateKind::Always));
        system.user = system.listed(Pid::from_u32(std::process::id())).and_then(Process::user_id).cloned();
        system
    }

    fn refresh(&mut self, which: ProcessesToUpdate, facts: ProcessRefreshKind) {
        if let Some(all) = &mut self.all {
            all.refresh_processes_specifics(which, true, facts.without_tasks());
        }
    }

    fn listed(&self, pid: Pid) -> Option<&Process> {
        self.all.as_ref()?.process(pid)
    }

    fn process(&self, pid: u32) -> Option<&Process> {
        self.listed(Pid::from_u32(pid))
            .filter(|process| process.user_id() == self.user.as_ref() && process.status() != ProcessStatus::Zombie)
    }
}

impl System for Portable {
    fn pids(&self) -> Vec<u32> {
        self.all.iter().flat_map(|all| all.processes().keys()).map(|pid| pid.as_u32()).collect()
    }

    fn entry(&self, pid: u32) -> Option<Entry> {
        let process = self.process(pid)?;
        // Windows keeps the id of a parent that has ended, and gives it to another process.
        let is_parent = |pid: &Pid| self.listed(*pid).is_none_or(|parent| parent.start_time() <= process.start_time());
        kernel::complete(Entry {
            pid,
            parent_pid: process.parent().filter(is_parent).map_or(0, Pid::as_u32),
            name: process.name().to_string_lossy().into_owned(),
            started_at: Time::from_millis(process.start_time() as i64 * 1000).unwrap_or_default(),
            ..Entry::default()
        })
    }

    fn focus(&mut self, pids: &[u32]) {
        let facts = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always);
        self.refresh(ProcessesToUpdate::Some(&Vec::from_iter(pids.iter().copied().map(Pid::from_u32))), facts);
    }

    fn arguments(&self, pid: u32) -> Vec<String> {
        let arguments = self.process(pid).into_iter().flat_map(Process::cmd);
        arguments.map(|argument| argument.to_string_lossy().into_owned()).collect()
    }

    fn cwd(&self, pid: u32) -> Option<PathBuf> {
        // Windows ends it with a separator.
        Some(self.process(pid)?.cwd()?.components().collect())
    }

    fn written(&self, _: u32) -> Option<u64> {
        None
    }
}
