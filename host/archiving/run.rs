//! Archiving every session that has changed: this thread reads the index, others read and compress, and more wait for the disk.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use rustc_hash::FxBuildHasher;

use super::session::{self, Session, Update};
use super::{Folders, Report, Stock};
use crate::adapters::{Adapter, Catalog, Instance};
use crate::archive::{self, Archive, Lock, Name, Shelf, Stamps};
use crate::config::Settings;
use crate::disk::Projects;
use crate::index::{Holder, Index, Standing};
use crate::model::source::Stamp;
use crate::model::text::counted;
use crate::model::warning::Warning;

/// Each holds a guest and a whole transcript.
const READER_LIMIT: usize = 4;

/// A disk makes many files lasting in the time of one.
const COMMITTERS: usize = 12;

pub struct Archiver<'a> {
    pub archive: &'a Archive,
    pub lock: &'a Lock,
    pub settings: &'a Settings,
    pub catalog: &'a Catalog,
    pub index: &'a Index,
    /// Hears how many sessions are done, and of how many.
    pub progress: &'a dyn Fn(u64, u64),
}

/// A session that has changed, or whose entry has.
type Due<'a> = (&'a Arc<Adapter>, Standing);

enum Job {
    Session(Box<Session>),
    Shared(Holder),
}

/// What has come of the jobs so far.
#[derive(Default)]
struct Tally<'a> {
    report: Report,
    warnings: Vec<Warning>,
    /// The archive's own failures.
    failures: Vec<anyhow::Error>,
    /// The sessions of which a job has failed, or fallen short.
    unfinished: HashSet<(&'a str, &'a str)>,
}

