//! Where there are no signals: the console tells each of its processes of a Ctrl-C by itself.

use std::io;
use std::process::{Child, ChildStdout, Command, ExitStatus};
use std::time::Duration;

pub struct Watch;

/// Only the process itself is known here, and its `Child` kills it.
pub struct Family;

impl Watch {
    pub fn new(stdout: ChildStdout) -> io::Result<(Self, ChildStdout)> {
        Ok((Self, stdout))
    }

    pub fn end(self) -> impl Fn() -> bool {
        || false
    }

    pub fn forward_signals(&self, _: &Child) {
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Family {
    pub fn of(_: &Child) -> Self {
        Self
    }

    pub fn terminate(&self) {}

    pub fn kill(&self) {}
}

pub fn tie(_: &mut Command) {}

pub fn take_stdout() -> io::Result<io::Stdout> {
    Ok(io::stdout())
}

pub fn exit_as(status: ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or(1))
}
