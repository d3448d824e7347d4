//! Storing the results of scans. One transaction holds a batch of them and the sessions that they change.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rusqlite::{Connection, OptionalExtension, Result};
use serde::{Deserialize, Serialize};

use super::merge::Merger;
use super::{decode, encode};
use crate::adapters::{Failure, Resume, Scan};
use crate::model::fragment::{Change, Fragment};
use crate::model::source::{Dependency, Source, Stamp};

/// What decides whether a source must be scanned again, and what to say of it until then.
#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub stamp: Stamp,
    pub dependencies: Vec<Dependency>,
    pub warnings: Vec<String>,
}

/// One number that changes when a source does.
pub fn mark(source: &Source) -> i64 {
    let stamp = rustc_hash::FxBuildHasher.hash_one(source.stamp);
    xxhash_rust::xxh3::xxh3_64_with_seed(source.path.as_bytes(), stamp) as i64
}

pub struct Batch<'a> {
    db: &'a Connection,
    /// The scopes and sessions whose fragments have changed.
    changed: BTreeSet<(i64, String)>,
}

impl<'a> Batch<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self { db, changed: BTreeSet::new() }
    }

    /// Stores a scan that began at `revision`. False if it carries on from a state that another process has replaced.
    pub fn store(&mut self, scope: i64, revision: Option<i64>, scan: Scan) -> Result<bool> {
        let known = self.find(scope, &scan.source.path)?;
        if scan.is_resumed && known.map(|(_, revision)| revision) != revision {
            return Ok(false);
        }
        let warnings = scan.messages();
        let Scan { source, is_resumed, outcome, dependencies, resume, .. } = scan;
        let resume: Option<Resume> = resume.filter(|_| outcome.is_ok());
        let mark = (dependencies.is_empty() && warnings.is_empty()).then(|| mark(&source));
        let status = encode(&Status { stamp: source.stamp, dependencies, warnings });
        let revision = known.map_or(source.stamp.version as i64, |(_, revision)| revision.wrapping_add(1));
        self.db.prepare_cached("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
            known.map(|(id, _)| id),
            scope,
            &source.path,
            revision,
            mark,
            status,
            encode(&source),
            encode(&resume),
        ))?;
        let id = self.db.last_insert_rowid();
        let keeps_earlier = outcome.as_ref().map_or_else(|failure| *failure == Failure::Unfinished, |_| is_resumed);
        if known.is_some() && !keeps_earlier {
            self.clear(scope, id)?;
        }
        if is_resumed {
            self.redate(scope, id)?;
        }
        self.apply(scope, id, is_resumed, outcome.unwrap_or_default())?;
        Ok(true)
    }

    pub fn remove(&mut self, scope: i64, path: &str) -> Result<()> {
        if let Some((id, _)) = self.find(scope, path)? {
            self.clear(scope, id)?;
            self.db.prepare_cached("DELETE FROM sources WHERE id = ?")?.execute([id])?;
        }
        Ok(())
    }

    /// Merges the sessions that have changed.
    pub fn finish(self) -> Result<()> {
        let mut mergers = BTreeMap::new();
        for (scope, session) in self.changed {
            mergers.entry(scope).or_insert_with(|| Merger::new(self.db, scope)).update(&session, None)?;
            self.db.prepare_cached("INSERT OR IGNORE INTO changed VALUES (?, ?)")?.execute((scope, session))?;
        }
        Ok(())
    }

    fn find(&self, scope: i64, path: &str) -> Result<Option<(i64, i64)>> {
        let mut statement = self.db.prepare_cached("SELECT id, revision FROM sources WHERE scope = ? AND path = ?")?;
        statement.query_row((scope, path), |row| Ok((row.get(0)?, row.get(1)?))).optional()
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

    fn apply(&mut self, scope: i64, source: i64, is_resumed: bool, changes: Vec<Change>) -> Result<()> {
        const WHERE: &str = "WHERE scope = ? AND session = ? AND source = ? AND part = ?";
        let mut by_part = BTreeMap::<_, Vec<_>>::new();
        for Change { session_id, part, merge, fragment } in changes {
            by_part.entry((session_id, part)).or_default().push((merge, fragment));
        }
        for ((session, part), changes) in by_part {
            let place = (scope, &session, source, &part);
            let mut known: Option<Fragment> = None;
            if is_resumed {
                let mut take = self.db.prepare_cached(&format!("DELETE FROM fragments {WHERE} RETURNING fragment"))?;
                known = take.query_row(place, |row| decode(row, 0)).optional()?;
            }
            changes.into_iter().for_each(|(merge, later)| Fragment::apply(&mut known, merge, later));
            if let Some(fragment) = &mut known {
                fragment.activity.fold_repeats();
                let mut insert = self.db.prepare_cached("INSERT INTO fragments VALUES (?, ?, ?, ?, ?)")?;
                insert.execute((scope, &session, source, &part, encode(fragment)))?;
            }
            self.changed.insert((scope, session));
        }
        Ok(())
    }
}
