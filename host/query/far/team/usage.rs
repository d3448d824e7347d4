//! A team's usage. The server adds calls up, and only its sums are put into local periods here.

use anyhow::Result;
use serde::Deserialize;

use super::{PROJECT, SUMS, Team, at_most, place};
use crate::model::time::Time;
use crate::model::tokens::Usage;
use crate::query::usage::{Blocks, By, Report, Spending, Tally, UsageRequest};
use crate::query::{Filter, History};

const WITH_SESSIONS: &str = "JOIN agents.sessions s ON s.machine = c.machine AND s.id = c.session";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sum {
    time: Time,
    model: Option<String>,
    project: Option<String>,
    agent: String,
    machine: String,
    session: Option<String>,
    /// The session that a sub-agent works for.
    head: Option<String>,
    unpriced: Option<String>,
    cost_usd: Option<f64>,
    #[serde(flatten)]
    usage: Usage,
}

impl Team {
    pub fn usage(&self, history: &History, request: &UsageRequest) -> Result<Report> {
        let (by, filter, env, mut values) =
            (request.keys(), request.filter.pinned(history), history.env, self.parameters());
        let (mut all, of_sessions) = (self.origin(&filter, ("c", "session"), &mut values), place(&filter, &mut values));
        let needs_sessions = !of_sessions.is_empty() || by.iter().any(|by| matches!(by, By::Project | By::Session));
        all.extend(of_sessions);
        all.extend(filter.since.map(|since| format!("c.time >= {}", values.time(since.start(env)))));
        all.extend(filter.until.map(|until| format!("c.time < {}", values.time(until.end(env)))));
        let mut columns = vec!["c.unpriced"];
        columns.extend(by.iter().flat_map(|by| match by {
            By::Day | By::Week | By::Month | By::Block => &[][..],
            By::Model => &["c.model"],
            By::Agent => &["c.agent"],
            By::Machine => &["c.machine"],
            By::Project => &["c.machine", "s.project", "s.repository"],
            By::Session => {
                &["c.machine", "s.agent || '::' || s.session_id AS session", "nullif(s.head_id, s.id) AS head"]
            }
        }));
        // Every zone's days start on a quarter of an hour.
        let time = if by.contains(&By::Block) { "c.time" } else { "date_bin('15 minutes', c.time, 'epoch') AS time" };
        columns.extend(by.iter().any(|by| by.is_period()).then_some(time));
        columns.sort_unstable();
        columns.dedup();
        let mut sql = format!(
            "SELECT {}, {}, sum(c.cost_usd) AS cost_usd FROM agents.calls c {} WHERE {} GROUP BY {}",
            columns.join(", "),
            SUMS.replace("sum(", "sum(c.").replace("bool_or(", "bool_or(c."),
            if needs_sessions { WITH_SESSIONS } else { "" },
            all.join(" AND "),
            Vec::from_iter((1..=columns.len()).map(|place| place.to_string())).join(", "),
        );
        if by.contains(&By::Project) {
            // Of two members of one name, JSON keeps the later.
            sql = format!("SELECT s.*, {PROJECT} AS project FROM ({sql}) s");
        } else if by == [By::Session] {
            sql = leading_sessions(&sql, filter.limit);
        }
        let mut tally =
            Tally::new(by, if by.contains(&By::Block) { self.blocks(&filter)? } else { Blocks::default() }, env);
        self.database.each(&sql, &values, |sum: Sum| {
            let Sum { time, agent, machine, usage, .. } = &sum;
            let (model, project, session) =
                (sum.model.as_deref(), sum.project.as_deref(), sum.session.as_deref().unwrap_or_default());
            let cost = sum.cost_usd.ok_or(sum.unpriced.as_deref().unwrap_or_default());
            tally.add(&Spending { time: *time, model, project, agent, machine, session, usage: *usage, cost });
            if let (Some(head), Some(cost), [By::Session]) = (&sum.head, sum.cost_usd, by) {
                tally.add_helped(head, cost);
            }
        })?;
        Ok(tally.report(filter.limit.unwrap_or(usize::MAX), Vec::new()))
    }

    fn blocks(&self, filter: &Filter) -> Result<Blocks> {
        let mut values = self.parameters();
        let condition = self.origin(filter, ("c", "session"), &mut values).join(" AND ");
        // Blocks start and end on the hour, so the calls at its very start and the first and last after that will do.
        let sql = format!(
            "SELECT json_build_array(min(time), max(time)) FROM agents.calls c WHERE {condition}
             GROUP BY date_bin('1 hour', time, 'epoch'), time = date_bin('1 hour', time, 'epoch')"
        );
        let times: Vec<[Time; 2]> = self.database.column(&sql, &values)?;
        Ok(Blocks::from_times(times.into_iter().flatten().map(Time::millis).collect()))
    }
}

/// Keeps apart only the families that can be among the first `limit`, by cost or by tokens.
fn leading_sessions(sums: &str, limit: Option<usize>) -> String {
    let limit = at_most(limit);
    format!(
        "WITH sums AS MATERIALIZED ({sums}),
         families AS MATERIALIZED (
             SELECT machine, coalesce(head, session) AS family, sum(cost_usd) AS cost,
                 sum(input + output + cache_read + cache_write) FILTER (WHERE cost_usd IS NULL) AS unpriced
             FROM sums GROUP BY 1, 2),
         kept AS ((SELECT machine, family FROM families ORDER BY cost DESC NULLS LAST LIMIT {limit})
             UNION (SELECT machine, family FROM families WHERE unpriced > 0 ORDER BY unpriced DESC LIMIT {limit}))
         SELECT CASE WHEN family IS NOT NULL THEN session END AS session,
             CASE WHEN family IS NOT NULL AND head IS NOT NULL THEN
                 (SELECT agent || '::' || session_id FROM agents.sessions WHERE machine = sums.machine AND id = head) END AS head,
             unpriced, {SUMS}, sum(cost_usd) AS cost_usd
         FROM sums LEFT JOIN kept ON kept.machine = sums.machine AND family = coalesce(head, session) GROUP BY 1, 2, 3"
    )
}
