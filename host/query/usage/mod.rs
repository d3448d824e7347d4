//! Adding up tokens and cost.

mod blocks;
mod periods;
mod ranking;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use ranking::leading;

use super::filter::Criteria;
use super::prices::Table;
use super::{Filter, History, Needs, Request};
use crate::adapters::Adapter;
use crate::archive::Archive;
use crate::config::Environment;
use crate::index::{Row, Selection};
use crate::model::fragment::Calls;
use crate::model::time::Time;
use crate::model::tokens::Usage;
use blocks::{Block, Blocks};
use periods::Periods;

/// The key of calls whose model, or project, is not recorded.
pub const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum By {
    #[default]
    Day,
    Week,
    Month,
    /// Five-hour billing blocks
    Block,
    Project,
    Model,
    Agent,
    Session,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct UsageRow {
    pub key: String,
    #[serde(flatten)]
    pub usage: Usage,
    /// The cost of what could be priced; none if nothing could.
    pub cost_usd: Option<f64>,
    pub unpriced_models: BTreeSet<String>,
    /// Only under `--by block`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<Block>,
    /// How many of the tokens the cost leaves out.
    #[serde(skip)]
    pub unpriced_tokens: u64,
}

#[derive(Debug)]
pub struct Report {
    /// Periods in order of time, and anything else with the most costly first.
    pub rows: Vec<UsageRow>,
    /// Of all rows, also those that the limit left out.
    pub total: UsageRow,
    /// What the reader must know to read the figures rightly.
    pub notes: Vec<String>,
}

impl By {
    pub fn is_period(self) -> bool {
        matches!(self, Self::Day | Self::Week | Self::Month | Self::Block)
    }
}

impl UsageRow {
    fn add(&mut self, usage: Usage, cost_usd: Option<f64>) {
        self.usage += usage;
        self.cost_usd = cost_usd.map(|cost| cost + self.cost_usd.unwrap_or(0.0)).or(self.cost_usd);
    }
}

// The calls that pass the filter, each by its own time, sub-agents' too. A limit keeps the latest or the `leading` rows.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct UsageRequest {
    /// What each row stands for
    #[arg(long, value_enum, default_value_t)]
    pub by: By,
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
}

impl Request for UsageRequest {
    type Answer = Report;

    fn needs(&self, env: &Environment) -> Needs {
        Needs { live: false, ..self.filter.needs(env) }
    }

    fn answer(&self, history: &History) -> Result<Report> {
        let (by, prices, criteria) = (self.by, history.prices(), self.filter.criteria(history, true)?);
        let periods = Periods::new(by, history.env.zone());
        let blocks = &if by == By::Block { Blocks::of(history.index, &self.filter.agents)? } else { Blocks::default() };
        let mut tally = Tally { prices: &prices, by, criteria: &criteria, periods, blocks, rows: BTreeMap::new() };
        let (mut projects, mut agents) = (history.projects(), BTreeSet::new());
        history.index.each_with_calls(
            &Selection { since: None, until: None, ..criteria.selection },
            |row, calls| {
                if !criteria.has_folder(row.cwd.as_deref(), &mut projects) {
                    return;
                }
                let key = match by {
                    By::Project => Some(row.cwd.as_deref().map_or(UNKNOWN, |cwd| projects.of(cwd)).to_owned()),
                    By::Agent => Some(row.agent().to_owned()),
                    By::Session => Some(row.full_id()),
                    _ => None,
                };
                tally.add(&row, key.as_deref(), &calls);
                if !agents.contains(row.agent()) {
                    agents.insert(row.agent().to_owned());
                }
            },
        )?;
        let adapters = agents.iter().filter_map(|id| history.catalog.get(id));
        let adapters = adapters.filter(|_| !Archive::of(history.env).is_started());
        let notes = adapters.filter_map(|it| retention_note(it, criteria.selection.since, history.env.now()));
        let mut report = tally.report(notes.collect());
        report.rows.iter_mut().for_each(|row| row.block = blocks.describe(row, history.env.now()));
        Ok(report)
    }
}

struct Tally<'a> {
    prices: &'a Table,
    by: By,
    criteria: &'a Criteria<'a>,
    periods: Periods,
    blocks: &'a Blocks,
    rows: BTreeMap<String, UsageRow>,
}

impl Tally<'_> {
    /// Adds a session's calls: under `key`, or if there is none under their models or periods.
    fn add(&mut self, session: &Row, key: Option<&str>, calls: &Calls) {
        let rates: Vec<_> = calls.tariffs.iter().map(|tariff| self.prices.rates(tariff)).collect();
        let mut current: Option<&mut UsageRow> = None;
        for call in &calls.list {
            let time = call.time.or(session.updated_at).unwrap_or_default();
            if !self.criteria.has_time(time) {
                continue;
            }
            let model = calls.tariffs[usize::from(call.tariff)].model.as_deref().unwrap_or(UNKNOWN);
            let key = key.unwrap_or_else(|| match self.by {
                By::Model => model,
                By::Block => self.blocks.key(time),
                _ => self.periods.key(time),
            });
            let row = match current {
                Some(row) if row.key == key => row,
                _ => self
                    .rows
                    .entry(key.to_owned())
                    .or_insert_with(|| UsageRow { key: key.to_owned(), ..UsageRow::default() }),
            };
            let (usage, rates) = (Usage::new(call.tokens, call.approximate), rates[usize::from(call.tariff)].as_ref());
            let cost = call.cost_usd.map_or_else(|| rates.map(|rates| rates.cost(call)), Ok);
            row.add(usage, cost.ok());
            if let Err(unpriced) = cost {
                row.unpriced_tokens = row.unpriced_tokens.saturating_add(usage.total());
                if !row.unpriced_models.contains(unpriced) {
                    row.unpriced_models.insert(unpriced.clone());
                }
            }
            current = Some(row);
        }
    }

    fn report(self, notes: Vec<String>) -> Report {
        let mut rows: Vec<_> = self.rows.into_values().collect();
        let mut total = UsageRow { key: "total".to_owned(), ..UsageRow::default() };
        for row in &mut rows {
            total.add(row.usage, row.cost_usd);
            total.unpriced_tokens = total.unpriced_tokens.saturating_add(row.unpriced_tokens);
            total.unpriced_models.extend(row.unpriced_models.iter().cloned());
            // Sums of floats differ in their last digits with the order of the terms.
            row.cost_usd = row.cost_usd.map(|cost| (cost * 1e9).round() / 1e9);
        }
        let limit = self.criteria.limit;
        if self.by.is_period() {
            rows.drain(..rows.len().saturating_sub(limit));
        } else {
            let cost = |row: &UsageRow| row.cost_usd.unwrap_or(0.0);
            rows.sort_by(|a, b| cost(b).total_cmp(&cost(a)).then(b.usage.total().cmp(&a.usage.total())));
            rows = leading(rows, limit).0;
        }
        Report { rows, total, notes }
    }
}

fn retention_note(adapter: &Adapter, since: Option<Time>, now: Time) -> Option<String> {
    let days = adapter.manifest.retention_days?;
    let oldest_kept = now.millis() - i64::from(days) * 86_400_000;
    // A minute's grace, since `--since 30d` was worked out a moment ago.
    let reaches_further = since.is_none_or(|since| since.millis() < oldest_kept - 60_000);
    let name = &adapter.manifest.name;
    reaches_further
        .then(|| format!("{name} deletes sessions after {days} days by default, so older usage may be missing; `agents archive` keeps it"))
}
