//! Reading sessions out of the index.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rusqlite::{OptionalExtension, Params};

use super::merge::Summary;
use super::{Index, decode};
use crate::adapters::{Adapter, SessionSources};
use crate::model::fragment::Calls;
use crate::model::project::is_same;
use crate::model::session::{Link, Relation, Session, full_id};
use crate::model::source::Source;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::model::windows;

const COLUMNS: &str = "id, sessions.scope, session, started_at, updated_at, cwd, summary";

/// Sorts after every folder.
const LAST: &str = "\u{10ffff}";

/// One indexed session.
#[derive(Clone, Debug)]
pub struct Row {
    id: i64,
    scope: i64,
    pub adapter: Arc<Adapter>,
    pub session_id: String,
    pub started_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub cwd: Option<String>,
    summary: Summary,
}

/// Which sessions to read.
#[derive(Clone, Debug, Default)]
pub struct Selection<'a> {
    /// All, if empty.
    pub agents: &'a [String],
    /// Active at or after this time.
    pub since: Option<Time>,
    /// Started before this time.
    pub until: Option<Time>,
    pub subagents: bool,
}

impl Row {
    pub fn is_subagent(&self) -> bool {
        self.summary.relation == Some(Relation::Subagent)
    }

    pub fn parent_session_id(&self) -> Option<&str> {
        self.summary.parent.as_deref()
    }

    pub fn title(&self) -> Option<String> {
        self.summary.title.clone().or_else(|| self.summary.first_prompt.as_deref().map(one_line))
    }

    pub fn full_id(&self) -> String {
        full_id(self.adapter.id(), &self.session_id)
    }
}

