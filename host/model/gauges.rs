//! How full a context window and a subscription's quotas are.

use serde::{Deserialize, Serialize};

use super::time::Time;

/// From this percentage on, a gauge is warned of.
pub const NEARLY_FULL: f64 = 90.0;

/// How many quotas a session keeps. A real one has two or three.
const LIMIT_COUNT: usize = 16;

/// The latest that is known of each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gauges {
    pub used: Option<u64>,
    pub window: Option<u64>,
    pub limits: Vec<Limit>,
}

/// The `context` of a session.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// How many tokens its last call sent.
    pub used: u64,
    /// How many its model can be sent.
    pub size: Option<u64>,
}

/// A reading of one window of a quota.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// Where an agent has several quotas.
    pub name: Option<String>,
    pub window_minutes: u32,
    /// None once the window has been reset.
    pub used_percent: Option<f64>,
    pub resets_at: Option<Time>,
    pub seen_at: Time,
}

impl Gauges {
    pub fn extend(&mut self, later: Self) {
        (self.used, self.window) = (later.used.or(self.used), later.window.or(self.window));
        later.limits.into_iter().for_each(|limit| keep_newest(&mut self.limits, limit));
    }
}

impl Context {
    pub fn percent(self) -> Option<f64> {
        self.size.map(|size| self.used as f64 * 100.0 / size as f64)
    }
}

impl Limit {
    /// A reading says nothing once its window has been reset, which is after its length at the latest.
    pub fn at(self, now: Time) -> Self {
        let end = self.resets_at.map_or(self.seen_at.millis() + i64::from(self.window_minutes) * 60_000, Time::millis);
        Self { used_percent: self.used_percent.filter(|_| now.millis() < end), ..self }
    }
}

/// Adds a reading, in place of an older one of the same window.
pub fn keep_newest(limits: &mut Vec<Limit>, limit: Limit) {
    match limits.iter().position(|it| (&it.name, it.window_minutes) == (&limit.name, limit.window_minutes)) {
        Some(place) if limits[place].seen_at <= limit.seen_at => limits[place] = limit,
        None if limits.len() < LIMIT_COUNT => limits.push(limit),
        _ => {}
    }
}
