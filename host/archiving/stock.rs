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
        let agents = archive.agents(Shelf::Sessions)?;
        for agent in &agents {
            // A `forget` may have been killed.
            forget::remove(archive, lock, agent, &archive.forgotten(agent)?)?;
        }
        // Plain threads, because the refresh would wait for rayon's.
        let sessions: BTreeMap<_, _> = std::thread::scope(|threads| {
            let look =
                |agent: String| threads.spawn(move || archive.stamps(Shelf::Sessions, &agent).map(|it| (agent, it)));
            let looks = Vec::from_iter(agents.into_iter().map(look));
            looks.into_iter().map(|look| look.join().expect("it does not panic")).collect::<Result<_>>()
        })?;
        let mut report = Report::default();
        sessions.values().for_each(|entries| report.count(Shelf::Sessions, entries));
        report.count_shelf(archive, Shelf::Shared)?;
        Ok(Self { report, sessions })
    }
}
