//! The one reader of transcripts, wherever they are stored.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::History;
use crate::adapters::{Adapter, Failure, Instance};
use crate::index::Row;
use crate::model::source::{SessionSources, Source};
use crate::model::transcript::Turn;
use crate::model::warning::Warning;

/// Where a session's turns are, with all that it takes to read them away from the index.
pub enum Location {
    /// In its agent's own files, and for a fork perhaps in those of its ancestors.
    Agent { adapter: Arc<Adapter>, own: SessionSources, ancestors: Vec<SessionSources> },
}

/// Keeps the guests that it has started, for the next transcript.
#[derive(Default)]
pub struct Reader {
    instances: Vec<Instance>,
}

impl History<'_> {
    pub(super) fn location(&self, row: &Row) -> Result<Location> {
        let (own, ancestors) = self.index.lineage(row)?;
        Ok(Location::Agent { adapter: self.adapter_of(row)?.clone(), own, ancestors })
    }

    pub(super) fn adapter_of(&self, row: &Row) -> Result<&Arc<Adapter>> {
        self.catalog.get(row.agent()).with_context(|| format!("no adapter has the id `{}`", row.agent()))
    }
}

impl Location {
    /// The session's own files.
    pub fn sources(&self) -> &[Source] {
        let Self::Agent { own, .. } = self;
        &own.sources
    }

    pub fn sources_mut(&mut self) -> &mut [Source] {
        let Self::Agent { own, .. } = self;
        &mut own.sources
    }

    /// All files in which its text may lie.
    pub fn all_sources(&self) -> impl Iterator<Item = &Source> {
        let Self::Agent { own, ancestors, .. } = self;
        [own].into_iter().chain(ancestors).flat_map(|session| &session.sources)
    }

    /// What to tell of a failure to read it, where that stops nothing else. `effect` is what it costs.
    pub fn warning(&self, effect: &str, failure: &Failure) -> Warning {
        let Self::Agent { adapter, own, .. } = self;
        let path = own.sources.first().map(|source| source.path.clone().into());
        match failure {
            Failure::Adapter(message) => adapter.warning(message),
            _ => Warning { path, ..adapter.warning(format!("{effect}: {failure}")) },
        }
    }
}

impl Reader {
    pub fn turns(&mut self, location: &Location) -> Result<Vec<Turn>, Failure> {
        let Location::Agent { adapter, own, ancestors } = location;
        let known = self.instances.iter().position(|instance| Arc::ptr_eq(instance.adapter(), adapter));
        let place = known.unwrap_or(self.instances.len());
        if known.is_none() {
            self.instances.push(Instance::new(adapter.clone()));
        }
        self.instances[place].transcript(own, ancestors)
    }
}
