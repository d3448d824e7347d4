//! `agents limits`

use anyhow::Result;

use super::Context;
use super::console::{say, say_note};
use crate::query::{LimitRow, LimitsRequest};
use crate::render::styled::{DIM, Line, PLAIN, agent_style};
use crate::render::table::{Column, Table};
use crate::render::{gauges, words};

/// How many cells a full window takes.
const BAR: f64 = 20.0;

pub fn run(request: LimitsRequest, context: &mut Context) -> Result<()> {
    let (rows, now) = (context.ask(&request)?, context.env.now());
    if context.json {
        return Ok(context.console.json(&rows)?);
    }
    let [agent, window, bar, resets] = ["AGENT", "WINDOW", "", "RESETS"].map(Column::text);
    let mut table = Table::new([agent, window, Column::number("USED"), bar.optional(), resets, Column::number("SEEN")]);
    for LimitRow { agent, limit } in &rows {
        let style = Some(gauges::style(limit.used_percent)).filter(|&style| style != DIM).unwrap_or(PLAIN);
        let filled = (limit.used_percent.unwrap_or(0.0).min(100.0) / 100.0 * BAR).ceil() as usize;
        table.row([
            Line::new(agent_style(agent), agent),
            gauges::window(limit).into(),
            Line::new(style, limit.used_percent.map_or("unknown".to_owned(), gauges::percent)),
            Line::new(style, "█".repeat(filled)).add(DIM, "░".repeat(BAR as usize - filled)),
            gauges::reset(limit, now).unwrap_or_default().into(),
            Line::new(DIM, format!("{} ago", words::age(limit.seen_at, now))),
        ]);
    }
    if rows.is_empty() {
        say("No agent has told of a quota. They do only under a subscription.");
    } else {
        context.console.table(table)?;
    }
    for adapter in context.host()?.catalog.adapters.iter().filter(|it| it.manifest.status_line.is_some()) {
        let (id, name) = (&adapter.manifest.id, &adapter.manifest.name);
        let is_asked = request.agents.is_empty() || request.agents.contains(id);
        if is_asked && adapter.grants.existing_roots().next().is_some() && rows.iter().all(|row| row.agent != *id) {
            say_note(&format!(
                "{name} tells only its status line; `agents hook {id} --status-line --print` sets that up"
            ));
        }
    }
    Ok(())
}
