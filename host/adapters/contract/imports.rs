//! The host's side of `files`, `sqlite` and `zone`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::PathBuf;

use jiff::tz::TimeZone;
use rusqlite::types::Value;

use super::Guest;
use super::bindings::agents::adapter::{files, sqlite, types, zone};
use crate::adapters::database::{self, Database};
use crate::adapters::files::{Files, PATH_LIMIT};
use crate::adapters::grants::{Refusal, Use};
use crate::adapters::sandbox::Budget;
use crate::disk::{database_stamp, sidecar};
use crate::model::source::{Dependency, Stamp};
use crate::model::time::{Time, from_local};

/// How many databases one call may have open.
const DATABASE_LIMIT: usize = 8;

/// How many it may ask for in all, each of which becomes a dependency.
const QUERIED_LIMIT: usize = 1024;

/// How many converted times are kept to notice a change of zone. Any one would, unless two zones agree on it.
const ZONE_SAMPLES: usize = 64;

/// What the imports hold for the length of one call.
pub struct Imports {
    agent: String,
    pub files: Files,
    databases: Vec<(String, Database)>,
    /// The databases that have earned their time already.
    credited: BTreeSet<PathBuf>,
    /// How each granted database was before it was first asked for, whether or not it exists.
    queried: BTreeMap<String, Option<Stamp>>,
    local_times: Vec<Dependency>,
    pub rows_read: usize,
}

impl Imports {
    pub fn new(adapter: &crate::adapters::Adapter, files: Files) -> Self {
        Self {
            agent: adapter.id().to_owned(),
            files,
            databases: Vec::new(),
            credited: BTreeSet::new(),
            queried: BTreeMap::new(),
            local_times: Vec::new(),
            rows_read: 0,
        }
    }

    /// Closes the databases, and says whether all that was read from them can be relied on.
    pub fn close_databases(&mut self) -> bool {
        !std::mem::take(&mut self.databases).iter().any(|(_, database)| database.was_disturbed())
    }

    /// What the result rests on besides the source at this path.
    pub fn dependencies(&mut self, source: &str) -> Vec<Dependency> {
        let databases = std::mem::take(&mut self.queried).into_iter().filter(|(path, _)| path != source);
        let databases = databases.map(|(path, stamp)| Dependency::Database(path, stamp));
        self.files.dependencies().chain(databases).chain(self.local_times.drain(..)).collect()
    }
}

type Rows = Vec<Vec<Value>>;

pub(super) trait Ask: FnOnce(&mut Database, &mut Budget) -> anyhow::Result<Rows> {}
impl<F: FnOnce(&mut Database, &mut Budget) -> anyhow::Result<Rows>> Ask for F {}

impl Guest {
    pub(super) fn with_files<T>(
        &mut self,
        act: impl FnOnce(&mut Files) -> Result<T, Refusal>,
    ) -> Result<T, files::FileError> {
        let result = act(&mut self.imports.files);
        self.budget.credit(std::mem::take(&mut self.imports.files.progress));
        result.map_err(|refusal| match &refusal {
            Refusal::Io(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                files::FileError::NotFound
            }
            Refusal::Io(error) => files::FileError::Other(error.to_string()),
            _ => files::FileError::Denied(refusal.explain(&self.imports.agent)),
        })
    }

    /// The rows that `ask` gets from the database at `path`, or why there are none.
    pub(super) fn select(&mut self, path: String, ask: impl Ask) -> wasmtime::Result<Result<Rows, String>> {
        let rows = self.rows(path, ask);
        // A query that was interrupted ends the guest, which could otherwise ignore the error and try again.
        self.budget.check()?;
        Ok(rows.map_err(|error| {
            self.imports.files.is_unsettled |= error.downcast_ref().is_some_and(database::may_pass);
            error.to_string()
        }))
    }

