//! Sessions as they stand after a refresh. Every question is a function of this, and none looks at the disk for more.

use std::cell::{OnceCell, RefCell, RefMut};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;

use super::LimitRow;
use super::confines::Confines;
use super::far::Far;
use super::prices::Table;
use crate::adapters::{Adapter, Catalog, walk};
use crate::config::{Environment, Settings};
use crate::disk::Projects;
use crate::index::{Changes, Index, Position, Row};
use crate::live::status_line::Readings;
use crate::live::{Monitor, Processes};
use crate::model::session::Session;
use crate::model::warning::Warning;
use crate::refresh::KnownProjects;

/// The one source of sessions. Wherever they are stored, they are rows of the index by the time that this is made.
pub struct History<'a> {
    pub settings: &'a Settings,
    pub env: &'a Environment,
    pub catalog: &'a Catalog,
    pub(super) index: &'a Index,
    pub(super) monitor: &'a Monitor,
    /// The most urgent first. Two processes can have the same session.
    pub(super) running: Vec<Session>,
    /// What running agents say of their quotas.
    pub(super) live_limits: Vec<LimitRow>,
    /// What status lines have recorded, by agent, once it has been read.
    pub(super) readings: RefCell<HashMap<String, Readings>>,
    pub(super) confines: Confines,
    /// It answers in place of the index.
    pub(super) far: Option<&'a Far>,
    pub(super) prices: OnceCell<Table>,
    projects: RefCell<Option<Projects>>,
    warnings: RefCell<BTreeSet<Warning>>,
}

impl<'a> History<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        catalog: &'a Catalog,
        index: &'a Index,
        monitor: &'a Monitor,
        warnings: BTreeSet<Warning>,
    ) -> Self {
        let (running, projects, warnings) = (Vec::new(), RefCell::default(), warnings.into());
        Self {
            settings,
            env: &settings.env,
            catalog,
            index,
            monitor,
            running,
            live_limits: Vec::new(),
            readings: RefCell::default(),
            confines: Confines::default(),
            far: None,
            prices: OnceCell::new(),
            projects,
            warnings,
        }
    }

    /// Where the index is stored, unless it is in memory.
    pub fn index_path(&self) -> Option<&Path> {
        self.index.path()
    }

    /// How many sources and how many sessions an agent has.
    pub fn counts(&self, agent: &str) -> Result<(usize, usize)> {
        Ok((self.index.source_count(agent)?, self.index.session_count(agent)?))
    }

    /// What an agent is called, whether or not it has an adapter.
    pub fn agent_name(&self, id: &str) -> String {
        self.index.agent_name(id).unwrap_or_else(|_| id.to_owned())
    }

    pub fn agents_with_sessions(&self) -> Vec<String> {
        match self.team() {
            Ok(Some(team)) => team.agents().unwrap_or_default(),
            _ => self.index.agents_with_sessions().into_iter().map(str::to_owned).collect(),
        }
    }

    /// Whether an adapter's agent has data here. No adapter is called to find out.
    pub fn has_data(&self, adapter: &Adapter) -> Result<bool> {
        if !adapter.grants.reads_projects() {
            return Ok(adapter.grants.existing_roots().next().is_some());
        }
        let present = || Processes::scan(self.env, &self.catalog.adapters).folders().into_iter().collect();
        let projects = KnownProjects { env: self.env, present: &present }.all(self.index)?;
        Ok(!walk::sources(adapter, &projects).sources.is_empty())
    }

    /// The sessions that have changed since `position`, which is moved on.
    pub fn changes(&self, position: &mut Position) -> Result<Changes> {
        Ok(self.index.changes(position)?)
    }

    /// An indexed session with its project, but without its live state.
    pub(super) fn at_rest(&self, row: &Row) -> Result<Session> {
        Ok(Session { cost: self.cost(row)?, ..self.unpriced(row)? })
    }

    /// The same, more quickly, without its cost.
    pub(super) fn unpriced(&self, row: &Row) -> Result<Session> {
        let project = row.cwd.as_deref().map(|cwd| self.projects().of(cwd).to_owned());
        let mut session = Session { project, ..self.index.session(row)? };
        if let Some(context) = &mut session.context {
            context.size = context.size.or_else(|| self.noted_window(row, context.used));
        }
        Ok(session)
    }

    /// The same, with its live state if it runs.
    pub(super) fn session_at(&self, row: &Row) -> Result<Session> {
        let id = row.full_id();
        self.running.iter().find(|live| live.id == id).map_or_else(|| self.at_rest(row), |live| Ok(live.clone()))
    }

    pub(super) fn projects(&self) -> RefMut<'_, Projects> {
        // A fault of the index costs only spellings and former projects here, and shows in the question itself.
        let new = || {
            let projects = Projects::new(&self.env.home).spelt_as(self.index.windows_folders().unwrap_or_default());
            let mut projects = projects.remembering(self.index.former_projects().unwrap_or_default());
            self.join_repositories(&mut projects).ok();
            projects
        };
        RefMut::map(self.projects.borrow_mut(), |projects| projects.get_or_insert_with(new))
    }

    pub(super) fn warn(&self, warning: Warning) {
        self.warnings.borrow_mut().insert(warning);
    }

    /// Drops the warnings about agents and their files, but for these: the others are no concern of one session's reader.
    pub(super) fn warn_only_of(&self, paths: &[&str]) {
        let is_own = |path: &Path| paths.iter().any(|own| path == *own);
        self.warnings.borrow_mut().retain(|it| it.agent.is_none() || it.path.as_deref().is_some_and(is_own));
    }

    pub(super) fn into_warnings(self) -> BTreeSet<Warning> {
        self.warnings.into_inner()
    }
}
