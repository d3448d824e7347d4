//! Taking the user to a tmux pane.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::tmux;
use crate::config::Environment;
use crate::model::live::Live;

/// A pane, and the server that it is on.
#[derive(Clone, Debug)]
pub struct PaneAddress {
    pub(super) socket: PathBuf,
    pub id: String,
}

impl PaneAddress {
    pub fn of(live: &Live) -> Option<Self> {
        Some(Self { socket: live.tmux_socket.as_ref()?.into(), id: live.pane.clone()? })
    }

    /// Whether this program runs under the same server.
    pub fn is_near(&self, env: &Environment) -> bool {
        let real = |socket: &Path| socket.canonicalize().ok();
        tmux::own_socket(env).and_then(|own| real(&own)).is_some_and(|own| Some(own) == real(&self.socket))
    }

    /// Makes it the current pane of its tmux session.
    pub fn select(&self) -> Result<()> {
        ensure!(self.run(&["select-window", "select-pane"])?, "tmux cannot select the pane {}", self.id);
        Ok(())
    }

    /// Moves the user's client to its tmux session. False if there is no client.
    pub fn switch(&self) -> Result<bool> {
        self.run(&["switch-client"])
    }

    /// The command that shows it in this terminal.
    pub fn attach(&self) -> Command {
        let mut command = Command::new("tmux");
        command.arg("-S").arg(&self.socket).args(["attach-session", "-t", &self.id]);
        command
    }

    /// Runs commands on the pane. tmux stops at the first that fails, so the last word is said only if none did.
    fn run(&self, commands: &[&str]) -> Result<bool> {
        let commands = commands.iter().flat_map(|command| [command, "-t", &self.id, ";"]);
        Ok(tmux::ask(&self.socket, commands.chain(["display-message", "-p", "done"]))?.trim() == "done")
    }
}
