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
mod turns;

pub use check::check;
pub use copies::{read_copy, write_copy};
pub use folders::Folders;
pub use forget::{forget, forget_copies};
pub use restore::{Restored, restore};
pub use run::Archiver;

use rayon::prelude::*;
use serde::Serialize;

use crate::archive::{self, Archive, Name, Shelf};
use crate::model::source::Stamp;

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
        for shelf in Shelf::ALL {
            for agent in archive.agents(shelf)? {
                report.count(shelf, &survey(archive, shelf, &agent)?);
            }
        }
        Ok(report)
    }

    fn count(&mut self, shelf: Shelf, entries: &[(Name, [Stamp; 2])]) {
        self.sessions += if shelf == Shelf::Sessions { entries.len() } else { 0 };
        self.bytes += entries.iter().flat_map(|(_, stamps)| stamps).map(|stamp| stamp.size).sum::<u64>();
    }
}

/// An agent's entries, with the stamps of their files.
fn survey(archive: &Archive, shelf: Shelf, agent: &str) -> archive::Result<Vec<(Name, [Stamp; 2])>> {
    let stamped = |name| archive.entry(shelf, agent, &name).stamps().map(|stamps| (name, stamps));
    Ok(archive.names(shelf, agent)?.into_par_iter().filter_map(stamped).collect())
}
