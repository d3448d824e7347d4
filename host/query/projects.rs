//! Sessions of all agents, gathered by project.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::{Filter, History, ListRequest, Needs, QueryError, Request};
use crate::config::Environment;
use crate::model::live::State;
use crate::model::project;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::model::tokens::Usage;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    /// None for the sessions whose folder is unknown.
    pub path: Option<String>,
    /// What stands for `path` in an address.
    pub encoded_path: String,
    pub name: String,
    pub agents: BTreeSet<String>,
    /// How many, without sub-agents.
    pub sessions: usize,
    /// The most urgent state of any of them.
    pub state: State,
    pub updated_at: Option<Time>,
    /// Sub-agents included.
    pub usage: Usage,
}

impl Project {
    /// One with no sessions yet.
    pub(super) fn at(path: Option<String>) -> Self {
        let (encoded_path, name) = (Self::encode(path.as_deref()), project::label(path.as_deref()).to_owned());
        Self { path, encoded_path, name, ..Self::default() }
    }

    /// The `encoded_path` of a project: URL-safe base64, or `-` where the folder is unknown.
    pub fn encode(path: Option<&str>) -> String {
        path.map_or("-".to_owned(), |path| URL_SAFE_NO_PAD.encode(path))
    }

    /// The `path` that an `encoded_path` stands for.
    pub fn decode(encoded_path: &str) -> Result<Option<String>> {
        let path = URL_SAFE_NO_PAD.decode(encoded_path).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if path.is_none() && encoded_path != "-" { Err(no_project(encoded_path)) } else { Ok(path) }
    }
}

// The projects of the sessions that pass the filter, the last active first.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
pub struct ProjectsRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
}

impl Request for ProjectsRequest {
    type Answer = Vec<Project>;

    fn needs(&self, env: &Environment) -> Needs {
        self.filter.needs(env)
    }

    fn answer(&self, history: &History) -> Result<Vec<Project>> {
        if let Some(far) = history.far {
            return far.projects(history, self);
        }
        let (mut projects, mut places) = (Vec::new(), HashMap::new());
        let request = ListRequest { subagents: true, filter: self.filter.clone(), ..ListRequest::default() };
        for session in request.gather(history, usize::MAX, |row| history.unpriced(row))? {
            let place = *places.entry(session.project.as_deref().map(project::key)).or_insert_with(|| {
                projects.push(Project::at(session.project.clone()));
                projects.len() - 1
            });
            let project = &mut projects[place];
            project.sessions += usize::from(!session.is_subagent());
            project.state = project.state.min(session.state);
            project.updated_at = project.updated_at.max(session.updated_at);
            project.usage += session.usage;
            project.agents.insert(session.agent);
        }
        projects.retain(|project| project.sessions > 0);
        projects.truncate(self.filter.limit.unwrap_or(usize::MAX));
        Ok(projects)
    }
}

impl ListRequest {
    /// The same for this very project, without the sessions of other projects below it. Fails if it has none at all.
    pub fn within(mut self, path: Option<&str>, history: &History) -> Result<Self> {
        (self.filter.project, self.filter.is_exact) = (path.map(Into::into), true);
        let filter =
            Filter { project: self.filter.project.clone(), is_exact: true, limit: Some(1), ..Filter::default() };
        let any = Self { subagents: true, filter, ..Self::default() }.answer(history)?;
        if any.is_empty() { Err(no_project(path.unwrap_or("-"))) } else { Ok(self) }
    }
}

fn no_project(name: &str) -> anyhow::Error {
    QueryError::NotFound(format!("there is no project `{}`; see `agents projects`", one_line(name))).into()
}
