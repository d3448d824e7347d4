//! Which rows are in view, and which are kept.

use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension};

use super::{Index, Result};

/// How many scopes of one agent are kept, so that switching between a few roots does not scan them again. Passing ones
/// are counted apart, and so never push out the everyday one.
const SCOPES_KEPT: i64 = 3;

const TABLES: [&str; 11] = [
    "sources",
    "fragments",
    "records",
    "archived",
    "sessions",
    "calls",
    "call_ids",
    "link_keys",
    "changes",
    "limits",
    "texts",
];

/// One agent's sessions, as one adapter reads them under one set of grants.
#[derive(Debug, Default)]
pub struct Scope {
    pub agent: String,
    /// Empty where the agent has no adapter, and only the archive knows it.
    pub agent_name: String,
    /// Everything but the sources that decides what its scans give.
    pub key: String,
    /// What the text index keeps its sessions under.
    pub shelf: String,
    pub is_trusted: bool,
    /// A flag of this run has made it.
    pub is_passing: bool,
}

impl Index {
    /// Brings these scopes, and no others, into view.
    pub fn select(&mut self, wanted: impl IntoIterator<Item = Scope>) -> Result<()> {
        let mut scopes = BTreeMap::new();
        for scope in wanted {
            let id = match latest(&self.db, &scope)? {
                Some(id) => id,
                None => {
                    let transaction = self.write()?;
                    let id = make_latest(&transaction, &scope)?;
                    transaction.commit()?;
                    id
                }
            };
            scopes.insert(id, Arc::new(scope));
        }
        self.scopes = scopes;
        Ok(())
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Arc<Scope>> {
        self.scopes.values()
    }

    /// The agents in view that have a session.
    pub fn agents_with_sessions(&self) -> Vec<&str> {
        let has_any = |agent: &&str| {
            let sql = "SELECT EXISTS (SELECT 1 FROM sessions WHERE scope = ?)";
            self.db.query_row(sql, [self.scope(agent)], |row| row.get(0)).unwrap_or(true)
        };
        self.agents().filter(has_any).collect()
    }

    /// The agents that are in view.
    pub fn agents(&self) -> impl Iterator<Item = &str> {
        self.scopes.values().map(|scope| scope.agent.as_str())
    }
}

/// The scope's row, if no other of its kind has been used since. The usual run thus writes nothing.
fn latest(db: &Connection, scope: &Scope) -> rusqlite::Result<Option<i64>> {
    let sql = "SELECT id FROM scopes own WHERE key = ? AND is_passing <= ? AND NOT EXISTS
               (SELECT 1 FROM scopes WHERE agent = own.agent AND is_passing = own.is_passing AND used > own.used)";
    db.prepare_cached(sql)?.query_row((&scope.key, scope.is_passing), |row| row.get(0)).optional()
}

fn make_latest(db: &Connection, scope: &Scope) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO scopes (agent, key, is_passing, used, token)
               VALUES (?, ?, ?, (SELECT coalesce(max(used), 0) + 1 FROM scopes), random())
               ON CONFLICT (key) DO UPDATE SET used = excluded.used, is_passing = is_passing AND excluded.is_passing
               RETURNING id";
    let id = db.prepare_cached(sql)?.query_row((&scope.agent, &scope.key, scope.is_passing), |row| row.get(0))?;
    let mut outdated = db.prepare_cached(
        "DELETE FROM scopes WHERE id IN
         (SELECT id FROM scopes WHERE agent = ? AND is_passing = ? ORDER BY used DESC LIMIT -1 OFFSET ?) RETURNING id",
    )?;
    let outdated = outdated.query_map((&scope.agent, scope.is_passing, SCOPES_KEPT), |row| row.get::<_, i64>(0))?;
    for gone in outdated.collect::<rusqlite::Result<Vec<_>>>()? {
        for table in TABLES {
            db.execute(&format!("DELETE FROM {table} WHERE scope = ?"), [gone])?;
        }
    }
    Ok(id)
}
