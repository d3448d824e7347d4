//! How much of each subscription's quota is used.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{History, Needs, Request, host, request};
use crate::config::Environment;
use crate::index::Row;
use crate::live::status_line::Readings;
use crate::model::gauges::{Limit, keep_newest};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LimitRow {
    pub agent: String,
    #[serde(flatten)]
    pub limit: Limit,
}

// The newest reading of each window, by agent and then shortest first.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct LimitsRequest {
    /// Keep only this agent; may be repeated
    #[arg(long = "agent", value_name = "ID", value_delimiter = ',')]
    #[serde(rename = "agent", deserialize_with = "request::list")]
    pub agents: Vec<String>,
}

impl Request for LimitsRequest {
    type Answer = Vec<LimitRow>;

    fn needs(&self, _: &Environment) -> Needs {
        Needs { agents: self.agents.clone(), ..Needs::everything() }
    }

    /// It can also be asked where only running agents have been looked at, and then knows of others as last indexed.
    fn answer(&self, history: &History) -> Result<Vec<LimitRow>> {
        if history.far.is_some() {
            return Ok(Vec::new());
        }
        host::check_agents(history.catalog, history.index, &self.agents)?;
        let mut rows = Vec::new();
        for agent in history.index.agents().filter(|id| self.agents.is_empty() || self.agents.iter().any(|it| it == id))
        {
            let mut limits = history.index.limits(agent)?;
            let live = history.live_limits.iter().filter(|row| row.agent == agent).map(|row| row.limit.clone());
            history
                .with_readings(agent, |it| it.limits.clone())
                .into_iter()
                .chain(live)
                .for_each(|it| keep_newest(&mut limits, it));
            rows.extend(
                limits
                    .into_iter()
                    .map(|limit| LimitRow { agent: agent.to_owned(), limit: limit.at(history.env.now()) }),
            );
        }
        rows.sort_by_key(|row| (row.agent.clone(), row.limit.name.clone(), row.limit.window_minutes));
        Ok(rows)
    }
}

impl History<'_> {
    /// A session's context window as a status line has had it, unless its last call sent more than that.
    pub(super) fn noted_window(&self, row: &Row, used: u64) -> Option<u64> {
        let window = self.with_readings(row.agent(), |it| it.window(&row.session_id, row.summary.model.as_deref()));
        window.filter(|&window| window >= used)
    }

    fn with_readings<T>(&self, agent: &str, read: impl FnOnce(&Readings) -> T) -> T {
        let mut known = self.readings.borrow_mut();
        if !known.contains_key(agent) {
            let has_any = self.catalog.get(agent).is_some_and(|adapter| adapter.manifest.status_line.is_some());
            known.insert(agent.to_owned(), if has_any { Readings::load(self.env, agent) } else { Readings::default() });
        }
        read(&known[agent])
    }
}
