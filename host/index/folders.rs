//! The folders in which sessions started.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Index, Result};

/// Sorts after every folder.
const LAST: &str = "\u{10ffff}";

impl Index {
    /// The folders in which sessions of trusted adapters started here. Any other adapter or machine could steer grants.
    pub fn known_folders(&self) -> Result<BTreeSet<PathBuf>> {
        let mut folders = BTreeSet::new();
        for (&scope, _) in self.scopes.iter().filter(|(_, scope)| scope.is_trusted) {
            folders.extend(self.folders_between(scope, "", LAST)?.into_iter().map(PathBuf::from));
        }
        Ok(folders)
    }

    /// The folders of all sessions of this machine.
    pub fn local_folders(&self) -> Result<BTreeSet<String>> {
        let of_scopes = self.scopes.keys().map(|&scope| self.folders_between(scope, "", LAST));
        Ok(of_scopes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The folders of any session that may be of Windows. Those that start with a single `/` are not even read.
    pub fn windows_folders(&self) -> Result<BTreeSet<String>> {
        let mut folders = BTreeSet::new();
        for &scope in self.scopes.keys() {
            folders.extend(self.folders_between(scope, "//", "/0")?);
            folders.extend(self.folders_between(scope, "A", LAST)?);
        }
        Ok(folders)
    }

    fn folders_between(&self, scope: i64, after: &str, before: &str) -> Result<Vec<String>> {
        // Hops from one folder to the next through the index, where DISTINCT would visit every session.
        let mut statement = self.db.prepare_cached(
            "WITH RECURSIVE hops (folder) AS (
                 SELECT ?2 UNION ALL
                 SELECT (SELECT min(cwd) FROM sessions WHERE scope = ?1 AND cwd > folder AND cwd < ?3 AND machine IS NULL)
                 FROM hops WHERE folder IS NOT NULL
             ) SELECT folder FROM hops WHERE folder > ?2",
        )?;
        Ok(statement.query_map((scope, after, before), |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }
}
