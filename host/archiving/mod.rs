//! Moving sessions between their agents and the archive: keeping, checking, restoring and forgetting them.

mod check;
mod copies;
mod files;
mod folders;
mod forget;
mod reconcile;
mod restore;
mod run;
mod session;
mod stock;
mod turns;

pub use check::check;
pub use copies::{read_copy, write_copy};
pub use folders::Folders;
pub use forget::{forget, forget_copies};
pub use restore::{Restored, restore};
pub use run::Archiver;
pub use stock::Stock;

use serde::Serialize;

use crate::archive::{self, Archive, Shelf, Stamps};

/// What `agents archive` reports.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// How many the archive has, sub-agents included.
    pub sessions: usize,
    pub added: usize,
    pub updated: usize,
    /// How much room it takes.
    pub bytes: u64,
    /// What a check found.
    pub damaged: Vec<Damage>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Damage {
    /// The full id of the session that it costs, if there is one.
    pub id: Option<String>,
    pub message: String,
}

impl Report {
    /// How much the archive has, without reading any of it.
    pub fn of(archive: &Archive) -> archive::Result<Self> {
        let mut report = Self::default();
        Shelf::ALL.into_iter().try_for_each(|shelf| report.count_shelf(archive, shelf))?;
        Ok(report)
    }

    fn count_shelf(&mut self, archive: &Archive, shelf: Shelf) -> archive::Result<()> {
        for agent in archive.agents(shelf)? {
            self.count(shelf, &archive.stamps(shelf, &agent)?);
        }
        Ok(())
    }

    fn count(&mut self, shelf: Shelf, entries: &Stamps) {
        self.sessions += if shelf == Shelf::Sessions { entries.len() } else { 0 };
        self.bytes += entries.values().flatten().map(|stamp| stamp.size).sum::<u64>();
    }
}
