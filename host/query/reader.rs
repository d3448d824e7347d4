//! The one reader of transcripts, wherever they are stored.

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::History;
use crate::adapters::{Adapter, Failure, Hint, Instance};
use crate::archive::{Archive, Data, Entry, Head};
use crate::index::Row;
use crate::model::manifest::TextStorage;
use crate::model::source::{SessionSources, Source};
use crate::model::transcript::Turn;
use crate::model::warning::Warning;

/// How many threads may read at once. Each holds a guest and a whole transcript.
pub const THREAD_LIMIT: usize = 8;

/// Where a session's turns are, with all that it takes to read them away from the index.
pub enum Location {
    /// In its agent's own files, and for a fork perhaps in those of its ancestors.
    Agent {
        adapter: Arc<Adapter>,
        own: SessionSources,
        ancestors: Vec<SessionSources>,
    },
    Archive {
        agent: String,
        entry: Entry,
    },
}

/// Keeps the guests that it has started, for the next transcript.
#[derive(Default)]
pub struct Reader {
    instances: Vec<Instance>,
    /// Of damage that has cost only some turns.
    pub warnings: Vec<Warning>,
}

impl History<'_> {
    pub(super) fn location(&self, row: &Row) -> Result<Location> {
        if row.is_archived {
            let entry = match &row.origin {
                Some((machine, id)) => Archive::of_remote(self.env, machine).session(row.agent(), id),
                None => Archive::of(self.env).session(row.agent(), &row.session_id),
            };
            return Ok(Location::Archive { agent: row.agent().to_owned(), entry });
        }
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
        if let Self::Agent { own, .. } = self { &own.sources } else { &[] }
    }

    pub fn sources_mut(&mut self) -> &mut [Source] {
        if let Self::Agent { own, .. } = self { &mut own.sources } else { &mut [] }
    }

    /// The files of its own in which its text may lie.
    pub fn text_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources().iter().filter(|source| source.text != TextStorage::None)
    }

    /// All of its agent's files in which its text may lie.
    pub fn all_sources(&self) -> impl Iterator<Item = &Source> {
        let ancestors = if let Self::Agent { ancestors, .. } = self { &ancestors[..] } else { &[] };
        self.sources().iter().chain(ancestors.iter().flat_map(|session| &session.sources))
    }

    /// The JSON in which the archive has its turns, piece by piece. None stands for a piece that cannot be read.
    pub fn archived_json(&self) -> impl Iterator<Item = Option<Vec<u8>>> {
        let opened = if let Self::Archive { entry, .. } = self { Some(open(entry).ok()) } else { None };
        let unread = matches!(opened, Some(None)).then_some(None);
        let pieces = |(head, data): (Head, Data)| head.turns.into_iter().map(move |chunk| data.read(&chunk).ok());
        opened.flatten().into_iter().flat_map(pieces).chain(unread)
    }

    /// What to tell of a failure to read it, where that stops nothing else. `effect` is what it costs.
    pub fn warning(&self, effect: &str, failure: &Failure) -> Warning {
        let message = format!("{effect}: {failure}");
        match (self, failure) {
            (Self::Archive { agent, .. }, _) => Warning::of_agent(agent, message),
            (Self::Agent { adapter, .. }, Failure::Adapter(message)) => adapter.warning(message),
            (Self::Agent { adapter, own, .. }, _) => Warning {
                path: own.sources.first().map(|source| source.path.clone().into()),
                ..adapter.warning(message)
            },
        }
    }
}

impl Reader {
    pub fn turns(&mut self, location: &Location) -> Result<Vec<Turn>, Failure> {
        match location {
            Location::Agent { adapter, own, ancestors } => self.instance(adapter).transcript(own, ancestors),
            Location::Archive { agent, entry } => {
                let (head, data) = open(entry)?;
                let (turns, damage) = data.turns(&head);
                self.warnings
                    .extend(damage.map(|it| Warning::of_agent(agent, format!("some turns are missing: {it}"))));
                Ok(turns)
            }
        }
    }

    /// The turns from about this `offset` of one of its sources on, or from further back. Their numbers mean nothing.
    pub fn tail(&mut self, location: &Location, path: &str, offset: u64) -> Result<Vec<Turn>, Failure> {
        let Location::Agent { adapter, own, ancestors } = location else { return self.turns(location) };
        self.instance(adapter).turns(own, ancestors, Hint::Tail(path, offset))
    }

    /// Hands over each turn, until `each` breaks. Those of an adapter are not all held here at once.
    pub fn each_turn(
        &mut self,
        location: &Location,
        hint: Hint,
        each: &mut dyn FnMut(Turn) -> ControlFlow<()>,
    ) -> Result<(), Failure> {
        match location {
            Location::Agent { adapter, own, ancestors } => self.instance(adapter).each_turn(own, ancestors, hint, each),
            Location::Archive { .. } => self.turns(location).map(|turns| _ = turns.into_iter().try_for_each(each)),
        }
    }

    fn instance(&mut self, adapter: &Arc<Adapter>) -> &mut Instance {
        let known = self.instances.iter().position(|instance| Arc::ptr_eq(instance.adapter(), adapter));
        let place = known.unwrap_or(self.instances.len());
        if known.is_none() {
            self.instances.push(Instance::new(adapter.clone()));
        }
        &mut self.instances[place]
    }
}

fn open(entry: &Entry) -> Result<(Head, Data), Failure> {
    let opened = entry.open().map_err(|error| Failure::Lasting(error.to_string()))?;
    opened.ok_or_else(|| Failure::Lasting(format!("{} is gone", entry.path().display())))
}
