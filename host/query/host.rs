//! What outlasts a question: the adapters, the index, and what was last seen of running agents.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::far::Far;
use super::{History, Needs, QueryError, lookup, prices};
use crate::adapters::{Adapter, Catalog};
use crate::config::Settings;
use crate::index::{Fault, Index};
use crate::live::{Monitor, Processes, Running, Survey, Watcher};
use crate::model::warning::Warning;
use crate::refresh::{Holdings, KnownProjects, Progress, Refresher, Silent};

pub struct Host {
    pub settings: Arc<Settings>,
    pub catalog: Catalog,
    index: Index,
    monitor: Monitor,
    far: Option<Far>,
    progress: Box<dyn Progress>,
}

/// What came of a question, and what went wrong on the way without stopping it.
#[must_use]
pub struct Answer<T> {
    pub result: Result<T>,
    pub warnings: Vec<Warning>,
}

impl Host {
    pub fn open(settings: Arc<Settings>) -> Self {
        // The other cores are idle until the walk.
        let mut index = None;
        let catalog = rayon::in_place_scope(|threads| {
            threads.spawn(|_| index = Some(Index::open(&settings.env.cache_dir())));
            rayon::spawn(prices::warm_up);
            Catalog::load(&settings)
        });
        Self {
            catalog,
            index: index.expect("the scope has waited for it"),
            monitor: Monitor::new(settings.clone()),
            far: settings.remote.clone().map(Far::new),
            progress: Box::new(Silent),
            settings,
        }
    }

    pub fn with_progress(self, progress: impl Progress + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Looks again for adapters and data roots, as a program that keeps running must.
    pub fn reload(&mut self) {
        self.catalog = Catalog::load(&self.settings);
    }

    /// Something that blocks until the answer to a question may have changed.
    pub fn watcher(&mut self) -> Watcher {
        let watcher = self.monitor.watcher();
        // A data root that has come since this host was opened is no news to the watcher.
        self.reload();
        watcher
    }

    /// The adapter with this id.
    pub fn adapter(&self, id: &str) -> Result<&Arc<Adapter>, QueryError> {
        adapter(&self.catalog, id)
    }

    /// Refreshes once, for any number of questions. After a fault of the index they are asked again, so they must
    /// have no effect.
    pub fn read<T>(&mut self, needs: &Needs, mut questions: impl FnMut(&History) -> Result<T>) -> Answer<T> {
        let mut warnings = BTreeSet::new();
        let result = self.with_recovery(|host| {
            let history = host.refresh(needs)?;
            let result = questions(&history);
            warnings = history.into_warnings();
            warnings.extend(host.far.iter_mut().flat_map(Far::take_warnings));
            result
        });
        warnings.extend(self.catalog.warnings());
        Answer { result, warnings: warnings.into_iter().collect() }
    }

    fn with_recovery<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.index.begin_question();
        loop {
            let result = work(self);
            let fault = result.as_ref().err().and_then(anyhow::Error::downcast_ref::<Fault>);
            if !fault.is_some_and(|fault| self.index.recover(fault)) {
                return result;
            }
        }
    }

    fn refresh(&mut self, needs: &Needs) -> Result<History<'_>> {
        let Self { settings, catalog, index, monitor, far, progress } = self;
        let holdings = &Holdings::read(settings, catalog);
        index.select(holdings.scopes(&catalog.adapters))?;
        if let Some(far) = far {
            far.check_connection();
            let mut history = History::new(settings, catalog, index, monitor, BTreeSet::new());
            history.far = Some(far);
            return Ok(history);
        }
        let named = needs.session.as_ref().and_then(|id| lookup::split(index, id).0).map(str::to_owned);
        let agents = if named.is_some() { named.as_slice() } else { &needs.agents };
        check_agents(catalog, index, agents)?;

        let (env, refresher) = (&settings.env, Refresher { index, holdings, progress: &**progress });
        let processes = LazyCell::new(|| Processes::scan(env, &catalog.adapters));
        let refresh = |agents: &[String], folder: Option<&String>| {
            let present = || processes.folders().into_iter().chain(folder.map(Into::into)).collect();
            refresher.agents(catalog, agents, &KnownProjects { env, present: &present })
        };
        let (mut warnings, mut running) = (BTreeSet::new(), Vec::new());
        if needs.history {
            warnings.extend(refresh(agents, needs.folder.as_ref())?);
        }
        if needs.live {
            running = monitor.look(agents, (catalog, index), &processes, &mut warnings)?;
        }
        for Running { adapter, live_session: found, needs_search, .. } in &running {
            let (Some(adapter), Some(session_id)) = (adapter, &found.session_id) else { continue };
            if *needs_search
                && found.sources.is_empty()
                && index.row(adapter.id(), session_id)?.is_none_or(|it| it.is_archived)
            {
                warnings.extend(refresh(&[adapter.id().to_owned()], found.cwd.as_ref())?);
            }
            let known = index.row(adapter.id(), session_id)?.map(|row| index.sources(&row)).transpose()?;
            let known = known.map(|session| session.sources).unwrap_or_default();
            known.iter().for_each(|source| monitor.poll(source));
            let folders = found.cwd.iter().filter(|_| adapter.grants.reads_projects());
            let projects = folders.flat_map(|cwd| Survey::projects(env, cwd));
            let projects: Vec<_> = projects.chain(known.iter().map(|source| source.root.clone().into())).collect();
            let paths = found.sources.iter().cloned().chain(known.into_iter().map(|source| source.path));
            warnings.extend(refresher.sources(adapter, &projects, paths.collect())?);
        }
        let mut history = History::new(settings, catalog, index, monitor, warnings).with_running(running)?;
        if needs.live {
            history.add_running_elsewhere(agents)?;
        }
        needs.folder.iter().filter(|_| needs.is_confined).for_each(|folder| history.confine(folder));
        Ok(history)
    }
}

/// Each must have an adapter, or sessions in the archive.
pub(super) fn check_agents(catalog: &Catalog, index: &Index, ids: &[String]) -> Result<(), QueryError> {
    ids.iter().filter(|id| index.agents().all(|known| known != *id)).try_for_each(|id| adapter(catalog, id).map(drop))
}

pub(super) fn adapter<'a>(catalog: &'a Catalog, id: &str) -> Result<&'a Arc<Adapter>, QueryError> {
    catalog.get(id).ok_or_else(|| {
        let known: Vec<_> = catalog.adapters.iter().map(|adapter| adapter.id()).collect();
        QueryError::Usage(match catalog.disabled.iter().any(|adapter| adapter.id() == id) {
            true => format!("the agent `{id}` is disabled in config.toml"),
            false => format!("there is no agent `{id}`; there are {}", known.join(", ")),
        })
    })
}
