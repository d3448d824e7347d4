//! From what a user types to one session, and back.

use std::ops::ControlFlow;

use anyhow::Result;

use super::{History, QueryError};
use crate::archive::{Archive, Name};
use crate::index::{Index, Row, Selection};
use crate::model::session::{Session, full_id};
use crate::model::text::{first_chars, one_line};

/// Stands for the newest session.
pub(super) const LAST: &str = "last";

/// The fewest characters of an id that tables show, so that it stays unique while more sessions come.
const SHORT_ID: usize = 8;

/// How many of an ambiguous id's candidates are listed.
const CANDIDATES: usize = 10;

/// How much of each one's title fits beside a usual id, on 80 columns.
const TITLE: usize = 30;

impl History<'_> {
    /// The shortest id that names this session and is fit to be typed.
    pub fn short_id(&self, session: &Session) -> String {
        let Some(id) = &session.session_id else {
            return session.live.as_ref().map_or(session.id.clone(), |live| live.instance_id.clone());
        };
        if self.far.is_some() {
            // The start of a UUID is random, or a time to the millisecond.
            let is_uuid = id.len() == 36 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
            return if is_uuid { id[..13].to_owned() } else { session.id.clone() };
        }
        match self.index.unique_prefix(&session.agent, id) {
            Ok(length) if length <= id.chars().count() && !id.starts_with('-') && !id.contains("::") => {
                let end_of_word =
                    id.chars().skip(length.max(SHORT_ID) - 1).take_while(|c| !c.is_alphanumeric()).count();
                first_chars(id.clone(), length.max(SHORT_ID) + end_of_word)
            }
            _ => session.id.clone(),
        }
    }

    /// The session with this full id as it is indexed, whether or not it is running.
    pub fn indexed(&self, id: &str) -> Option<Session> {
        let (agent, session_id) = id.split_once("::")?;
        if let Some(far) = self.far {
            return far.session(self, id).ok();
        }
        self.at_rest(&self.index.row(agent, session_id).ok()??).ok()
    }

    /// A session's parent, the sessions that it links to, and then its children, oldest first; as they are indexed.
    pub fn relatives(&self, session: &Session) -> Result<Vec<Session>> {
        if self.far.is_some() {
            return self.team()?.map_or(Ok(Vec::new()), |team| team.relatives(session));
        }
        let named = session.parent_id.iter().chain(session.links.iter().map(|link| &link.id));
        let children =
            session.session_id.as_ref().map_or(Ok(Vec::new()), |id| self.index.children(&session.agent, id))?;
        named.filter_map(|id| self.indexed(id).map(Ok)).chain(children.iter().map(|row| self.at_rest(row))).collect()
    }

    /// The session that `id` names, and its row, which a running agent that has written nothing lacks.
    pub(super) fn locate(&self, id: &str) -> Result<(Session, Option<Row>)> {
        let found = |row: Row| Ok((self.session_at(&row)?, Some(row)));
        if let Some(row) = self.find_indexed(id)? {
            return found(row);
        }
        let Some(session) = self.find_running(id)? else {
            return found(self.find_named(id)?.ok_or_else(|| self.missing(id))?);
        };
        let row = session.session_id.as_ref().map_or(Ok(None), |id| self.index.row(&session.agent, id))?;
        Ok((session.clone(), row))
    }

    fn missing(&self, id: &str) -> QueryError {
        let ((named, start), archive) = (split(self.index, id), Archive::of(self.env));
        let agents = self.index.agents().filter(|agent| named.is_none_or(|named| named == *agent));
        let mut forgotten = agents.flat_map(|agent| archive.forgotten(agent).unwrap_or_default());
        let is_meant =
            |name: Name| name == Name::of(start) || start.len() >= SHORT_ID && name.shown().starts_with(start);
        QueryError::NotFound(match forgotten.any(is_meant) {
            true => format!("the session `{}` was taken out by `agents forget`", one_line(id)),
            false => format!("no session has the id or the title `{}`; see `agents list`", one_line(id)),
        })
    }

    /// By its `instance_id`, or by the start of a session id that is not indexed.
    fn find_running(&self, id: &str) -> Result<Option<&Session>> {
        let (agent, name) = split(self.index, id);
        let is_named = |session: &&Session| {
            // An observed agent may have no adapter, and then its id is still part of `name`.
            let name = name.strip_prefix(&full_id(&session.agent, "")).unwrap_or(name);
            session.live.as_ref().is_some_and(|live| live.instance_id == name)
                || !name.is_empty() && session.session_id.as_ref().is_some_and(|id| id.starts_with(name))
        };
        let of_agent = self.running.iter().filter(|session| agent.is_none_or(|agent| agent == session.agent));
        let named: Vec<_> = of_agent.filter(is_named).collect();
        if named.iter().any(|session| session.id != named[0].id) {
            let message = format!("the id `{}` fits {} running sessions; see `agents ps`", one_line(id), named.len());
            return Err(QueryError::Ambiguous(message).into());
        }
        Ok(named.first().copied())
    }

    /// By `agent::session_id`, or a unique prefix of the session id, with or without agent.
    fn find_indexed(&self, id: &str) -> Result<Option<Row>> {
        let (agent, prefix) = split(self.index, id);
        let mut rows = self.index.rows_with_prefix(prefix)?;
        rows.retain(|row| !prefix.is_empty() && agent.is_none_or(|agent| agent == row.agent()) && self.admits(row));
        if rows.iter().any(|row| row.session_id == prefix) {
            rows.retain(|row| row.session_id == prefix);
        }
        only("id", id, rows)
    }

    /// By `last`, or by its whole title in any case. A sub-agent is found only where no other session is.
    fn find_named(&self, name: &str) -> Result<Option<Row>> {
        let (title, mut rows) = (one_line(name).to_lowercase(), Vec::new());
        let has_title = |row: &Row| row.summary.shown_title().is_some_and(|own| one_line(&own).to_lowercase() == title);
        self.index.each_row(&Selection { subagents: name != LAST, ..Selection::default() }, |row| {
            rows.extend(((name == LAST || has_title(&row)) && self.admits(&row)).then_some(row));
            anyhow::Ok(if name == LAST && !rows.is_empty() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })?;
        if !rows.iter().all(Row::is_subagent) {
            rows.retain(|row| !row.is_subagent());
        }
        only("title", name, rows)
    }
}

