//! Finding the end of the parent's history, where a fork or a sub-agent starts with a copy of it.

use agents_sdk::Timestamp;
use serde::{Deserialize, Serialize};

use crate::file_name::created_at;

/// A copy is written in one go, so a pause of this many milliseconds ends it.
const PAUSE: Timestamp = 1000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Copied {
    #[default]
    Nothing,
    BelowOrdinal(u64),
    /// Older releases mark nothing. `in_older_turn` says that the last turn id showed a copy.
    Unmarked {
        last_time: Option<Timestamp>,
        in_older_turn: bool,
    },
}

impl Copied {
    /// Says that a copy follows, whether or not its end is known.
    pub fn start(&mut self) {
        if let Self::Nothing = self {
            *self = Self::Unmarked { last_time: None, in_older_turn: false };
        }
    }

    /// Whether the next record of `thread` is a copy. A turn that began before the thread did is the parent's.
    pub fn covers(&mut self, thread: &str, ordinal: Option<u64>, turn: &str, time: Option<Timestamp>) -> bool {
        let is_copy = match self {
            Self::Nothing => false,
            Self::BelowOrdinal(end) => ordinal.is_some_and(|ordinal| ordinal < *end),
            Self::Unmarked { last_time, in_older_turn } => {
                let is_pause = std::mem::replace(last_time, time).zip(time).is_some_and(|(a, b)| b - a >= PAUSE);
                match created_at(turn).zip(created_at(thread)) {
                    Some((turn, thread)) => {
                        *in_older_turn = turn < thread;
                        *in_older_turn
                    }
                    None => *in_older_turn || !is_pause,
                }
            }
        };
        if !is_copy {
            *self = Self::Nothing;
        }
        is_copy
    }
}
