//! Reading another program's SQLite database: only the granted tables, blocking no writer and leaving no file.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::sandbox::Budget;
use crate::disk::{database_stamp, sidecar};
use crate::model::manifest::SourceGlob;
use crate::model::source::{Stamp, portable};

/// The most that one query may give, and the longest single value.
const RESULT_LIMIT: usize = 128 << 20;

/// However small a database is, a value may be this long.
const SHORT_VALUE: u64 = 1 << 20;

/// Functions whose time grows with the product of their arguments' lengths. SQLite cannot be stopped within one.
const SLOW_FUNCTIONS: [&str; 8] = ["instr", "replace", "trim", "ltrim", "rtrim", "unhex", "json_patch", "jsonb_patch"];

/// A cap on all of SQLite's memory in this process, which bounds what a query can sort or build.
const HEAP_LIMIT: usize = 768 << 20;

/// What a query may read besides the granted tables: the schema, and functions that look like tables.
const ALWAYS_READABLE: [&str; 5] = ["sqlite_master", "sqlite_schema", "pragma_table_info", "json_each", "json_tree"];

/// A connection for the length of one call. An open reader would keep an exiting writer from tidying up.
pub struct Database {
    connection: Connection,
    path: PathBuf,
    /// Where no lock protects the read: how the files were when it began.
    unlocked: Option<(Option<Stamp>, bool)>,
    budget: Arc<Mutex<Budget>>,
    /// The first pages of the tables and indexes that were not granted.
    closed_pages: HashSet<i64>,
    /// The queries that are known to open none of those.
    cleared: HashSet<String>,
    /// The key-value tables that were granted in part, and whether each exists.
    keyed: BTreeMap<String, (Vec<String>, bool)>,
    /// The statement in hand is our own, and not the adapter's.
    is_own: Arc<AtomicBool>,
}

impl Database {
    /// No one way of opening serves. With a writer, or the `-shm` of one, that file is shared but never written.
    /// Without, SQLite is kept from making one by locking nothing, and [`was_disturbed`](Self::was_disturbed) tells
    /// whether a writer came meanwhile.
    pub fn open(
        path: &Path,
        SourceGlob { tables, key_prefixes, .. }: &SourceGlob,
        budget: Budget,
    ) -> rusqlite::Result<Self> {
        let before = state(path);
        let is_shared = before.1 && sidecar(path, "-wal").exists();
        let connect = |mode| connect(path, mode);
        let (mut connection, unlocked) = match is_shared.then(|| connect("readonly_shm=1")) {
            Some(Ok(connection)) => (connection, None),
            // With no log there is nothing that `immutable` would miss, and it alone never makes one.
            _ if !sidecar(path, "-wal").exists() => (connect("immutable=1")?, Some(before)),
            _ => (connect(if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" })?, Some(before)),
        };
        // One step on a long value cannot be stopped either, so none may be much longer than the database.
        let longest = before.0.map_or(0, |stamp| 2 * stamp.size).clamp(SHORT_VALUE, RESULT_LIMIT as u64);
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, longest as i32)?;
        let schema = connection
            .prepare("SELECT tbl_name, coalesce(rootpage, 0) FROM sqlite_master")?
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<rusqlite::Result<Vec<(String, i64)>>>()?;
        let closed_pages = schema.iter().filter(|(table, _)| !is_in(tables, table)).map(|(_, page)| *page).collect();
        let existing: Vec<_> = schema.into_iter().map(|(table, _)| table).collect();
        let keyed =
            key_prefixes.iter().map(|(table, it)| (table.clone(), (it.clone(), is_in(&existing, table)))).collect();
        let (tables, is_own) = (tables.to_vec(), Arc::new(AtomicBool::new(false)));
        let is_exempt = is_own.clone();
        connection.authorizer(Some(move |context: AuthContext| match is_exempt.load(Ordering::Relaxed) {
            true => Authorization::Allow,
            false => authorize(&context.action, &tables, &existing),
        }))?;
        let budget = Arc::new(Mutex::new(budget));
        let shared = budget.clone();
        connection
            .progress_handler(2000, Some(move || shared.lock().is_ok_and(|mut budget| budget.check().is_err())))?;
        Ok(Self {
            connection,
            path: path.to_owned(),
            unlocked,
            budget,
            closed_pages,
            cleared: HashSet::new(),
            keyed,
            is_own,
        })
    }

    /// The rows of a SELECT. The query runs on the caller's `budget`.
    pub fn query(&mut self, sql: &str, parameters: Vec<Value>, budget: &mut Budget) -> Result<Vec<Vec<Value>>> {
        let cell = self.budget.clone();
        let shared = || cell.lock().unwrap_or_else(PoisonError::into_inner);
        *shared() = *budget;
        let rows = self.rows(sql, parameters);
        *budget = *shared();
        rows.map_err(|error| match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
            Some(ErrorCode::AuthorizationForStatementDenied) => {
                anyhow!("refused: only the granted tables may be read ({error})")
            }
            _ => error,
        })
    }

