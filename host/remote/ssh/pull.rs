//! Fetching what has changed on a machine. Each session is stored whole or not at all.

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::ledger::Ledger;
use super::parts::Parts;
use super::wire::{Ask, Reply};
use super::{Link, Refusal};
use crate::archive::{self, Archive, Lock, Name, Pending, Shelf};
use crate::archiving::{read_copy, write_copy};
use crate::config::{Environment, Remote};
use crate::model::manifest::check_id;
use crate::model::session::is_session_id;
use crate::model::text::{abridged, one_line};
use crate::model::warning::Warning;
use crate::remote::{Outcome, marks};

/// How many sessions are asked for at once.
const BATCH: usize = 24;

pub(super) struct Pull<'a> {
    pub link: &'a mut Link,
    /// The user's own, which says what is forgotten.
    pub archive: Archive,
    pub copies: &'a Archive,
    pub lock: &'a Lock,
    pub outcome: &'a mut Outcome,
}

/// `progress` hears how many sessions are done, and of how many.
pub fn sync(
    env: &Environment,
    remote: &Remote,
    may_prompt: bool,
    progress: &dyn Fn(u64, u64),
) -> (Outcome, Vec<Warning>) {
    let (mut outcome, mut warnings) = (Outcome { remote: remote.name.clone(), ..Outcome::default() }, Vec::new());
    let mut run = || {
        let (copies, mut link) = (Archive::of_remote(env, &remote.name), Link::open(remote, may_prompt)?);
        let lock = copies.lock(|| true)?.context("its copies are locked")?;
        let pull =
            Pull { link: &mut link, archive: Archive::of(env), copies: &copies, lock: &lock, outcome: &mut outcome };
        let result = pull.run(&mut |_, done, total| {
            progress(done as u64, total as u64);
            Ok(())
        });
        warnings = std::mem::take(&mut link.warnings);
        result
    };
    outcome.error = run().err().map(|error| format!("{error:#}"));
    progress(0, 0);
    (outcome, warnings)
}

impl<'a> Pull<'a> {
    /// `between` is called before each batch, with how many sessions are done and of how many.
    pub fn run(mut self, between: &mut dyn FnMut(&mut Link, usize, usize) -> Result<()>) -> Result<()> {
        self.copies.start(self.lock)?;
        let mut ledger = Ledger::load(self.copies);
        let known = ledger.marks();
        let (Reply::Changes { buckets, marks }, _) = self.link.ask(&Ask::Changes(marks::sums(&known)))? else {
            bail!(Link::confusion())
        };
        if buckets.is_empty() {
            return Ok(());
        }
        let absent = Vec::from_iter(marks::within(&known, &buckets).filter(|(id, _)| !marks.contains_key(*id)));
        if !absent.is_empty() {
            self.follow_forgetting()?;
            absent.into_iter().for_each(|(id, _)| ledger.remove(id));
        }
        let mut due = Vec::new();
        for (id, mark) in marks.iter().filter(|(id, mark)| known.get(*id) != Some(mark)) {
            match id.split_once("::").filter(|(agent, own)| check_id(agent).is_ok() && is_session_id(own)) {
                Some((agent, own)) => due.push(Due { id, agent, own, mark: *mark }),
                None => self.warn(id, "that is no id of a session"),
            }
        }
        let fetched = due.chunks(BATCH).enumerate().try_for_each(|(number, batch)| {
            between(self.link, number * BATCH, due.len())?;
            self.fetch(batch, &mut ledger)
        });
        self.copies.agents(Shelf::Sessions)?.iter().try_for_each(|agent| self.copies.sync(Shelf::Sessions, agent))?;
        fetched.and(ledger.save())
    }

    fn fetch(&mut self, batch: &[Due], ledger: &mut Ledger) -> Result<()> {
        self.link.say(&Ask::Fetch(batch.iter().map(|due| (due.id.to_owned(), self.parts(due).holding())).collect()))?;
        let (mut done, mut pending) = (Vec::new(), Vec::new());
        for due in batch {
            let stored = match self.link.reply() {
                Err(error) if !error.is::<Refusal>() => return Err(error),
                reply => reply.and_then(|reply| self.store(due, reply)),
            };
            match stored {
                Ok(written) => {
                    pending.extend(written);
                    done.push(due);
                }
                Err(error) if error.is::<archive::Error>() => return Err(error),
                Err(error) => self.warn(due.id, &format!("{error:#}")),
            }
        }
        let count = pending.len();
        pending.into_par_iter().try_for_each(Pending::commit)?;
        self.outcome.received += count;
        done.into_iter().for_each(|due| ledger.set(due.id, due.mark));
        Ok(())
    }

    fn store(&self, due: &Due, reply: (Reply, Vec<u8>)) -> Result<Option<Pending<'a>>> {
        let (Reply::Record(deltas), body) = reply else { bail!(Link::confusion()) };
        let (record, lines) = self.parts(due).apply(deltas, &body)?;
        ensure!(record.session_id == due.own, "another session came in its place");
        if self.archive.has_forgotten_copy(due.agent, &record) {
            return Ok(None);
        }
        write_copy(self.copies, self.lock, due.agent, record, &lines)
    }

    /// A session that its agent has deleted stays here, but not one that the user has forgotten there.
    fn follow_forgetting(&mut self) -> Result<()> {
        let (Reply::Forgotten(forgotten), _) = self.link.ask(&Ask::Forgotten)? else { bail!(Link::confusion()) };
        for (agent, names) in forgotten.iter().filter(|(agent, _)| check_id(agent).is_ok()) {
            let entries = names.iter().map(|name: &Name| self.copies.entry(Shelf::Sessions, agent, name));
            for entry in entries.filter(|entry| entry.exists()) {
                entry.remove(self.lock)?;
                self.outcome.removed += 1;
            }
        }
        Ok(())
    }

    fn parts(&self, due: &Due) -> Parts {
        let copy = read_copy(&self.copies.session(due.agent, due.own));
        copy.map(|(record, lines)| Parts::new(&record, lines)).unwrap_or_default()
    }

    fn warn(&mut self, id: &str, cause: &str) {
        let message = format!("{} was not fetched: {}", abridged(&one_line(id), 300), one_line(cause));
        self.link.warnings.push(Warning::of_remote(&self.link.remote.name, message));
    }
}

struct Due<'a> {
    id: &'a str,
    agent: &'a str,
    own: &'a str,
    mark: u64,
}
