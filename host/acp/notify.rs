//! Running the user's command at the end of a turn.

use std::process::Stdio;

use super::Warn;
use crate::live::observers::Observer;
use crate::live::system::shell_command;
use crate::model::text::one_line;

/// Facts go in variables, never into the command's text. Nothing waits for it.
pub fn run(line: &str, observer: &Observer, session_id: &str, cwd: Option<&str>, stop_reason: &str, warn: Warn) {
    let facts = [
        ("AGENTS_EVENT", "finished"),
        ("AGENTS_AGENT", observer.agent()),
        ("AGENTS_INSTANCE_ID", observer.instance_id()),
        ("AGENTS_SESSION_ID", session_id),
        ("AGENTS_CWD", cwd.unwrap_or_default()),
        ("AGENTS_STOP_REASON", stop_reason),
    ];
    let mut command = shell_command(line);
    command.envs(facts.map(|(name, value)| (name, one_line(value)))).stdin(Stdio::null()).stdout(std::io::stderr());
    let child = command.spawn();
    std::thread::spawn(move || match child.and_then(|mut child| child.wait()) {
        Ok(status) if status.success() => {}
        Ok(status) => warn(&format!("the --notify command failed ({status})")),
        Err(error) => warn(&format!("cannot start the --notify command: {error}")),
    });
}