    /// The rows of `SELECT columns FROM table WHERE filter`, whose parameters start with `key`, if that is granted.
    ///
    /// SQLite's authorizer cannot filter rows, so the SQL must be our own, and keep to the keys that start with `key`.
    pub fn query_keys(
        &mut self,
        table: &str,
        key: &str,
        [columns, filter]: [&str; 2],
        more: Vec<Value>,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<Value>>> {
        let granted =
            self.keyed.get(table).filter(|(prefixes, _)| prefixes.iter().any(|prefix| key.starts_with(prefix)));
        if !granted.ok_or_else(|| anyhow!("refused: only the granted keys may be read"))?.1 {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT {columns} FROM \"{}\" WHERE {filter}", table.replace('"', "\"\""));
        self.is_own.store(true, Ordering::Relaxed);
        let rows = self.query(&sql, [key.to_owned().into()].into_iter().chain(more).collect(), budget);
        self.is_own.store(false, Ordering::Relaxed);
        rows
    }

    /// Whether what was read may be wrong, because the files changed under a read that held no lock.
    pub fn was_disturbed(&self) -> bool {
        self.unlocked.is_some_and(|before| before != state(&self.path))
    }

    /// Whether a query's program opens only what was granted. The authorizer alone would not do: SQLite does not ask
    /// it about the columns of `USING` and `NATURAL`, which a full join returns.
    fn is_cleared(&mut self, sql: &str) -> rusqlite::Result<bool> {
        if !self.cleared.contains(sql) {
            let mut program = self.connection.prepare(&format!("EXPLAIN {sql}"))?;
            let mut steps = program.raw_query();
            while let Some(step) = steps.next()? {
                let is_opening = matches!(step.get_ref(1)?.as_str(), Ok("OpenRead" | "ReopenIdx"));
                if is_opening && self.closed_pages.contains(&step.get(3)?) {
                    return Ok(false);
                }
            }
            self.cleared.insert(sql.to_owned());
        }
        Ok(true)
    }

    fn rows(&mut self, sql: &str, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>> {
        ensure!(
            self.is_own.load(Ordering::Relaxed) || self.is_cleared(sql)?,
            "refused: only the granted tables may be read"
        );
        let mut statement = self.connection.prepare(sql)?;
        ensure!(statement.readonly() && statement.column_count() > 0, "refused: only a SELECT may be run");
        let columns = statement.column_count();
        let mut found = statement.query(rusqlite::params_from_iter(parameters))?;
        let (mut rows, mut size) = (Vec::new(), 0);
        while let Some(row) = found.next()? {
            let mut values = Vec::with_capacity(columns);
            for column in 0..columns {
                let value = row.get_ref(column)?;
                size += 2 * size_of::<Value>() + value.as_bytes().map_or(0, <[u8]>::len);
                ensure!(size <= RESULT_LIMIT, "the result is over the limit of {} MiB", RESULT_LIMIT >> 20);
                values.push(match value {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(number) => Value::Integer(number),
                    ValueRef::Real(number) => Value::Real(number),
                    ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into_owned()),
                    ValueRef::Blob(bytes) => Value::Blob(bytes.to_vec()),
                });
            }
            rows.push(values);
        }
        Ok(rows)
    }
}

/// Whether an error says something about the moment, and not about the file.
pub fn may_pass(error: &rusqlite::Error) -> bool {
    use ErrorCode::{CannotOpen, DatabaseBusy, DatabaseLocked, FileLockingProtocolFailed, ReadOnly, SystemIoFailure};
    matches!(
        error.sqlite_error_code(),
        Some(CannotOpen | DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed | ReadOnly | SystemIoFailure)
    )
}

fn state(path: &Path) -> (Option<Stamp>, bool) {
    (database_stamp(path), sidecar(path, "-shm").exists())
}

/// Connects, and begins the one read transaction that all queries share.
fn connect(path: &Path, mode: &str) -> rusqlite::Result<Connection> {
    let uri = format!("file:{}?mode=ro&{mode}", utf8_percent_encode(&portable(path), NON_ALPHANUMERIC));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags).map_err(|error| match error.sqlite_error() {
        // SQLite's own words are mostly the URI.
        Some(&code) if code.code == ErrorCode::CannotOpen => {
            rusqlite::Error::SqliteFailure(code, Some("cannot be opened; check that you may read it".into()))
        }
        _ => error,
    })?;
    connection.busy_timeout(Duration::from_millis(500))?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, 100_000)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 200)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    if mode.starts_with("vfs") {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    connection.pragma_update(None, "hard_heap_limit", HEAP_LIMIT as i64)?;
    connection.execute_batch("BEGIN")?;
    connection.query_row("SELECT count(*) FROM sqlite_master", [], |_| Ok(()))?;
    Ok(connection)
}

fn is_in(names: &[String], table: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(table))
}

fn authorize(action: &AuthAction, granted: &[String], existing: &[String]) -> Authorization {
    let is_allowed = match *action {
        AuthAction::Select | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !SLOW_FUNCTIONS.contains(&function_name),
        AuthAction::Read { table_name, .. } if is_in(existing, table_name) => is_in(granted, table_name),
        // Counting the rows of a WITH clause is reported as a read of no column of a table of its name.
        AuthAction::Read { table_name, column_name } => {
            ALWAYS_READABLE.contains(&table_name)
                || (column_name.is_empty() && !table_name.to_lowercase().starts_with("pragma_"))
        }
        AuthAction::Pragma { pragma_name, .. } => pragma_name.eq_ignore_ascii_case("table_info"),
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}
