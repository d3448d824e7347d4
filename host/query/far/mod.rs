//! Having a remote answer a question itself, and answering as one.

mod serve;
mod team;

use std::cell::{OnceCell, RefCell};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use serve::serve;
use team::Team;

use super::recall::{RecallRequest, Recalled};
use super::search::{Hit, Match, SearchRequest};
use super::usage::{By, Report, UsageRequest};
use super::{AnswerRequest, Filter, History, ListRequest, Project, ProjectsRequest, QueryError, RunningRequest};
use crate::config::{Remote, Settings};
use crate::model::record::read_turn;
use crate::model::session::{LOCAL, Session};
use crate::model::transcript::Transcript;
use crate::model::warning::Warning;
use crate::remote::ssh::wire::{Ask, Fault, Reply};
use crate::remote::ssh::{Link, Refusal};
use crate::remote::{adopt, sightings};

/// It connects at the first question.
pub struct Far {
    remote: Remote,
    link: RefCell<Option<Link>>,
    team: OnceCell<Team>,
}

/// What one machine asks of another.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Question {
    List(ListRequest),
    Projects(ProjectsRequest),
    Search(SearchRequest),
    Recall(RecallRequest),
    Usage(UsageRequest),
    Running(RunningRequest),
    Session(String),
    Transcript(String),
    Answer(String, AnswerRequest),
    Send(String, String),
}

/// A question, and the name of the zone whose days it means.
type Asked = (Question, Option<String>);

impl History<'_> {
    /// The server that answers, if one does.
    pub(super) fn team(&self) -> Result<Option<&Team>> {
        self.far.map_or(Ok(None), |far| far.team(self))
    }
}

impl Far {
    pub(super) fn new(remote: Remote) -> Self {
        Self { remote, link: RefCell::default(), team: OnceCell::new() }
    }

    /// A server may have been restarted since the last question.
    pub(super) fn check_connection(&mut self) {
        if self.team.get().is_some_and(|team| !team.database.is_alive()) {
            self.team.take();
        }
    }

    pub(super) fn take_warnings(&mut self) -> Vec<Warning> {
        let of_link = self.link.get_mut().iter_mut().flat_map(|link| std::mem::take(&mut link.warnings));
        of_link.chain(self.team.get().into_iter().flat_map(|team| team.database.warnings.take())).collect()
    }

    pub(super) fn list(&self, history: &History, request: &ListRequest) -> Result<Vec<Session>> {
        match self.team(history)? {
            Some(team) => self.named(team.list(history, request)),
            None => self.sessions(
                history,
                Question::List(ListRequest { filter: self.filter(history, &request.filter), ..request.clone() }),
            ),
        }
    }

    pub(super) fn running(&self, history: &History, request: &RunningRequest) -> Result<Vec<Session>> {
        if !self.remote.is_machine() {
            return Ok(Vec::new());
        }
        let request = RunningRequest { filter: self.filter(history, &request.filter), ..request.clone() };
        self.sessions(history, Question::Running(request)).inspect(|it| sightings::note(history.env, &self.remote, it))
    }

    pub(super) fn projects(&self, history: &History, request: &ProjectsRequest) -> Result<Vec<Project>> {
        match self.team(history)? {
            Some(team) => self.named(team.projects(history, request)),
            None => Ok(self
                .ask(
                    history.settings,
                    Question::Projects(ProjectsRequest { filter: self.filter(history, &request.filter) }),
                )?
                .0),
        }
    }

    pub(super) fn search(&self, history: &History, request: &SearchRequest) -> Result<Vec<Hit>> {
        if let Some(team) = self.team(history)? {
            return self.named(team.search(history, request));
        }
        let request = SearchRequest { filter: self.filter(history, &request.filter), ..request.clone() };
        let (mut hits, _): (Vec<Hit>, _) = self.ask(history.settings, Question::Search(request))?;
        hits.iter_mut().for_each(|it| self.adopt_found(&mut it.session, &mut it.matches));
        Ok(hits)
    }

    pub(super) fn recall(&self, history: &History, request: &RecallRequest) -> Result<Vec<Recalled>> {
        if let Some(team) = self.team(history)? {
            return self.named(team.recall(history, request));
        }
        let request = RecallRequest { filter: self.filter(history, &request.filter), ..request.clone() };
        let (mut found, _): (Vec<Recalled>, _) = self.ask(history.settings, Question::Recall(request))?;
        found.iter_mut().for_each(|it| self.adopt_found(&mut it.session, &mut it.matches));
        Ok(found)
    }

