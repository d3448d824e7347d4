//! Adding up tokens and cost.

mod blocks;
mod periods;
mod ranking;
mod tally;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(super) use blocks::Blocks;
pub use ranking::{latest, leading};
pub(super) use tally::{Spending, Tally};

use super::{Filter, History, Needs, QueryError, Request, request};
use crate::adapters::Adapter;
use crate::archive::Archive;
use crate::config::Environment;
use crate::index::Selection;
use crate::model::session::LOCAL;
use crate::model::time::Time;
use crate::model::tokens::Usage;
use blocks::Block;

/// The key of calls whose model, or project, is not recorded.
pub const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize, Serialize)]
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
    Machine,
    Session,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UsageRow {
    /// The first of its keys.
    pub key: String,
    /// Only where there are two.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    #[serde(flatten)]
    pub usage: Usage,
    /// The cost of what could be priced; none if nothing could.
    pub cost_usd: Option<f64>,
    /// With its sub-agents, which also have rows of their own. Only under `--by session`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_cost_usd: Option<f64>,
    pub unpriced_models: BTreeSet<String>,
    /// Only under `--by block`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<Block>,
    /// How many of the tokens the cost leaves out.
    #[serde(skip)]
    pub unpriced_tokens: u64,
}

#[derive(Debug, Serialize, Deserialize)]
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
    /// What it is ranked by.
    pub fn whole_cost(&self) -> Option<f64> {
        self.total_cost_usd.or(self.cost_usd)
    }
}

// The calls that pass the filter, each by its own time, sub-agents' too. A limit keeps the latest or the `leading` rows.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
#[serde(default)]
pub struct UsageRequest {
    /// What each row stands for: one key, or two such as day,model
    #[arg(long, value_enum, value_delimiter = ',', default_value = "day")]
    #[serde(deserialize_with = "request::list")]
    pub by: Vec<By>,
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
        let by = self.keys();
        if by.len() > 2 || by.len() == 2 && by[0] == by[1] {
            return Err(QueryError::Usage("usage is by one key, or by two different ones".to_owned()).into());
        } else if let Some(far) = history.far {
            return far.usage(history, self);
        }
        let (prices, criteria) = (history.price_table(), self.filter.criteria(history, true)?);
        let blocks =
            if by.contains(&By::Block) { Blocks::of(history.index, &self.filter.agents)? } else { Blocks::default() };
        let (mut tally, mut agents, mut subagents) = (Tally::new(by, blocks, history.env), BTreeSet::new(), Vec::new());
        let mut projects = history.projects();
        history.index.each_with_calls(
            &Selection { since: None, until: None, ..criteria.selection },
            |row, calls| {
                if !criteria.has_row(&row, &mut projects) {
                    return;
                }
                let project = row.cwd.as_deref().filter(|_| by.contains(&By::Project)).map(|cwd| projects.of(cwd));
                let (agent, machine, session) = (row.agent(), row.machine().unwrap_or(LOCAL), &row.full_id());
                for (call, cost) in calls.list.iter().zip(prices.costs(&calls)) {
                    let time = call.time.or(row.updated_at).unwrap_or_default();
                    if criteria.has_time(time) {
                        let (model, usage) = (
                            calls.tariffs[usize::from(call.tariff)].model.as_deref(),
                            Usage::new(call.tokens, call.approximate),
                        );
                        let cost = cost.as_ref().copied().map_err(|name| &**name);
                        tally.add(&Spending { time, model, project, agent, machine, session, usage, cost });
                    }
                }
                if row.origin.is_none() && !agents.contains(agent) {
                    agents.insert(agent.to_owned());
                }
                subagents.extend((by == [By::Session] && row.is_subagent()).then_some(row));
            },
        )?;
        for row in subagents {
            tally.credit(&row.full_id(), history.employers(&row)?);
        }
        let adapters = agents.iter().filter_map(|id| history.catalog.get(id));
        let adapters = adapters.filter(|_| !Archive::of(history.env).is_started());
        let notes = adapters.filter_map(|it| retention_note(it, criteria.selection.since, history.env.now()));
        Ok(tally.report(criteria.limit, notes.collect()))
    }
}

impl UsageRequest {
    pub fn by(by: By, filter: Filter) -> Self {
        Self { by: vec![by], filter }
    }

    /// At least one.
    pub fn keys(&self) -> &[By] {
        if self.by.is_empty() { &[By::Day] } else { &self.by }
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
