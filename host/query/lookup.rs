//! From what a user types to one session, and back.

use std::ops::ControlFlow;

use anyhow::Result;

use super::{Host, Mistake};
use crate::index::{Row, Selection};
use crate::model::session::{Session, full_id};
use crate::model::text::{first_chars, one_line};

/// The fewest characters of an id that tables show, so that it stays unique while more sessions come.
const SHORT_ID: usize = 8;

/// How many of an ambiguous id's candidates are listed.
const CANDIDATES: usize = 10;

/// How much of each one's title fits beside a usual id, on 80 columns.
const TITLE: usize = 30;

impl Host {
    /// The shortest id that names this session and is fit to be typed.
    pub fn short_id(&self, session: &Session) -> String {
        let Some(id) = &session.session_id else {
            return session.live.as_ref().map_or(session.id.clone(), |live| live.instance_id.clone());
        };
        match self.index.unique_prefix(&session.agent, id) {
            Ok(length) if length <= id.chars().count() && !id.starts_with('-') && !id.contains("::") => {
                let end_of_word =
                    id.chars().skip(length.max(SHORT_ID) - 1).take_while(|c| !c.is_alphanumeric()).count();
                first_chars(id.clone(), length.max(SHORT_ID) + end_of_word)
            }
            _ => session.id.clone(),
        }
    }

    /// The session with this full id as it is indexed, without a look at its files or at what is running.
    pub fn indexed(&self, id: &str) -> Option<Session> {
        let (agent, session_id) = id.split_once("::")?;
        self.complete(&self.index.row(agent, session_id).ok()??, &mut self.projects_finder()).ok()
    }

    /// A session's parent, the sessions that it links to, and then its children, oldest first; as they are indexed.
    pub fn relatives(&self, session: &Session) -> Result<Vec<Session>> {
        let named = session.parent_id.iter().chain(session.links.iter().map(|link| &link.id));
        let (mut children, agents) = (Vec::new(), std::slice::from_ref(&session.agent));
        self.index.each_row(&Selection { agents, subagents: true, ..Selection::default() }, |row| {
            if row.parent_session_id().is_some_and(|parent| Some(parent) == session.session_id.as_deref()) {
                children.push(self.index.session(&row)?);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        children.sort_by_key(|child| child.started_at);
        Ok(named.filter_map(|id| self.indexed(id)).chain(children).collect())
    }

    /// The session that `id` names, with its live state.
    pub fn session(&mut self, id: &str) -> Result<Session> {
        self.answer(|host| Ok(host.locate(id)?.0))
    }

    /// The same, and its row, which a running agent that has written nothing lacks.
    pub(super) fn locate(&mut self, id: &str) -> Result<(Session, Option<Row>)> {
        let row = match self.find_indexed(id) {
            Err(error) if matches!(error.downcast_ref(), Some(Mistake::NotFound(_))) => {
                return self.find_live(id)?.ok_or(error);
            }
            row => row?,
        };
        let mut session = self.complete(&row, &mut self.projects_finder())?;
        self.overlay(&[row.adapter.id().to_owned()], [&mut session])?;
        Ok((session, Some(row)))
    }

    /// The row of the session that `id` names.
    pub(super) fn find(&mut self, id: &str) -> Result<Row> {
        let (session, row) = self.locate(id)?;
        row.ok_or_else(|| Mistake::NotFound(format!("{} is running, but has saved no session yet", session.id)).into())
    }

    /// By its `instance_id`, or by the start of a session id that is not indexed.
    fn find_live(&mut self, id: &str) -> Result<Option<(Session, Option<Row>)>> {
        let (agent, name) = self.split(id);
        let is_named = |session: &Session| {
            // An observed agent may have no adapter, and then its id is still part of `name`.
            let name = name.strip_prefix(&full_id(&session.agent, "")).unwrap_or(name);
            session.live.as_ref().is_some_and(|live| live.instance_id == name)
                || !name.is_empty() && session.session_id.as_ref().is_some_and(|id| id.starts_with(name))
        };
        let mut named: Vec<_> = self.live_sessions(agent.as_slice())?.into_iter().filter(is_named).collect();
        if named.iter().any(|session| session.id != named[0].id) {
            let message = format!("the id `{}` fits {} running sessions; see `agents ps`", one_line(id), named.len());
            return Err(Mistake::Ambiguous(message).into());
        }
        let Some(session) = named.drain(..).next() else { return Ok(None) };
        let row = session.session_id.as_ref().map_or(Ok(None), |id| self.index.row(&session.agent, id))?;
        Ok(Some((session, row)))
    }

    /// The agent, if `id` names one, and the rest.
    fn split<'a>(&self, id: &'a str) -> (Option<String>, &'a str) {
        match id.split_once("::") {
            Some((agent, rest)) if self.catalog.get(agent).is_some() => (Some(agent.to_owned()), rest),
            _ => (None, id),
        }
    }

    /// By `agent::session_id`, or a unique prefix of the session id, with or without agent.
    fn find_indexed(&mut self, id: &str) -> Result<Row> {
        let (agent, prefix) = self.split(id);
        self.refresh(agent.as_slice(), None)?;
        let mut rows = self.index.rows_with_prefix(prefix)?;
        rows.retain(|row| !prefix.is_empty() && agent.as_ref().is_none_or(|agent| agent == row.adapter.id()));
        if rows.iter().any(|row| row.session_id == prefix) {
            rows.retain(|row| row.session_id == prefix);
        }
        match rows.len() {
            0 => Err(Mistake::NotFound(format!("no session has the id `{}`; see `agents list`", one_line(id))).into()),
            1 => Ok(rows.remove(0)),
            _ => Err(Mistake::Ambiguous(ambiguity(id, &rows)).into()),
        }
    }
}

fn ambiguity(id: &str, rows: &[Row]) -> String {
    let column = rows.iter().take(CANDIDATES).map(|row| row.full_id().chars().count()).max().unwrap_or(0);
    let describe = |row: &Row| {
        let title = row.title().unwrap_or_default();
        let title = if title.chars().count() > TITLE { first_chars(title, TITLE - 1) + "…" } else { title };
        format!("  {:column$}  {title}", row.full_id())
    };
    let mut lines = vec![format!("the id `{}` fits {} sessions:", one_line(id), rows.len())];
    lines.extend(rows.iter().take(CANDIDATES).map(describe));
    lines.extend((rows.len() > CANDIDATES).then(|| format!("  and {} more", rows.len() - CANDIDATES)));
    lines.join("\n")
}
