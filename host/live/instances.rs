//! The ids by which users name running agents.

use std::hash::{Hash, Hasher};

use super::{Processes, Running, system};

/// The agent's id, and six characters made of `bits`.
pub fn instance_id(agent: &str, bits: u64) -> String {
    const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let digits = (0..6).map(|place| char::from(DIGITS[(bits >> (5 * place)) as usize % 32]));
    format!("{agent}-{}", String::from_iter(digits))
}

/// An instance is a process, so its id outlasts `/clear`. Where one process serves several sessions, each is one.
pub(super) fn name_instances(running: &mut [Running], processes: &Processes) {
    let pids: Vec<_> = running.iter().map(|it| it.live_session.live.pid).collect();
    let mut taken = std::collections::HashSet::new();
    for Running { agent, live_session, .. } in running {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        processes.get(live_session.live.pid).map(system::Entry::identity).hash(&mut hasher);
        if pids.iter().filter(|&&pid| pid == live_session.live.pid).count() > 1 {
            live_session.session_id.hash(&mut hasher);
        }
        let mut next = || {
            hasher.write_u8(0);
            Some(instance_id(agent, hasher.finish()))
        };
        live_session.live.instance_id =
            std::iter::from_fn(&mut next).find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
}
