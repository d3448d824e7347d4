//! Narrowing a question to some agents, a project or a span of time.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::confines::Confines;
use super::when::When;
use super::{History, Needs, QueryError, host, request};
use crate::config::Environment;
use crate::disk::Projects;
use crate::index::Selection;
use crate::model::project::is_within;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::windows;

#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[command(next_help_heading = "Filters")]
#[serde(default)]
pub struct Filter {
    /// Keep only this agent; may be repeated
    #[arg(long = "agent", value_name = "ID", value_delimiter = ',')]
    #[serde(rename = "agent", deserialize_with = "request::list")]
    pub agents: Vec<String>,
    /// Keep only what is in or below this folder
    #[arg(long, value_name = "PATH")]
    pub project: Option<PathBuf>,
    /// Start at a date, a time or an age such as 3d, in local time
    #[arg(long, value_name = "WHEN")]
    pub since: Option<When>,
    /// End at a date, which is included, a time or an age
    #[arg(long, value_name = "WHEN")]
    pub until: Option<When>,
    /// Give at most N rows
    #[arg(long, value_name = "N")]
    #[serde(deserialize_with = "request::number")]
    pub limit: Option<usize>,
}

/// A filter as it applies here and now.
pub(super) struct Criteria<'a> {
    pub selection: Selection<'a>,
    /// The project's folder in each of its spellings; any folder, if empty.
    folders: Vec<String>,
    confines: Confines,
    pub limit: usize,
}

impl Filter {
    /// The project's folder, made absolute.
    pub fn folder(&self, env: &Environment) -> Option<String> {
        self.project.as_ref().map(|path| folder(path, env))
    }

    /// The history of its agents and its project, and what is running.
    pub fn needs(&self, env: &Environment) -> Needs {
        Needs { agents: self.agents.clone(), folder: self.folder(env), ..Needs::everything() }
    }

    pub(super) fn criteria(&self, history: &History, subagents: bool) -> Result<Criteria<'_>, QueryError> {
        host::check_agents(history.catalog, history.index, &self.agents)?;
        let env = history.env;
        let (since, until) = (self.since.map(|it| it.start(env)), self.until.map(|it| it.end(env)));
        Ok(Criteria {
            selection: Selection { agents: &self.agents, since, until, subagents },
            folders: self.folder(env).map(spellings).unwrap_or_default(),
            confines: history.confines.clone(),
            limit: self.limit.unwrap_or(usize::MAX),
        })
    }
}

impl Criteria<'_> {
    /// Whether a session that started in `cwd` is in or below the folder, or has its project there.
    pub fn has_folder(&self, cwd: Option<&str>, projects: &mut Projects) -> bool {
        if !self.confines.admit(cwd, projects) {
            return false;
        }
        let mut is_in = |cwd, folder| is_within(cwd, folder) || is_within(projects.of(cwd), folder);
        self.folders.is_empty() || cwd.is_some_and(|cwd| self.folders.iter().any(|folder| is_in(cwd, folder)))
    }

    pub fn has_time(&self, time: Time) -> bool {
        Some(time) >= self.selection.since && self.selection.until.is_none_or(|until| time < until)
    }

    /// All but the limit, for a session that does not come from the index.
    pub fn has(&self, session: &Session, projects: &mut Projects) -> bool {
        let Selection { agents, since, until, subagents } = self.selection;
        (agents.is_empty() || agents.contains(&session.agent))
            && (subagents || !session.is_subagent())
            && session.updated_at >= since
            && until.is_none_or(|until| session.started_at.or(session.updated_at).is_some_and(|at| at < until))
            && self.has_folder(session.cwd.as_deref(), projects)
    }
}

/// A folder that the user named, made absolute. One of Windows stays as it is, for a Windows home read from elsewhere.
pub fn folder(path: &Path, env: &Environment) -> String {
    windows::normal(&path.to_string_lossy()).unwrap_or_else(|| env.expand(path).to_string_lossy().into_owned())
}

/// An agent records a folder either as the shell spelt it or with its links resolved.
pub(super) fn spellings(folder: String) -> Vec<String> {
    let real = std::fs::canonicalize(&folder).ok().map(|real| real.to_string_lossy().into_owned());
    [folder].into_iter().chain(real).collect()
}
