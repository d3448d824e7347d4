//! All that differs between operating systems: `/proc` on Linux, and the `sysinfo` crate elsewhere.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

#[cfg(target_os = "linux")]
pub(crate) use linux::System;
#[cfg(not(target_os = "linux"))]
pub(crate) use other::System;

use crate::model::time::Time;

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
}

impl Entry {
    /// Tells it from every other process, also from one that had or will have its pid.
    pub fn identity(&self) -> (u32, u64) {
        (self.pid, self.start_ticks.unwrap_or(self.started_at.millis() as u64))
    }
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
