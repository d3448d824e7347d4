//! Who is running: what the host sees of processes, locks, panes and hooks, and what adapters make of it.

mod focus;
pub mod hooks;
mod last_seen;
pub mod launches;
pub mod notify;
pub mod observers;
mod panes;
mod processes;
mod programs;
mod survey;
pub mod system;
mod tmux;
pub mod transitions;
mod watcher;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use anyhow::Result;

pub use focus::PaneAddress;
pub use last_seen::LastSeen;
pub use panes::PaneFinder;
pub use processes::Processes;
pub use survey::{Survey, last_word};
pub use watcher::{Change, Polled, Watcher};

use crate::adapters::Adapter;
use crate::index::Index;
use crate::model::live::Sighting;
use crate::model::time::Time;
use crate::model::warning::Warning;

/// A sighting whose process is alive.
#[derive(Clone, Debug)]
pub struct Running {
    pub agent: String,
    /// None for an observed agent that has none.
    pub adapter: Option<Arc<Adapter>>,
    pub sighting: Sighting,
    /// When its process started.
    pub started_at: Time,
    /// Its session may be in files that nobody has named.
    pub needs_search: bool,
}

/// The running sessions of these adapters, each with its `instance_id`.
pub fn running(
    survey: &Survey,
    adapters: &[Arc<Adapter>],
    index: &Index,
    last_seen: &mut LastSeen,
    warnings: &mut impl Extend<Warning>,
) -> Result<Vec<Running>> {
    last_seen.look_again();
    let mut running = survey.ask(adapters, index, last_seen, warnings)?;
    name_instances(&mut running, survey.processes);
    observers::merge(survey, adapters, &mut running);
    Ok(running)
}

/// The agent's id, and six characters made of `bits`.
pub fn instance_id(agent: &str, bits: u64) -> String {
    const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let digits = (0..6).map(|place| char::from(DIGITS[(bits >> (5 * place)) as usize % 32]));
    format!("{agent}-{}", String::from_iter(digits))
}

/// An instance is a process, so its id outlasts `/clear`. Where one process serves several sessions, each is one.
fn name_instances(running: &mut [Running], processes: &Processes) {
    let pids: Vec<_> = running.iter().map(|it| it.sighting.live.pid).collect();
    let mut taken = std::collections::HashSet::new();
    for Running { agent, sighting, .. } in running {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        processes.get(sighting.live.pid).map(system::Entry::identity).hash(&mut hasher);
        if pids.iter().filter(|&&pid| pid == sighting.live.pid).count() > 1 {
            sighting.session_id.hash(&mut hasher);
        }
        let mut next = || {
            hasher.write_u8(0);
            Some(instance_id(agent, hasher.finish()))
        };
        sighting.live.instance_id =
            std::iter::from_fn(&mut next).find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
}