impl Archiver<'_> {
    /// A session that cannot be read costs a warning. One that cannot be written costs an error, once all have been tried.
    pub fn run(&self, Stock { report, sessions }: Stock, warn: impl FnMut(Warning)) -> Result<Report> {
        self.archive.start(self.lock)?;
        let mut due = Vec::new();
        for adapter in &self.catalog.adapters {
            let entries = sessions.get(adapter.id());
            let Some(of_all) = self.new_mark_of_all(adapter, entries)? else { continue };
            let own = self.due(adapter, entries)?;
            if own.is_empty() {
                // It only spares the next run this work.
                self.index.note_all_archived(adapter.id(), of_all).ok();
            }
            due.extend(own.into_iter().map(|it| (adapter, it)));
        }
        if due.is_empty() {
            return Ok(report);
        }
        let mut tally = self.carry_out(&due)?;
        tally.warnings.drain(..).for_each(warn);
        for adapter in &self.catalog.adapters {
            Shelf::ALL.into_iter().try_for_each(|shelf| self.archive.sync(shelf, adapter.id()))?;
        }
        let finished = due.iter().filter(|(adapter, it)| !tally.unfinished.contains(&(adapter.id(), &it.session_id)));
        let marks = finished.map(|(adapter, standing)| {
            let stamps = self.archive.session(adapter.id(), &standing.session_id).stamps();
            (adapter.id(), standing.session_id.clone(), mark(adapter, standing, stamps.as_ref()))
        });
        self.index.note_archived(&marks.collect::<Vec<_>>())?;
        match tally.failures.first() {
            Some(first) => {
                let count = counted(tally.failures.len(), "session");
                Err(anyhow!("{first:#}\n{count} could not be archived. What the archive had before is unharmed"))
            }
            None => {
                Ok(Report { added: tally.report.added, updated: tally.report.updated, ..Report::of(self.archive)? })
            }
        }
    }

    /// One number for all of an agent's sessions and entries. None if it has no session, or none can be due.
    fn new_mark_of_all(&self, adapter: &Adapter, entries: Option<&Stamps>) -> Result<Option<i64>> {
        let Some(change) = self.index.latest_change(adapter.id())? else { return Ok(None) };
        let of_entries = entries.into_iter().flatten().fold(0, |all, entry| all ^ FxBuildHasher.hash_one(entry));
        let of_all = Some(FxBuildHasher.hash_one((change, &adapter.component.hash, of_entries)) as i64);
        Ok(if self.index.mark_of_all(adapter.id())? == of_all { None } else { of_all })
    }

    fn due(&self, adapter: &Adapter, entries: Option<&Stamps>) -> Result<Vec<Standing>> {
        let (forgotten, mut due) = (self.archive.forgotten(adapter.id())?, self.index.standings(adapter.id())?);
        due.retain(|standing| {
            let name = Name::of(&standing.session_id);
            let stamps = entries.and_then(|entries| entries.get(&name));
            !forgotten.contains(&name) && standing.mark != Some(mark(adapter, standing, stamps))
        });
        Ok(due)
    }

    fn carry_out<'a>(&self, due: &'a [Due]) -> Result<Tally<'a>> {
        let (tally, (archive, lock)) = (Mutex::new(Tally::default()), (self.archive, self.lock));
        let readers = rayon::current_num_threads().min(READER_LIMIT).min(due.len());
        let (jobs, to_read) = mpsc::sync_channel::<(&Due, Job)>(readers * 4);
        let (updates, to_commit) = mpsc::sync_channel(COMMITTERS);
        let (to_read, to_commit) = (Mutex::new(to_read), Mutex::new(to_commit));
        let read = |updates: mpsc::SyncSender<_>| {
            let mut current: Option<Instance> = None;
            while let Some((due @ (adapter, _), job)) = next(&to_read) {
                current.take_if(|instance| !Arc::ptr_eq(instance.adapter(), adapter));
                let update = match job {
                    Job::Session(it) => {
                        it.update(archive, current.get_or_insert_with(|| Instance::new(Arc::clone(adapter))), lock)
                    }
                    Job::Shared(holder) => session::update_shared(archive, adapter, &holder, lock)
                        .map(|pending| Update { pending, added: 0, updated: 0, shortfall: None }),
                };
                updates.send((due, update)).ok();
            }
        };
        let commit = || {
            while let Some((due, update)) = next(&to_commit) {
                let commit = |mut it: Update<'_>| {
                    it.pending.take().map(archive::Pending::commit).transpose()?;
                    Ok((it.added, it.updated, it.shortfall))
                };
                let done = Result::and_then(update, commit);
                tally.lock().unwrap_or_else(PoisonError::into_inner).add(due, done);
            }
        };
        // Plain threads, because compiling an adapter needs rayon's to be free.
        let left_out = std::thread::scope(|threads| {
            for updates in std::iter::repeat_n(updates, readers) {
                threads.spawn(|| read(updates));
            }
            for _ in 0..COMMITTERS.min(due.len()) {
                threads.spawn(commit);
            }
            self.hand_out(due, move |job| drop(jobs.send(job)))
        })?;
        let mut tally = tally.into_inner().unwrap_or_else(PoisonError::into_inner);
        tally.unfinished.extend(left_out.into_iter().map(|(adapter, it)| (adapter.id(), it.session_id.as_str())));
        Ok(tally)
    }

    /// Gives the sessions that it has left out.
    fn hand_out<'a, 'b>(&self, due: &'a [Due<'b>], send: impl Fn((&'a Due<'b>, Job))) -> Result<Vec<&'a Due<'b>>> {
        let excluded = Folders::new(&self.settings.config.archive.exclude);
        let (mut projects, mut shared, mut left_out) =
            (Projects::new(&self.settings.env.home), HashSet::new(), Vec::new());
        for (done, one @ (adapter, standing)) in due.iter().enumerate() {
            (self.progress)(done as u64, due.len() as u64);
            let Some(row) = self.index.row(adapter.id(), &standing.session_id)? else { continue };
            let is_excluded = excluded.have(&row, self.index, &mut projects)?;
            let Some((whole, holders)) = self.index.account(&row)?.filter(|_| !is_excluded) else {
                left_out.push(one);
                continue;
            };
            for holder in holders.iter().filter(|it| session::shared_name(it).is_some_and(|name| shared.insert(name))) {
                send((one, Job::Shared(holder.clone())));
            }
            let project = row.cwd.as_ref().filter(|cwd| Path::new(cwd).exists()).map(|cwd| projects.of(cwd).to_owned());
            let (own, ancestors) = self.index.lineage(&row)?;
            let session = Session { adapter: Arc::clone(adapter), own, ancestors, whole, project, holders };
            send((one, Job::Session(Box::new(session))));
        }
        (self.progress)(due.len() as u64, due.len() as u64);
        Ok(left_out)
    }
}

impl<'a> Tally<'a> {
    fn add(&mut self, (adapter, standing): &'a Due, done: Result<(usize, usize, Option<String>)>) {
        let id = standing.session_id.as_str();
        let shortfall = match done {
            Ok((added, updated, shortfall)) => {
                (self.report.added, self.report.updated) = (self.report.added + added, self.report.updated + updated);
                let Some(shortfall) = shortfall else { return };
                Some(shortfall)
            }
            Err(error) if error.is::<archive::Error>() => {
                self.failures.push(error);
                None
            }
            Err(error) => Some(format!("is not archived as it is now: {error:#}")),
        };
        self.warnings.extend(shortfall.map(|it| Warning::of_agent(adapter.id(), format!("the session {id} {it}"))));
        self.unfinished.insert((adapter.id(), id));
    }
}

/// Changes when the session, its adapter or its entry does.
fn mark(adapter: &Adapter, standing: &Standing, entry: Option<&[Stamp; 2]>) -> i64 {
    FxBuildHasher.hash_one((standing.version, &adapter.component.hash, entry)) as i64
}

fn next<T>(queue: &Mutex<Receiver<T>>) -> Option<T> {
    queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
}
