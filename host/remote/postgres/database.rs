//! One connection. Every wait has a limit, values travel as parameters, and rows come back as JSON.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error};
use tokio_stream::StreamExt;

use super::{address, tls};
use crate::config::{Environment, Remote};
use crate::model::time::Time;
use crate::model::warning::Warning;

/// A statement may take this many times as long as connecting may.
const STATEMENT: u32 = 20;

pub struct Database {
    pub name: String,
    /// Of rows that cannot be read, which cost only themselves.
    pub warnings: RefCell<Vec<Warning>>,
    client: Client,
    patience: Duration,
    runtime: Runtime,
}

/// The values of a statement. Each method gives the SQL that stands for its value.
#[derive(Default)]
pub struct Parameters(Vec<(Box<dyn ToSql + Sync>, Type)>);

impl Database {
    pub fn connect(remote: &Remote, env: &Environment) -> Result<Self> {
        let ((mut config, trust), patience) = (address::resolve(remote, env)?, remote.patience());
        config.keepalives_idle(patience).keepalives_interval(patience).keepalives_retries(3);
        let (tls, runtime) =
            (tls::connector(trust)?, tokio::runtime::Builder::new_current_thread().enable_all().build()?);
        let (client, connection) = wait(&runtime, patience, config.connect(tls))?;
        runtime.spawn(connection);
        let database = Self { name: remote.name.clone(), warnings: RefCell::default(), client, patience, runtime };
        // Compiling a query takes longer than running these.
        wait(&database.runtime, patience, database.client.batch_execute("SET jit = off"))?;
        Ok(database)
    }

    pub fn is_alive(&self) -> bool {
        wait(&self.runtime, self.patience, self.client.batch_execute("")).is_ok()
    }

    /// Statements that take no values.
    pub fn script(&self, sql: &str) -> Result<()> {
        self.wait(self.client.batch_execute(sql))
    }

    /// Gives how many rows it has changed.
    pub fn execute(&self, sql: &str, parameters: &Parameters) -> Result<usize> {
        Ok(self.wait(self.client.execute_typed(sql, &parameters.borrowed()))? as usize)
    }

    /// Hands over each row as it comes, by the names of its columns, with its text made printable.
    pub fn each<T: DeserializeOwned>(&self, sql: &str, parameters: &Parameters, mut each: impl FnMut(T)) -> Result<()> {
        self.each_text(&format!("SELECT to_json(answer)::text FROM ({sql}) answer"), parameters, |text| {
            let row = serde_json::from_str(text).and_then(|mut json| {
                crate::model::json::clean(&mut json);
                serde_json::from_value(json)
            });
            match row {
                Ok(row) => each(row),
                Err(error) => self
                    .warnings
                    .borrow_mut()
                    .push(Warning::of_remote(&self.name, format!("a row is left out: {error}"))),
            }
        })
    }

    pub fn rows<T: DeserializeOwned>(&self, sql: &str, parameters: &Parameters) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, parameters, |row| rows.push(row))?;
        Ok(rows)
    }

    /// The first column of each row.
    pub fn column<T: DeserializeOwned>(&self, sql: &str, parameters: &Parameters) -> Result<Vec<T>> {
        #[derive(serde::Deserialize)]
        struct Cell<T> {
            value: T,
        }
        let cells = self.rows::<Cell<T>>(&format!("SELECT value FROM ({sql}) cells (value)"), parameters)?;
        Ok(cells.into_iter().map(|cell| cell.value).collect())
    }

    /// The same, for a column of text, as it is.
    pub fn each_text(&self, sql: &str, parameters: &Parameters, mut each: impl FnMut(&str)) -> Result<()> {
        tracing::debug!("{sql}");
        let mut rows = std::pin::pin!(self.wait(self.client.query_typed_raw(sql, parameters.borrowed()))?);
        while let Some(row) = self.wait(rows.try_next())? {
            each(row.try_get(0)?);
        }
        Ok(())
    }

    /// All of `work` takes effect, or none of it.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.script("BEGIN")?;
        let result = work().and_then(|value| self.script("COMMIT").map(|()| value));
        if result.is_err() {
            // A connection that is lost has rolled back already.
            wait(&self.runtime, self.patience, self.client.batch_execute("ROLLBACK")).ok();
        }
        result
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T> {
        wait(&self.runtime, self.patience * STATEMENT, work)
    }
}

impl Parameters {
    /// `$1` is the machine.
    pub fn of_machine(machine: &str) -> Self {
        let mut values = Self::default();
        values.text(machine);
        values
    }

    /// PostgreSQL's text cannot hold a NUL.
    pub fn text(&mut self, text: &str) -> String {
        self.add(text.replace('\0', ""), Type::TEXT)
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        self.add(Vec::from_iter(texts.into_iter().map(|text| text.as_ref().replace('\0', ""))), Type::TEXT_ARRAY)
    }

    pub fn numbers(&mut self, numbers: impl IntoIterator<Item = i64>) -> String {
        self.add(Vec::from_iter(numbers), Type::INT8_ARRAY)
    }

    pub fn time(&mut self, time: Time) -> String {
        self.add(std::time::UNIX_EPOCH + Duration::from_millis(time.millis().unsigned_abs()), Type::TIMESTAMPTZ)
    }

    fn add(&mut self, value: impl ToSql + Sync + 'static, kind: Type) -> String {
        self.0.push((Box::new(value), kind));
        format!("${}", self.0.len())
    }

    fn borrowed(&self) -> Vec<(&(dyn ToSql + Sync), Type)> {
        self.0.iter().map(|(value, kind)| (&**value, kind.clone())).collect()
    }
}

fn wait<T>(runtime: &Runtime, patience: Duration, work: impl Future<Output = Result<T, Error>>) -> Result<T> {
    let silence = |_| {
        anyhow!(
            "it has not answered for {} seconds; try again later, or raise its `timeout` in remotes.toml",
            patience.as_secs()
        )
    };
    runtime.block_on(async { tokio::time::timeout(patience, work).await }).map_err(silence)?.map_err(explain)
}

fn explain(error: Error) -> anyhow::Error {
    let code = error.code().cloned();
    let said = match error.as_db_error() {
        Some(own) => own.message().to_owned(),
        None => format!("{:#}", anyhow::Error::new(error)),
    };
    let advice = match code {
        Some(SqlState::INVALID_PASSWORD) => "check the password in PGPASSWORD or ~/.pgpass",
        Some(SqlState::INVALID_CATALOG_NAME) => "create that database, or correct the URL",
        Some(SqlState::INSUFFICIENT_PRIVILEGE) => {
            "ask its administrator; the first sync needs the right to create a schema"
        }
        Some(SqlState::ADMIN_SHUTDOWN | SqlState::CRASH_SHUTDOWN | SqlState::CANNOT_CONNECT_NOW) => {
            "try again once it is up"
        }
        Some(_) => return anyhow!(said),
        None if said.contains("password missing") => "put it in PGPASSWORD or ~/.pgpass",
        None if said.contains("TLS") => "see `sslmode` and `sslrootcert` in its URL",
        None => "see whether the server is up, and try again",
    };
    anyhow!("{said}; {advice}")
}
