//! What records add to a refresh: the sessions that agents no longer have, those of other machines, and those to leave out.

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
use crate::model::record::Record;
use crate::model::session::Relation;
use crate::model::source::portable;
use crate::model::warning::Warning;

/// A folder's time may be this coarse, so one that is younger may yet change without showing it.
const SETTLING: Duration = Duration::from_secs(2);

/// How many records are read, and held in memory, at once.
const BATCH: usize = 256;

#[derive(Default)]
pub struct Holdings {
    /// Those that can be used, the archive first.
    stores: Vec<Store>,
    /// The agents of which any has sessions.
    agents: BTreeSet<String>,
    forgotten: BTreeMap<String, BTreeSet<Name>>,
    /// Under `--dir`, only the sessions that came from those roots count.
    dirs: BTreeMap<String, Vec<PathBuf>>,
    pub warnings: Vec<Warning>,
}

/// The archive, or the copies of one machine's sessions.
struct Store {
    machine: Option<String>,
    archive: Archive,
    /// Those of which it has sessions, and which are not disabled.
    agents: BTreeSet<String>,
}

/// An entry, and the store that has it.
type Held<'a> = (&'a Store, Entry);

impl Holdings {
    pub fn read(settings: &Settings, catalog: &Catalog) -> Self {
        let (env, mut holdings) = (&settings.env, Self { dirs: settings.dirs.clone(), ..Self::default() });
        let copies =
            settings.config.remotes.machines().map(|it| (Some(it.name.clone()), Archive::of_remote(env, &it.name)));
        for (machine, archive) in [(None, Archive::of(env))].into_iter().chain(copies) {
            match archive.check_format().and_then(|()| archive.agents(Shelf::Sessions)) {
                Ok(mut agents) => {
                    agents.retain(|agent| !settings.config.disabled.contains(agent));
                    holdings.agents.extend(agents.iter().cloned());
                    holdings.stores.push(Store { machine, archive, agents });
                }
                Err(error) => holdings.warnings.push(Warning::general(match machine {
                    Some(machine) => format!("the sessions of {machine} are left out: {error}"),
                    None => format!("the archive is left out: {error}"),
                })),
            }
        }
        let known = catalog.adapters.iter().map(|adapter| &adapter.manifest.id).chain(&holdings.agents);
        let archive = holdings.stores.first().filter(|it| it.machine.is_none() && it.archive.has_forgotten());
        for (agent, store) in known.filter_map(|agent| Some((agent, archive?))) {
            match store.archive.forgotten(agent) {
                Ok(names) => drop(holdings.forgotten.insert(agent.clone(), names)),
                Err(error) => holdings.warnings.push(Warning::of_agent(agent, error.to_string())),
            }
        }
        holdings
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
        let stores = Vec::from_iter(self.stores.iter().filter(|store| store.agents.contains(agent)));
        let stamp =
            |store: &&Store| Some((store.machine.clone(), disk::stamp(store.archive.folder(Shelf::Sessions, agent))?));
        let (stamps, (losses, known)) = (Vec::from_iter(stores.iter().filter_map(stamp)), index.records_state(agent)?);
        let mark = if stamps.is_empty() { 0 } else { FxBuildHasher.hash_one((&stamps, losses)) as i64 };
        let mut warnings = Vec::new();
        if mark != known {
            let is_settled = stamps.iter().all(|(_, it)| it.modified_at < (SystemTime::now() - SETTLING).into());
            match entries(&stores, agent) {
                Ok(entries) => {
                    let is_lasting = self.compare(index, agent, entries)?;
                    index.set_records_mark(agent, if is_settled && is_lasting { mark } else { !mark })?;
                }
                Err(error) => warnings.push(Warning::of_agent(agent, error.to_string())),
            }
        }
        if !stores.is_empty() {
            warnings.extend(index.record_problems(agent)?.into_values().map(|it| Warning::of_agent(agent, it)));
        }
        Ok(warnings)
    }

    /// False if an entry cannot be read, which may pass without its folder changing.
    fn compare(&self, index: &Index, agent: &str, mut entries: Vec<Held>) -> Result<bool> {
        let with_source: HashSet<_> = index.standings(agent)?.iter().map(|it| Name::of(&it.session_id)).collect();
        let is_forgotten = |name: &Name| self.forgotten.get(agent).is_some_and(|names| names.contains(name));
        // Another machine's session of the same id may be another session.
        entries.retain(|(store, it)| {
            store.machine.is_some() || !with_source.contains(&it.name) && !is_forgotten(&it.name)
        });
        let marks = entries
            .into_par_iter()
            .filter_map(|held| Some((FxBuildHasher.hash_one(disk::stamp(held.1.path())?) as i64, held)));
        let (mut marked, mut known) = (Vec::from_par_iter(marks), index.record_marks(agent)?);
        marked.retain(|(mark, held)| known.remove(&name(held)) != Some(*mark));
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

    fn recorded(&self, agent: &str, held @ (store, entry): &Held, mark: i64) -> Recorded {
        let is_wanted = |head: &archive::Head| {
            self.dirs.get(agent).is_none_or(|dirs| {
                dirs.iter()
                    .any(|dir| head.roots.iter().any(|root| crate::model::project::is_within(root, &portable(dir))))
            })
        };
        let head = entry.head();
        let mark = if matches!(head, Err(archive::Error::Unreadable { .. })) { 0 } else { mark };
        let is_forgotten = |record: &Record| {
            store.machine.is_some()
                && self.forgotten.contains_key(agent)
                && self.stores[0].archive.has_forgotten_copy(agent, record)
        };
        let record =
            head.map(|head| head.filter(is_wanted).and_then(|head| head.record).filter(|it| !is_forgotten(it)));
        let record = record.map_err(|error| match &store.machine {
            Some(machine) => {
                format!("the session {} is left out until `agents sync {machine}`: {error}", entry.name.shown())
            }
            None => format!("the archived session {} is left out: {error}", entry.name.shown()),
        });
        Recorded { name: name(held), machine: store.machine.clone(), mark, record }
    }
}

/// What the index knows an entry by.
fn name((store, entry): &Held) -> String {
    format!("{}/{}", store.machine.as_deref().unwrap_or_default(), entry.name.as_str())
}

fn entries<'a>(stores: &[&'a Store], agent: &str) -> archive::Result<Vec<Held<'a>>> {
    let mut entries = Vec::new();
    for &store in stores {
        let names = store.archive.names(Shelf::Sessions, agent)?;
        entries.extend(names.iter().map(|name| (store, store.archive.entry(Shelf::Sessions, agent, name))));
    }
    Ok(entries)
}
