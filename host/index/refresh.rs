//! Bringing the index up to date: stat the sources, and store what scans of the changed ones give.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rusqlite::OptionalExtension;

use super::scanners::{self, Job};
use super::write::{Batch, Status, mark};
use super::{Index, decode, forks};
use crate::adapters::walk::{self, Found};
use crate::adapters::{Adapter, Failure, Resume};
use crate::model::source::{Dependency, Source};
use crate::model::warning::Warning;

/// Hears how far a long scan has come.
pub trait Progress: Send + Sync {
    /// `done` of `total` bytes have been scanned. The last report has them equal.
    fn report(&self, done: u64, total: u64);
}

pub struct Silent;

impl Progress for Silent {
    fn report(&self, _: u64, _: u64) {}
}

/// The mark and the row of each known source, in order of mark.
type Marks = Vec<(Option<i64>, i64)>;

#[derive(Default)]
struct Plan {
    jobs: Vec<Job>,
    gone: Vec<(i64, String)>,
    warnings: Vec<Warning>,
}

impl Index {
    /// Brings all sessions of these adapters up to date. Gives every warning that holds, old or new.
    pub fn refresh(
        &self,
        adapters: &[Arc<Adapter>],
        projects: &BTreeSet<PathBuf>,
        progress: &dyn Progress,
    ) -> Result<Vec<Warning>> {
        let scopes: Vec<_> = adapters.iter().filter_map(|adapter| Some((self.scope(adapter.id())?, adapter))).collect();
        let (mut walked, mut known) = (Vec::new(), Ok(Vec::new()));
        rayon::in_place_scope(|threads| {
            threads.spawn(|_| {
                walked = scopes.par_iter().map(|(_, adapter)| walk::sources(adapter, projects)).collect::<Vec<Found>>()
            });
            known = scopes.iter().map(|&(scope, _)| self.marks(scope)).collect::<Result<Vec<_>>>();
        });
        let mut plan = Plan::default();
        for ((&(scope, _), found), known) in scopes.iter().zip(walked).zip(known?) {
            plan.warnings.extend(found.warnings);
            self.compare(scope, found.sources, known, &mut plan)?;
        }
        let warnings = self.carry_out(plan, progress)?;
        for (scope, _) in scopes {
            if forks::has_changes(&self.db, scope)? {
                let transaction = self.write()?;
                forks::settle(&transaction, scope)?;
                transaction.commit()?;
            }
        }
        Ok(warnings)
    }

    /// Brings just these sources up to date, in time that does not grow with the history.
    ///
    /// `projects` are those that the sources may be in. A new fork that does not mark what it copied keeps counting
    /// that until the next [`refresh`](Self::refresh).
    pub fn refresh_sources(
        &self,
        adapter: &Adapter,
        projects: &[PathBuf],
        paths: &BTreeSet<String>,
    ) -> Result<Vec<Warning>> {
        let Some(scope) = self.scope(adapter.id()) else { return Ok(Vec::new()) };
        let mut plan = Plan::default();
        for path in paths {
            let status = self.status(scope, path)?.map(|(_, status)| status);
            match walk::source(adapter, projects, Path::new(path)) {
                Some(source) => self.plan(scope, source, status, &mut plan)?,
                None if status.is_some() && !Path::new(path).exists() => plan.gone.push((scope, path.clone())),
                None => {}
            }
        }
        self.carry_out(plan, &Silent)
    }