    pub(super) fn usage(&self, history: &History, request: &UsageRequest) -> Result<Report> {
        if let Some(team) = self.team(history)? {
            return self.named(team.usage(history, request));
        }
        let asked = UsageRequest { filter: self.filter(history, &request.filter), ..request.clone() };
        let (mut report, _): (Report, _) = self.ask(history.settings, Question::Usage(asked))?;
        for row in &mut report.rows {
            let by = request.keys().iter();
            let keys = [(&mut row.key, &request.keys()[0])].into_iter().chain(row.keys.iter_mut().zip(by));
            keys.filter(|(key, by)| **by == By::Machine && *key == LOCAL)
                .for_each(|(key, _)| key.clone_from(&self.remote.name));
        }
        Ok(report)
    }

    pub(super) fn session(&self, history: &History, id: &str) -> Result<Session> {
        match self.team(history)? {
            Some(team) => Ok(team.locate(id)?.session),
            None => self.sessions(history, Question::Session(id.to_owned()))?.pop().context("it has no such session"),
        }
    }

    pub(super) fn transcript(&self, history: &History, id: &str) -> Result<Transcript> {
        if let Some(team) = self.team(history)? {
            return self.named(team.transcript(id));
        }
        let (mut session, lines) = self.ask(history.settings, Question::Transcript(id.to_owned()))?;
        adopt(&mut session, &self.remote.name);
        let turns = lines.split_inclusive(|&byte| byte == b'\n').zip(1..).map(|(line, number)| read_turn(line, number));
        Ok(Transcript { session, turns: self.named(turns.collect::<Result<_, _>>().map_err(Into::into))? })
    }

    /// A machine's answer, and the body that came with it.
    pub(super) fn ask<T: DeserializeOwned>(&self, settings: &Settings, question: Question) -> Result<(T, Vec<u8>)> {
        let ask = || {
            let mut link = self.link.borrow_mut();
            let link = match &mut *link {
                Some(link) => link,
                none => none.insert(Link::open(&self.remote, settings.may_prompt)?),
            };
            let asked: Asked = (question, settings.env.zone().iana_name().map(str::to_owned));
            let (Reply::Answer(answer), body) = link.ask(&Ask::Question(serde_json::to_value(asked)?))? else {
                bail!(Link::confusion())
            };
            Ok((serde_json::from_value(answer).context(Link::confusion())?, body))
        };
        self.named(ask().map_err(|error: anyhow::Error| match error.downcast() {
            Ok(Refusal { kind: Fault::Usage, message }) => QueryError::Usage(message).into(),
            Ok(Refusal { kind: Fault::NotFound, message }) => QueryError::NotFound(message).into(),
            Ok(Refusal { kind: Fault::Ambiguous, message }) => QueryError::Ambiguous(message).into(),
            Ok(refusal) => refusal.into(),
            Err(error) => error,
        }))
    }

    fn team(&self, history: &History) -> Result<Option<&Team>> {
        if !self.remote.is_machine() && self.team.get().is_none() {
            self.team.set(self.named(Team::connect(&self.remote, history.settings))?).ok();
        }
        Ok(self.team.get())
    }

    fn sessions(&self, history: &History, question: Question) -> Result<Vec<Session>> {
        let (mut sessions, _): (Vec<Session>, _) = self.ask(history.settings, question)?;
        sessions.iter_mut().for_each(|session| adopt(session, &self.remote.name));
        Ok(sessions)
    }

    /// As the machine is to take it.
    fn filter(&self, history: &History, filter: &Filter) -> Filter {
        let own = |name: &String| if *name == self.remote.name { LOCAL.to_owned() } else { name.clone() };
        Filter { machines: filter.machines.iter().map(own).collect(), ..filter.pinned(history) }
    }

    /// Cleaning may have moved an excerpt's text, and those who show it cut it at its ranges.
    fn adopt_found(&self, session: &mut Session, matches: &mut [Match]) {
        adopt(session, &self.remote.name);
        for Match { excerpt, ranges, .. } in matches {
            let mut done = 0;
            ranges.retain(|&(start, end)| {
                let is_sound = start >= done && excerpt.get(start..end).is_some();
                done = if is_sound { end } else { done };
                is_sound
            });
        }
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.with_context(|| self.remote.name.clone())
    }
}
