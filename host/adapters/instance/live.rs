//! Asking what running agents are doing.

use std::path::PathBuf;

use super::{Failure, Instance, lasting};
use crate::adapters::contract;
use crate::model::live::{LiveSession, Observation};
use crate::model::source::portable;

const LIVE_SESSION_LIMIT: usize = 256;

impl Instance {
    /// Asks what the observed processes are doing. `projects` are the folders that they work in.
    pub fn live(&mut self, observation: &Observation, projects: &[PathBuf]) -> Result<Vec<LiveSession>, Failure> {
        let grants = &self.adapter.grants;
        let projects: Vec<_> = projects.iter().map(PathBuf::as_path).filter(|_| grants.reads_projects()).collect();
        let roots = grants.existing_roots().chain(projects.iter().copied()).map(portable).collect();
        let request = contract::live::observation(observation, roots);
        let mut live_sessions = self.call(&projects, |running, _| {
            let live = match &running.live {
                Some(Ok(live)) => live,
                Some(Err(error)) => return Ok(Err(Failure::Lasting(error.clone()))),
                None => return Ok(Ok(Vec::new())),
            };
            let sessions = live.call_live(&mut running.store, &request)?.map_err(lasting);
            Ok(sessions.map(|sessions| {
                sessions.into_iter().take(LIVE_SESSION_LIMIT).map(contract::live::live_session).collect()
            }))
        })?;
        // Nothing is live without a process, and an adapter has no say about those that it was not shown.
        live_sessions.retain(|live_session: &LiveSession| {
            observation.processes.iter().any(|process| process.pid == live_session.live.pid)
        });
        Ok(live_sessions)
    }
}