impl Index {
    /// Hands sessions to `each`, newest first, until it breaks.
    pub fn each_row(&self, selection: &Selection, mut each: impl FnMut(Row) -> Result<ControlFlow<()>>) -> Result<()> {
        let sql = format!(
            "SELECT {COLUMNS} FROM sessions WHERE {} ORDER BY updated_at DESC, session, scope",
            self.condition(selection)
        );
        let mut statement = self.db.prepare(&sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            if each(self.to_row(row)?)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Hands each session and its own calls to `each`, in no order.
    pub fn each_with_calls(&self, selection: &Selection, mut each: impl FnMut(Row, Calls)) -> Result<()> {
        let sql =
            format!("SELECT {COLUMNS}, calls FROM sessions JOIN calls USING (id) WHERE {}", self.condition(selection));
        let mut statement = self.db.prepare(&sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            each(self.to_row(row)?, decode(row, 7)?);
        }
        Ok(())
    }

    pub fn row(&self, agent: &str, session_id: &str) -> Result<Option<Row>> {
        Ok(self.rows("WHERE session = ? AND scope = ?", (session_id, self.scope(agent)))?.pop())
    }

    /// The sessions whose id starts with `prefix`.
    pub fn rows_with_prefix(&self, prefix: &str) -> Result<Vec<Row>> {
        let clause = format!(
            "WHERE session >= ?1 AND session <= ?1 || char(1114111) AND {} ORDER BY updated_at DESC",
            self.among(&[])
        );
        self.rows(&clause, [prefix])
    }

    /// An agent's newest sessions that started in `cwd`, however they spell it.
    pub fn rows_in(&self, agent: &str, cwd: &str, limit: u32) -> Result<Vec<Row>> {
        let mut spellings = vec![cwd.to_owned()];
        if windows::key(cwd).is_some() {
            spellings = self.windows_folders()?.into_iter().filter(|folder| is_same(folder, cwd)).collect();
        }
        let mut rows = Vec::new();
        for cwd in spellings {
            let clause = "WHERE scope = ? AND cwd = ? AND NOT is_subagent ORDER BY updated_at DESC LIMIT ?";
            rows.extend(self.rows(clause, (self.scope(agent), cwd, limit))?);
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.updated_at));
        rows.truncate(limit as usize);
        Ok(rows)
    }

    /// The sub-agents of these agents, or of all, oldest first.
    pub fn subagents(&self, agents: &[String]) -> Result<Vec<Row>> {
        self.rows(&format!("WHERE is_subagent AND {} ORDER BY started_at, session", self.among(agents)), [])
    }

    /// The parent, its parent, and so on, however many there are. A ring ends where it closes.
    fn ancestors(&self, row: &Row) -> impl Iterator<Item = Result<Row>> {
        let (mut seen, mut next) = (HashSet::from([row.session_id.clone()]), row.summary.parent.clone());
        std::iter::from_fn(move || {
            let id = next.take().filter(|id| seen.insert(id.clone()))?;
            let parent = self.row(row.adapter.id(), &id).transpose()?;
            next = parent.as_ref().ok().and_then(|parent| parent.summary.parent.clone());
            Some(parent)
        })
    }

    /// The session that a person talked to: this one, or the nearest ancestor that is no sub-agent.
    pub fn head(&self, row: &Row) -> Result<Option<Row>> {
        match row.is_subagent() {
            true => self.ancestors(row).find(|ancestor| !ancestor.as_ref().is_ok_and(Row::is_subagent)).transpose(),
            false => Ok(Some(row.clone())),
        }
    }

    /// The sources of a session, and those of its ancestors.
    pub fn lineage(&self, row: &Row) -> Result<(SessionSources, Vec<SessionSources>)> {
        let ancestors = self.ancestors(row).map(|ancestor| self.sources(&ancestor?)).collect::<Result<_>>()?;
        Ok((self.sources(row)?, ancestors))
    }

    pub fn sources(&self, row: &Row) -> Result<SessionSources> {
        let mut statement = self.db.prepare_cached("SELECT source FROM sources WHERE id = ?")?;
        let sources = row
            .summary
            .sources
            .iter()
            .filter_map(|id| statement.query_row([id], |row| decode(row, 0)).optional().transpose());
        Ok(SessionSources { session_id: row.session_id.clone(), sources: sources.collect::<rusqlite::Result<_>>()? })
    }

    /// The session as users see it, but for its project and its live state.
    pub fn session(&self, row: &Row) -> Result<Session> {
        let (agent, summary) = (row.adapter.id(), row.summary.clone());
        let mut session = Session {
            id: row.full_id(),
            agent: agent.to_owned(),
            agent_name: row.adapter.manifest.name.clone(),
            session_id: Some(row.session_id.clone()),
            title: row.title(),
            first_prompt: summary.first_prompt,
            cwd: row.cwd.clone(),
            git_branch: summary.git_branch,
            model: summary.model,
            started_at: row.started_at,
            updated_at: row.updated_at,
            parent_id: summary.parent.as_ref().map(|parent| full_id(agent, parent)),
            relation: summary.relation,
            badges: summary.badges,
            prompts: summary.prompts,
            tool_calls: summary.tool_calls,
            usage: summary.usage,
            ..Session::default()
        };
        if summary.has_link_keys {
            self.add_links(row, &mut session)?;
        }
        Ok(session)
    }

    /// How many leading characters of `session_id` no other session's id starts with.
    pub fn unique_prefix(&self, agent: &str, session_id: &str) -> Result<usize> {
        let mut shared = 0;
        for (comparison, order) in [("<=", "DESC"), (">=", "ASC")] {
            let sql = format!(
                "SELECT session FROM sessions WHERE session {comparison} ?1 AND {} AND NOT (session = ?1 AND scope IS ?2)
                 ORDER BY session {order} LIMIT 1",
                self.among(&[])
            );
            let mut statement = self.db.prepare_cached(&sql)?;
            let neighbour: Option<String> =
                statement.query_row((session_id, self.scope(agent)), |row| row.get(0)).optional()?;
            shared = shared
                .max(neighbour.unwrap_or_default().chars().zip(session_id.chars()).take_while(|(a, b)| a == b).count());
        }
        Ok(shared + 1)
    }

    /// The folders in which sessions of trusted adapters started. Any other adapter could steer its own grants.
    pub fn known_folders(&self) -> Result<BTreeSet<PathBuf>> {
        let mut folders = BTreeSet::new();
        for (&scope, _) in self.scopes.iter().filter(|(_, adapter)| adapter.is_trusted) {
            folders.extend(self.folders_between(scope, "", LAST)?.into_iter().map(PathBuf::from));
        }
        Ok(folders)
    }

    /// The folders of any session that may be of Windows. Those that start with a single `/` are not even read.
    pub fn windows_folders(&self) -> Result<BTreeSet<String>> {
        let mut folders = BTreeSet::new();
        for &scope in self.scopes.keys() {
            folders.extend(self.folders_between(scope, "//", "/0")?);
            folders.extend(self.folders_between(scope, "A", LAST)?);
        }
        Ok(folders)
    }

    fn folders_between(&self, scope: i64, after: &str, before: &str) -> Result<Vec<String>> {
        // Hops from one folder to the next through the index, where DISTINCT would visit every session.
        let mut next =
            self.db.prepare_cached("SELECT min(cwd) FROM sessions WHERE scope = ? AND cwd > ? AND cwd < ?")?;
        let mut folders = Vec::<String>::new();
        while let Some(found) =
            next.query_row((scope, folders.last().map_or(after, String::as_str), before), |row| row.get(0))?
        {
            folders.push(found);
        }
        Ok(folders)
    }

    /// All of an agent's sources.
    pub fn sources_of(&self, agent: &str) -> Result<Vec<Source>> {
        let mut statement = self.db.prepare_cached("SELECT source FROM sources WHERE scope = ?")?;
        Ok(statement.query_map([self.scope(agent)], |row| decode(row, 0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// How many sessions an agent has, sub-agents included.
    pub fn session_count(&self, agent: &str) -> Result<usize> {
        let mut statement = self.db.prepare_cached("SELECT count(*) FROM sessions WHERE scope = ?")?;
        Ok(statement.query_row([self.scope(agent)], |row| row.get::<_, u32>(0))? as usize)
    }

    /// The searchable text that was kept for this `version` of a session.
    pub fn text(&self, row: &Row, version: u64) -> Result<Option<Vec<u8>>> {
        let mut statement = self.db.prepare_cached("SELECT text FROM texts WHERE id = ? AND version = ?")?;
        Ok(statement.query_row((row.id, version as i64), |row| row.get(0)).optional()?)
    }

    /// Keeps the searchable text of sessions until they change.
    pub fn keep_texts<'a>(&self, texts: impl IntoIterator<Item = (&'a Row, u64, &'a [u8])>) -> Result<()> {
        let transaction = self.write()?;
        for (row, version, text) in texts {
            // Unless the session has changed since it was read.
            let sql = "INSERT OR REPLACE INTO texts SELECT id, scope, ?, ? FROM sessions WHERE id = ? AND summary = ?";
            transaction.prepare_cached(sql)?.execute((version as i64, text, row.id, super::encode(&row.summary)))?;
        }
        Ok(transaction.commit()?)
    }

    fn add_links(&self, row: &Row, session: &mut Session) -> Result<()> {
        let mut statement = self.db.prepare_cached(
            "SELECT own.role, other.role, other.session FROM link_keys own JOIN link_keys other USING (scope, key)
             WHERE own.scope = ? AND own.session = ? AND other.role <> own.role ORDER BY other.role, other.session LIMIT 100",
        )?;
        let mut links = statement.query((row.scope, &row.session_id))?;
        while let Some(link) = links.next()? {
            let own_role = link.get(0)?;
            if !session.badges.contains(&own_role) {
                session.badges.push(own_role);
            }
            session.links.push(Link { kind: link.get(1)?, id: full_id(row.adapter.id(), &link.get::<_, String>(2)?) });
        }
        session.links.dedup();
        Ok(())
    }

    fn rows(&self, clause: &str, parameters: impl Params) -> Result<Vec<Row>> {
        let mut statement = self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM sessions {clause}"))?;
        Ok(statement.query_map(parameters, |row| self.to_row(row))?.collect::<rusqlite::Result<_>>()?)
    }

    fn to_row(&self, row: &rusqlite::Row) -> rusqlite::Result<Row> {
        let time = |column| Ok::<_, rusqlite::Error>(row.get::<_, Option<i64>>(column)?.and_then(Time::from_millis));
        let scope = row.get(1)?;
        Ok(Row {
            id: row.get(0)?,
            scope,
            adapter: self.scopes.get(&scope).ok_or(rusqlite::Error::QueryReturnedNoRows)?.clone(),
            session_id: row.get(2)?,
            started_at: time(3)?,
            updated_at: time(4)?,
            cwd: row.get(5)?,
            summary: decode(row, 6)?,
        })
    }

    /// SQL that holds for the selected sessions. It is made of numbers alone.
    fn condition(&self, selection: &Selection) -> String {
        let conditions = [
            Some(self.among(selection.agents)),
            selection.since.map(|since| format!("updated_at >= {}", since.millis())),
            selection.until.map(|until| format!("coalesce(started_at, updated_at) < {}", until.millis())),
            (!selection.subagents).then(|| "NOT is_subagent".to_owned()),
        ];
        conditions.into_iter().flatten().collect::<Vec<_>>().join(" AND ")
    }

    fn among(&self, agents: &[String]) -> String {
        let wanted =
            self.scopes.iter().filter(|(_, adapter)| agents.is_empty() || agents.contains(&adapter.manifest.id));
        // The plus keeps SQLite on the index that gives the order.
        format!("+sessions.scope IN ({})", wanted.map(|(scope, _)| scope.to_string()).collect::<Vec<_>>().join(","))
    }
}
