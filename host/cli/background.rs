//! Work that a command leaves to another `agents`, which nobody waits for.

use std::process::{Command, Stdio};

pub fn start(arguments: &[&str]) -> std::io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Ctrl-C is meant for the command that the user sees.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Call this before any thread is started, since each has a priority of its own.
pub fn give_way() {
    // Where it fails, the run is only less polite.
    #[cfg(unix)]
    rustix::process::nice(19).ok();
}
