//! Taking sessions out of the archive for good.

use std::collections::{BTreeMap, BTreeSet};

use crate::archive::{Archive, Lock, Name, Result, Shelf};
use crate::model::time::Time;

/// `sessions` are names and starts. Says whether a file went that other sessions share.
pub fn forget(archive: &Archive, lock: &Lock, agent: &str, sessions: &BTreeMap<Name, Option<Time>>) -> Result<bool> {
    // First, so that the next run finishes what a killed one leaves.
    sessions.iter().try_for_each(|(name, start)| archive.add_forgotten(lock, agent, name, *start))?;
    remove(archive, lock, agent, &sessions.keys().cloned().collect())
}

/// Takes out of a remote's `copies` the sessions of an agent that the user's `archive` has forgotten.
pub fn forget_copies(archive: &Archive, copies: &Archive, agent: &str) -> Result<()> {
    let (forgotten, mut names) = (archive.forgotten(agent)?, copies.names(Shelf::Sessions, agent)?);
    names.retain(|name| {
        let head = || copies.entry(Shelf::Sessions, agent, name).head().ok().flatten();
        // What is too damaged to tell goes too.
        forgotten.iter().any(|it| it.shown().starts_with(name.shown()))
            && head().and_then(|head| head.record).is_none_or(|record| archive.has_forgotten_copy(agent, &record))
    });
    let lock = if names.is_empty() { None } else { copies.lock(|| true)? };
    lock.iter().try_for_each(|lock| remove(copies, lock, agent, &names.iter().cloned().collect()).map(drop))
}

pub(super) fn remove(archive: &Archive, lock: &Lock, agent: &str, names: &BTreeSet<Name>) -> Result<bool> {
    let mut has_shared = false;
    for entry in names.iter().map(|name| archive.entry(Shelf::Sessions, agent, name)).filter(|entry| entry.exists()) {
        // A head that cannot be read must not keep its entry from going.
        for name in entry.head().ok().flatten().map(|head| head.shared).unwrap_or_default() {
            archive.entry(Shelf::Shared, agent, &name).remove(lock)?;
            archive.sync(Shelf::Shared, agent)?;
            has_shared = true;
        }
        entry.remove(lock)?;
        archive.sync(Shelf::Sessions, agent)?;
    }
    Ok(has_shared)
}
