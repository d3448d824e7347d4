//! Which sources must be scanned or dropped, and doing that.

use std::sync::Arc;

use super::scanners::{self, Job};
use super::{Holdings, Progress};
use crate::adapters::{Adapter, Failure, Scan};
use crate::disk;
use crate::index::{Comparison, Index, Result, Scanned};
use crate::model::source::Source;
use crate::model::warning::Warning;

/// Where an agent has more new sources than this, they are history, and hardly any of them will grow.
const MANY: usize = 200;

/// Such a source gets no checkpoint if it is shorter than this. Should it grow, reading it again takes milliseconds, once.
const SHORT: u64 = 4 << 20;

pub struct Plan<'a> {
    index: &'a Index,
    holdings: &'a Holdings,
    jobs: Vec<Job<'a>>,
    /// By agent.
    gone: Vec<(&'a str, String)>,
    warnings: Vec<Warning>,
}

impl<'a> Plan<'a> {
    pub fn new(index: &'a Index, holdings: &'a Holdings) -> Self {
        Self { index, holdings, jobs: Vec::new(), gone: Vec::new(), warnings: Vec::new() }
    }

    pub fn add(&mut self, adapter: &'a Arc<Adapter>, Comparison { unsure, gone }: Comparison) -> Result<()> {
        self.gone.extend(gone.into_iter().map(|path| (adapter.id(), path)));
        let (first, are_many) = (self.jobs.len(), unsure.iter().filter(|(_, known)| known.is_none()).count() > MANY);
        for (source, known) in unsure {
            let may_grow = !are_many || known.is_some() || source.is_database || source.stamp.size >= SHORT;
            let earlier = match known {
                Some(known) if known.stamp == source.stamp && known.dependencies.iter().all(disk::still_holds) => {
                    self.warn(adapter, &source, known.warnings);
                    continue;
                }
                Some(_) => self.index.checkpoint(adapter.id(), &source.path)?,
                None => None,
            };
            let earlier = earlier.and_then(|(revision, bytes)| Some((revision, postcard::from_bytes(&bytes?).ok()?)));
            self.jobs.push(Job { adapter, source, earlier, may_grow });
        }
        scanners::order(&mut self.jobs[first..]);
        Ok(())
    }

    pub fn carry_out(mut self, progress: &dyn Progress) -> Result<Vec<Warning>> {
        if !self.gone.is_empty() {
            let mut batch = self.index.batch()?;
            self.gone.iter().try_for_each(|(agent, path)| batch.remove(agent, path))?;
            batch.finish()?;
        }
        self.scan_and_store(progress)?;
        // Another process stored these first. A scan from the start does not depend on what it stored.
        self.scan_and_store(progress)?;
        Ok(self.warnings)
    }

    /// Leaves the jobs that another process overtook.
    fn scan_and_store(&mut self, progress: &dyn Progress) -> Result<()> {
        let (jobs, index, mut done) = (std::mem::take(&mut self.jobs), self.index, 0);
        let total = jobs.iter().map(|job| job.source.stamp.size).sum();
        progress.report(0, total);
        let failures = scanners::scan_all(&jobs, |scans| {
            done += scans.iter().map(|(job, _)| job.source.stamp.size).sum::<u64>();
            progress.report(done, total);
            let mut batch = index.batch()?;
            for (job, scan) in scans {
                let messages = scan.messages();
                let is_passing = matches!(scan.outcome, Err(Failure::Passing(_)));
                if is_passing || batch.store(job.adapter.id(), scanned(job, scan, self.holdings))? {
                    self.warn(job.adapter, &job.source, messages);
                } else {
                    self.jobs.push(Job { source: job.source.clone(), earlier: None, ..*job });
                }
            }
            batch.finish()
        });
        progress.report(total, total);
        self.warnings.extend(failures?);
        Ok(())
    }

    fn warn(&mut self, adapter: &Adapter, source: &Source, messages: Vec<String>) {
        self.warnings.extend(messages.into_iter().map(|it| Warning::of_file(Some(adapter.id()), &source.path, it)));
    }
}

fn scanned(job: &Job, scan: Scan, holdings: &Holdings) -> Scanned {
    let warnings = scan.messages();
    let Scan { source, is_resumed, outcome, dependencies, checkpoint, .. } = scan;
    let keeps_earlier = outcome.as_ref().map_or_else(|failure| *failure == Failure::Unfinished, |_| is_resumed);
    let (checkpoint, mut changes) = (checkpoint.filter(|_| outcome.is_ok()), outcome.unwrap_or_default());
    let has_forgotten = changes.extract_if(.., |change| holdings.is_forgotten(job.adapter.id(), change)).count() > 0;
    // An adapter's place in a file may hold some of its text.
    let checkpoint = checkpoint.filter(|_| !has_forgotten || source.is_database);
    Scanned {
        source,
        resumed_at: job.earlier.as_ref().filter(|_| is_resumed).map(|(revision, _)| *revision),
        keeps_earlier,
        checkpoint: checkpoint.and_then(|it| postcard::to_stdvec(&it).ok()),
        changes,
        warnings,
        dependencies,
        has_forgotten,
    }
}
