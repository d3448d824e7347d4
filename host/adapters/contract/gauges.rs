//! The attributes `context.*` and `limit.*`, of a fragment or of a live session.

use super::fact;
use crate::model::gauges::{Gauges, Limit, keep_newest};
use crate::model::text::first_chars;
use crate::model::time::Time;

/// How many attributes of limits are looked at.
const REACH: usize = 200;

/// A reading that has no time is as of `time`.
pub fn gauges(attributes: &[(String, String)], time: Time) -> Gauges {
    let find = |name: &str| attributes.iter().rfind(|(other, _)| other == name).map(|(_, value)| value.as_str());
    let count = |name| find(name)?.parse().ok().filter(|&tokens| tokens > 0);
    let limit = |(name, value): &(String, String)| {
        let key = name.strip_prefix("limit.")?.strip_suffix(".used-percent")?;
        let (name, minutes) = key.rsplit_once('/')?;
        let time_of = |fact| Time::from_millis(find(&format!("limit.{key}.{fact}"))?.parse().ok()?);
        Some(Limit {
            name: fact(first_chars(name.to_owned(), 100)),
            window_minutes: minutes.parse().ok()?,
            used_percent: Some(value.parse().ok().filter(|used| (0.0..1e6).contains(used))?),
            resets_at: time_of("resets-at"),
            seen_at: time_of("seen-at").unwrap_or(time),
        })
    };
    let mut limits = Vec::new();
    let given = attributes.iter().filter(|(name, _)| name.starts_with("limit.")).take(REACH);
    given.filter_map(limit).for_each(|limit| keep_newest(&mut limits, limit));
    Gauges { used: count("context.used"), window: count("context.window"), limits }
}
