//! What the last scan of each source saw, and so which sources may have changed.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::{Index, Result, decode};
use crate::model::source::{Dependency, Source, Stamp};

/// What decides whether a source must be scanned again, and what to say of it until then.
#[derive(Debug, Serialize, Deserialize)]
pub struct Known {
    pub stamp: Stamp,
    pub dependencies: Vec<Dependency>,
    pub warnings: Vec<String>,
    /// It has a session that the user has had forgotten, and which is therefore in no fragment.
    pub has_forgotten: bool,
}

/// The mark and the row of each known source of a scope, in order of mark.
pub struct Marks(Vec<(Option<i64>, i64)>);

/// How the sources on disk differ from those that are known.
#[derive(Default)]
pub struct Comparison {
    /// Those that are new, have changed, or have dependencies or warnings.
    pub unsure: Vec<(Source, Option<Known>)>,
    pub gone: Vec<String>,
}

/// One number that changes when a source does.
pub(super) fn mark(source: &Source) -> i64 {
    let stamp = rustc_hash::FxBuildHasher.hash_one(source.stamp);
    xxhash_rust::xxh3::xxh3_64_with_seed(source.path.as_bytes(), stamp) as i64
}

impl Index {
    /// Apart from [`compare`](Self::compare), so that they can be read while the disk is walked.
    pub fn marks(&self, agent: &str) -> Result<Marks> {
        let mut statement = self.db.prepare_cached("SELECT mark, id FROM sources WHERE scope = ?")?;
        let marks = statement.query_map([self.scope(agent)], |row| row.try_into())?;
        let mut marks: Vec<_> = marks.collect::<rusqlite::Result<_>>()?;
        marks.sort_unstable();
        Ok(Marks(marks))
    }

    pub fn compare(&self, agent: &str, found: Vec<Source>, Marks(marks): Marks) -> Result<Comparison> {
        let (mut comparison, mut is_unchanged, mut looked_up) =
            (Comparison::default(), vec![false; marks.len()], BTreeSet::new());
        for source in found {
            if let Ok(place) = marks.binary_search_by_key(&Some(mark(&source)), |&(mark, _)| mark) {
                is_unchanged[place] = true;
            } else {
                // Each look takes a lock, which a first run would take thousands of times for nothing.
                let (id, known) = if marks.is_empty() { None } else { self.known_row(agent, &source.path)? }.unzip();
                looked_up.extend(id);
                comparison.unsure.push((source, known));
            }
        }
        for ((_, id), is_unchanged) in marks.iter().zip(is_unchanged) {
            if !is_unchanged && !looked_up.contains(id) {
                let mut path = self.db.prepare_cached("SELECT path FROM sources WHERE id = ?")?;
                comparison.gone.extend(path.query_row([id], |row| row.get(0)).optional()?);
            }
        }
        Ok(comparison)
    }

    pub fn known(&self, agent: &str, path: &str) -> Result<Option<Known>> {
        Ok(self.known_row(agent, path)?.map(|(_, known)| known))
    }

    /// The revision of a source's row, and what its last scan left to carry on from.
    pub fn checkpoint(&self, agent: &str, path: &str) -> Result<Option<(i64, Option<Vec<u8>>)>> {
        let mut statement =
            self.db.prepare_cached("SELECT revision, checkpoint FROM sources WHERE scope = ? AND path = ?")?;
        Ok(statement.query_row((self.scope(agent), path), |row| row.try_into()).optional()?)
    }

    pub fn source_count(&self, agent: &str) -> Result<usize> {
        let mut statement = self.db.prepare_cached("SELECT count(*) FROM sources WHERE scope = ?")?;
        Ok(statement.query_row([self.scope(agent)], |row| row.get::<_, u32>(0))? as usize)
    }

    fn known_row(&self, agent: &str, path: &str) -> Result<Option<(i64, Known)>> {
        let mut statement = self.db.prepare_cached("SELECT id, status FROM sources WHERE scope = ? AND path = ?")?;
        Ok(statement.query_row((self.scope(agent), path), |row| Ok((row.get(0)?, decode(row, 1)?))).optional()?)
    }
}
