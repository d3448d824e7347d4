//! Five-hour blocks, as subscriptions count them: one starts on the hour of the first call that is in no earlier block.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::UsageRow;
use crate::index::{Index, Selection};
use crate::model::time::Time;

const HOUR: i64 = 3_600_000;
const LENGTH: i64 = 5 * HOUR;

/// In order, each with its key.
#[derive(Default)]
pub struct Blocks(Vec<(String, Span)>);

/// In milliseconds: the start, and the times of the first and of the last call.
struct Span {
    start: i64,
    first: i64,
    last: i64,
}

/// The `block` of a row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub ends_at: Time,
    pub active: bool,
    /// The rest is known only of the active block, once its calls span some time.
    pub tokens_per_minute: Option<f64>,
    pub cost_per_hour: Option<f64>,
    /// What it comes to if that rate holds until it ends.
    pub projected_tokens: Option<u64>,
    pub projected_cost_usd: Option<f64>,
}

impl Blocks {
    /// A quota knows no project, so all calls of these agents decide where blocks start.
    pub fn of(index: &Index, agents: &[String]) -> Result<Self> {
        let mut times = Vec::new();
        index.each_with_calls(&Selection { agents, subagents: true, ..Selection::default() }, |row, calls| {
            times.extend(calls.list.iter().map(|call| call.time.or(row.updated_at).unwrap_or_default().millis()));
        })?;
        Ok(Self::from_times(times))
    }

    /// From the times of all calls, in milliseconds.
    pub fn from_times(mut times: Vec<i64>) -> Self {
        let mut blocks = Vec::<(String, Span)>::new();
        times.sort_unstable();
        for time in times {
            match blocks.last_mut().filter(|(_, span)| time - span.start <= LENGTH) {
                Some((_, span)) => span.last = time,
                None => {
                    let start = time - time % HOUR;
                    blocks.push((
                        Time::from_millis(start).unwrap_or_default().to_string(),
                        Span { start, first: time, last: time },
                    ));
                }
            }
        }
        Self(blocks)
    }

    pub fn key(&self, time: Time) -> &str {
        let place = self.0.partition_point(|(_, span)| span.first <= time.millis());
        self.0.get(place.saturating_sub(1)).map_or(super::UNKNOWN, |(key, _)| key)
    }

    pub fn describe(&self, row: &UsageRow, now: Time) -> Option<Block> {
        let Span { start, first, last } = self.0[self.0.binary_search_by(|(key, _)| key.cmp(&row.key)).ok()?].1;
        let (end, tokens) = (start + LENGTH, row.usage.total() as f64);
        let active = (start..end).contains(&now.millis());
        let minutes = Some((last - first) as f64 / 60_000.0).filter(|&minutes| active && minutes > 0.0);
        let growth = minutes.map(|minutes| 1.0 + (end - now.millis()) as f64 / 60_000.0 / minutes);
        Some(Block {
            ends_at: Time::from_millis(end)?,
            active,
            tokens_per_minute: minutes.map(|minutes| tokens / minutes),
            cost_per_hour: row.cost_usd.zip(minutes).map(|(cost, minutes)| cost / minutes * 60.0),
            projected_tokens: growth.map(|growth| (tokens * growth).round() as u64),
            projected_cost_usd: row.cost_usd.zip(growth).map(|(cost, growth)| cost * growth),
        })
    }
}
