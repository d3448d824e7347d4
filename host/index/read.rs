//! Reading sessions out of the index.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use rusqlite::{OptionalExtension, Params};

use super::{Fault, Index, Result, Scope, decode};
use crate::model::fragment::Calls;
use crate::model::gauges::Context;
use crate::model::merge::Summary;
use crate::model::project::is_same;
use crate::model::session::{Link, Relation, Session, Stored, full_id};
use crate::model::source::SessionSources;
use crate::model::time::Time;
use crate::model::windows;

const COLUMNS: &str = "id, sessions.scope, session, started_at, updated_at, cwd, summary, sources, version, is_archived, machine, original";

/// One indexed session.
#[derive(Clone, Debug)]
pub struct Row {
    pub(super) id: i64,
    pub(super) scope_id: i64,
    scope: Arc<Scope>,
    pub session_id: String,
    pub started_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub cwd: Option<String>,
    pub summary: Summary,
    sources: Vec<i64>,
    /// Changes with the session's content.
    pub version: u64,
    /// It is read from a record, and not from its agent's files.
    pub is_archived: bool,
    /// The other machine that it is from, and its id there.
    pub origin: Option<(String, String)>,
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

impl Selection<'_> {
    /// What the SQL of a selection says, for a row that is at hand.
    pub fn has(&self, row: &Row) -> bool {
        (self.agents.is_empty() || self.agents.contains(&row.scope.agent))
            && (self.subagents || !row.is_subagent())
            && row.updated_at >= self.since
            && self.until.is_none_or(|until| row.started_at.or(row.updated_at).is_some_and(|at| at < until))
    }
}

impl Row {
    pub fn is_subagent(&self) -> bool {
        self.summary.relation == Some(Relation::Subagent)
    }

    pub fn agent(&self) -> &str {
        &self.scope.agent
    }

    pub fn machine(&self) -> Option<&str> {
        self.origin.as_ref().map(|(machine, _)| machine.as_str())
    }

    /// The order of [`Index::each_row`].
    pub fn place(&self) -> impl Ord + use<> {
        (std::cmp::Reverse(self.updated_at), self.session_id.clone(), self.scope_id)
    }

    pub fn full_id(&self) -> String {
        full_id(self.agent(), &self.session_id)
    }
}

