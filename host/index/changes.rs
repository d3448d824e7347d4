//! Which sessions have changed, for those who keep up with the index.

use std::collections::HashMap;

use super::{Index, Result};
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

impl Index {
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
