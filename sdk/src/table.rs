//! A table whose columns come and go between an agent's versions.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value as Json;

use crate::changes::Reading;
use crate::sqlite::{Row, Value, columns, query};
use crate::{Recorder, Result};

/// How many rows one query gives.
const PAGE: usize = 100;

/// Some columns of a table. A row is a JSON object, in which a column that the table lacks reads as null.
pub struct Table<'a> {
    path: &'a str,
    name: &'a str,
    columns: Vec<String>,
}

impl<'a> Table<'a> {
    /// `wanted` is the names of columns, between spaces. A table that is missing has no rows.
    pub fn open(path: &'a str, name: &'a str, wanted: &str) -> Result<Self> {
        let mut columns = columns(path, name)?;
        columns.retain(|column| wanted.split_whitespace().any(|it| it == column));
        Ok(Self { path, name, columns })
    }

    /// For [`changes::read`](crate::changes::read): each row's `id`, with a hash of its columns and of `more`, which is SQL
    /// in which the row is `s`.
    pub fn revisions(&self, more: &str) -> Result<BTreeMap<String, u64>> {
        let (mut revisions, mut after) = (BTreeMap::new(), i64::MIN);
        if self.columns.is_empty() {
            let is_new = query(self.path, "SELECT 1 FROM sqlite_master", &[])?.is_empty();
            return if is_new {
                Ok(revisions)
            } else {
                Err(format!("it has no table `{}`; the format may be newer than the adapter", self.name).into())
            };
        }
        let (name, columns) = (self.name, self.columns.join(", "));
        let sql = format!(
            "SELECT rowid, id, concat_ws('|', {columns}, {more}) FROM {name} s WHERE rowid > ?1 ORDER BY rowid LIMIT 10000"
        );
        loop {
            let rows = query(self.path, &sql, &[after.into()])?;
            for (id, revision) in rows.iter().filter_map(|row| row.text(1).zip(row.text(2))) {
                let mut hasher = DefaultHasher::new();
                revision.hash(&mut hasher);
                revisions.insert(id.to_owned(), hasher.finish());
            }
            let Some(last) = rows.last().and_then(|row| row.integer(0)) else { return Ok(revisions) };
            after = last;
        }
    }

    /// The row with this `id`.
    pub fn row(&self, id: &str) -> Result<Json> {
        let rows = self.select("id = ?1", &[id.into()])?;
        rows.first().map(|row| self.object(row)).ok_or("the session is no longer in the database".into())
    }

    /// Calls `each` with the rows that have this `session_id`, in the order in which they were written. An error of it costs
    /// only that row. For live state, only the last rows are read.
    pub fn rows_of(
        &self,
        session_id: &str,
        out: &mut Recorder,
        mut each: impl FnMut(&Json, &mut Recorder) -> Result<()>,
    ) -> Result<Reading> {
        let (mut reading, mut after) = (Reading::default(), i64::MIN);
        if out.excerpt().is_some() && !self.columns.is_empty() {
            let sql = format!(
                "SELECT rowid FROM {} WHERE session_id = ?1 ORDER BY rowid DESC LIMIT 1 OFFSET {PAGE}",
                self.name
            );
            after =
                query(self.path, &sql, &[session_id.into()])?.first().and_then(|row| row.integer(0)).unwrap_or(after);
        }
        let filter = format!("session_id = ?1 AND rowid > ?2 ORDER BY rowid LIMIT {PAGE}");
        loop {
            let rows = self.select(&filter, &[session_id.into(), after.into()])?;
            for row in &rows {
                reading.bytes +=
                    (0..row.values().len()).filter_map(|at| row.text(at)).map(str::len).sum::<usize>() as i64;
                after = row.integer(0).unwrap_or(i64::MAX);
                let outcome = each(&self.object(row), out);
                reading.sound(&after.to_string(), outcome, out);
            }
            if rows.len() < PAGE {
                return Ok(reading);
            }
        }
    }

    fn select(&self, filter: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        let sql = format!("SELECT rowid, {} FROM {} WHERE {filter}", self.columns.join(", "), self.name);
        if self.columns.is_empty() { Ok(Vec::new()) } else { query(self.path, &sql, parameters) }
    }

    fn object(&self, row: &Row) -> Json {
        let json = |value: &Value| match value {
            Value::Null => Json::Null,
            Value::Integer(integer) => (*integer).into(),
            Value::Real(real) => (*real).into(),
            Value::Text(text) => text.as_str().into(),
            Value::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
        };
        self.columns.iter().zip(&row.values()[1..]).map(|(name, value)| (name.clone(), json(value))).collect()
    }
}
