//! File events from the folders that adapters read, and from our own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashMap;

use super::{Change, HISTORY, Polled, either};
use crate::adapters::Adapter;
use crate::adapters::grants::{Grant, Kind};
use crate::config::Environment;
use crate::disk;

const EVERYTHING: Change = Change { history: true, adapters: true };

pub struct Files {
    /// None where the system has no watcher left to give.
    watcher: Option<RecommendedWatcher>,
    events: mpsc::Receiver<notify::Result<Event>>,
    /// Keeps `events` open without a watcher, so that it can still be waited on.
    _sender: mpsc::Sender<notify::Result<Event>>,
    /// The folders to watch, and whether with all that is below them.
    wanted: BTreeMap<PathBuf, bool>,
    watched: FxHashMap<PathBuf, Folder>,
    /// Some folder could not be watched, as at the limit of inotify.
    has_gaps: bool,
    grants: Vec<Grant>,
    /// Our own folders, and what an event in each means.
    own: Vec<(PathBuf, Change)>,
    pub polled: Polled,
}

#[derive(Clone, Copy, PartialEq)]
struct Folder {
    /// Tells a folder from the one that it replaced.
    file_id: u64,
    is_deep: bool,
}

impl Files {
    pub fn new(polled: Polled) -> Self {
        let (sender, events) = mpsc::channel();
        // Our own reads must cause no event, and SQLite sets a log's owner even to read it.
        let kinds = EventKindMask::CORE.difference(EventKindMask::MODIFY_META);
        let watcher = RecommendedWatcher::new(sender.clone(), notify::Config::default().with_event_kinds(kinds));
        let watcher = watcher.inspect_err(|error| tracing::debug!("polling, for want of file events: {error}")).ok();
        let (wanted, watched, grants, own) = Default::default();
        Self { watcher, events, _sender: sender, wanted, watched, has_gaps: false, grants, own, polled }
    }

    /// Whether files can change without an event.
    pub fn is_blind(&self) -> bool {
        self.watcher.is_none() || self.has_gaps
    }

    /// Chooses the folders that [`follow`](Self::follow) watches.
    pub fn aim(&mut self, env: &Environment, adapters: &[Arc<Adapter>], projects: &BTreeSet<PathBuf>) {
        let in_projects = adapters.iter().filter(|adapter| adapter.grants.reads_projects());
        let in_projects = in_projects.flat_map(|it| projects.iter().flat_map(|project| it.grants.in_project(project)));
        self.grants = adapters.iter().flat_map(|adapter| adapter.grants.granted.clone()).chain(in_projects).collect();
        self.own = vec![(env.state_dir(), Change::default()), (env.config_dir(), EVERYTHING)];
        // Only sources are followed downwards: other grants can span more folders than there are watches.
        let is_deep = |grant: &Grant| matches!(grant.kind, Kind::Source(_)) && grant.glob.parts().len() > 1;
        let mut depths = BTreeMap::from_iter(self.own.iter().map(|(folder, _)| (folder.clone(), true)));
        self.grants.iter().for_each(|grant| *depths.entry(grant.base.clone()).or_default() |= is_deep(grant));
        self.wanted = depths;
        self.own
            .extend(adapters.iter().flat_map(|adapter| &adapter.grants.lists).map(|list| (list.clone(), EVERYTHING)));
    }

    /// Watches those that exist now. That one has come or gone is a change.
    pub fn follow(&mut self) -> Option<Change> {
        let existing = |(path, &is_deep): (&PathBuf, &bool)| {
            disk::stamp(path).map(|stamp| (path.clone(), Folder { file_id: stamp.file_id, is_deep }))
        };
        let wanted: FxHashMap<_, _> = self.wanted.iter().filter_map(existing).collect();
        let before = std::mem::take(&mut self.watched);
        if let Some(watcher) = &mut self.watcher {
            for (path, _) in before.iter().filter(|(path, folder)| wanted.get(*path) != Some(folder)) {
                // The watch of a folder that was removed has gone with it.
                watcher.unwatch(path).ok();
            }
            for (path, folder) in wanted.iter().filter(|(path, folder)| before.get(*path) != Some(folder)) {
                let mode = if folder.is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
                if let Err(error) = watcher.watch(path, mode) {
                    tracing::debug!("polling, since {} cannot be watched: {error}", path.display());
                    self.has_gaps |= path.exists();
                }
            }
        }
        self.watched = wanted;
        (self.watched != before).then_some(EVERYTHING)
    }

    /// The next event that matters, if one comes before `deadline`.
    pub fn next(&mut self, deadline: Instant) -> Option<Change> {
        loop {
            let event = self.events.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()?;
            if let Some(change) = self.meaning(event) {
                return Some(change);
            }
        }
    }

    /// What the events that have already come add up to.
    pub fn drain(&mut self) -> Option<Change> {
        let events: Vec<_> = self.events.try_iter().collect();
        events.into_iter().map(|event| self.meaning(event)).fold(None, either)
    }

    fn meaning(&mut self, event: notify::Result<Event>) -> Option<Change> {
        match event {
            Ok(event) if event.need_rescan() => Some(HISTORY),
            Ok(event) => {
                // A folder that is made again can get the same file id, so the next poll must not rely on that.
                self.watched.retain(|path, _| !(event.kind.is_remove() && event.paths.contains(path)));
                let change = event.paths.iter().map(|path| self.meaning_of_path(path)).fold(None, either);
                let made = event.paths.iter().filter(|_| event.kind.is_create() && change == Some(HISTORY));
                made.filter(|path| path.is_file() && !is_log(path)).for_each(|path| self.polled.add_new(path));
                change
            }
            Err(error) => {
                self.has_gaps |= matches!(error.kind, notify::ErrorKind::MaxFilesWatch);
                Some(HISTORY)
            }
        }
    }

    fn meaning_of_path(&self, path: &Path) -> Option<Change> {
        let path = path.to_str().and_then(|path| path.strip_suffix("-wal")).map_or(path, Path::new);
        let is_granted = |grant: &Grant| {
            let rest = [Some(&grant.base), grant.real_base.as_ref()].into_iter().flatten();
            rest.filter_map(|base| path.strip_prefix(base).ok())
                .any(|rest| grant.glob.matches(rest) || grant.glob.leads_through(rest) && !path.is_file())
        };
        let own = self.own.iter().find(|(folder, _)| path.starts_with(folder)).map(|(_, change)| *change);
        own.or_else(|| self.grants.iter().any(is_granted).then_some(HISTORY))
    }
}

/// A database's log is polled with the database, because a mere reader changes the log's own stamp.
fn is_log(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"-wal")
}
