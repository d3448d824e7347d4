//! What the archive adds to a refresh: the sessions that their agents no longer have, and those to be left out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::adapters::{Adapter, Catalog};
use crate::archive::{self, Archive, Entry, Name, Shelf};
use crate::config::Settings;
use crate::disk;
use crate::index::{Index, Recorded, Result, Scope};
use crate::model::fragment::Change;
use crate::model::session::Relation;
use crate::model::source::portable;
use crate::model::warning::Warning;

/// A folder's time may be this coarse, so one that is younger may yet change without showing it.
const SETTLING: Duration = Duration::from_secs(2);

/// How many records are read, and held in memory, at once.
const BATCH: usize = 256;

#[derive(Default)]
pub struct Holdings {
    /// None if it cannot be used.
    archive: Option<Archive>,
    /// Those of which it has sessions, and which are not disabled.
    agents: BTreeSet<String>,
    forgotten: BTreeMap<String, BTreeSet<Name>>,
    /// Under `--dir`, only the sessions that came from those roots count.
    dirs: BTreeMap<String, Vec<PathBuf>>,
    pub warning: Option<Warning>,
}

impl Holdings {
    pub fn read(settings: &Settings, catalog: &Catalog) -> Self {
        let read = |archive: Archive| {
            archive.check_format()?;
            let (mut agents, mut forgotten) = (archive.agents(Shelf::Sessions)?, BTreeMap::new());
            agents.retain(|agent| !settings.config.disabled.contains(agent));
            let known = catalog.adapters.iter().map(|adapter| &adapter.manifest.id).chain(&agents);
            for agent in archive.has_forgotten().then_some(known).into_iter().flatten() {
                forgotten.insert(agent.clone(), archive.forgotten(agent)?);
            }
            Ok(Self { archive: Some(archive), agents, forgotten, dirs: settings.dirs.clone(), warning: None })
        };
        read(Archive::of(&settings.env)).unwrap_or_else(|error: archive::Error| Self {
            warning: Some(Warning::general(format!("the archive is left out: {error}"))),
            ..Self::default()
        })
    }

    /// What the index keeps sessions under: one scope for each adapter, and one for each agent that only the archive knows.
    pub fn scopes(&self, adapters: &[Arc<Adapter>]) -> Vec<Scope> {
        let key = |agent: &str, key: String| match self.forgotten.get(agent).filter(|names| !names.is_empty()) {
            Some(names) => format!("{key}-{:016x}", FxBuildHasher.hash_one(names)),
            None => key,
        };
        let of_adapter = |adapter: &Arc<Adapter>| Scope {
            agent: adapter.id().to_owned(),
            agent_name: adapter.manifest.name.clone(),
            key: key(adapter.id(), adapter.scope()),
            shelf: adapter.shelf(),
            is_trusted: adapter.is_trusted,
            is_passing: adapter.is_for_one_run(),
        };
        let of_archive = |agent: &String| Scope {
            agent: agent.clone(),
            key: key(agent, agent.clone()),
            shelf: agent.clone(),
            ..Scope::default()
        };
        adapters.iter().map(of_adapter).chain(self.without(adapters).map(of_archive)).collect()
    }

    /// The archive's agents that have none of these adapters.
    pub(super) fn without<'a>(&'a self, adapters: &'a [Arc<Adapter>]) -> impl Iterator<Item = &'a String> {
        self.agents.iter().filter(|agent| adapters.iter().all(|adapter| adapter.id() != *agent))
    }

    /// Whether a change is to a forgotten session, or to a sub-agent that one has started since.
    pub(super) fn is_forgotten(&self, agent: &str, change: &Change) -> bool {
        let Some(names) = self.forgotten.get(agent).filter(|names| !names.is_empty()) else { return false };
        let parent = change.fragment.parent.iter().filter(|(_, relation)| *relation == Relation::Subagent);
        parent.map(|(id, _)| id).chain([&change.session_id]).any(|id| names.contains(&Name::of(id)))
    }