    fn marks(&self, scope: i64) -> Result<Marks> {
        let mut statement = self.db.prepare_cached("SELECT mark, id FROM sources WHERE scope = ?")?;
        let mut marks: Marks = statement.query_map([scope], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?;
        marks.sort_unstable();
        Ok(marks)
    }

    /// Plans what must be done for the sources that were found to be those that are known.
    fn compare(&self, scope: i64, found: Vec<Source>, known: Marks, plan: &mut Plan) -> Result<()> {
        let (mut is_unchanged, mut looked_up) = (vec![false; known.len()], BTreeSet::new());
        for source in found {
            if let Ok(place) = known.binary_search_by_key(&Some(mark(&source)), |&(mark, _)| mark) {
                is_unchanged[place] = true;
            } else {
                let (id, status) = self.status(scope, &source.path)?.unzip();
                looked_up.extend(id);
                self.plan(scope, source, status, plan)?;
            }
        }
        let gone =
            known.iter().zip(is_unchanged).filter(|((_, id), is_unchanged)| !is_unchanged && !looked_up.contains(id));
        for ((_, id), _) in gone {
            let path =
                self.db.prepare_cached("SELECT path FROM sources WHERE id = ?")?.query_row([id], |row| row.get(0));
            plan.gone.extend(path.optional()?.map(|path| (scope, path)));
        }
        Ok(())
    }

    fn status(&self, scope: i64, path: &str) -> Result<Option<(i64, Status)>> {
        let mut statement = self.db.prepare_cached("SELECT id, status FROM sources WHERE scope = ? AND path = ?")?;
        Ok(statement.query_row((scope, path), |row| Ok((row.get(0)?, decode(row, 1)?))).optional()?)
    }

    fn plan(&self, scope: i64, source: Source, status: Option<Status>, plan: &mut Plan) -> Result<()> {
        let known = match status {
            Some(status) if status.stamp == source.stamp && status.dependencies.iter().all(Dependency::still_holds) => {
                plan.warnings.extend(self.warnings(scope, &source, status.warnings));
                return Ok(());
            }
            Some(_) => self.resumption(scope, &source.path)?,
            None => None,
        };
        plan.jobs.push(Job { scope, source, known });
        Ok(())
    }

    fn resumption(&self, scope: i64, path: &str) -> Result<Option<(i64, Option<Resume>)>> {
        let mut statement =
            self.db.prepare_cached("SELECT revision, resume FROM sources WHERE scope = ? AND path = ?")?;
        Ok(statement.query_row((scope, path), |row| Ok((row.get(0)?, decode(row, 1)?))).optional()?)
    }

    fn warnings(&self, scope: i64, source: &Source, messages: Vec<String>) -> impl Iterator<Item = Warning> {
        messages.into_iter().map(move |message| Warning::of_file(Some(self.scopes[&scope].id()), &source.path, message))
    }

    fn carry_out(&self, Plan { mut jobs, gone, mut warnings }: Plan, progress: &dyn Progress) -> Result<Vec<Warning>> {
        if !gone.is_empty() {
            self.in_batch(|batch| gone.iter().try_for_each(|(scope, path)| batch.remove(*scope, path)))?;
        }
        scanners::order(&self.scopes, &mut jobs);
        let overtaken = self.scan_and_store(&jobs, progress, &mut warnings)?;
        // Another process stored these first. A scan from the start does not depend on what it stored.
        self.scan_and_store(&overtaken, progress, &mut warnings)?;
        Ok(warnings)
    }

    /// Gives back the jobs that another process overtook.
    fn scan_and_store(&self, jobs: &[Job], progress: &dyn Progress, warnings: &mut Vec<Warning>) -> Result<Vec<Job>> {
        let (mut overtaken, mut done) = (Vec::new(), 0);
        let total = jobs.iter().map(|job| job.source.stamp.size).sum();
        progress.report(0, total);
        let failed = scanners::scan_all(&self.scopes, jobs, |scans| {
            done += scans.iter().map(|(job, _)| job.source.stamp.size).sum::<u64>();
            progress.report(done, total);
            self.in_batch(|batch| {
                scans.into_iter().try_for_each(|(job, scan)| {
                    let messages = scan.messages();
                    let is_passing = matches!(scan.outcome, Err(Failure::Passing(_)));
                    if is_passing || batch.store(job.scope, job.known.as_ref().map(|known| known.0), scan)? {
                        warnings.extend(self.warnings(job.scope, &job.source, messages));
                    } else {
                        overtaken.push(Job { scope: job.scope, source: job.source.clone(), known: None });
                    }
                    Ok(())
                })
            })
        });
        progress.report(total, total);
        warnings.extend(failed?.into_iter().map(|(scope, message)| self.scopes[&scope].warning(message)));
        Ok(overtaken)
    }

    fn in_batch(&self, write: impl FnOnce(&mut Batch) -> rusqlite::Result<()>) -> Result<()> {
        let transaction = self.write()?;
        let mut batch = Batch::new(&transaction);
        write(&mut batch)?;
        batch.finish()?;
        Ok(transaction.commit()?)
    }
}