impl Index {
    /// Hands sessions to `each`, newest first, until it breaks.
    pub fn each_row<E: From<Fault>>(
        &self,
        selection: &Selection,
        mut each: impl FnMut(Row) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let sql = format!(
            "SELECT {COLUMNS} FROM sessions WHERE {} ORDER BY updated_at DESC, session, scope",
            self.condition(selection)
        );
        let mut statement = self.db.prepare(&sql).map_err(Fault)?;
        for row in statement.query_map([], |row| self.to_row(row)).map_err(Fault)? {
            if each(row.map_err(Fault)?)?.is_break() {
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
            each(self.to_row(row)?, decode(row, 12)?);
        }
        Ok(())
    }

    /// The calls that count for a session.
    pub fn calls(&self, row: &Row) -> Result<Calls> {
        let mut statement = self.db.prepare_cached("SELECT calls FROM calls WHERE id = ?")?;
        Ok(statement.query_row([row.id], |row| decode(row, 0)).optional()?.unwrap_or_default())
    }

    /// The sessions that have a title of their own, and one that `fits`.
    pub fn rows_titled(&self, fits: impl Fn(&str) -> bool) -> Result<Vec<Row>> {
        let mut statement =
            self.db.prepare_cached("SELECT id, title FROM sessions WHERE scope = ? AND title IS NOT NULL")?;
        let mut found = Vec::new();
        for scope in self.scopes.keys() {
            let mut titles = statement.query([scope])?;
            while let Some(title) = titles.next()? {
                if title.get_ref(1)?.as_str().is_ok_and(&fits) {
                    found.extend(self.rows("WHERE id = ?", [title.get::<_, i64>(0)?])?);
                }
            }
        }
        Ok(found)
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
            let clause = "WHERE scope = ? AND cwd = ? AND NOT is_subagent AND NOT is_archived AND machine IS NULL
                 ORDER BY updated_at DESC LIMIT ?";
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

    /// The forks and sub-agents of a session, oldest first.
    pub fn children(&self, agent: &str, session_id: &str) -> Result<Vec<Row>> {
        self.rows("WHERE scope = ? AND parent = ? ORDER BY started_at, session", (self.scope(agent), session_id))
    }

    /// A session, its sub-agents, theirs, and so on.
    pub fn family(&self, row: Row) -> Result<Vec<Row>> {
        let (mut seen, mut family, mut next) = (HashSet::from([row.id]), vec![row], 0);
        while let Some(member) = family.get(next) {
            let children = self.children(member.agent(), &member.session_id)?;
            family.extend(children.into_iter().filter(|child| child.is_subagent() && seen.insert(child.id)));
            next += 1;
        }
        Ok(family)
    }

    /// The parent, its parent, and so on, however many there are. A ring ends where it closes.
    pub fn ancestors(&self, row: &Row) -> impl Iterator<Item = Result<Row>> {
        let (mut seen, mut next) = (HashSet::from([row.session_id.clone()]), row.summary.parent.clone());
        std::iter::from_fn(move || {
            let id = next.take().filter(|id| seen.insert(id.clone()))?;
            let parent = self.row(row.agent(), &id).transpose()?;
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

    /// The sources of a session, and those of its ancestors for as far back as they have any.
    pub fn lineage(&self, row: &Row) -> Result<(SessionSources, Vec<SessionSources>)> {
        let ancestors = self.ancestors(row).take_while(|it| !it.as_ref().is_ok_and(|it| it.is_archived));
        let ancestors = ancestors.map(|ancestor| self.sources(&ancestor?)).collect::<Result<_>>()?;
        Ok((self.sources(row)?, ancestors))
    }

    pub fn sources(&self, row: &Row) -> Result<SessionSources> {
        let mut statement = self.db.prepare_cached("SELECT source FROM sources WHERE id = ?")?;
        let sources =
            row.sources.iter().filter_map(|id| statement.query_row([id], |row| decode(row, 0)).optional().transpose());
        Ok(SessionSources { session_id: row.session_id.clone(), sources: sources.collect::<rusqlite::Result<_>>()? })
    }

    /// The session as users see it, but for its project and its live state.
    pub fn session(&self, row: &Row) -> Result<Session> {
        let (agent, summary) = (row.agent(), row.summary.clone());
        let mut session = Session {
            id: row.full_id(),
            agent: agent.to_owned(),
            agent_name: self.agent_name(agent)?,
            session_id: Some(row.session_id.clone()),
            title: row.summary.shown_title(),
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
            context: summary.context.0.map(|used| Context { used, size: summary.context.1 }),
            stored: match (&row.origin, row.is_archived) {
                (Some(_), _) => Stored::Remote,
                (None, true) => Stored::Archive,
                (None, false) => Stored::Agent,
            },
            machine: row.machine().map(str::to_owned),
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

    /// How many of this machine's selected sessions were last active before `time`.
    pub fn count_before(&self, selection: &Selection, time: Time) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) FROM sessions WHERE updated_at < ? AND machine IS NULL AND {}",
            self.condition(selection)
        );
        Ok(self.db.query_row(&sql, [time.millis()], |row| row.get::<_, u32>(0))? as usize)
    }

    /// How many sessions are in view, sub-agents included.
    pub fn total(&self) -> Result<usize> {
        let sql = format!("SELECT count(*) FROM sessions WHERE {}", self.among(&[]).trim_start_matches('+'));
        Ok(self.db.query_row(&sql, [], |row| row.get::<_, u32>(0))? as usize)
    }

    /// How many sessions an agent's own files have, sub-agents included.
    pub fn session_count(&self, agent: &str) -> Result<usize> {
        let mut statement =
            self.db.prepare_cached("SELECT count(*) FROM sessions WHERE scope = ? AND NOT is_archived")?;
        Ok(statement.query_row([self.scope(agent)], |row| row.get::<_, u32>(0))? as usize)
    }

    fn add_links(&self, row: &Row, session: &mut Session) -> Result<()> {
        let mut statement = self.db.prepare_cached(
            "SELECT own.role, other.role, other.session FROM link_keys own JOIN link_keys other USING (scope, key)
             WHERE own.scope = ? AND own.session = ? AND other.role <> own.role ORDER BY other.role, other.session LIMIT 100",
        )?;
        let mut links = statement.query((row.scope_id, &row.session_id))?;
        while let Some(link) = links.next()? {
            let own_role = link.get(0)?;
            if !session.badges.contains(&own_role) {
                session.badges.push(own_role);
            }
            session.links.push(Link { kind: link.get(1)?, id: full_id(row.agent(), &link.get::<_, String>(2)?) });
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
        let scope_id = row.get(1)?;
        Ok(Row {
            id: row.get(0)?,
            scope_id,
            scope: self.scopes.get(&scope_id).ok_or(rusqlite::Error::QueryReturnedNoRows)?.clone(),
            session_id: row.get(2)?,
            started_at: time(3)?,
            updated_at: time(4)?,
            cwd: row.get(5)?,
            summary: decode(row, 6)?,
            sources: decode(row, 7)?,
            version: row.get::<_, i64>(8)? as u64,
            is_archived: row.get(9)?,
            origin: row.get::<_, Option<String>>(10)?.zip(row.get(11)?),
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
        let wanted = self.scopes.iter().filter(|(_, scope)| agents.is_empty() || agents.contains(&scope.agent));
        // The plus keeps SQLite on the index that gives the order.
        format!("+sessions.scope IN ({})", wanted.map(|(scope, _)| scope.to_string()).collect::<Vec<_>>().join(","))
    }
}
