//! What the archive has when a run starts. It needs no index, and so can be taken while that is refreshed.

use std::collections::BTreeMap;

use super::{Report, forget};
use crate::archive::{Archive, Lock, Result, Shelf, Stamps};

pub struct Stock {
    pub(super) report: Report,
    /// By agent.
    pub(super) sessions: BTreeMap<String, Stamps>,
}

impl Stock {
    pub fn take(archive: &Archive, lock: &Lock) -> Result<Self> {
        let (mut report, mut sessions) = (Report::default(), BTreeMap::new());
        for agent in archive.agents(Shelf::Sessions)? {
            // A `forget` may have been killed.
            forget::remove(archive, lock, &agent, &archive.forgotten(&agent)?)?;
            let entries = archive.stamps(Shelf::Sessions, &agent)?;
            report.count(Shelf::Sessions, &entries);
            sessions.insert(agent, entries);
        }
        report.count_shelf(archive, Shelf::Shared)?;
        Ok(Self { report, sessions })
    }
}
