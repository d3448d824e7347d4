//! Running the user's `--notify` command.

use std::process::{Command, Stdio};

/// Starts a line of shell with each fact in a variable, as `AGENTS_CWD` for `cwd`. Nothing waits for it.
///
/// The facts never go into the line itself, so that no session's text can run.
pub fn run(line: &str, facts: impl IntoIterator<Item = (&'static str, String)>, warn: fn(&str)) {
    let variables = facts.into_iter().map(|(name, value)| (format!("AGENTS_{}", name.to_uppercase()), value));
    let child = shell(line).envs(variables).stdin(Stdio::null()).stdout(std::io::stderr()).spawn();
    std::thread::spawn(move || match child.and_then(|mut child| child.wait()) {
        Ok(status) if status.success() => {}
        Ok(status) => warn(&format!("the --notify command failed ({status})")),
        Err(error) => warn(&format!("cannot start the --notify command: {error}")),
    });
}

#[cfg(not(windows))]
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// `/V:ON` allows `!NAME!`, which cmd fills in after it has parsed the line. It fills in `%NAME%` before.
#[cfg(windows)]
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.args(["/V:ON", "/S", "/C"]), format!("\"{line}\""));
    command
}
