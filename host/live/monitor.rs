//! What one look at running agents leaves for the next.

use std::sync::Arc;

use anyhow::Result;

use super::panes::PaneFinder;
use super::watcher::Polled;
use super::{LastSeen, Processes, Running, Survey, Watcher, instances, observers, survey};
use crate::adapters::{Adapter, Catalog};
use crate::config::Settings;
use crate::index::Index;
use crate::model::live::LiveSession;
use crate::model::session::Session;
use crate::model::source::Source;
use crate::model::warning::Warning;

pub struct Monitor {
    settings: Arc<Settings>,
    panes: PaneFinder,
    last_seen: LastSeen,
    /// The sources of live and followed sessions, for a watcher.
    polled: Polled,
}

impl Monitor {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, panes: PaneFinder::default(), last_seen: LastSeen::default(), polled: Polled::default() }
    }

    /// The running sessions of these agents, or of all, each with its `instance_id`.
    pub fn look(
        &mut self,
        agents: &[String],
        (catalog, index): (&Catalog, &Index),
        processes: &Processes,
        warnings: &mut impl Extend<Warning>,
    ) -> Result<Vec<Running>> {
        let is_wanted = |adapter: &&Arc<Adapter>| agents.is_empty() || agents.contains(&adapter.manifest.id);
        let wanted: Vec<_> = catalog.adapters.iter().filter(is_wanted).cloned().collect();
        let survey = Survey::new(&self.settings.env, &catalog.adapters, processes, &mut self.panes);
        warnings.extend(self.panes.warnings());
        self.last_seen.look_again();
        let mut running = survey.ask(&wanted, index, &mut self.last_seen, warnings)?;
        instances::name_instances(&mut running, processes);
        observers::merge(&survey, &wanted, &mut running);
        let disabled = &self.settings.config.disabled;
        running.retain(|it| it.adapter.is_some() || agents.is_empty() && !disabled.contains(&it.agent));
        Ok(running)
    }

    /// What its agent's files say now of a session that the look before the latest had.
    pub fn last_word(&self, session: &Session, catalog: &Catalog) -> Result<Option<LiveSession>, Warning> {
        let (Some(adapter), Some(live), Some(id)) = (catalog.get(&session.agent), &session.live, &session.session_id)
        else {
            return Ok(None);
        };
        survey::last_word(&self.settings.env, adapter, &self.last_seen, (live.pid, id))
    }

    /// Has the watcher look at a source that its agent may keep open.
    pub fn poll(&self, source: &Source) {
        self.polled.add(source);
    }

    /// Something that blocks until live state or history may have changed.
    pub fn watcher(&self) -> Watcher {
        Watcher::new(self.settings.clone(), self.polled.clone())
    }
}