    fn rows(&mut self, path: String, ask: impl Ask) -> anyhow::Result<Rows> {
        let imports = &mut self.imports;
        let index = imports.databases.iter().position(|(open, _)| *open == path).unwrap_or(imports.databases.len());
        if index == imports.databases.len() {
            anyhow::ensure!(index < DATABASE_LIMIT, "one call may open at most {DATABASE_LIMIT} databases");
            let allowed = imports.files.allow(&path, Use::Query);
            if !matches!(allowed, Err(Refusal::NotGranted)) && !imports.queried.contains_key(&path) {
                anyhow::ensure!(
                    imports.queried.len() < QUERIED_LIMIT && path.len() <= PATH_LIMIT,
                    "one call may ask for at most {QUERIED_LIMIT} databases, by paths of up to {PATH_LIMIT} bytes"
                );
                imports.queried.insert(path.clone(), database_stamp(&path));
            }
            let allowed = allowed.map_err(|refusal| anyhow::anyhow!(refusal.explain(&imports.agent)))?;
            // SQLite would wait for ever on a FIFO, also in the place of a file that it keeps beside the database.
            let parts = ["", "-wal", "-shm", "-journal"].map(|suffix| sidecar(&allowed.real, suffix).metadata());
            anyhow::ensure!(parts.iter().flatten().all(|part| part.is_file()), "not a regular file");
            if imports.credited.insert(allowed.real.clone()) {
                self.budget.credit(database_stamp(&allowed.real).map_or(0, |stamp| stamp.size));
            }
            let granted = allowed.grant.database().ok_or_else(|| anyhow::anyhow!("it is no database"))?;
            let database = Database::open(&allowed.real, granted, self.budget)?;
            imports.databases.push((path, database));
        }
        let rows = ask(&mut imports.databases[index].1, &mut self.budget)?;
        imports.rows_read += rows.len();
        Ok(rows)
    }
}

impl types::Host for Guest {}

impl files::Host for Guest {
    fn stat(&mut self, path: String) -> Result<files::Metadata, files::FileError> {
        let metadata = self.with_files(|files| files.stat(&path))?;
        let modified_at = metadata.modified().map_or(0, |time| Time::from(time).millis());
        Ok(files::Metadata { is_folder: metadata.is_dir(), size: metadata.len(), modified_at })
    }

    fn read(&mut self, path: String, offset: u64, length: u32) -> Result<Vec<u8>, files::FileError> {
        self.with_files(|files| files.read(&path, offset, length))
    }

    fn entries(&mut self, path: String) -> Result<Vec<String>, files::FileError> {
        self.with_files(|files| files.entries(&path))
    }
}

impl sqlite::Host for Guest {
    fn query(
        &mut self,
        path: String,
        sql: String,
        parameters: Vec<sqlite::Value>,
    ) -> wasmtime::Result<Result<Vec<Vec<sqlite::Value>>, String>> {
        let parameters = parameters.into_iter().map(Value::from).collect();
        let rows = self.select(path, |database, budget| database.query(&sql, parameters, budget))?;
        Ok(rows.map(|rows| rows.into_iter().map(|row| row.into_iter().map(sqlite::Value::from).collect()).collect()))
    }
}

impl zone::Host for Guest {
    fn from_local(&mut self, local: i64) -> i64 {
        let moment = from_local(local, &TimeZone::system());
        if self.imports.local_times.len() < ZONE_SAMPLES {
            self.imports.local_times.push(Dependency::Zone(local, moment));
        }
        moment
    }
}

impl From<sqlite::Value> for Value {
    fn from(value: sqlite::Value) -> Self {
        match value {
            sqlite::Value::Null => Self::Null,
            sqlite::Value::Integer(number) => Self::Integer(number),
            sqlite::Value::Real(number) => Self::Real(number),
            sqlite::Value::Text(text) => Self::Text(text),
            sqlite::Value::Blob(bytes) => Self::Blob(bytes),
        }
    }
}

impl From<Value> for sqlite::Value {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Integer(number) => Self::Integer(number),
            Value::Real(number) => Self::Real(number),
            Value::Text(text) => Self::Text(text),
            Value::Blob(bytes) => Self::Blob(bytes),
        }
    }
}
