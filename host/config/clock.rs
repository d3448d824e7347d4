//! What time it is.

use std::time::SystemTime;

use crate::model::time::Time;

/// The system's clock, or one that stands at the moment which `AGENTS_NOW` gives.
#[derive(Clone, Copy, Debug)]
pub struct Clock(Option<Time>);

impl Clock {
    /// For what is compared with the system's own times, such as the start of a process.
    pub const SYSTEM: Self = Self(None);

    pub fn stopped_at(time: Time) -> Self {
        Self(Some(time))
    }

    pub fn now(self) -> Time {
        self.0.unwrap_or_else(|| SystemTime::now().into())
    }
}
