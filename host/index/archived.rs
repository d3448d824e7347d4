//! What the archive is to be given of each session, and which sessions it has in full.

use rusqlite::OptionalExtension;

use super::merge::Merger;
use super::{Index, Result, Row, decode};
use crate::model::fragment::{Calls, Fragment};
use crate::model::manifest::TextStorage;
use crate::model::source::{Dependency, Source};

/// A session that its agent's own files have.
pub struct Standing {
    pub session_id: String,
    pub version: u64,
    /// What was last [noted](Index::note_archived) of it.
    pub mark: Option<i64>,
}

/// A source that is a plain file.
#[derive(Clone)]
pub struct Holder {
    pub source: Source,
    pub dependencies: Vec<Dependency>,
    /// If it has several sessions, the oldest.
    pub shared_with: Option<String>,
}

impl Index {
    /// What was last [noted](Self::note_all_archived) of all of an agent's sessions.
    pub fn mark_of_all(&self, agent: &str) -> Result<Option<i64>> {
        let mut statement = self.db.prepare_cached("SELECT max(archived_mark) FROM scopes WHERE id = ?")?;
        Ok(statement.query_row([self.scope(agent)], |row| row.get(0))?)
    }

    pub fn standings(&self, agent: &str) -> Result<Vec<Standing>> {
        let mut statement = self.db.prepare_cached(
            "SELECT session, version, mark FROM sessions LEFT JOIN archived USING (scope, session)
             WHERE sessions.scope = ? AND machine IS NULL AND NOT is_archived",
        )?;
        let read = |row: &rusqlite::Row| {
            Ok(Standing { session_id: row.get(0)?, version: row.get::<_, i64>(1)? as u64, mark: row.get(2)? })
        };
        Ok(statement.query_map([self.scope(agent)], read)?.collect::<rusqlite::Result<_>>()?)
    }

    /// All of a session, with what it has copied, and the files to keep of it. None if it has no source.
    ///
    /// Left out are files that have a forgotten session, and those that only list many sessions' titles.
    pub fn account(&self, row: &Row) -> Result<Option<(Fragment, Vec<Holder>)>> {
        let account = Merger::new(&self.db, row.scope_id).account(&row.session_id)?;
        let Some(account) = account.filter(|account| !account.sources.is_empty()) else { return Ok(None) };
        let mut holders = Vec::new();
        for (id, source) in account.sources.into_iter().filter(|(_, source)| !source.is_database) {
            let Some(known) = self.known(row.agent(), &source.path)?.filter(|it| !it.has_forgotten) else { continue };
            let order = if source.text == TextStorage::None { "" } else { "ORDER BY started_at, session" };
            let mut statement = self.db.prepare_cached(&format!(
                "SELECT DISTINCT session FROM fragments CROSS JOIN sessions USING (session, scope) WHERE source = ? {order} LIMIT 2"
            ))?;
            let sessions: Vec<String> =
                statement.query_map([id], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
            let shared_with = sessions.first().filter(|_| sessions.len() > 1).cloned();
            if shared_with.is_none() || source.text != TextStorage::None {
                holders.push(Holder { source, dependencies: known.dependencies, shared_with });
            }
        }
        Ok(Some((account.whole, holders)))
    }

    /// All of a session, from its sources or its record, with what it has copied.
    pub fn whole(&self, row: &Row) -> Result<Fragment> {
        Ok(Merger::new(&self.db, row.scope_id).account(&row.session_id)?.map(|it| it.whole).unwrap_or_default())
    }

    /// The calls that count for a session, with their keys.
    pub fn keyed_calls(&self, row: &Row) -> Result<Calls> {
        let mut statement = self.db.prepare_cached("SELECT owners FROM call_ids WHERE id = ?")?;
        let owners: Option<Vec<String>> = statement.query_row([row.id], |row| decode(row, 0)).optional()?;
        let mut whole = self.whole(row)?;
        Merger::new(&self.db, row.scope_id).drop_copies(&mut whole, &owners.unwrap_or_default())?;
        Ok(whole.activity.calls)
    }

    /// Each is an agent, a session and its mark.
    pub fn note_archived(&self, marks: &[(&str, String, i64)]) -> Result<()> {
        if marks.is_empty() {
            return Ok(());
        }
        let transaction = self.write()?;
        for (agent, session, mark) in marks {
            let mut statement = transaction.prepare_cached("INSERT OR REPLACE INTO archived VALUES (?, ?, ?)")?;
            statement.execute((self.scope(agent), session, mark))?;
        }
        Ok(transaction.commit()?)
    }

    pub fn note_all_archived(&self, agent: &str, mark: i64) -> Result<()> {
        // Not if they have been doubted since they were compared.
        let sql =
            "UPDATE scopes SET archived_mark = ?1 WHERE id = ?2 AND EXISTS (SELECT 1 FROM archived WHERE scope = ?2)";
        Ok(self.db.execute(sql, (mark, self.scope(agent))).map(drop)?)
    }

    /// Has every session compared with its entry again.
    pub fn doubt_archive(&self) -> Result<()> {
        let transaction = self.write()?;
        transaction.execute_batch("DELETE FROM archived; UPDATE scopes SET archived_mark = NULL")?;
        Ok(transaction.commit()?)
    }
}
