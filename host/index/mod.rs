//! What is known of each source, and the sessions that they add up to, in SQLite.
//!
//! Rows belong to a *scope*: one adapter's hash and grants. Replacing or redirecting an adapter therefore shows at
//! once. The file is disposable; whatever goes wrong with it, it is rebuilt or done without.

mod copies;
mod forks;
mod merge;
mod read;
mod refresh;
mod scanners;
mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use read::{Row, Selection};
pub use refresh::{Progress, Silent};

use crate::adapters::Adapter;
use crate::config::store;

const SCHEMA: &str = include_str!("schema.sql");

/// Raise this when a stored type, or the way that sessions are merged, changes. The schema's text counts by itself.
const FORMAT: u32 = 2;

/// How many scopes of one agent are kept, so that switching between a few roots does not scan them again.
const SCOPES_KEPT: usize = 3;

/// How long to wait for another `agents`. Each holds the lock only to write a batch, unless it is suspended.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Index {
    db: Connection,
    /// None when it is in memory.
    path: Option<PathBuf>,
    /// The adapters whose rows are in view, by scope.
    scopes: BTreeMap<i64, Arc<Adapter>>,
    was_rebuilt: bool,
}

/// An error of the index itself, after which it should be [recovered](Index::recover).
pub fn is_fault(error: &anyhow::Error) -> bool {
    error.is::<rusqlite::Error>()
}

impl Index {
    pub fn open(cache_dir: &Path) -> Self {
        let path = cache_dir.join("index.sqlite");
        let connect = || -> Result<Connection> {
            store::create_private_dir(cache_dir)?;
            prepare(Connection::open(&path)?)
        };
        let retry =
            |error: anyhow::Error| if is_busy(&error) { Err(error) } else { remove(&path).and_then(|()| connect()) };
        match connect().or_else(retry) {
            Ok(db) => Self { db, path: Some(path), scopes: BTreeMap::new(), was_rebuilt: false },
            Err(error) => {
                tracing::debug!("keeping the index in memory: {error:#}");
                Self::in_memory()
            }
        }
    }

    pub fn in_memory() -> Self {
        let db = Connection::open_in_memory().map_err(Into::into).and_then(prepare).expect("SQLite can work in memory");
        Self { db, path: None, scopes: BTreeMap::new(), was_rebuilt: false }
    }

    /// Where it is stored, unless that is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Starts again empty after a fault: in a new file the first time, then in memory. False if nothing is left to try.
    pub fn recover(&mut self, error: &anyhow::Error) -> bool {
        let Some(path) = self.path.clone() else { return false };
        tracing::debug!("rebuilding the index: {error:#}");
        let was_rebuilt = std::mem::replace(self, Self::in_memory()).was_rebuilt;
        if !was_rebuilt && !is_busy(error) && remove(&path).is_ok() {
            *self = Self { was_rebuilt: true, ..Self::open(path.parent().unwrap_or(&path)) };
        }
        true
    }

    /// Brings the rows of these adapters, and no others, into view.
    pub fn select(&mut self, adapters: &[Arc<Adapter>]) -> Result<()> {
        let find = |db: &Connection, adapter: &Adapter| {
            db.prepare_cached("SELECT id FROM scopes WHERE key = ?")?
                .query_row([adapter.scope()], |row| row.get(0))
                .optional()
        };
        let mut scopes = BTreeMap::new();
        for adapter in adapters {
            let id = match find(&self.db, adapter)? {
                Some(id) => id,
                None => {
                    let transaction = self.write()?;
                    let id = find(&transaction, adapter)?.map_or_else(|| add_scope(&transaction, adapter), Ok)?;
                    transaction.commit()?;
                    id
                }
            };
            scopes.insert(id, adapter.clone());
        }
        self.scopes = scopes;
        Ok(())
    }

    fn scope(&self, agent: &str) -> Option<i64> {
        self.scopes.iter().find(|(_, adapter)| adapter.id() == agent).map(|(&id, _)| id)
    }

    fn write(&self) -> rusqlite::Result<Transaction<'_>> {
        Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)
    }
}

fn prepare(db: Connection) -> Result<Connection> {
    let version = (xxhash_rust::xxh3::xxh3_64_with_seed(SCHEMA.as_bytes(), FORMAT.into()) >> 34) as i32 + 1;
    let stored = |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0));
    db.busy_timeout(PATIENCE)?;
    db.set_prepared_statement_cache_capacity(64);
    // A crash of the machine can cost the file, which is rebuilt; a crash of the program cannot.
    db.execute_batch("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; PRAGMA journal_size_limit = 1000000")?;
    if stored(&db)? == 0 {
        // Changing the journal mode does not wait for a lock as other statements do.
        let set_mode =
            || db.pragma_update(None, "journal_mode", "WAL").inspect_err(|_| std::thread::sleep(PATIENCE / 500));
        (0..500).map(|_| set_mode()).find(Result::is_ok).unwrap_or_else(set_mode)?;
        let transaction = Transaction::new_unchecked(&db, TransactionBehavior::Immediate)?;
        if stored(&transaction)? == 0 {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "user_version", version)?;
        }
        transaction.commit()?;
    }
    anyhow::ensure!(stored(&db)? == version, "the index is of another version");
    Ok(db)
}

fn add_scope(db: &Connection, adapter: &Adapter) -> rusqlite::Result<i64> {
    let mut outdated = db.prepare("SELECT id FROM scopes WHERE agent = ? ORDER BY id DESC LIMIT -1 OFFSET ?")?;
    let outdated = outdated.query_map((adapter.id(), SCOPES_KEPT as i64 - 1), |row| row.get::<_, i64>(0))?;
    for scope in outdated.collect::<rusqlite::Result<Vec<_>>>()? {
        db.execute("DELETE FROM scopes WHERE id = ?", [scope])?;
        for table in ["sources", "fragments", "sessions", "calls", "call_ids", "link_keys", "changed", "texts"] {
            db.execute(&format!("DELETE FROM {table} WHERE scope = ?"), [scope])?;
        }
    }
    db.execute("INSERT INTO scopes (agent, key) VALUES (?, ?)", (adapter.id(), adapter.scope()))?;
    Ok(db.last_insert_rowid())
}

fn is_busy(error: &anyhow::Error) -> bool {
    error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) == Some(ErrorCode::DatabaseBusy)
}

fn remove(path: &Path) -> Result<()> {
    for suffix in ["-wal", "-shm"] {
        // Neither need exist.
        std::fs::remove_file(crate::model::source::sidecar(path, suffix)).ok();
    }
    Ok(std::fs::remove_file(path)?)
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored types have lengths that are known")
}

/// The value that [`encode`] put in a column.
fn decode<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> rusqlite::Result<T> {
    postcard::from_bytes(row.get_ref(column)?.as_blob()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Blob, error.into()))
}
