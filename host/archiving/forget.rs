//! Taking sessions out of the archive for good.

use std::collections::BTreeSet;

use crate::archive::{Archive, Lock, Name, Result, Shelf};

/// Says whether a file went that other sessions share.
pub fn forget(archive: &Archive, lock: &Lock, agent: &str, names: &BTreeSet<Name>) -> Result<bool> {
    // First, so that the next run finishes what a killed one leaves.
    names.iter().try_for_each(|name| archive.add_forgotten(lock, agent, name))?;
    remove(archive, lock, agent, names)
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
