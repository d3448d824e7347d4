//! The newest readings of quotas, apart from the sessions that had them so that `ps` need not look at those.

use rusqlite::{Connection, OptionalExtension};

use super::{Index, Result, decode, encode};
use crate::model::gauges::{Limit, keep_newest};

impl Index {
    pub fn limits(&self, agent: &str) -> Result<Vec<Limit>> {
        Ok(read(&self.db, self.scope(agent))?)
    }
}

pub(super) fn add(db: &Connection, scope: i64, readings: &[Limit]) -> rusqlite::Result<()> {
    if !readings.is_empty() {
        let mut limits = read(db, Some(scope))?;
        readings.iter().for_each(|limit| keep_newest(&mut limits, limit.clone()));
        db.prepare_cached("INSERT OR REPLACE INTO limits VALUES (?, ?)")?.execute((scope, encode(&limits)))?;
    }
    Ok(())
}

fn read(db: &Connection, scope: Option<i64>) -> rusqlite::Result<Vec<Limit>> {
    let mut statement = db.prepare_cached("SELECT limits FROM limits WHERE scope = ?")?;
    Ok(statement.query_row([scope], |row| decode(row, 0)).optional()?.unwrap_or_default())
}
