//! Which sessions have changed, for those who keep up with the index.

use std::collections::HashMap;
use std::hash::Hash;

use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::{Index, Result, Row};
use crate::model::session::full_id;

/// How far a reader has come.
#[derive(Default)]
pub struct Position {
    /// Those of the scopes that were in view.
    tokens: Vec<i64>,
    last: i64,
}

/// The content versions of sessions, by full id. One that is gone has none.
pub struct Changes {
    pub versions: HashMap<String, Option<u64>>,
    /// These are all sessions, since the position was in another index or under other adapters.
    pub is_whole: bool,
}

/// The same for one agent, to be stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    token: i64,
    last: i64,
}

impl Milestone {
    /// Whether both are places in one log. If not, the index was rebuilt or the adapter changed between them.
    pub fn follows(self, earlier: Option<Self>) -> bool {
        earlier.is_some_and(|earlier| earlier.token == self.token && earlier.last <= self.last)
    }
}

impl Index {
    /// Where the log ends, and the ids of the agent's sessions that have changed since `earlier`, or of all.
    pub fn changed_since(&self, agent: &str, earlier: Option<Milestone>) -> Result<(Milestone, Vec<String>)> {
        let now = self.milestone(agent)?;
        let (sql, last) = match earlier.filter(|_| now.follows(earlier)) {
            Some(earlier) => ("SELECT session FROM changes WHERE +scope = ? AND id > ?", earlier.last),
            None => ("SELECT session FROM changes WHERE scope = ? AND +id > ?", 0),
        };
        let mut statement = self.db.prepare_cached(sql)?;
        let ids = statement.query_map((self.scope(agent), last), |row| row.get(0))?;
        Ok((now, ids.collect::<rusqlite::Result<_>>()?))
    }

    /// Changes with all of a session. One in a database can change in its text alone, which only the log shows.
    pub fn edition(&self, row: &Row) -> Result<impl Hash + use<>> {
        let is_in_database = self.sources(row)?.sources.iter().any(|source| source.is_database);
        Ok((row.version, is_in_database.then(|| self.last_change(row)).transpose()?))
    }

    /// Where any of the agent's sessions last came in the log.
    pub fn latest_change(&self, agent: &str) -> Result<Option<i64>> {
        let mut statement = self.db.prepare_cached("SELECT max(+id) FROM changes WHERE scope = ?")?;
        Ok(statement.query_row([self.scope(agent)], |row| row.get(0))?)
    }

    /// Where the session last came in the log.
    fn last_change(&self, row: &Row) -> Result<(i64, i64)> {
        let sql =
            "SELECT token, changes.id FROM changes JOIN scopes ON scopes.id = scope WHERE scope = ? AND session = ?";
        let found = self.db.prepare_cached(sql)?.query_row((row.scope_id, &row.session_id), |row| row.try_into());
        Ok(found.optional()?.unwrap_or_default())
    }

    fn milestone(&self, agent: &str) -> Result<Milestone> {
        let sql =
            "SELECT coalesce((SELECT token FROM scopes WHERE id = ?), 0), coalesce((SELECT max(id) FROM changes), 0)";
        let (token, last) = self.db.prepare_cached(sql)?.query_row([self.scope(agent)], |row| row.try_into())?;
        Ok(Milestone { token, last })
    }

    /// The sessions that have changed since `position`, which is moved on. The others are not read.
    pub fn changes(&self, position: &mut Position) -> Result<Changes> {
        let mut token = self.db.prepare_cached("SELECT coalesce((SELECT token FROM scopes WHERE id = ?), 0)")?;
        let tokens = self.scopes.keys().map(|id| token.query_row([id], |row| row.get(0)));
        let tokens = tokens.collect::<rusqlite::Result<Vec<i64>>>()?;
        let is_whole = tokens != position.tokens;
        let (mut versions, mut last) = (HashMap::new(), if is_whole { 0 } else { position.last });
        let mut statement = self.db.prepare_cached("SELECT id, scope, session, version FROM changes WHERE id > ?")?;
        let mut rows = statement.query([last])?;
        while let Some(row) = rows.next()? {
            last = last.max(row.get(0)?);
            if let Some(scope) = self.scopes.get(&row.get(1)?) {
                let version = row.get::<_, Option<i64>>(3)?.map(|version| version as u64);
                versions.insert(full_id(&scope.agent, &row.get::<_, String>(2)?), version);
            }
        }
        *position = Position { tokens, last };
        Ok(Changes { versions, is_whole })
    }
}
