//! Working off a backlog: transcripts are read and cut on every core, and this thread stores them.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::backlog::{Backlog, Due};
use super::splice;
use crate::adapters::Failure;
use crate::archive::{Archive, Name};
use crate::fulltext::{self, Entry, Outline, Stretch, TextIndex, Writer};
use crate::model::time::Time;
use crate::model::warning::Warning;
use crate::query::History;
use crate::query::reader::{Location, Reader, THREAD_LIMIT};
use crate::refresh::Progress;

/// How many sessions may be read ahead, which keeps the readers busy while a batch is written out.
const AHEAD: usize = 128;

/// A session counts as going on for this many milliseconds after its last change. Until then only its end is read.
const ACTIVE: u64 = 600_000;

/// Tells others that the index is being written, and how far that has come.
type Note<'a> = dyn FnMut(u64, u64) -> fulltext::Result<()> + 'a;

pub(super) struct Job {
    pub due: Due,
    pub location: Location,
    pub known: Outline,
    shelf: i64,
    is_active: bool,
}

/// The second is for a session that may well be read next time.
type Done = Result<Entry, (i64, Warning)>;

pub fn fill(
    history: &History,
    text: &TextIndex,
    agents: &[String],
    progress: &dyn Progress,
    note: &mut Note,
) -> Result<()> {
    let (mut backlogs, now) = (Backlog::of_agents(history, text, agents)?, history.env.now());
    for backlog in &mut backlogs {
        // What a splice cannot see, such as a late result of an early call, is made up for once the session rests.
        for due in backlog.doubtful.drain(..).filter(|due| due.filed.as_ref().is_some_and(|filed| filed.is_spliced)) {
            if !is_active(&history.location(&due.row)?, now) {
                backlog.due.push(due);
            }
        }
    }
    if backlogs.iter().all(|it| it.bookmark.is_some() && it.compared + it.due.len() + it.gone.len() == 0) {
        return Ok(());
    }
    note(0, 1)?;
    let (mut writer, mut queue, mut goals) = (text.writer()?, Vec::new(), Vec::new());
    writer.tidy(&Vec::from_iter(history.index.scopes().map(|scope| scope.shelf.as_str())), now)?;
    for Backlog { scope, bookmark, goal, due, gone, .. } in backlogs {
        let shelf = writer.set_shelf(&scope.shelf, bookmark.as_ref(), now)?;
        gone.into_iter().try_for_each(|session| writer.remove(session))?;
        // One may have been forgotten while this waited for its turn to write.
        let forgotten = Archive::of(history.env).forgotten(&scope.agent).unwrap_or_default();
        let due =
            due.into_iter().filter(|due| forgotten.is_empty() || !forgotten.contains(&Name::of(&due.row.session_id)));
        queue.extend(due.map(|due| (shelf, due)));
        goals.push((shelf, scope, goal));
    }
    // FTS5 writes out what it holds whenever a row comes before the last.
    queue.sort_by_key(|(_, due)| due.filed.as_ref().map_or(i64::MAX, |filed| filed.number));
    let (total, mut done) = (queue.len() as u64, 0);
    let jobs = queue.into_iter().map(|(shelf, due)| {
        let (location, filed) = (history.location(&due.row)?, due.filed.as_ref());
        let known = filed.map(|filed| text.outline(filed.number)).transpose()?.unwrap_or_default();
        Ok(Job { is_active: is_active(&location, now), due, location, known, shelf })
    });
    let store = |result: Done, writer: &mut Writer| {
        match result {
            Ok(entry) => writer.put(entry)?,
            Err((shelf, warning)) => {
                goals.retain(|(other, ..)| *other != shelf);
                history.warn(warning);
            }
        }
        done += 1;
        progress.report(done, total);
        Ok(note(done, total)?)
    };
    run(jobs, total as usize, progress, &mut writer, store)?;
    for (_, scope, goal) in goals.iter().filter(|_| done == total) {
        writer.set_shelf(&scope.shelf, Some(goal), now)?;
    }
    Ok(writer.commit()?)
}

fn is_active(location: &Location, now: Time) -> bool {
    location.text_sources().any(|source| source.stamp.modified_at.millis().abs_diff(now.millis()) < ACTIVE)
}

/// Stores the results in the order of the jobs, until they end or are no longer wanted.
fn run(
    mut jobs: impl Iterator<Item = Result<Job>>,
    count: usize,
    progress: &dyn Progress,
    writer: &mut Writer,
    mut store: impl FnMut(Done, &mut Writer) -> Result<()>,
) -> Result<()> {
    let (sender, receiver) = mpsc::channel::<(Job, Sender<Done>)>();
    let receiver = Mutex::new(receiver);
    let next = || receiver.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    // Plain threads, because compiling an adapter needs rayon's to be free.
    std::thread::scope(|threads| {
        for _ in 0..rayon::current_num_threads().min(THREAD_LIMIT).min(count) {
            threads.spawn(|| {
                let mut reader = Reader::default();
                while let Some((job, answer)) = next()
                    && answer.send(job.run(&mut reader)).is_ok()
                {}
            });
        }
        // Both go when this ends, which ends the threads.
        let (sender, mut pending) = (sender, std::collections::VecDeque::<Receiver<Done>>::new());
        while progress.is_wanted() {
            for job in jobs.by_ref().take(AHEAD - pending.len()) {
                let (answer, result) = mpsc::channel();
                sender.send((job?, answer)).ok();
                pending.push_back(result);
            }
            let Some(Ok(result)) = pending.pop_front().map(|result| result.recv()) else { break };
            store(result, writer)?;
        }
        Ok(())
    })
}

impl Job {
    fn run(self, reader: &mut Reader) -> Done {
        let extent = splice::extent(&self);
        let spliced = extent.filter(|_| self.is_active).and_then(|extent| splice::tail(&self, extent, reader));
        let (is_spliced, mut problem) = (spliced.is_some(), None);
        let (kept, rest) =
            match spliced.map_or_else(|| reader.turns(&self.location).map(|it| (1, Stretch::cut(it, 1))), Ok) {
                Ok(read) => read,
                Err(failure @ (Failure::Lasting(_) | Failure::Crashed(_))) => {
                    problem = Some(format!("its text is left out: {failure}"));
                    (1, Vec::new())
                }
                Err(failure) => return Err((self.shelf, self.location.warning("its text is left out", &failure))),
            };
        tracing::debug!("{}: indexed {}", self.due.row.full_id(), if is_spliced { "from its end" } else { "whole" });
        let problem = problem.or(reader.warnings.pop().map(|warning| warning.message));
        let title = Stretch::title(self.due.row.summary.title.as_deref());
        let (known, Due { row, edition, .. }) = (&self.known.stretches, self.due);
        let (mut stretches, changed) = fulltext::prepare([(0, title)].into_iter().chain((kept..).zip(rest)), known);
        stretches.splice(1..1, known.iter().take(kept).skip(1).cloned());
        let outline = Outline { stretches, extent: extent.filter(|_| problem.is_none()) };
        Ok(Entry { shelf: self.shelf, session_id: row.session_id, edition, problem, is_spliced, outline, changed })
    }
}
