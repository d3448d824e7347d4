//! A team's sessions and projects.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

use super::{IS_NO_SUBAGENT, PROJECT, SUMS, Team, at_most};
use crate::model::live::State;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::tokens::Usage;
use crate::query::{History, ListRequest, Order, Project, ProjectsRequest};
use crate::remote::postgres::Parameters;

#[derive(Deserialize)]
struct Totals {
    path: Option<String>,
    agents: BTreeSet<String>,
    sessions: usize,
    updated_at: Option<Time>,
    #[serde(flatten)]
    usage: Usage,
}

impl Team {
    pub fn list(&self, history: &History, request: &ListRequest) -> Result<Vec<Session>> {
        let first = match request.sort {
            Order::Updated => "",
            Order::Started => "s.started_at DESC NULLS LAST,",
            Order::Cost => "s.total_cost_usd DESC NULLS LAST,",
        };
        let (order, mut values) = (format!("ORDER BY {first} s.updated_at DESC, s.session_id"), self.parameters());
        let (listed, limit) = (self.listed(history, request, &mut values), at_most(request.filter.limit));
        let rows = self.sessions(&format!("FROM (SELECT * {listed} {order} LIMIT {limit}) s {order}"), &values)?;
        Ok(rows.into_iter().map(|row| row.session).collect())
    }

    pub fn tally(&self, history: &History, request: &ListRequest) -> Result<BTreeMap<String, usize>> {
        let mut values = self.parameters();
        let sql = format!(
            "SELECT json_build_array(agent, count(*)) {} GROUP BY agent",
            self.listed(history, request, &mut values)
        );
        Ok(self.database.column::<(String, usize)>(&sql, &values)?.into_iter().collect())
    }

    /// Those that have a session.
    pub fn agents(&self) -> Result<Vec<String>> {
        self.database.column("SELECT DISTINCT agent FROM agents.sessions ORDER BY agent", &self.parameters())
    }

    pub fn projects(&self, history: &History, ProjectsRequest { filter }: &ProjectsRequest) -> Result<Vec<Project>> {
        let mut values = self.parameters();
        let (condition, limit) = (self.condition(history, filter, &mut values), at_most(filter.limit));
        let sql = format!(
            "SELECT {PROJECT} AS path, array_agg(DISTINCT agent) AS agents, sum(sessions) AS sessions, max(updated_at) AS updated_at, {SUMS}
             FROM (SELECT machine, project, repository, agent, count(*) FILTER (WHERE {IS_NO_SUBAGENT}) AS sessions,
                       max(updated_at) AS updated_at, {SUMS}
                   FROM agents.sessions s WHERE {condition} GROUP BY 1, 2, 3, 4) s
             GROUP BY 1 HAVING sum(sessions) > 0 ORDER BY max(updated_at) DESC, 1 LIMIT {limit}"
        );
        let project = |Totals { path, agents, sessions, updated_at, usage }| Project {
            agents,
            sessions,
            updated_at,
            usage,
            ..Project::at(path)
        };
        Ok(self.database.rows(&sql, &values)?.into_iter().map(project).collect())
    }

    /// The rows that a request keeps, from `FROM` on. Nothing on a server is running.
    fn listed(&self, history: &History, request: &ListRequest, values: &mut Parameters) -> String {
        let (kind, is_idle) =
            (if request.subagents { "true" } else { IS_NO_SUBAGENT }, State::Idle.is_among(&request.states));
        format!(
            "FROM agents.sessions s WHERE {is_idle} AND {kind} AND {}",
            self.condition(history, &request.filter, values)
        )
    }
}
