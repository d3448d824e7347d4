//! The questions that every front end asks: which sessions, which projects, and what was said.

mod filter;
mod lookup;
pub mod prices;
mod projects;
mod reread;
mod resume;
mod running;
pub mod search;
mod sessions;
mod transcript;
pub mod usage;
mod way;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

pub use filter::{Filter, folder, parse_since, parse_until};
pub use projects::Project;
pub use reread::Bookmark;
pub use resume::Resumption;
pub use way::Way;

use crate::adapters::{Adapter, Catalog};
use crate::config::Settings;
use crate::index::{self, Index, Progress, Silent};
use crate::live::{LastSeen, PaneFinder, Polled, Processes};
use crate::model::project::Projects;
use crate::model::warning::Warning;

/// The adapters and their index. Every question stats the sources first, so no answer is stale.
pub struct Host {
    pub settings: Arc<Settings>,
    pub catalog: Catalog,
    index: Index,
    processes: OnceLock<Processes>,
    panes: PaneFinder,
    last_seen: LastSeen,
    /// The sources of live and followed sessions, for a watcher.
    polled: Polled,
    warnings: BTreeSet<Warning>,
    progress: Box<dyn Progress>,
}

/// A question that cannot be answered as it was asked.
#[derive(Debug)]
pub enum Mistake {
    /// An argument makes no sense.
    Usage(String),
    NotFound(String),
    Ambiguous(String),
}

impl Host {
    pub fn open(settings: Arc<Settings>) -> Self {
        let catalog = Catalog::load(&settings);
        let index = Index::open(&settings.env.cache_dir());
        Self {
            warnings: catalog.warnings().collect(),
            settings,
            catalog,
            index,
            processes: OnceLock::new(),
            panes: PaneFinder::default(),
            last_seen: LastSeen::default(),
            polled: Polled::default(),
            progress: Box::new(Silent),
        }
    }

    pub fn with_progress(self, progress: impl Progress + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Looks again for adapters and data roots, as a program that keeps running must, and forgets the warnings.
    pub fn reload(&mut self) {
        self.catalog = Catalog::load(&self.settings);
        self.warnings = self.catalog.warnings().collect();
    }

    /// Adds to what has gone wrong.
    pub fn warn(&mut self, warning: Warning) {
        self.warnings.insert(warning);
    }

    /// What has gone wrong since this was last asked.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings).into_iter().collect()
    }

    /// Where the index is stored, unless it is in memory.
    pub fn index_path(&self) -> Option<&std::path::Path> {
        self.index.path()
    }

    /// The adapter with this id.
    pub fn adapter(&self, id: &str) -> Result<&Arc<Adapter>, Mistake> {
        self.catalog.get(id).ok_or_else(|| {
            let known: Vec<_> = self.catalog.adapters.iter().map(|adapter| adapter.id()).collect();
            Mistake::Usage(match self.catalog.disabled.iter().any(|adapter| adapter.id() == id) {
                true => format!("the agent `{id}` is disabled in config.toml"),
                false => format!("there is no agent `{id}`; there are {}", known.join(", ")),
            })
        })
    }

    /// How many sources and sessions each adapter has.
    pub fn census(&mut self) -> Result<Vec<(Arc<Adapter>, usize, usize)>> {
        self.answer(|host| {
            host.refresh(&[], None)?;
            let count = |adapter: &Arc<Adapter>| {
                Ok((
                    adapter.clone(),
                    host.index.sources_of(adapter.id())?.len(),
                    host.index.session_count(adapter.id())?,
                ))
            };
            host.catalog.adapters.iter().map(count).collect()
        })
    }

    /// Whether an adapter's agent has data here. No adapter is called to find out.
    pub fn has_data(&mut self, adapter: &Adapter) -> Result<bool> {
        if !adapter.grants.reads_projects() {
            return Ok(adapter.grants.existing_roots().next().is_some());
        }
        let projects = self.answer(|host| host.known_projects(None))?;
        Ok(!crate::adapters::walk::sources(adapter, &projects).sources.is_empty())
    }

    /// Answers a question, starting again with a new index if this one turns out to be damaged or locked.
    fn answer<T>(&mut self, mut question: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.processes.take();
        loop {
            match self.index.select(&self.catalog.adapters).and_then(|()| question(self)) {
                Err(error) if index::is_fault(&error) && self.index.recover(&error) => {}
                answer => return answer,
            }
        }
    }

    /// Brings the sessions of these agents, or of all, up to date. `folder` is one that the user asked about.
    fn refresh(&mut self, agents: &[String], folder: Option<&str>) -> Result<()> {
        agents.iter().try_for_each(|id| self.adapter(id).map(drop))?;
        let is_wanted = |id: &str| agents.is_empty() || agents.iter().any(|agent| agent == id);
        let (in_projects, mut in_roots): (Vec<_>, Vec<_>) =
            self.catalog.adapters.iter().cloned().partition(|adapter| adapter.grants.reads_projects());
        // An agent that keeps its history in projects is found through the sessions of all the others.
        let needs_projects = in_projects.iter().any(|adapter| is_wanted(adapter.id()));
        in_roots.retain(|adapter| needs_projects || is_wanted(adapter.id()));
        let mut warnings = self.index.refresh(&in_roots, &BTreeSet::new(), &*self.progress)?;
        if needs_projects {
            warnings.extend(self.index.refresh(&in_projects, &self.known_projects(folder)?, &*self.progress)?);
        }
        self.warnings.extend(warnings.into_iter().filter(|warning| warning.agent.as_deref().is_none_or(is_wanted)));
        Ok(())
    }

    fn known_projects(&self, asked_about: Option<&str>) -> Result<BTreeSet<PathBuf>> {
        let mut folders = self.index.known_folders()?;
        folders.insert(self.settings.env.cwd.clone());
        folders.extend(self.processes().folders());
        folders.extend(asked_about.map(PathBuf::from));
        let mut projects = self.projects_finder();
        let with_repository = |folder: PathBuf| {
            let checkout = projects.checkout(&folder);
            let main = checkout.as_ref().map(|checkout| projects.of(&checkout.to_string_lossy()).into());
            [Some(folder), checkout, main]
        };
        Ok(folders.into_iter().filter(|folder| folder.is_absolute()).flat_map(with_repository).flatten().collect())
    }

    fn projects_finder(&self) -> Projects {
        // A fault of the index costs only the spelling here, and shows in the question itself.
        Projects::new(&self.settings.env.home).spelt_as(self.index.windows_folders().unwrap_or_default())
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Usage(message) | Self::NotFound(message) | Self::Ambiguous(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Mistake {}
