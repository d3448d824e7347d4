//! All that differs between operating systems.
//!
//! Processes come from `/proc` on Linux, and from the `sysinfo` crate elsewhere. Terminals and locks come from `kernel`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "other.rs")]
mod kernel;
mod portable;
pub mod program;
mod shim;

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub(crate) use kernel::{SHOWS_LOCKS, locked_files, reads_keys};

use crate::model::time::Time;

/// The processes of one moment.
pub trait System: Send + Sync {
    /// Those of all users.
    fn pids(&self) -> Vec<u32>;

    /// None for a process that has ended or is another user's.
    fn entry(&self, pid: u32) -> Option<Entry>;

    /// Names the processes whose arguments and folders will be asked for.
    fn focus(&mut self, _pids: &[u32]) {}

    fn arguments(&self, pid: u32) -> Vec<String>;

    fn cwd(&self, pid: u32) -> Option<PathBuf>;

    /// A number that changes when a process writes, to its terminal or anywhere else.
    fn written(&self, pid: u32) -> Option<u64>;
}

/// The processes as they are now.
pub fn now() -> Box<dyn System> {
    // This stands in for a choice made in compiling, so that one build can put both through the same tests.
    #[cfg(target_os = "linux")]
    if std::env::var_os("AGENTS_PORTABLE").is_none_or(|value| value.is_empty()) {
        return Box::new(kernel::Proc::new());
    }
    Box::new(portable::Portable::new())
}

/// A process of the current user.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub pid: u32,
    pub parent_pid: u32,
    pub name: String,
    /// Empty until the process is known to be in sight.
    pub arguments: Vec<String>,
    pub started_at: Time,
    pub start_ticks: Option<u64>,
    /// The device number of its terminal; zero where the system does not tell whether it has one.
    pub terminal: Option<u32>,
    /// Whether it may be reading its terminal.
    pub is_foreground: bool,
    /// Whether it has started no program since it was forked. Only Linux tells.
    pub is_fork: bool,
}

impl Entry {
    /// Tells it from every other process, also from one that had or will have its pid.
    pub fn identity(&self) -> (u32, u64) {
        (self.pid, self.start_ticks.unwrap_or(self.started_at.millis() as u64))
    }
}

/// Whether a terminal passes on each key, as it does for a program that draws a screen.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn is_raw(terminal: &std::path::Path) -> bool {
    use rustix::fs::{Mode, OFlags};

    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let modes = || rustix::termios::tcgetattr(rustix::fs::open(terminal, flags, Mode::empty())?);
    modes().is_ok_and(|modes| !modes.local_modes.contains(rustix::termios::LocalModes::ICANON))
}

/// The folder, below `base`, in which tmux keeps this user's sockets.
#[cfg(unix)]
pub fn tmux_folder(base: PathBuf) -> PathBuf {
    base.join(format!("tmux-{}", rustix::process::getuid().as_raw()))
}

#[cfg(not(unix))]
pub fn tmux_folder(base: PathBuf) -> PathBuf {
    base.join("tmux")
}

/// What a command prints, unless it is silent for longer than `patience`.
///
/// It prints to a socket, because a pipe has no timeout, and never ends once it has been handed to a hung server.
#[cfg(unix)]
pub fn output_within(mut command: Command, patience: Duration) -> io::Result<Vec<u8>> {
    use std::io::Read;
    use std::process::Stdio;

    let (mut ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_read_timeout(Some(patience))?;
    command.stdin(Stdio::null()).stdout(std::os::fd::OwnedFd::from(theirs)).stderr(Stdio::null());
    let mut child = command.spawn()?;
    drop(command);
    let mut output = Vec::new();
    let read = ours.read_to_end(&mut output);
    child.kill()?;
    child.wait()?;
    read.map(|_| output)
}

#[cfg(not(unix))]
pub fn output_within(_: Command, _: Duration) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}
