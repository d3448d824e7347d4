//! Listing sessions.

use std::collections::HashSet;
use std::ops::ControlFlow;

use anyhow::Result;
use serde::Deserialize;

use super::filter::Criteria;
use super::{Filter, History, Needs, Request, request};
use crate::config::Environment;
use crate::model::live::State;
use crate::model::session::Session;

// The sessions that pass the filter, newest first.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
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
        let (criteria, mut ids) = (self.filter.criteria(history, self.subagents)?, HashSet::new());
        let live: Vec<_> = history.running.iter().filter(|session| ids.insert(session.id.as_str())).collect();
        let mut sessions =
            if State::Idle.is_among(&self.states) { idle(history, &criteria, &ids)? } else { Vec::new() };
        for session in live.into_iter().rev() {
            if session.state.is_among(&self.states) && criteria.has(session, &mut history.projects()) {
                let place = sessions.partition_point(|other| other.updated_at > session.updated_at);
                sessions.insert(place, session.clone());
            }
        }
        sessions.truncate(criteria.limit);
        Ok(sessions)
    }
}

fn idle(history: &History, criteria: &Criteria, live_ids: &HashSet<&str>) -> Result<Vec<Session>> {
    let mut sessions = Vec::new();
    history.index.each_row(&criteria.selection, |row| {
        if sessions.len() == criteria.limit {
            return Ok(ControlFlow::Break(()));
        }
        if criteria.has_folder(row.cwd.as_deref(), &mut history.projects()) && !live_ids.contains(&*row.full_id()) {
            sessions.push(history.at_rest(&row)?);
        }
        anyhow::Ok(ControlFlow::Continue(()))
    })?;
    Ok(sessions)
}
