//! Listing sessions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Filter, History, Needs, Request, request};
use crate::config::Environment;
use crate::index::Row;
use crate::model::live::State;
use crate::model::session::Session;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Updated,
    Started,
    /// With its sub-agents
    Cost,
}

// The sessions that pass the filter, newest or most costly first.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
#[serde(default)]
pub struct ListRequest {
    /// Keep only the sessions in this state; may be repeated
    #[arg(long = "state", value_name = "STATE", value_delimiter = ',')]
    #[serde(rename = "state", deserialize_with = "request::list")]
    pub states: Vec<State>,
    /// List sub-agents too
    #[arg(long)]
    #[serde(deserialize_with = "request::flag")]
    pub subagents: bool,
    /// What comes first: the latest or the highest of this
    #[arg(long, value_enum, value_name = "KEY", default_value_t)]
    pub sort: Order,
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
}

impl Request for ListRequest {
    type Answer = Vec<Session>;

    fn needs(&self, env: &Environment) -> Needs {
        self.filter.needs(env)
    }

    fn answer(&self, history: &History) -> Result<Vec<Session>> {
        if let Some(far) = history.far {
            return far.list(history, self);
        }
        let limit = self.filter.limit.unwrap_or(usize::MAX);
        let read = if self.sort == Order::Updated { limit } else { usize::MAX };
        let mut sessions = self.gather(history, read, |row| history.at_rest(row))?;
        let cost = |session: &Session| session.cost.total_cost_usd.unwrap_or(-1.0);
        match self.sort {
            Order::Updated => {}
            Order::Started => sessions.sort_by_key(|session| Reverse(session.started_at)),
            Order::Cost => sessions.sort_by(|a, b| cost(b).total_cmp(&cost(a))),
        }
        sessions.truncate(limit);
        Ok(sessions)
    }
}

impl ListRequest {
    /// How many sessions each agent has in the answer, whatever its limit.
    pub fn tally(&self, history: &History) -> Result<BTreeMap<String, usize>> {
        if let Some(team) = history.team()? {
            return team.tally(history, self);
        }
        let mut counts = BTreeMap::new();
        for session in self.gather(history, usize::MAX, |row| history.unpriced(row))? {
            *counts.entry(session.agent).or_default() += 1;
        }
        Ok(counts)
    }

    /// The running sessions and the `limit` newest others, newest first.
    pub(super) fn gather(
        &self,
        history: &History,
        limit: usize,
        read: impl Fn(&Row) -> Result<Session>,
    ) -> Result<Vec<Session>> {
        let (criteria, mut ids) = (self.filter.criteria(history, self.subagents)?, HashSet::new());
        let live: Vec<_> = history.running.iter().filter(|session| ids.insert(session.id.as_str())).collect();
        let (limit, mut sessions) = (if State::Idle.is_among(&self.states) { limit } else { 0 }, Vec::new());
        history.index.each_row(&criteria.selection, |row| {
            if sessions.len() == limit {
                return Ok(ControlFlow::Break(()));
            }
            if criteria.has_row(&row, &mut history.projects()) && !ids.contains(&*row.full_id()) {
                sessions.push(read(&row)?);
            }
            anyhow::Ok(ControlFlow::Continue(()))
        })?;
        for session in live.into_iter().rev() {
            if session.state.is_among(&self.states) && criteria.has(session, &mut history.projects()) {
                let place = sessions.partition_point(|other| other.updated_at > session.updated_at);
                sessions.insert(place, session.clone());
            }
        }
        Ok(sessions)
    }
}
