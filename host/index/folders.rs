//! The folders in which sessions started.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Index, Result};

/// Sorts after every folder.
const LAST: &str = "\u{10ffff}";

impl Index {
    /// The folders in which sessions of trusted adapters started. Any other adapter could steer its own grants.
    pub fn known_folders(&self) -> Result<BTreeSet<PathBuf>> {
        let mut folders = BTreeSet::new();
        for (&scope, _) in self.scopes.iter().filter(|(_, scope)| scope.is_trusted) {
            folders.extend(self.folders_between(scope, "", LAST)?.into_iter().map(PathBuf::from));
        }
        Ok(folders)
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
        let mut next =
            self.db.prepare_cached("SELECT min(cwd) FROM sessions WHERE scope = ? AND cwd > ? AND cwd < ?")?;
        let mut folders = Vec::<String>::new();
        while let Some(found) =
            next.query_row((scope, folders.last().map_or(after, String::as_str), before), |row| row.get(0))?
        {
            folders.push(found);
        }
        Ok(folders)
    }
}
