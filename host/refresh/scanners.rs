//! Scanning many sources on every core, and handing the results over in batches.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use crate::adapters::{Adapter, Checkpoint, Failure, Instance, Scan};
use crate::index::Result;
use crate::model::source::Source;
use crate::model::warning::Warning;

/// A thread hands its scans over when they have this many changes. That bounds memory.
///
/// One at a time, waking the thread that writes would be a few percent of all the work.
const BATCH_CHANGES: usize = 600;

/// It also does so when they are this old, which bounds what a kill can lose.
const BATCH_AGE: Duration = Duration::from_millis(250);

/// Sources that differ by less than this take about as long, a few milliseconds.
const SIZE_STEP: u64 = 8 << 20;

/// More threads than this only wait for the one that writes.
const THREAD_LIMIT: usize = 8;

type Scans<'a, 'job> = Vec<(&'a Job<'job>, Scan)>;

/// A source to scan.
pub struct Job<'a> {
    pub adapter: &'a Arc<Adapter>,
    pub source: Source,
    /// The revision of its row, and what can be carried on from.
    pub earlier: Option<(i64, Checkpoint)>,
    /// Whether it is worth a checkpoint.
    pub may_grow: bool,
}

/// Puts one adapter's jobs in the order in which they are best done.
///
/// That is those that it has hung on last; the largest first, so that the threads end together; and then by path, so
/// that a batch changes few pages of the index.
pub fn order(jobs: &mut [Job]) {
    let suspects = jobs.first().map(|job| job.adapter.suspect_sources()).unwrap_or_default();
    let rank = |source: &Source| (suspects.contains(&source.path), Reverse(source.stamp.size / SIZE_STEP));
    jobs.sort_by(|a, b| (rank(&a.source), &a.source.path).cmp(&(rank(&b.source), &b.source.path)));
}

/// Hands each batch to `store`, on this thread. Gives a warning for each adapter that failed as a whole.
///
/// A thread keeps its guest while the jobs are of one adapter.
pub fn scan_all<'a, 'job>(
    jobs: &'a [Job<'job>],
    store: impl FnMut(Scans<'a, 'job>) -> Result<()>,
) -> Result<Vec<Warning>> {
    let queue = Queue { jobs, taken: AtomicUsize::new(0), failed: Mutex::default() };
    let count = jobs.len().min(THREAD_LIMIT).min(rayon::current_num_threads());
    std::thread::scope(|threads| {
        let (sender, receiver) = mpsc::sync_channel(count);
        for sender in std::iter::repeat_n(sender, count) {
            threads.spawn(|| queue.work(sender));
        }
        receiver.into_iter().try_for_each(store)
    })?;
    Ok(queue.failed.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect())
}

struct Queue<'a, 'job> {
    jobs: &'a [Job<'job>],
    taken: AtomicUsize,
    /// By agent.
    failed: Mutex<BTreeMap<&'job str, Warning>>,
}

impl<'a, 'job> Queue<'a, 'job> {
    /// Works until the jobs run out, or nobody takes the results.
    fn work(&self, sender: mpsc::SyncSender<Scans<'a, 'job>>) {
        let mut current = None;
        while let Some(scans) = self.batch(&mut current)
            && sender.send(scans).is_ok()
        {}
    }

    fn batch(&self, current: &mut Option<Instance>) -> Option<Scans<'a, 'job>> {
        let failures = || self.failed.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut scans, mut changes, start) = (Vec::new(), 0, Instant::now());
        while let Some([job, rest @ ..]) = self.jobs.get(self.taken.fetch_add(1, Ordering::Relaxed)..) {
            if failures().contains_key(job.adapter.id()) {
                continue;
            }
            current.take_if(|instance| !Arc::ptr_eq(instance.adapter(), job.adapter));
            let instance = current.get_or_insert_with(|| Instance::new(job.adapter.clone()));
            let scan = match job.may_grow {
                true => instance.scan(&job.source, job.earlier.as_ref().map(|(_, checkpoint)| checkpoint)),
                false => instance.scan_once(&job.source),
            };
            if let Err(Failure::Adapter(message)) = &scan.outcome {
                failures().insert(job.adapter.id(), job.adapter.warning(message));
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
