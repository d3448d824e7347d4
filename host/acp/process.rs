//! The agent's process, whose signals and exit status become ours.

use std::io::{self, ErrorKind, Read};
use std::process::{Child, ChildStdin, ChildStdout, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::{Launch, Warn};
pub use system::{exit_as, take_stdout};

#[cfg_attr(unix, path = "process/unix.rs")]
#[cfg_attr(not(unix), path = "process/other.rs")]
mod system;

/// How long an agent may stay silent after its editor has gone, before it is asked to end.
const PATIENCE: Duration = Duration::from_secs(5);

/// How long it then has before it is killed.
pub const GRACE: Duration = Duration::from_secs(2);

const POLL: Duration = Duration::from_millis(5);

pub struct Agent {
    child: Child,
    watch: system::Watch,
}

/// Starts an agent with pipes for stdin and stdout. Where the system can, it is killed when this thread ends.
pub fn spawn(launch: &Launch) -> Result<(Child, ChildStdin, ChildStdout)> {
    let mut command = launch.command();
    system::tie(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
    let mut child = command.spawn().map_err(|error| {
        let program = command.get_program().display();
        match error.kind() {
            ErrorKind::NotFound => anyhow!("`{program}` is not installed, or not on PATH"),
            _ => anyhow!("cannot start `{program}`: {error}"),
        }
    })?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    Ok((child, input, output))
}

/// Ends a process and all that it started.
pub fn end(child: &mut Child) -> io::Result<ExitStatus> {
    let family = system::Family::of(child);
    family.terminate();
    wait_until(GRACE, || !matches!(child.try_wait(), Ok(None)));
    family.kill();
    child.kill()?;
    child.wait()
}

/// Waits until something is done, or else until `limit` has passed.
pub fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + limit;
    while !is_done() && Instant::now() < deadline {
        std::thread::sleep(POLL);
    }
}

impl Agent {
    /// Also gives its stdin, and its stdout, which ends with it even if a process that it started keeps that open.
    pub fn start(launch: &Launch) -> Result<(Self, ChildStdin, impl Read + Send + use<>)> {
        let (child, input, output) = spawn(launch)?;
        // After the agent has started, so that it inherits the signals that were ignored for us.
        let (watch, output) = system::Watch::new(output)?;
        Ok((Self { child, watch }, input, output))
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Hands signals on until it ends. `abandoned_for` says how long it has been both silent and without an editor.
    pub fn wait(&mut self, abandoned_for: impl Fn() -> Duration, warn: Warn) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            if abandoned_for() > PATIENCE {
                warn("the editor has gone and the agent still runs, so it is ended");
                return end(&mut self.child);
            }
            self.watch.forward_signals(&self.child);
        }
    }

    /// Waits for what it wrote to be delivered. An editor that has sent a signal to end it may never read that.
    pub fn finish(self, is_delivered: impl Fn() -> bool) {
        let is_told_to_end = self.watch.end();
        while !is_delivered() && !is_told_to_end() {
            std::thread::sleep(POLL);
        }
        wait_until(GRACE, is_delivered);
    }
}
