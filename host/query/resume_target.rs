//! Where resuming a session leads: its pane if it is live, else its resume command.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{History, ResumeCommand};
use crate::archive::Archive;
use crate::config::Environment;
use crate::live::system::program;
use crate::live::{PaneAddress, seen};
use crate::model::live::{Evidence, Live};
use crate::model::session::{Session, Stored};
use crate::model::text::one_line;

#[derive(Clone, Debug)]
pub enum ResumeTarget {
    Pane(PaneAddress),
    Start(ResumeCommand),
    /// It starts something that is not this session here: another agent that takes it over, or `ssh`.
    Other(ResumeCommand),
    /// The session with this id, which only the archive has, must be restored first.
    Restore(String),
}

impl History<'_> {
    /// How to get into the session `id` now. The error says what stands in the way.
    pub fn resume_target(&self, id: &str) -> Result<ResumeTarget> {
        if let Some(command) = self.resume_elsewhere(id)? {
            return command.check_program(self.env).map(|()| ResumeTarget::Other(command));
        }
        let (session, row) = self.resumed(id)?;
        seen::note(self.env, &session);
        if let Some(live) = session.live.as_ref().filter(|live| !live.attachable) {
            return PaneAddress::of(live).map(ResumeTarget::Pane).with_context(|| elsewhere(&session, live, self.env));
        }
        let command = self.command_for(row, &session)?;
        if session.stored == Stored::Archive {
            let entry = session.session_id.as_ref().map(|id| Archive::of(self.env).session(&session.agent, id));
            ensure!(
                !entry.and_then(|entry| entry.head().ok()?).is_some_and(|head| head.is_from_database),
                "{} no longer has this session, and it cannot be restored to a database; `agents show` prints what was said",
                session.agent_name
            );
            return Ok(ResumeTarget::Restore(session.id));
        }
        command.check_folder(self.env)?;
        command.check_program(self.env)?;
        Ok(ResumeTarget::Start(command))
    }
}

fn elsewhere(session: &Session, live: &Live, env: &Environment) -> String {
    let certainty = if live.guess { "seems to be" } else { "is" };
    let folder = session.cwd.as_ref().map(|cwd| format!(" in {}", env.abbreviate(cwd))).unwrap_or_default();
    let place = if live.evidence == Evidence::Acp { "under an editor" } else { "outside tmux" };
    let advice = if live.shared {
        "go there, since that process serves other sessions too"
    } else {
        "go there, or end it first"
    };
    format!(
        "the session {certainty} running already, {place}: {} is process {}{folder}; {advice}",
        session.agent_name, live.pid
    )
}

impl ResumeCommand {
    pub fn check_folder(&self, env: &Environment) -> Result<()> {
        match self.cwd.as_ref().filter(|cwd| !Path::new(cwd).is_dir()) {
            Some(cwd) => {
                bail!("the session's folder, {}, does not exist; create it to resume there", env.abbreviate(cwd))
            }
            None => Ok(()),
        }
    }

    /// Looks where `exec` will, so that the dashboard can say so without having closed.
    pub fn check_program(&self, env: &Environment) -> Result<()> {
        let command = program::command(self.program.as_ref());
        ensure!(
            !program::goes_through_cmd(&command),
            "{} is a batch file that no known installer wrote, and cmd could run a part of the session's id or folder; \
             `agents resume --print` gives the command",
            env.abbreviate(command.get_program())
        );
        let Some(path) = env.variable("PATH").filter(|_| cfg!(unix) && !self.program.contains('/')) else {
            return Ok(());
        };
        let cwd = self.cwd.as_ref().map_or(&*env.cwd, Path::new);
        let is_found = std::env::split_paths(path).any(|folder| cwd.join(folder).join(&self.program).is_file());
        ensure!(is_found, "`{}` is not installed, or not on PATH", one_line(&self.program));
        Ok(())
    }
}
