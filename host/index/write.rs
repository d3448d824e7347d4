//! Storing the results of scans. One transaction holds a batch of them and the sessions that they change.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{OptionalExtension, Transaction};

use super::merge::{Fresh, Merger};
use super::sources::{Known, mark};
use super::{Index, Result, decode, encode};
use crate::model::fragment::{Change, Fragment, by_part};
use crate::model::source::{Dependency, Source};

/// What a scan of one source gave.
pub struct Scanned {
    pub source: Source,
    /// The revision that it carried on from, if it did.
    pub resumed_at: Option<i64>,
    /// What the source said before stays, and `changes` add to it.
    pub keeps_earlier: bool,
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
    pub dependencies: Vec<Dependency>,
    pub checkpoint: Option<Vec<u8>>,
    pub has_forgotten: bool,
}

/// Nothing of it is stored unless it is [finished](Self::finish).
pub struct Batch<'a> {
    pub(super) index: &'a Index,
    pub(super) db: Transaction<'a>,
    /// The scopes and sessions whose fragments have changed.
    pub(super) changed: BTreeSet<(i64, String)>,
    fresh: Fresh,
}

impl Index {
    pub fn batch(&self) -> Result<Batch<'_>> {
        Ok(Batch { index: self, db: self.write()?, changed: BTreeSet::new(), fresh: Fresh::default() })
    }
}

impl Batch<'_> {
    /// False if the scan carries on from a revision that another process has replaced.
    pub fn store(&mut self, agent: &str, scanned: Scanned) -> Result<bool> {
        let Scanned { source, resumed_at, keeps_earlier, changes, warnings, dependencies, checkpoint, has_forgotten } =
            scanned;
        let Some(scope) = self.index.scope(agent) else { return Ok(true) };
        let (known, is_resumed) = (self.find(scope, &source.path)?, resumed_at.is_some());
        if is_resumed && known.map(|(_, revision)| revision) != resumed_at {
            return Ok(false);
        }
        let mark = (dependencies.is_empty() && warnings.is_empty()).then(|| mark(&source));
        let status = encode(&Known { stamp: source.stamp, dependencies, warnings, has_forgotten });
        let revision = known.map_or(source.stamp.version as i64, |(_, revision)| revision.wrapping_add(1));
        // Not `INSERT OR REPLACE`, which first copies each page that it touches to a journal of its own.
        if let Some((id, _)) = known {
            self.delete(id)?;
        }
        self.db.prepare_cached("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
            known.map(|(id, _)| id),
            scope,
            &source.path,
            revision,
            mark,
            status,
            encode(&source),
            checkpoint,
        ))?;
        let id = self.db.last_insert_rowid();
        if known.is_some() && !keeps_earlier {
            self.clear(scope, id)?;
        }
        if is_resumed {
            self.redate(scope, id)?;
        }
        self.apply(scope, id, keeps_earlier, changes)?;
        Ok(true)
    }

    pub fn remove(&mut self, agent: &str, path: &str) -> Result<()> {
        let Some(scope) = self.index.scope(agent) else { return Ok(()) };
        if let Some((id, _)) = self.find(scope, path)? {
            self.clear(scope, id)?;
            self.delete(id)?;
        }
        Ok(())
    }

    /// Merges the sessions that have changed, and commits.
    pub fn finish(mut self) -> Result<()> {
        if self.db.prepare_cached("SELECT 1 FROM records INDEXED BY copies WHERE machine IS NOT NULL")?.exists([])? {
            for (scope, session) in self.changed.clone() {
                self.changed
                    .extend(super::machines::place(&self.db, scope, &session)?.into_iter().map(|id| (scope, id)));
            }
        }
        let mut mergers = BTreeMap::new();
        for (scope, session) in self.changed {
            mergers
                .entry(scope)
                .or_insert_with(|| Merger::new(&self.db, scope).knowing(&self.fresh))
                .update(&session, None)?;
        }
        drop(mergers);
        Ok(self.db.commit()?)
    }

    fn find(&self, scope: i64, path: &str) -> Result<Option<(i64, i64)>> {
        let mut statement = self.db.prepare_cached("SELECT id, revision FROM sources WHERE scope = ? AND path = ?")?;
        Ok(statement.query_row((scope, path), |row| row.try_into()).optional()?)
    }

    fn delete(&self, source: i64) -> Result<()> {
        Ok(self.db.prepare_cached("DELETE FROM sources WHERE id = ?")?.execute([source]).map(drop)?)
    }

    fn clear(&mut self, scope: i64, source: i64) -> Result<()> {
        let mut statement = self.db.prepare_cached("DELETE FROM fragments WHERE source = ? RETURNING session")?;
        for session in statement.query_map([source], |row| row.get(0))? {
            self.changed.insert((scope, session?));
        }
        Ok(())
    }

    /// A session whose records have no times is as old as its file, so it changes even if the scan says nothing of it.
    fn redate(&mut self, scope: i64, source: i64) -> Result<()> {
        let mut statement = self.db.prepare_cached(
            "SELECT session FROM fragments CROSS JOIN sessions USING (session, scope) WHERE source = ? AND started_at IS NULL",
        )?;
        for session in statement.query_map([source], |row| row.get(0))? {
            self.changed.insert((scope, session?));
        }
        Ok(())
    }

    fn apply(&mut self, scope: i64, source: i64, keeps_earlier: bool, changes: Vec<Change>) -> Result<()> {
        const WHERE: &str = "WHERE scope = ? AND session = ? AND source = ? AND part = ?";
        for ((session, part), changes) in by_part(changes) {
            let place = (scope, &session, source, &part);
            let mut known: Option<Fragment> = None;
            if keeps_earlier {
                let mut take = self.db.prepare_cached(&format!("DELETE FROM fragments {WHERE} RETURNING fragment"))?;
                known = take.query_row(place, |row| decode(row, 0)).optional()?;
            }
            if let Some(fragment) = Fragment::after(known, changes) {
                let mut insert = self.db.prepare_cached("INSERT INTO fragments VALUES (?, ?, ?, ?, ?)")?;
                insert.execute((scope, &session, source, &part, encode(&fragment)))?;
                self.fresh.borrow_mut().insert(self.db.last_insert_rowid(), fragment);
            }
            self.changed.insert((scope, session));
        }
        Ok(())
    }
}