    /// Gives the index the records of the agent's sessions that have no source. Usually that takes one `stat`.
    pub(super) fn supply(&self, index: &Index, agent: &str) -> Result<Vec<Warning>> {
        let archive = self.archive.as_ref().filter(|_| self.agents.contains(agent));
        let stamp = archive.and_then(|archive| disk::stamp(archive.folder(Shelf::Sessions, agent)));
        let (losses, known) = index.records_state(agent)?;
        let mark = stamp.map_or(0, |stamp| FxBuildHasher.hash_one((stamp, losses)) as i64);
        let mut warnings = Vec::new();
        if mark != known {
            let is_settled = stamp.is_none_or(|it| it.modified_at < (SystemTime::now() - SETTLING).into());
            match archive.map_or(Ok(Vec::new()), |archive| entries(archive, agent)) {
                Ok(entries) => {
                    let is_lasting = self.compare(index, agent, entries)?;
                    index.set_records_mark(agent, if is_settled && is_lasting { mark } else { !mark })?;
                }
                Err(error) => warnings.push(Warning::of_agent(agent, error.to_string())),
            }
        }
        if archive.is_some() {
            warnings.extend(index.record_problems(agent)?.into_values().map(|it| Warning::of_agent(agent, it)));
        }
        Ok(warnings)
    }

    /// False if an entry cannot be read, which may pass without its folder changing.
    fn compare(&self, index: &Index, agent: &str, mut entries: Vec<Entry>) -> Result<bool> {
        let with_source: HashSet<_> = index.standings(agent)?.iter().map(|it| Name::of(&it.session_id)).collect();
        let is_forgotten = |name: &Name| self.forgotten.get(agent).is_some_and(|names| names.contains(name));
        entries.retain(|entry| !with_source.contains(&entry.name) && !is_forgotten(&entry.name));
        let mark = |entry: Entry| Some((FxBuildHasher.hash_one(disk::stamp(entry.path())?) as i64, entry));
        let (mut marked, mut known) =
            (Vec::from_par_iter(entries.into_par_iter().filter_map(mark)), index.record_marks(agent)?);
        marked.retain(|(mark, entry)| known.remove(entry.name.as_str()) != Some(*mark));
        if !known.is_empty() {
            let mut batch = index.batch()?;
            known.keys().try_for_each(|name| batch.remove_record(agent, name))?;
            batch.finish()?;
        }
        for some in marked.chunks(BATCH) {
            let records: Vec<_> = some.par_iter().map(|(mark, entry)| self.recorded(agent, entry, *mark)).collect();
            let mut batch = index.batch()?;
            records.into_iter().try_for_each(|recorded| batch.store_record(agent, recorded))?;
            batch.finish()?;
        }
        Ok(index.record_problems(agent)?.is_empty())
    }

    fn recorded(&self, agent: &str, entry: &Entry, mark: i64) -> Recorded {
        let is_wanted = |head: &archive::Head| {
            self.dirs.get(agent).is_none_or(|dirs| {
                dirs.iter()
                    .any(|dir| head.roots.iter().any(|root| crate::model::project::is_within(root, &portable(dir))))
            })
        };
        let head = entry.head();
        let mark = if matches!(head, Err(archive::Error::Unreadable { .. })) { 0 } else { mark };
        let record = head.map(|head| head.filter(is_wanted).and_then(|head| head.record));
        let record =
            record.map_err(|error| format!("the archived session {} is left out: {error}", entry.name.shown()));
        Recorded { name: entry.name.as_str().to_owned(), mark, record }
    }
}

fn entries(archive: &Archive, agent: &str) -> archive::Result<Vec<Entry>> {
    let names = archive.names(Shelf::Sessions, agent)?;
    Ok(names.iter().map(|name| archive.entry(Shelf::Sessions, agent, name)).collect())
}
