//! Opening the index, and getting over whatever goes wrong with its file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use super::{Fault, Index};
use crate::config::store;
use crate::disk;

const SCHEMA: &str = include_str!("schema.sql");

/// Raise this when a stored type, or the way that sessions are merged, changes. The schema's text counts by itself.
const FORMAT: u32 = 4;

/// How long to wait for another `agents`. Each holds the lock only to write a batch, unless it is suspended.
const PATIENCE: Duration = Duration::from_millis(if cfg!(test) { 50 } else { 5000 });

/// How often a question is asked again while SQLite has no memory left, and the pause before each time.
const SHORTAGES: (u32, Duration) = (5, Duration::from_millis(200));

/// The index of another version is removed once nothing has written to it for this long.
const ABANDONED: Duration = Duration::from_secs(30 * 86_400);

pub(super) enum Place {
    /// With what has been tried since the last question began.
    File {
        path: PathBuf,
        was_rebuilt: bool,
        shortages: u32,
    },
    /// In memory, until another process lets go of this file.
    LockedOut(PathBuf),
    Memory,
}

impl Index {
    pub fn open(cache_dir: &Path) -> Self {
        // Two versions that are both in use must not take each other's file for a damaged one.
        let path = cache_dir.join(format!("index-{:08x}.sqlite", version()));
        if !path.exists() {
            remove_abandoned(cache_dir);
        }
        let connect = || -> anyhow::Result<Connection> {
            store::create_private_dir(cache_dir)?;
            prepare(Connection::open(&path)?)
        };
        let is_locked = |error: &anyhow::Error| error.downcast_ref().is_some_and(is_busy);
        let retry = |error| if is_locked(&error) || remove(&path).is_err() { Err(error) } else { connect() };
        match connect().or_else(retry) {
            Ok(db) => Self::in_file(db, path),
            Err(error) => {
                tracing::debug!("keeping the index in memory: {error:#}");
                Self {
                    place: if is_locked(&error) { Place::LockedOut(path) } else { Place::Memory },
                    ..Self::in_memory()
                }
            }
        }
    }

    pub fn in_memory() -> Self {
        let db = Connection::open_in_memory().map_err(Into::into).and_then(prepare).expect("SQLite can work in memory");
        Self { db, place: Place::Memory, scopes: BTreeMap::new() }
    }

    fn in_file(db: Connection, path: PathBuf) -> Self {
        Self { db, place: Place::File { path, was_rebuilt: false, shortages: 0 }, scopes: BTreeMap::new() }
    }

    /// Removes the index of every version.
    pub fn remove_all(cache_dir: &Path) -> std::io::Result<()> {
        let mut files = cache_dir.read_dir().into_iter().flatten().flatten();
        files.try_for_each(|file| match file.file_name().to_string_lossy() {
            name if name.starts_with("index") && name.contains(".sqlite") => std::fs::remove_file(file.path()),
            _ => Ok(()),
        })
    }

    /// Where it is stored, unless that is in memory.
    pub fn path(&self) -> Option<&Path> {
        if let Place::File { path, .. } = &self.place { Some(path) } else { None }
    }

    /// Forgets the faults of earlier questions, and goes back to a file that is no longer locked.
    pub fn begin_question(&mut self) {
        match &mut self.place {
            Place::File { was_rebuilt, shortages, .. } => (*was_rebuilt, *shortages) = (false, 0),
            Place::LockedOut(path) => {
                let is_free = |db: &Connection| {
                    db.busy_timeout(Duration::ZERO).and_then(|()| db.execute_batch("BEGIN IMMEDIATE; ROLLBACK")).is_ok()
                };
                if let Some(Ok(db)) = Connection::open(&path).ok().filter(is_free).map(prepare) {
                    *self = Self::in_file(db, path.clone());
                }
            }
            Place::Memory => {}
        }
    }

    /// Makes ready for the question to be asked again after a fault. False if nothing is left to try.
    ///
    /// Damage gets a new file the first time, and then memory.
    pub fn recover(&mut self, Fault(error): &Fault) -> bool {
        let Place::File { path, was_rebuilt, shortages } = &mut self.place else { return false };
        // An adapter's query shares SQLite's memory with the index, so a shortage says nothing of the file.
        if error.sqlite_error_code() == Some(ErrorCode::OutOfMemory) {
            *shortages += 1;
            std::thread::sleep(SHORTAGES.1);
            return *shortages <= SHORTAGES.0;
        }
        tracing::debug!("rebuilding the index: {error}");
        let (path, was_rebuilt) = (path.clone(), *was_rebuilt);
        *self = Self::in_memory();
        if is_busy(error) {
            self.place = Place::LockedOut(path);
        } else if !was_rebuilt && remove(&path).is_ok() {
            *self = Self::open(path.parent().unwrap_or(&path));
            if let Place::File { was_rebuilt, .. } = &mut self.place {
                *was_rebuilt = true;
            }
        }
        true
    }
}

fn version() -> i32 {
    (xxhash_rust::xxh3::xxh3_64_with_seed(SCHEMA.as_bytes(), FORMAT.into()) >> 34) as i32 + 1
}

fn prepare(db: Connection) -> anyhow::Result<Connection> {
    let stored = |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0));
    db.busy_timeout(PATIENCE)?;
    db.set_prepared_statement_cache_capacity(64);
    // A crash of the machine can cost the file, which is rebuilt; a crash of the program cannot.
    db.execute_batch("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF")?;
    // A batch that outgrows the cache writes the same pages over again.
    db.execute_batch("PRAGMA cache_size = -6000")?;
    // A short log is written over in place, and leaves little to do at the end, when the other cores are idle.
    db.execute_batch("PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 3000000")?;
    if stored(&db)? == 0 {
        // Each page costs four system calls on its way through the log. Larger ones would make small changes dear.
        db.pragma_update(None, "page_size", 8192)?;
        // Changing the journal mode does not wait for a lock as other statements do.
        for _ in 0..500 {
            if db.pragma_update(None, "journal_mode", "WAL").is_ok() {
                break;
            }
            std::thread::sleep(PATIENCE / 500);
        }
        db.pragma_update(None, "journal_mode", "WAL")?;
        let transaction = Transaction::new_unchecked(&db, TransactionBehavior::Immediate)?;
        if stored(&transaction)? == 0 {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "user_version", version())?;
        }
        transaction.commit()?;
    }
    anyhow::ensure!(stored(&db)? == version(), "the index is of another version");
    Ok(db)
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn remove(path: &Path) -> std::io::Result<()> {
    for suffix in ["-wal", "-shm"] {
        // Neither need exist.
        std::fs::remove_file(disk::sidecar(path, suffix)).ok();
    }
    std::fs::remove_file(path)
}

fn remove_abandoned(cache_dir: &Path) {
    for entry in cache_dir.read_dir().into_iter().flatten().flatten() {
        let is_index = entry.file_name().to_str().is_some_and(|it| it.starts_with("index") && it.ends_with(".sqlite"));
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if is_index && age > Some(ABANDONED) {
            // One that stays costs only its room.
            remove(&entry.path()).ok();
        }
    }
}
