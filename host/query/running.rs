//! Live sessions, and their state laid over indexed ones.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::{Filter, Host};
use crate::index::Row;
use crate::live::{self, Processes, Running, Survey, Watcher};
use crate::model::live::Sighting;
use crate::model::project::Projects;
use crate::model::session::{Session, full_id};

impl Host {
    /// The live sessions that pass `filter`: the waiting ones, then the working, then the ready.
    ///
    /// Only their own sources are looked at, so the time taken does not grow with the history.
    pub fn running(&mut self, filter: &Filter) -> Result<Vec<Session>> {
        self.answer(|host| {
            let mut sessions = host.live_sessions(&filter.agents)?;
            filter.retain(&mut sessions, &mut host.projects_finder());
            sessions.truncate(filter.limit.unwrap_or(usize::MAX));
            Ok(sessions)
        })
    }

    /// What its agent's files say now of a session that the last but one answer to [`running`](Self::running) had.
    pub fn last_word(&mut self, session: &Session) -> Option<Sighting> {
        let adapter = self.catalog.adapters.iter().find(|adapter| adapter.id() == session.agent)?;
        let had = (session.live.as_ref()?.pid, session.session_id.as_deref()?);
        live::last_word(&self.settings.env, adapter, &self.last_seen, had).unwrap_or_else(|warning| {
            self.warnings.insert(warning);
            None
        })
    }

    /// Something that blocks until the answer to a question may have changed.
    pub fn watcher(&mut self) -> Watcher {
        let watcher = Watcher::new(self.settings.clone(), self.polled.clone());
        // A data root that has come since this host was opened is no news to the watcher.
        self.reload();
        watcher
    }

    /// The processes, which are read once for each question.
    pub(super) fn processes(&self) -> &Processes {
        self.processes.get_or_init(|| Processes::scan(&self.settings.env, &self.catalog.adapters))
    }

    /// The live sessions of these agents, or of all, the most urgent first. Two processes can have the same session.
    pub(super) fn live_sessions(&mut self, agents: &[String]) -> Result<Vec<Session>> {
        agents.iter().try_for_each(|id| self.adapter(id).map(drop))?;
        let all = &self.catalog.adapters;
        let wanted = all.iter().filter(|adapter| agents.is_empty() || agents.contains(&adapter.manifest.id));
        let wanted: Vec<_> = wanted.map(Arc::clone).collect();
        let processes = self.processes.get_or_init(|| Processes::scan(&self.settings.env, all));
        let survey = Survey::new(&self.settings.env, all, processes, &mut self.panes);
        let mut running = live::running(&survey, &wanted, &self.index, &mut self.last_seen, &mut self.warnings)?;
        running.retain(|it| {
            it.adapter.is_some() || agents.is_empty() && !self.settings.config.disabled.contains(&it.agent)
        });
        self.warnings.extend(self.panes.warnings());

        let (mut sessions, mut projects) = (Vec::new(), self.projects_finder());
        for running in running {
            let row = self.fresh_row(&running)?;
            let session = match row {
                Some(row) => self.complete(&row, &mut projects)?,
                None => unindexed(&running),
            };
            sessions.push(with_state(session, running.sighting, &mut projects));
        }
        sessions.sort_by_key(|session| (session.state, session.live.as_ref().map(|live| (live.since, live.pid))));
        Ok(sessions)
    }

    /// Gives those of `sessions` that are live their state.
    pub(super) fn overlay<'a>(
        &mut self,
        agents: &[String],
        sessions: impl IntoIterator<Item = &'a mut Session>,
    ) -> Result<()> {
        let live = self.live_sessions(agents)?;
        for session in sessions {
            live.iter().find(|live| live.id == session.id).inspect(|live| session.clone_from(live));
        }
        Ok(())
    }

    /// Indexes a live session's own sources.
    fn fresh_row(&mut self, Running { adapter, sighting, needs_search, .. }: &Running) -> Result<Option<Row>> {
        let (Some(adapter), Some(session_id)) = (adapter, &sighting.session_id) else { return Ok(None) };
        if *needs_search && sighting.sources.is_empty() && self.index.row(adapter.id(), session_id)?.is_none() {
            self.refresh(&[adapter.id().to_owned()], sighting.cwd.as_deref())?;
        }
        let mut paths = BTreeSet::from_iter(sighting.sources.iter().cloned());
        let folders = sighting.cwd.iter().filter(|_| adapter.grants.reads_projects());
        let mut projects: Vec<_> = folders.flat_map(|cwd| Survey::projects(&self.settings.env, cwd)).collect();
        if let Some(row) = self.index.row(adapter.id(), session_id)? {
            for source in self.index.sources(&row)?.sources {
                self.polled.add(&source);
                projects.push(source.root.into());
                paths.insert(source.path);
            }
        }
        self.warnings.extend(self.index.refresh_sources(adapter, &projects, &paths)?);
        self.index.row(adapter.id(), session_id)
    }
}

/// A running agent that has written no session yet.
fn unindexed(Running { agent, adapter, sighting, started_at, .. }: &Running) -> Session {
    Session {
        id: full_id(agent, sighting.session_id.as_ref().unwrap_or(&sighting.live.instance_id)),
        agent: agent.clone(),
        agent_name: adapter.as_ref().map_or(agent, |adapter| &adapter.manifest.name).clone(),
        session_id: sighting.session_id.clone(),
        started_at: Some(*started_at),
        updated_at: sighting.live.since.max(Some(*started_at)),
        ..Session::default()
    }
}

fn with_state(session: Session, sighting: Sighting, projects: &mut Projects) -> Session {
    let Sighting { cwd, state, detail, working_on, outcome, live, .. } = sighting;
    let cwd = session.cwd.or(cwd);
    let project = cwd.as_deref().map(|cwd| projects.of(cwd).to_owned());
    Session { cwd, project, state, detail, working_on, outcome, live: Some(live), ..session }
}
