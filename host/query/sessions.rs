//! Listing sessions.

use std::ops::ControlFlow;

use anyhow::Result;

use super::{Filter, Host};
use crate::index::Row;
use crate::model::project::Projects;
use crate::model::session::Session;

impl Host {
    /// The sessions that pass `filter`, newest first.
    pub fn sessions(&mut self, filter: &Filter) -> Result<Vec<Session>> {
        self.answer(|host| {
            host.refresh(&filter.agents, filter.project.as_deref())?;
            let (mut sessions, mut projects, is_in_folder) = (Vec::new(), host.projects_finder(), filter.folder_test());
            host.index.each_row(&filter.selection(), |row| {
                if filter.limit == Some(sessions.len()) {
                    return Ok(ControlFlow::Break(()));
                }
                if is_in_folder(row.cwd.as_deref(), &mut projects) {
                    let session = host.complete(&row, &mut projects)?;
                    if filter.states.is_empty() || filter.states.contains(&session.state) {
                        sessions.push(session);
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
            Ok(sessions)
        })
    }

    /// An indexed session with its project.
    pub(super) fn complete(&self, row: &Row, projects: &mut Projects) -> Result<Session> {
        let project = row.cwd.as_deref().map(|cwd| projects.of(cwd).to_owned());
        Ok(Session { project, ..self.index.session(row)? })
    }
}
