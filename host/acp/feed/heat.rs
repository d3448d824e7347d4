//! How hot each file of a session is, and whether the agent still has it in its context.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::acp::tracker::{Action, Event};
use crate::config::Clock;

// Consumers of eisen's feed are tuned to these three.
const CONTEXT_TURNS: u64 = 3;
const DECAY: f64 = 0.95;
const COLD: f64 = 0.01;

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    path: String,
    heat: f64,
    in_context: bool,
    last_action: Action,
    turn_accessed: u64,
    timestamp_ms: i64,
}

#[derive(Default)]
pub struct Heat {
    pub nodes: BTreeMap<String, Node>,
    /// The paths that the next delta has to tell of.
    changed: BTreeSet<String>,
    turn: u64,
    used: u64,
}

impl Heat {
    pub fn see(&mut self, event: &Event) {
        match event {
            Event::Opened => {}
            Event::Accessed(path, action) => self.access(path, *action),
            Event::Usage(usage) => {
                // A context that has shrunk by half has been compacted.
                let before = std::mem::replace(&mut self.used, usage.used);
                if before > 0 && usage.used <= before / 2 {
                    self.leave_context(u64::MAX);
                }
            }
            Event::Compacted | Event::Closed => self.leave_context(u64::MAX),
            Event::TurnEnded { .. } => {
                self.turn += 1;
                self.leave_context(self.turn.saturating_sub(CONTEXT_TURNS));
            }
        }
    }

    pub fn cool(&mut self) {
        self.nodes.retain(|path, node| {
            if !node.in_context {
                node.heat *= DECAY;
                self.changed.insert(path.clone());
            }
            node.heat > COLD
        });
    }

    /// The nodes that have changed since the last call, and the paths that are gone.
    pub fn take_changes(&mut self) -> (Vec<Node>, Vec<String>) {
        let (kept, removed): (Vec<_>, _) =
            std::mem::take(&mut self.changed).into_iter().partition(|path| self.nodes.contains_key(path));
        (kept.iter().map(|path| self.nodes[path].clone()).collect(), removed)
    }

    fn access(&mut self, path: &str, last_action: Action) {
        let (turn_accessed, timestamp_ms) = (self.turn, Clock::SYSTEM.now().millis());
        let node =
            Node { path: path.to_owned(), heat: 1.0, in_context: true, last_action, turn_accessed, timestamp_ms };
        self.nodes.insert(path.to_owned(), node);
        self.changed.insert(path.to_owned());
    }

    /// Takes out the files that were last touched before `turn`.
    fn leave_context(&mut self, turn: u64) {
        for node in self.nodes.values_mut().filter(|node| node.in_context && node.turn_accessed < turn) {
            node.in_context = false;
            self.changed.insert(node.path.clone());
        }
    }
}
