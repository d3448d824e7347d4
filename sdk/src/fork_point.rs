//! Finding where a fork's copy of its parent ends, when only the id of the last copied record is known.

use serde::{Deserialize, Serialize};

use crate::Recorder;

/// Marks a fork's records as inherited, up to the one that it was forked at. Keep it in the adapter's state.
#[derive(Default, Serialize, Deserialize)]
pub struct ForkPoint {
    /// The id of the parent's last record, until that has gone by.
    awaited: Option<String>,
    /// It has, and nothing of the fork's own has come yet.
    is_reached: bool,
}

impl ForkPoint {
    /// For a session that was forked at the record with this id, or with `None` was not forked.
    pub fn at(id: Option<String>) -> Self {
        Self { awaited: id, is_reached: false }
    }

    /// Runs `record` for the record with this id and parent.
    ///
    /// An aside, such as a notice of an error, is taken to be copied too if it directly follows the copies.
    pub fn pass<T>(
        &mut self,
        (id, parent_id): (&str, &str),
        is_aside: bool,
        out: &mut Recorder,
        record: impl FnOnce(&mut Recorder) -> T,
    ) -> T {
        // The record that was forked at may be damaged, so its child marks the place too.
        if self.awaited.take_if(|awaited| awaited == parent_id).is_some() {
            out.inherited_so_far();
            self.is_reached = true;
        }
        self.is_reached = self.awaited.take_if(|awaited| awaited == id).is_some() || self.is_reached && is_aside;
        let outcome = record(out);
        if self.is_reached {
            out.inherited_so_far();
        }
        outcome
    }
}
