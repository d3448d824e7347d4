//! Running sessions.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Filter, History, LimitRow, Needs, Request, filter, request};
use crate::config::Environment;
use crate::live::{Running, seen};
use crate::model::gauges::Context;
use crate::model::live::{LiveSession, Outcome, State};
use crate::model::session::{Session, Stored, full_id};

/// The running sessions: the waiting ones, those that have finished unseen, the working, and then the other ready ones.
///
/// Only their own sources are looked at, so the time taken does not grow with the history.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RunningRequest {
    #[serde(flatten)]
    pub filter: Filter,
    #[serde(rename = "state", deserialize_with = "request::list")]
    pub states: Vec<State>,
}

impl Request for RunningRequest {
    type Answer = Vec<Session>;

    fn needs(&self, _: &Environment) -> Needs {
        Needs { agents: self.filter.agents.clone(), live: true, ..Needs::default() }
    }

    fn answer(&self, history: &History) -> Result<Vec<Session>> {
        if let Some(far) = history.far {
            return far.running(history, self);
        }
        let criteria = self.filter.criteria(history, false)?;
        let passes = |it: &&Session| it.state.is_among(&self.states) && criteria.has(it, &mut history.projects());
        Ok(history.running.iter().filter(passes).cloned().collect())
    }
}

impl History<'_> {
    /// The running sessions of the very project that `folder` is in, and not those of projects below it.
    pub fn running_in_project(&self, folder: &Path) -> Vec<Session> {
        let folders = filter::spellings(filter::folder(folder, self.env));
        let projects: Vec<_> = folders.iter().map(|folder| self.projects().of(folder).to_owned()).collect();
        let is_here = |it: &&Session| !it.is_subagent() && projects.iter().any(|path| it.is_of_project(Some(path)));
        self.running.iter().filter(is_here).cloned().collect()
    }

    /// What its agent's files say now of a session that was running at the refresh before this one.
    pub fn last_word(&self, session: &Session) -> Option<LiveSession> {
        self.monitor.last_word(session, self.catalog).unwrap_or_else(|warning| {
            self.warn(warning);
            None
        })
    }

    /// Lays the state of running agents over what is indexed of their sessions.
    pub(super) fn with_running(mut self, running: Vec<Running>) -> Result<Self> {
        for running in running {
            let id = running.live_session.session_id.as_ref();
            let row = id.map_or(Ok(None), |id| self.index.row(&running.agent, id))?;
            let session = row.map_or_else(|| Ok(unindexed(&running)), |row| self.at_rest(&row))?;
            let LiveSession { cwd, state, detail, working_on, outcome, gauges, live, .. } = running.live_session;
            self.live_limits
                .extend(gauges.limits.into_iter().map(|limit| LimitRow { agent: running.agent.clone(), limit }));
            let (used, size) = session.context.map(|context| (context.used, context.size)).unzip();
            let context = gauges.used.or(used).map(|used| Context { used, size: gauges.window.or(size.flatten()) });
            let cwd = session.cwd.or(cwd);
            let project = cwd.as_deref().map(|cwd| self.projects().of(cwd).to_owned());
            let (is_in_view, has_run) =
                (live.is_in_view, session.prompts > 0 && session.updated_at >= Some(running.started_at));
            let mut session = Session {
                unseen: state == State::Ready && has_run && outcome != Some(Outcome::Interrupted),
                machine: None,
                stored: if session.stored == Stored::Remote { Stored::Agent } else { session.stored },
                cwd,
                project,
                state,
                detail,
                working_on,
                outcome,
                context,
                live: Some(live),
                ..session
            };
            session.unseen = session.unseen && !seen::is_noted(self.env, &session);
            if is_in_view {
                seen::note(self.env, &session);
                session.unseen = false;
            }
            self.running.push(session);
        }
        self.running.sort_by_key(Session::urgency);
        Ok(self)
    }
}

/// A running agent that has written no session yet.
fn unindexed(Running { agent, adapter, live_session: found, started_at, .. }: &Running) -> Session {
    Session {
        id: full_id(agent, found.session_id.as_ref().unwrap_or(&found.live.instance_id)),
        agent: agent.clone(),
        agent_name: adapter.as_ref().map_or(agent, |adapter| &adapter.manifest.name).clone(),
        session_id: found.session_id.clone(),
        started_at: Some(*started_at),
        updated_at: found.live.since.max(Some(*started_at)),
        ..Session::default()
    }
}
