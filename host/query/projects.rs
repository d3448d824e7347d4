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
use crate::model::session::Session;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::model::tokens::Usage;

#[derive(Clone, Debug, Default, Serialize)]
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
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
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
        let (mut projects, mut places) = (Vec::new(), HashMap::new());
        let filter = Filter { limit: None, ..self.filter.clone() };
        for session in (ListRequest { states: Vec::new(), subagents: true, filter }).answer(history)? {
            let place = *places.entry(session.project.as_deref().map(project::key)).or_insert_with(|| {
                let path = session.project.as_deref();
                let name = project::label(path).to_owned();
                projects.push(Project {
                    path: session.project.clone(),
                    encoded_path: Project::encode(path),
                    name,
                    ..Project::default()
                });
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
    /// The answer for this very project, without the sessions of other projects below it.
    pub fn answer_in(&self, path: Option<&str>, history: &History) -> Result<Vec<Session>> {
        let of_project = |mut request: Self| {
            (request.filter.project, request.filter.limit) = (path.map(Into::into), None);
            let sessions = request.answer(history)?.into_iter();
            anyhow::Ok(Vec::from_iter(sessions.filter(|session| session.is_of_project(path))))
        };
        let mut sessions = of_project(self.clone())?;
        if sessions.is_empty() && of_project(Self { subagents: true, ..Self::default() })?.is_empty() {
            return Err(no_project(path.unwrap_or("-")));
        }
        sessions.truncate(self.filter.limit.unwrap_or(usize::MAX));
        Ok(sessions)
    }
}

fn no_project(name: &str) -> anyhow::Error {
    QueryError::NotFound(format!("there is no project `{}`; see `agents projects`", one_line(name))).into()
}
