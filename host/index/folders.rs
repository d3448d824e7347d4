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
        let mut next = self.db.prepare_cached(
            "SELECT min(cwd) FROM sessions WHERE scope = ? AND cwd > ? AND cwd < ? AND machine IS NULL",
        )?;
        let mut folders = Vec::<String>::new();
        while let Some(found) =
            next.query_row((scope, folders.last().map_or(after, String::as_str), before), |row| row.get(0))?
        {
            folders.push(found);
        }
        Ok(folders)
    }
}
