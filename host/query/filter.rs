//! Narrowing a question to some agents or machines, a project, a branch or a span of time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::confines::Confines;
use super::when::When;
use super::{History, Needs, QueryError, host, request};
use crate::config::{Environment, Remote};
use crate::disk::{self, Projects};
use crate::index::{Row, Selection};
use crate::model::project::{self, is_same, is_within};
use crate::model::session::{LOCAL, Session};
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::model::windows;

#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
#[command(next_help_heading = "Filters")]
#[serde(default)]
pub struct Filter {
    /// Keep only this agent; may be repeated
    #[arg(long = "agent", value_name = "ID", value_delimiter = ',')]
    #[serde(rename = "agent", deserialize_with = "request::list")]
    pub agents: Vec<String>,
    /// Keep only this machine, where `local` is this one; may be repeated
    #[arg(long = "machine", value_name = "NAME", value_delimiter = ',')]
    #[serde(rename = "machine", deserialize_with = "request::list")]
    pub machines: Vec<String>,
    /// Keep only what is in or below this folder; where there is no such folder, the projects of this name
    #[arg(long, value_name = "PATH")]
    pub project: Option<PathBuf>,
    /// Only that very project counts, and none below it. Without `project`, only what has no folder does.
    #[arg(skip)]
    #[serde(rename = "exact", deserialize_with = "request::flag")]
    pub is_exact: bool,
    /// That of the project on the machine that asks, whose other checkouts count too.
    #[arg(skip)]
    pub repository: Option<String>,
    /// Keep only the sessions on this git branch
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Start at a date, a time, a day or period such as monday or week, or an age such as 3d, in local time
    #[arg(long, value_name = "WHEN")]
    pub since: Option<When>,
    /// End at a date or a period, which is included, a time or an age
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
    filter: &'a Filter,
    /// The project's folder in each of its spellings; any folder, if empty.
    folders: Vec<String>,
    /// In lower case.
    project_name: Option<String>,
    /// Whether each project is of the filter's repository.
    clones: RefCell<HashMap<String, bool>>,
    /// Any, if empty.
    machines: Vec<Option<&'a str>>,
    confines: Confines,
    pub limit: usize,
}

impl Filter {
    /// The project's folder, made absolute.
    pub fn folder(&self, env: &Environment) -> Option<String> {
        self.project.as_ref().map(|path| folder(path, env))
    }

    /// What was given for the project, if that is a bare name and no folder here.
    pub fn project_name(&self, env: &Environment) -> Option<&str> {
        let is_bare = |name: &&str| !name.contains(['/', '\\']) && !env.expand(name).is_dir();
        self.project.as_ref()?.to_str().filter(is_bare)
    }

    /// The history of its agents and its project, and what is running.
    pub fn needs(&self, env: &Environment) -> Needs {
        Needs { agents: self.agents.clone(), folder: self.folder(env), ..Needs::everything() }
    }

    /// The same, with nothing left that depends on this machine's clock, zone or folders.
    pub(super) fn pinned(&self, history: &History) -> Self {
        let (env, moment) = (history.env, |time: Time| When::Moment(time.timestamp()));
        let folder = self.folder(env).filter(|_| self.project_name(env).is_none());
        let checkout = folder.as_ref().filter(|folder| Path::new(folder).join(".git").exists());
        Self {
            repository: checkout.and_then(|folder| disk::repository(history.projects().of(folder))),
            project: folder.map(Into::into).or(self.project.clone()),
            since: self.since.map(|it| moment(it.start(env))),
            until: self.until.map(|it| moment(it.end(env))),
            ..self.clone()
        }
    }

    pub(super) fn criteria(&self, history: &History, subagents: bool) -> Result<Criteria<'_>, QueryError> {
        host::check_agents(history.catalog, history.index, &self.agents)?;
        let env = history.env;
        let (since, until) = (self.since.map(|it| it.start(env)), self.until.map(|it| it.end(env)));
        Ok(Criteria {
            selection: Selection { agents: &self.agents, since, until, subagents },
            filter: self,
            folders: self.folder(env).map(spellings).unwrap_or_default(),
            project_name: self.project_name(env).map(str::to_lowercase),
            clones: RefCell::default(),
            machines: self.machines.iter().map(|name| machine(name, history)).collect::<Result<_, _>>()?,
            confines: history.confines.clone(),
            limit: self.limit.unwrap_or(usize::MAX),
        })
    }
}

impl Criteria<'_> {
    /// All that its selection does not say.
    pub fn has_row(&self, row: &Row, projects: &mut Projects) -> bool {
        self.has_origin(row.machine(), &row.summary.git_branch) && self.has_folder(row.cwd.as_deref(), projects)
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
            && self.has_origin(session.machine.as_deref(), &session.git_branch)
            && self.has_folder(session.cwd.as_deref(), projects)
    }

    fn has_origin(&self, machine: Option<&str>, branch: &Option<String>) -> bool {
        (self.machines.is_empty() || self.machines.contains(&machine))
            && (self.filter.branch.is_none() || self.filter.branch == *branch)
    }

    /// Whether a session that started in `cwd` is in or below the folder, or has its project there.
    fn has_folder(&self, cwd: Option<&str>, projects: &mut Projects) -> bool {
        if !self.confines.admit(cwd, projects) {
            return false;
        } else if self.folders.is_empty() {
            return !self.filter.is_exact || cwd.is_none();
        }
        let Some((cwd, project)) = cwd.map(|cwd| (cwd, projects.of(cwd))) else { return false };
        if self.filter.is_exact {
            return is_same(project, &self.folders[0]);
        }
        let is_clone = |wanted: &String| {
            let mut clones = self.clones.borrow_mut();
            *clones.entry(project.to_owned()).or_insert_with(|| disk::repository(project).as_ref() == Some(wanted))
        };
        self.folders.iter().any(|folder| is_within(cwd, folder) || is_within(project, folder))
            || self.project_name.as_ref().is_some_and(|name| project::name(project).to_lowercase() == *name)
            || self.filter.repository.as_ref().is_some_and(is_clone)
    }
}

/// None for this machine.
fn machine<'a>(name: &'a str, history: &History) -> Result<Option<&'a str>, QueryError> {
    let config = &history.settings.config;
    if config.remotes.0.get(name).is_some_and(Remote::is_machine) {
        return Ok(Some(name));
    } else if name == LOCAL || name == config.machine() {
        return Ok(None);
    }
    let known = Vec::from_iter([LOCAL].into_iter().chain(config.remotes.machines().map(|it| it.name.as_str())));
    let name = one_line(name);
    Err(QueryError::Usage(format!(
        "there is no machine `{name}`; there are {}, and --remote asks a team's server",
        known.join(", ")
    )))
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
