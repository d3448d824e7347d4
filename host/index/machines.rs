//! The sessions of other machines: which ids they have here, and which folders they name.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension};

use super::merge::Merger;
use super::{Index, Result};
use crate::model::session::twin_id;
use crate::model::time::Time;

/// Where a session of another machine ran, as that machine said.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RemoteFolder {
    pub machine: String,
    pub project: Option<String>,
    pub cwd: String,
    pub repository: Option<String>,
}

impl Index {
    pub fn remote_folders(&self) -> Result<BTreeSet<RemoteFolder>> {
        let mut statement = self.db.prepare_cached(
            "SELECT DISTINCT machine, cwd, project, repository FROM records
             WHERE scope = ? AND machine IS NOT NULL AND cwd IS NOT NULL",
        )?;
        let mut folders = BTreeSet::new();
        for scope in self.scopes.keys() {
            for row in statement.query_map([scope], |row| row.try_into())? {
                let (machine, cwd, project, repository) = row?;
                folders.insert(RemoteFolder { machine, project, cwd, repository });
            }
        }
        Ok(folders)
    }

    /// The id that a machine's session has here, once it has been fetched.
    pub fn id_of_copy(&self, agent: &str, machine: &str, original: &str) -> Result<Option<String>> {
        Ok(self.scope(agent).map_or(Ok(None), |scope| id_of_copy(&self.db, scope, machine, original))?)
    }
}

pub(super) fn id_of_copy(
    db: &Connection,
    scope: i64,
    machine: &str,
    original: &str,
) -> rusqlite::Result<Option<String>> {
    let mut statement =
        db.prepare_cached("SELECT session FROM records WHERE scope = ? AND original = ? AND machine = ?")?;
    statement.query_row((scope, original, machine), |row| row.get(0)).optional()
}

/// Settles who has the id `original`: this machine's session, or else the oldest, with all that started when it did.
///
/// Gives the other sessions that change by that.
pub(super) fn place(db: &Connection, scope: i64, original: &str) -> rusqlite::Result<Vec<String>> {
    let mut statement = db.prepare_cached(
        "SELECT name, session, started_at FROM records WHERE scope = ? AND original = ? AND machine IS NOT NULL",
    )?;
    let copies: Vec<(String, String, Option<i64>)> =
        statement.query_map((scope, original), |row| row.try_into())?.collect::<rusqlite::Result<_>>()?;
    if copies.is_empty() {
        return Ok(Vec::new());
    }
    let own = Merger::new(db, scope).own_start(original)?;
    let (start, mut changed) = (own.or(copies.iter().filter_map(|(.., start)| *start).min()), Vec::new());
    for (name, known, its_start) in copies {
        let is_twin = its_start.is_some() && its_start != start;
        let id = if is_twin { twin_id(original, its_start.and_then(Time::from_millis)) } else { original.to_owned() };
        if id != known {
            db.prepare_cached("UPDATE records SET session = ? WHERE scope = ? AND name = ?")?
                .execute((&id, scope, name))?;
            let mut children = db.prepare_cached("SELECT session FROM sessions WHERE scope = ? AND parent = ?")?;
            changed
                .extend(children.query_map((scope, &known), |row| row.get(0))?.collect::<rusqlite::Result<Vec<_>>>()?);
            changed.extend([id, known]);
        }
    }
    Ok(changed)
}
