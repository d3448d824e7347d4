//! Scanning many sources on every core, and handing the results over in batches.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::adapters::{Adapter, Failure, Instance, Resume, Scan};
use crate::model::source::Source;

/// A thread hands its scans over when they have this many changes. That bounds memory.
///
/// One at a time, waking the thread that writes would be a few percent of all the work.
const BATCH_CHANGES: usize = 250;

/// It also does so when they are this old, which bounds what a kill can lose.
const BATCH_AGE: Duration = Duration::from_millis(250);

/// Sources that differ by less than this take about as long, a few milliseconds.
const SIZE_STEP: u64 = 8 << 20;

/// More threads than this only wait for the one that writes.
const THREAD_LIMIT: usize = 8;

/// The adapters, by scope.
type Adapters = BTreeMap<i64, Arc<Adapter>>;

type Scans<'a> = Vec<(&'a Job, Scan)>;

/// A source to scan.
pub struct Job {
    pub scope: i64,
    pub source: Source,
    /// The revision of its row, and what can be carried on from.
    pub known: Option<(i64, Option<Resume>)>,
}

/// Puts jobs in the order in which they are best done.
///
/// That is by adapter, so that a thread keeps its guest; those that it has hung on last; the largest first, so that the
/// threads end together; and then by path, so that a batch changes few pages of the index.
pub fn order(adapters: &Adapters, jobs: &mut [Job]) {
    jobs.sort_by_key(|job| job.scope);
    for jobs in jobs.chunk_by_mut(|a, b| a.scope == b.scope) {
        let suspects = adapters[&jobs[0].scope].suspect_sources();
        let rank = |source: &Source| (suspects.contains(&source.path), Reverse(source.stamp.size / SIZE_STEP));
        jobs.sort_by(|a, b| (rank(&a.source), &a.source.path).cmp(&(rank(&b.source), &b.source.path)));
    }
}

/// Hands each batch to `store`, on this thread. Gives the scopes whose adapter failed as a whole, and why.
pub fn scan_all<'a>(
    adapters: &Adapters,
    jobs: &'a [Job],
    store: impl FnMut(Scans<'a>) -> Result<()>,
) -> Result<BTreeMap<i64, String>> {
    let queue = Queue { adapters, jobs, taken: AtomicUsize::new(0), failed: Mutex::default() };
    let count = jobs.len().min(THREAD_LIMIT).min(rayon::current_num_threads());
    std::thread::scope(|threads| {
        let (sender, receiver) = mpsc::sync_channel(count);
        for sender in std::iter::repeat_n(sender, count) {
            threads.spawn(|| queue.work(sender));
        }
        receiver.into_iter().try_for_each(store)
    })?;
    Ok(queue.failed.into_inner().unwrap_or_else(PoisonError::into_inner))
}

struct Queue<'a, 'jobs> {
    adapters: &'a Adapters,
    jobs: &'jobs [Job],
    taken: AtomicUsize,
    failed: Mutex<BTreeMap<i64, String>>,
}

impl<'jobs> Queue<'_, 'jobs> {
    /// Works until the jobs run out, or nobody takes the results.
    fn work(&self, sender: mpsc::SyncSender<Scans<'jobs>>) {
        let mut current = None;
        while let Some(scans) = self.batch(&mut current)
            && sender.send(scans).is_ok()
        {}
    }

    fn batch(&self, current: &mut Option<(i64, Instance)>) -> Option<Scans<'jobs>> {
        let failures = || self.failed.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut scans, mut changes, start) = (Vec::new(), 0, Instant::now());
        while let Some([job, rest @ ..]) = self.jobs.get(self.taken.fetch_add(1, Ordering::Relaxed)..) {
            if failures().contains_key(&job.scope) {
                continue;
            }
            current.take_if(|(scope, _)| *scope != job.scope);
            let (_, instance) =
                current.get_or_insert_with(|| (job.scope, Instance::new(self.adapters[&job.scope].clone())));
            let scan = instance.scan(&job.source, job.known.as_ref().and_then(|known| known.1.as_ref()));
            if let Err(Failure::Adapter(message)) = &scan.outcome {
                failures().insert(job.scope, message.clone());
                continue;
            }
            changes += scan.outcome.as_ref().map_or(0, Vec::len).max(1);
            scans.push((job, scan));
            // Batches shrink towards the end, so that little is left to write once the other cores are idle.
            if changes >= BATCH_CHANGES.min(rest.len()) || start.elapsed() >= BATCH_AGE {
                break;
            }
        }
        Some(scans).filter(|scans| !scans.is_empty())
    }
}