/// The agent, if `id` names one, and the rest.
pub(super) fn split<'a>(index: &Index, id: &'a str) -> (Option<&'a str>, &'a str) {
    match id.split_once("::") {
        Some((agent, rest)) if index.agents().any(|known| known == agent) => (Some(agent), rest),
        _ => (None, id),
    }
}

fn only(kind: &str, name: &str, mut rows: Vec<Row>) -> Result<Option<Row>> {
    let candidates = || Vec::from_iter(rows.iter().map(|row| (row.full_id(), row.summary.shown_title())));
    if rows.len() > 1 { Err(ambiguity(kind, name, &candidates()).into()) } else { Ok(rows.pop()) }
}

/// `candidates` are full ids and titles.
pub(super) fn ambiguity(kind: &str, name: &str, candidates: &[(String, Option<String>)]) -> QueryError {
    let column = candidates.iter().take(CANDIDATES).map(|(id, _)| id.chars().count()).max().unwrap_or(0);
    let describe = |(id, title): &(String, Option<String>)| {
        let title = title.clone().unwrap_or_default();
        let title = if title.chars().count() > TITLE { first_chars(title, TITLE - 1) + "…" } else { title };
        format!("  {id:column$}  {title}")
    };
    let mut lines = vec![format!("the {kind} `{}` fits {} sessions:", one_line(name), candidates.len())];
    lines.extend(candidates.iter().take(CANDIDATES).map(describe));
    lines.extend((candidates.len() > CANDIDATES).then(|| format!("  and {} more", candidates.len() - CANDIDATES)));
    QueryError::Ambiguous(lines.join("\n"))
}
