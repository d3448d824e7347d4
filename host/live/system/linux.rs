//! Processes as `/proc` shows them. Any of them can vanish between two reads, which makes it unknown.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD};
use rustix::time::{ClockId, clock_gettime};

use super::{Entry, System};
use crate::config::Clock;
use crate::model::time::Time;

pub const SHOWS_LOCKS: bool = true;

/// How much of a file in `/proc` is read. Only a command line that holds a long prompt is longer.
const READ_LIMIT: usize = 8 << 10;

/// Flags in field 9 of `stat`. A process that is exiting loses its folder and arguments before it becomes a zombie.
const KERNEL_THREAD: u64 = 0x0020_0000;
const EXITING: u64 = 0x4;
const FORKED_WITHOUT_EXEC: u64 = 0x40;

/// The major device number of `/dev/pts/*`.
const PSEUDO_TERMINAL: u32 = 136;

pub struct Proc {
    user: u32,
    /// In milliseconds. `btime` in `/proc/stat` has only whole seconds.
    booted_at: i64,
}

impl Proc {
    pub fn new() -> Self {
        let up = clock_gettime(ClockId::Boottime);
        let booted_at = Clock::SYSTEM.now().millis() - (up.tv_sec * 1000 + up.tv_nsec / 1_000_000);
        Self { user: rustix::process::geteuid().as_raw(), booted_at }
    }

    fn parse_stat(&self, pid: u32, stat: &str) -> Option<Entry> {
        // The name can hold anything, brackets and spaces too.
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').take(20).collect();
        let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
        if matches!(fields[0], "Z" | "X") || number(9)? & (KERNEL_THREAD | EXITING) != 0 {
            return None;
        }
        let ticks = number(22)?;
        let age_of_system = ticks * 1000 / rustix::param::clock_ticks_per_second();
        Some(Entry {
            pid,
            parent_pid: number(4)? as u32,
            name: name.to_owned(),
            arguments: Vec::new(),
            started_at: Time::from_millis(self.booted_at + age_of_system as i64).unwrap_or_default(),
            start_ticks: Some(ticks),
            terminal: number(7).filter(|&device| device != 0).map(|device| device as u32),
            is_foreground: number(5) == number(8),
            is_fork: number(9)? & FORKED_WITHOUT_EXEC != 0,
        })
    }
}

impl System for Proc {
    fn pids(&self) -> Vec<u32> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    fn entry(&self, pid: u32) -> Option<Entry> {
        let owner = rustix::fs::statat(CWD, format!("/proc/{pid}"), AtFlags::empty()).ok()?.st_uid;
        (owner == self.user).then(|| self.parse_stat(pid, &read(pid, "stat")?))?
    }

    fn arguments(&self, pid: u32) -> Vec<String> {
        // A program that sets its own title pads it with NULs.
        let line = read(pid, "cmdline").unwrap_or_default();
        line.trim_end_matches('\0').split_terminator('\0').map(str::to_owned).collect()
    }

    fn cwd(&self, pid: u32) -> Option<PathBuf> {
        let path = fs::read_link(format!("/proc/{pid}/cwd")).ok()?;
        let removed = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).filter(|_| !path.exists());
        Some(removed.map(PathBuf::from).unwrap_or(path))
    }

    /// An idle event loop keeps waking itself by writing eight bytes, so writes of that size leave it as it is.
    fn written(&self, pid: u32) -> Option<u64> {
        let counts = read(pid, "io")?;
        let count = |name| counts.lines().find_map(|line| line.strip_prefix(name)?.parse::<u64>().ok());
        Some(count("wchar: ")?.wrapping_sub(8 * count("syscw: ")?))
    }
}

/// Adds the terminal of a process that the portable code has listed. None if it has ended.
pub fn complete(entry: Entry) -> Option<Entry> {
    let Entry { terminal, is_foreground, is_fork, .. } = Proc::new().entry(entry.pid)?;
    Some(Entry { terminal, is_foreground, is_fork, ..entry })
}

/// The wanted files that a process holds locks on.
///
/// `/proc/locks` names no paths, and reading it stalls every program that locks a file; `fdinfo` has the same lines.
pub fn locked_files(pid: u32, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let locked = |entry: fs::DirEntry| {
        let path = fs::read_link(entry.path()).ok().filter(|path| is_wanted(path))?;
        read(pid, &format!("fdinfo/{}", entry.file_name().display()))?.contains("\nlock:").then_some(path)
    };
    fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten().filter_map(locked).collect()
}

pub fn reads_keys(terminal: u32) -> bool {
    let (major, minor) = (rustix::fs::major(terminal.into()), rustix::fs::minor(terminal.into()));
    major == PSEUDO_TERMINAL && super::is_raw(format!("/dev/pts/{minor}").as_ref())
}

/// The kernel gives such a file in one read.
fn read(pid: u32, name: &str) -> Option<String> {
    let mut buffer = [0; READ_LIMIT];
    let length = File::open(format!("/proc/{pid}/{name}")).ok()?.read(&mut buffer).ok()?;
    Some(String::from_utf8_lossy(&buffer[..length]).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_forge_the_fields_after_it() {
        let stat = |state| format!("7 (a) S 1 (b) {state} 5 7 7 34817 7 4194304 0 0 0 0 0 0 0 0 20 0 1 0 1234 0 0");
        let entry = Proc::new().parse_stat(7, &stat("S")).unwrap();
        assert_eq!((&*entry.name, entry.parent_pid, entry.start_ticks), ("a) S 1 (b", 5, Some(1234)));
        assert!(entry.is_foreground && entry.terminal == Some(34817));
        assert!(Proc::new().parse_stat(7, &stat("Z")).is_none());
        assert!(Proc::new().parse_stat(7, &stat("R").replace("4194304", "4194308")).is_none());
        assert!(Proc::new().parse_stat(7, "7 (a) S 5").is_none());
    }
}
