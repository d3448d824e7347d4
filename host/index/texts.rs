//! The searchable text of sessions that cannot be searched in their files.

use rusqlite::OptionalExtension;

use super::{Index, Result, Row};

impl Index {
    /// The searchable text that was kept for this `version` of a session.
    pub fn text(&self, row: &Row, version: u64) -> Result<Option<Vec<u8>>> {
        let mut statement = self.db.prepare_cached("SELECT text FROM texts WHERE id = ? AND version = ?")?;
        Ok(statement.query_row((row.id, version as i64), |row| row.get(0)).optional()?)
    }

    /// Keeps the searchable text of sessions until they change.
    pub fn keep_texts<'a>(&self, texts: impl IntoIterator<Item = (&'a Row, u64, &'a [u8])>) -> Result<()> {
        let transaction = self.write()?;
        for (row, version, text) in texts {
            // Unless the session has changed since it was read.
            let sql = "INSERT OR REPLACE INTO texts SELECT id, scope, ?, ? FROM sessions WHERE id = ? AND version = ?";
            transaction.prepare_cached(sql)?.execute((version as i64, text, row.id, row.version as i64))?;
        }
        Ok(transaction.commit()?)
    }
}
