//! Listing sessions.

use std::collections::HashSet;
use std::ops::ControlFlow;

use anyhow::Result;

use super::{Filter, Host};
use crate::index::Row;
use crate::model::live::State;
use crate::model::project::Projects;
use crate::model::session::Session;

impl Host {
    /// The sessions that pass `filter`, newest first.
    pub fn sessions(&mut self, filter: &Filter) -> Result<Vec<Session>> {
        self.answer(|host| {
            host.refresh(&filter.agents, filter.project.as_deref())?;
            let (mut live, mut ids) = (host.live_sessions(&filter.agents)?, HashSet::new());
            live.retain(|session| ids.insert(session.id.clone()));
            filter.retain(&mut live, &mut host.projects_finder());
            let mut sessions = if filter.allows(State::Idle) { host.idle_sessions(filter, &ids)? } else { Vec::new() };
            for session in live.into_iter().rev() {
                sessions.insert(sessions.partition_point(|other| other.updated_at > session.updated_at), session);
            }
            sessions.truncate(filter.limit.unwrap_or(usize::MAX));
            Ok(sessions)
        })
    }

    fn idle_sessions(&self, filter: &Filter, live_ids: &HashSet<String>) -> Result<Vec<Session>> {
        let (mut sessions, mut projects, is_in_folder) = (Vec::new(), self.projects_finder(), filter.folder_test());
        self.index.each_row(&filter.selection(), |row| {
            if filter.limit == Some(sessions.len()) {
                return Ok(ControlFlow::Break(()));
            }
            if is_in_folder(row.cwd.as_deref(), &mut projects) {
                sessions.extend(Some(self.complete(&row, &mut projects)?).filter(|it| !live_ids.contains(&it.id)));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(sessions)
    }

    /// An indexed session with its project.
    pub(super) fn complete(&self, row: &Row, projects: &mut Projects) -> Result<Session> {
        let project = row.cwd.as_deref().map(|cwd| projects.of(cwd).to_owned());
        Ok(Session { project, ..self.index.session(row)? })
    }
}
