//! Bringing the index up to date: walk the disk, scan what has changed, and store what that gives.

mod holdings;
mod plan;
mod projects;
mod scanners;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

pub use holdings::Holdings;
pub use projects::KnownProjects;

use crate::adapters::walk::{self, Found};
use crate::adapters::{Adapter, Catalog};
use crate::index::{Comparison, Index, Marks, Result};
use crate::model::warning::Warning;
use plan::Plan;

/// Hears how far long work has come.
pub trait Progress: Send + Sync {
    /// `done` of `total`, which a scan counts in bytes. The last report has them equal.
    fn report(&self, done: u64, total: u64);

    /// Work that can be given up is, once this says no.
    fn is_wanted(&self) -> bool {
        true
    }
}

pub struct Silent;

impl Progress for Silent {
    fn report(&self, _: u64, _: u64) {}
}

/// Each method gives every warning that holds for the sources that it looked at, old or new.
pub struct Refresher<'a> {
    pub index: &'a Index,
    pub holdings: &'a Holdings,
    pub progress: &'a dyn Progress,
}

impl Refresher<'_> {
    /// All sessions of these agents, or of all.
    pub fn agents(&self, catalog: &Catalog, agents: &[String], projects: &KnownProjects) -> Result<Vec<Warning>> {
        let is_wanted = |id: &str| agents.is_empty() || agents.iter().any(|agent| agent == id);
        let (in_projects, mut in_roots): (Vec<_>, Vec<_>) =
            catalog.adapters.iter().cloned().partition(|adapter| adapter.grants.reads_projects());
        // An agent that keeps its history in projects is found through the sessions of all the others.
        let needs_projects = in_projects.iter().any(|adapter| is_wanted(adapter.id()));
        in_roots.retain(|adapter| needs_projects || is_wanted(adapter.id()));
        let mut warnings = self.adapters(&in_roots, &BTreeSet::new())?;
        if needs_projects {
            let (found, marks) = self.walk(&in_projects, &projects.all(self.index)?);
            // Those of `--dir` and `config.toml` are forgotten with the setting.
            let unnamed = in_projects.iter().zip(&found).flat_map(|(adapter, found)| {
                let is_named = |root: &&Path| adapter.grants.project_trees.iter().any(|tree| root.starts_with(tree));
                found.sources.iter().map(|source| Path::new(&source.root)).filter(move |root| !is_named(root))
            });
            warnings.extend(projects.remember(unnamed).err());
            warnings.extend(self.update(&in_projects, found, marks?)?);
        }
        for agent in self.holdings.without(&catalog.adapters).filter(|agent| is_wanted(agent)) {
            warnings.extend(self.complete(agent)?);
        }
        warnings.extend(self.holdings.warnings.iter().cloned());
        warnings.retain(|warning| warning.agent.as_deref().is_none_or(is_wanted));
        tracing::debug!("refreshed the history");
        Ok(warnings)
    }

    /// All sessions that these adapters find in their roots and in `projects`.
    pub fn adapters(&self, adapters: &[Arc<Adapter>], projects: &BTreeSet<PathBuf>) -> Result<Vec<Warning>> {
        let (found, marks) = self.walk(adapters, projects);
        self.update(adapters, found, marks?)
    }

    /// Just these sources, which may be in `projects`, in time that does not grow with the history.
    ///
    /// A new fork that does not mark what it copied keeps counting that until its agent's sessions are next refreshed.
    pub fn sources(
        &self,
        adapter: &Arc<Adapter>,
        projects: &[PathBuf],
        paths: BTreeSet<String>,
    ) -> Result<Vec<Warning>> {
        let mut comparison = Comparison::default();
        for path in paths {
            let known = self.index.known(adapter.id(), &path)?;
            match walk::source(adapter, projects, Path::new(&path)) {
                Some(source) => comparison.unsure.push((source, known)),
                None if known.is_some() && !Path::new(&path).exists() => comparison.gone.push(path),
                None => {}
            }
        }
        let mut plan = Plan::new(self.index, self.holdings);
        plan.add(adapter, comparison)?;
        plan.carry_out(&Silent)
    }

    /// What each adapter has on disk, and what the index knows of it.
    fn walk(&self, adapters: &[Arc<Adapter>], projects: &BTreeSet<PathBuf>) -> (Vec<Found>, Result<Vec<Marks>>) {
        let mut found = Vec::new();
        let marks = rayon::in_place_scope(|threads| {
            threads.spawn(|_| found = adapters.par_iter().map(|adapter| walk::sources(adapter, projects)).collect());
            adapters.iter().map(|adapter| self.index.marks(adapter.id())).collect()
        });
        (found, marks)
    }

    fn update(&self, adapters: &[Arc<Adapter>], found: Vec<Found>, marks: Vec<Marks>) -> Result<Vec<Warning>> {
        let (mut plan, mut warnings) = (Plan::new(self.index, self.holdings), Vec::new());
        for ((adapter, found), marks) in adapters.iter().zip(found).zip(marks) {
            warnings.extend(found.warnings);
            plan.add(adapter, self.index.compare(adapter.id(), found.sources, marks)?)?;
        }
        warnings.extend(plan.carry_out(self.progress)?);
        for adapter in adapters {
            warnings.extend(self.complete(adapter.id())?);
        }
        Ok(warnings)
    }

    /// What follows an agent's scans: the archive gives the sessions that they lack, and each call finds its owner.
    fn complete(&self, agent: &str) -> Result<Vec<Warning>> {
        let warnings = self.holdings.supply(self.index, agent)?;
        self.index.settle_forks(agent)?;
        Ok(warnings)
    }
}
