//! The files that sessions come from, and how a change to one is noticed.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::manifest::TextStorage;
use super::time::Time;

/// A file that matched one of an adapter's source globs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    /// The data root, or the project, that it was found in.
    pub root: String,
    pub text: TextStorage,
    pub is_database: bool,
    pub stamp: Stamp,
}

/// What `stat` says of a file. Any change to the file changes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified_at: Time,
    /// The inode, which tells a file that grew from one that was replaced.
    pub file_id: u64,
    /// Mixes the finer times, which a copy that restores the modification time cannot restore.
    pub version: u64,
}

/// The files that hold one session.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionSources {
    pub session_id: String,
    /// Oldest first.
    pub sources: Vec<Source>,
}

/// One of an agent's own files, of which the archive keeps a copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    pub root: String,
    /// Relative to the root, with `/` between its parts.
    pub path: String,
    pub kind: OriginalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OriginalKind {
    Source,
    /// A source that has only titles or counts.
    Supplement,
    /// The adapter reads it along with a source.
    Dependency,
    /// It lies in a source's own folder, and only the agent reads it.
    Companion,
}

/// Something besides the source that a scan's result rests on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dependency {
    File(String, Option<Stamp>),
    /// The stamp includes its write-ahead log.
    Database(String, Option<Stamp>),
    /// A wall-clock time, and the moment that it was in the user's zone.
    Zone(i64, i64),
}

/// A path as the contract writes it: with `/` between its parts, and none at the end but a root's.
pub fn portable(path: &Path) -> String {
    // Checking is much faster than converting.
    let text = path.to_str().map_or_else(|| path.to_string_lossy(), Into::into);
    if cfg!(windows) { with_slashes(&text) } else { text.into_owned() }
}

fn with_slashes(path: &str) -> String {
    super::windows::normal(path).as_deref().unwrap_or(path).replace('\\', "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adapters_get_windows_paths_in_one_form() {
        let paths = [r"c:\a\B\", r"\\?\C:\a\B", r"C:\", r"\\?\UNC\nas\a", r"a\b"];
        assert_eq!(paths.map(with_slashes), ["C:/a/B", "C:/a/B", "C:/", "//nas/a", "a/b"]);
    }
}
