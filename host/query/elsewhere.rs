//! The sessions of other machines among this one's: their projects, their live state, and where to act on them.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::{History, QueryError};
use crate::config::Remote;
use crate::disk::{self, Projects};
use crate::index::RemoteFolder;
use crate::model::session::{Session, full_id, twin_id};
use crate::model::time::Time;
use crate::model::warning::Warning;
use crate::remote::sightings;

impl History<'_> {
    /// Gives each folder of another machine its repository's project here, or else the first that any machine has for that.
    pub(super) fn join_repositories(&self, projects: &mut Projects) -> Result<()> {
        let has_machines = self.settings.config.remotes.machines().next().is_some();
        let remote = if has_machines { self.index.remote_folders()? } else { Default::default() };
        if remote.is_empty() {
            return Ok(());
        }
        let (local, mut seen, mut by_repository) = (self.index.local_folders()?, HashSet::new(), HashMap::new());
        for folder in local.iter().map(String::as_str).chain(self.env.cwd.to_str()) {
            let project = projects.of(folder).to_owned();
            if seen.insert(project.clone())
                && let Some(repository) = disk::repository(&project)
            {
                by_repository.entry(repository).or_insert(project);
            }
        }
        for RemoteFolder { project, cwd, repository, .. } in remote.into_iter().filter(|it| !local.contains(&it.cwd)) {
            let own = project.unwrap_or_else(|| cwd.clone());
            let project =
                repository.map_or(own.clone(), |repository| by_repository.entry(repository).or_insert(own).clone());
            projects.assign(cwd, &project);
        }
        Ok(())
    }

    /// Adds what the machines that are followed say is running, of these agents or of all.
    pub(super) fn add_running_elsewhere(&mut self, agents: &[String]) -> Result<()> {
        for (machine, news) in self.settings.board.read() {
            let sessions = news.unwrap_or_else(|cause| {
                self.warn(Warning::of_remote(&machine, format!("what runs there is not known: {cause}")));
                Vec::new()
            });
            let disabled = &self.settings.config.disabled;
            for mut session in sessions
                .into_iter()
                .filter(|it| (agents.is_empty() || agents.contains(&it.agent)) && !disabled.contains(&it.agent))
            {
                self.settle_among_ours(&mut session, &machine)?;
                self.running.push(session);
            }
        }
        self.running.sort_by_key(Session::urgency);
        Ok(())
    }

    /// Gives it the id and the project that its copy has, or will have.
    fn settle_among_ours(&self, session: &mut Session, machine: &str) -> Result<()> {
        let Some(own) = session.session_id.clone() else {
            session.id = format!("{}@{machine}", session.id);
            return Ok(());
        };
        let copy = self.index.id_of_copy(&session.agent, machine, &own)?;
        let row = self.index.row(&session.agent, copy.as_ref().unwrap_or(&own))?;
        let second = |time: Option<Time>| time.map(|time| time.millis() / 1000);
        let is_twin =
            row.as_ref().is_some_and(|row| copy.is_none() && second(row.started_at) != second(session.started_at));
        let id = if is_twin { twin_id(&own, session.started_at) } else { copy.unwrap_or(own) };
        (session.id, session.session_id) = (full_id(&session.agent, &id), Some(id));
        if let Some(cwd) = row.and_then(|row| row.cwd).filter(|cwd| session.cwd.as_ref() == Some(cwd)) {
            session.project = Some(self.projects().of(&cwd).to_owned());
        }
        Ok(())
    }

    /// The other machine on which to act on the session `id`, and what it is called there.
    ///
    /// One that this machine has too is acted on here, unless it `must_run` and was seen running there instead.
    pub(super) fn home_of(&self, id: &str, must_run: bool) -> Result<Option<(Remote, String)>> {
        let remotes = &self.settings.config.remotes;
        let suffixed =
            id.rsplit_once('@').and_then(|(own, name)| Some((remotes.machines().find(|it| it.name == name)?, own)));
        if let Some((remote, id)) = suffixed.or(self.settings.remote.as_ref().map(|remote| (remote, id))) {
            if !remote.is_machine() {
                bail!(QueryError::Usage(format!(
                    "`{}` only keeps sessions; this takes the machine that one ran on",
                    remote.name
                )));
            }
            return Ok(Some((remote.clone(), id.to_owned())));
        }
        let sighted = |id: &str| {
            let seen = Vec::from_iter(remotes.machines().filter(|remote| sightings::has(self.env, remote, id)));
            match seen[..] {
                [] => Ok(None),
                [remote] => Ok(Some((remote.clone(), id.to_owned()))),
                _ => bail!(QueryError::Ambiguous(
                    "several machines have a session of that id; name one with --remote".to_owned()
                )),
            }
        };
        let (session, row) = match remotes.machines().next().map(|_| self.locate(id)) {
            None => return Ok(None),
            Some(Err(error)) if matches!(error.downcast_ref(), Some(QueryError::NotFound(_))) => return sighted(id),
            Some(located) => located?,
        };
        match (&session.machine, &session.live, row.and_then(|row| row.origin)) {
            (None, None, _) if must_run => sighted(&session.id),
            (None, ..) => Ok(None),
            (_, Some(live), _) => self.home_of(&live.instance_id, must_run),
            (_, None, origin) => origin
                .map(|(machine, own)| Ok((remotes.get(&machine)?.clone(), full_id(&session.agent, &own))))
                .transpose(),
        }
    }
}
