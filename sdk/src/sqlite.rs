//! Read-only SQL on a source whose manifest entry names `tables`.
//!
//! Besides those tables, `sqlite_master` and `pragma_table_info` can be read. All queries of one call into the adapter
//! see the same committed data. A result is held in memory whole, so keep each to a few MB, and read a large database
//! in steps with [`Recorder::call_again`](crate::Recorder::call_again).
//!
//! Native tests need the SDK's `test-sqlite` feature, which belongs in `[dev-dependencies]`. They may leave files beside
//! a database, so give them a copy.
//!
//! ```no_run
//! # fn main() -> agents_sdk::Result<()> {
//! let rows = agents_sdk::sqlite::query("/notes.db", "SELECT text FROM note WHERE id = ?1", &[7.into()])?;
//! assert_eq!(rows[0].text(0), Some("Hello"));
//! # Ok(()) }
//! ```

use crate::Result;
pub use crate::bindings::agents::adapter::sqlite::Value;
pub use crate::table::Table;

#[cfg(target_family = "wasm")]
use crate::bindings::agents::adapter::sqlite as host;
#[cfg(not(target_family = "wasm"))]
use crate::testing::database as host;

/// The rows of one SELECT on the database at `path`.
pub fn query(path: &str, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
    Ok(host::query(path, sql, parameters)?.into_iter().map(Row).collect())
}

/// The names of a table's columns; none if there is no such table.
pub fn columns(path: &str, table: &str) -> Result<Vec<String>> {
    let rows = query(path, "SELECT name FROM pragma_table_info(?1)", &[table.into()])?;
    Ok(rows.iter().filter_map(|row| row.text(0).map(str::to_owned)).collect())
}

/// One row. Columns count from 0, and one that is null or of another type gives `None`.
#[derive(Clone, Debug, PartialEq)]
pub struct Row(Vec<Value>);

impl Row {
    /// A column that holds text.
    pub fn text(&self, column: usize) -> Option<&str> {
        match self.0.get(column)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A column that holds an integer.
    pub fn integer(&self, column: usize) -> Option<i64> {
        match self.0.get(column)? {
            Value::Integer(integer) => Some(*integer),
            _ => None,
        }
    }

    /// Every column, whatever its type.
    pub fn values(&self) -> &[Value] {
        &self.0
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}
