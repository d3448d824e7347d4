//! Context windows, quotas and blocks in a few words.

use anstyle::Style;

use super::styled::{DIM, Line, RED};
use super::words;
use crate::config::Environment;
use crate::model::gauges::{Context, Limit, NEARLY_FULL};
use crate::model::time::Time;
use crate::query::LimitRow;
use crate::query::usage::UsageRow;

/// Rounded down, so that 100% means full.
pub fn percent(percent: f64) -> String {
    format!("{}%", percent.floor())
}

pub fn style(percent: Option<f64>) -> Style {
    if percent >= Some(NEARLY_FULL) { RED.bold() } else { DIM }
}

/// How full it is, or where its size is unknown, its tokens.
pub fn context(context: Context) -> String {
    context.percent().map_or_else(|| words::count(context.used), percent)
}

/// As in `5h` or `7d`, after the quota's name if it has one.
pub fn window(limit: &Limit) -> String {
    let length = match limit.window_minutes {
        minutes if minutes > 0 && minutes % 1440 == 0 => format!("{}d", minutes / 1440),
        minutes if minutes > 0 && minutes % 60 == 0 => format!("{}h", minutes / 60),
        minutes => format!("{minutes}m"),
    };
    limit.name.as_ref().map_or(length.clone(), |name| format!("{name} {length}"))
}

/// As in `5h 41%`; none once the window has been reset.
pub fn reading(limit: &Limit) -> Option<String> {
    Some(format!("{} {}", window(limit), percent(limit.used_percent?)))
}

/// As in `in 2h 10m`, or `3h ago`.
pub fn reset(limit: &Limit, now: Time) -> Option<String> {
    let time = limit.resets_at?;
    Some(match (time.millis() - now.millis() + 59_999) / 60_000 {
        _ if time <= now => format!("{} ago", words::age(time, now)),
        minutes @ ..60 => format!("in {minutes}m"),
        minutes @ ..1440 => format!("in {}h {}m", minutes / 60, minutes % 60),
        minutes => format!("in {}d {}h", minutes / 1440, minutes % 1440 / 60),
    })
}

/// All that are known, as in `claude 5h 41% 7d 12% · codex 5h 93%`.
pub fn summary(rows: &[LimitRow]) -> Line {
    let (mut line, mut last) = (Line::default(), None);
    for (LimitRow { agent, limit }, reading) in rows.iter().filter_map(|row| Some((row, reading(&row.limit)?))) {
        if last != Some(agent) {
            line = line.add(DIM, if last.replace(agent).is_some() { format!(" · {agent}") } else { agent.clone() });
        }
        line = line.add(style(limit.used_percent), format!(" {reading}"));
    }
    line
}

/// Where the block that is going on is heading.
pub fn active_block(row: &UsageRow, env: &Environment) -> Option<String> {
    let block = row.block.as_ref().filter(|block| block.active)?;
    let end = block.ends_at.local(&env.zone()).strftime("%H:%M");
    let Some((rate, tokens)) = block.tokens_per_minute.zip(block.projected_tokens) else {
        return Some(format!("This block ends at {end}."));
    };
    let costs = block.cost_per_hour.zip(block.projected_cost_usd).map(|(rate, total)| {
        (format!(" and {} an hour", words::dollars(rate)), format!(" and {}", words::dollars(total)))
    });
    let ((hourly, cost), rate, tokens) = (costs.unwrap_or_default(), words::count(rate as u64), words::count(tokens));
    Some(format!("At {rate} tokens a minute{hourly}, this block comes to {tokens}{cost} by {end}."))
}
