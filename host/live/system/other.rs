//! Processes on macOS, Windows and the BSDs, where nothing is known of terminals and locks.

use std::path::PathBuf;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Uid, UpdateKind};

use super::Entry;
use crate::model::time::Time;

pub struct System {
    /// None where the system cannot be asked.
    all: Option<sysinfo::System>,
    user: Option<Uid>,
}

impl System {
    pub fn new() -> Self {
        let mut all = sysinfo::System::new().inspect_err(|error| tracing::debug!("no processes: {error}")).ok();
        let always = UpdateKind::Always;
        let facts = ProcessRefreshKind::nothing().without_tasks().with_user(always).with_cmd(always).with_cwd(always);
        if let Some(all) = &mut all {
            all.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
        }
        let user = all
            .as_ref()
            .and_then(|all| all.process(Pid::from_u32(std::process::id())))
            .and_then(Process::user_id)
            .cloned();
        Self { all, user }
    }

    pub fn pids(&self) -> Vec<u32> {
        self.all.iter().flat_map(|all| all.processes().keys()).map(|pid| pid.as_u32()).collect()
    }

    pub fn entry(&self, pid: u32) -> Option<Entry> {
        self.process(pid).map(|process| Entry {
            pid,
            parent_pid: process.parent().map_or(0, Pid::as_u32),
            name: process.name().to_string_lossy().into_owned(),
            started_at: Time::from_millis(process.start_time() as i64 * 1000).unwrap_or_default(),
            terminal: Some(0),
            is_foreground: true,
            ..Entry::default()
        })
    }

    pub fn arguments(&self, pid: u32) -> Vec<String> {
        let arguments = self.process(pid).into_iter().flat_map(Process::cmd);
        arguments.map(|argument| argument.to_string_lossy().into_owned()).collect()
    }

    pub fn cwd(&self, pid: u32) -> Option<PathBuf> {
        self.process(pid)?.cwd().map(PathBuf::from)
    }

    pub fn locks<T>(&self, _: u32, _: impl Fn(PathBuf) -> Option<T>) -> Vec<T> {
        Vec::new()
    }

    pub fn written(&self, _: u32) -> Option<u64> {
        None
    }

    pub fn reads_keys(&self, _: u32) -> bool {
        false
    }

    fn process(&self, pid: u32) -> Option<&Process> {
        let is_ours = |process: &&Process| process.user_id() == self.user.as_ref();
        self.all.as_ref()?.process(Pid::from_u32(pid)).filter(is_ours).filter(|it| it.status() != ProcessStatus::Zombie)
    }
}
