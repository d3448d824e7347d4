//! Token counts, whose meaning has changed between versions.

use agents_sdk::{Call, Tokens};
use serde::Deserialize;

/// From this version on, `output` leaves out `reasoning`.
const REASONING_APART_SINCE: [u32; 3] = [1, 3, 16];

/// Floats, because OpenCode stores whatever its arithmetic gave, negative numbers and null included.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Counts {
    total: Option<f64>,
    input: Option<f64>,
    output: Option<f64>,
    reasoning: Option<f64>,
    cache: Option<Cache>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Cache {
    read: Option<f64>,
    write: Option<f64>,
}

/// What one request used, or several.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Input, output, reasoning, cache reads and cache writes, as stored.
    counts: [u64; 5],
    total: Option<u64>,
    cost: f64,
}

impl Usage {
    pub fn new(counts: Option<Counts>, cost: Option<f64>) -> Self {
        let Counts { total, input, output, reasoning, cache } = counts.unwrap_or_default();
        let Cache { read, write } = cache.unwrap_or_default();
        let counts = [input, output, reasoning, read, write].map(|count| count.unwrap_or_default() as u64);
        Self { counts, total: total.map(|total| total as u64), cost: cost.unwrap_or_default() }
    }

    pub fn subtract(&mut self, other: Self) {
        self.counts = std::array::from_fn(|kind| self.counts[kind].saturating_sub(other.counts[kind]));
        self.cost -= other.cost;
    }

    /// The call, unless it failed before using anything. `version` is the one that began the session.
    pub fn call(self, version: Option<&str>) -> Option<Call> {
        let [input, output, reasoning, cache_read, cache_write] = self.counts;
        let sum = self.counts.into_iter().fold(0, u64::saturating_add);
        // A session outlives upgrades, so a request's own total is better evidence than the version.
        let is_in_output = match self.total {
            Some(total) if total == sum => false,
            Some(total) if total == sum - reasoning => true,
            _ => reasoning <= output && version.is_some_and(counts_reasoning_in_output),
        };
        let output = if is_in_output { output } else { output.saturating_add(reasoning) };
        let tokens = Tokens { input, output, cache_read, cache_write, cache_write_long: 0 };
        (sum > 0).then(|| Call::new(tokens).cost_usd(self.cost))
    }
}

/// Development builds, such as `0.0.0-dev-…` and `local`, are taken to be recent.
fn counts_reasoning_in_output(version: &str) -> bool {
    let numbers: Result<Vec<u32>, _> = version.split('.').map(str::parse).collect();
    numbers.is_ok_and(|numbers| numbers[..] < REASONING_APART_SINCE[..])
}
