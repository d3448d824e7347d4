//! The files that sessions come from, and how a change to one is noticed.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::manifest::TextStorage;
use super::time::{Time, from_local};

/// A file that matched one of an adapter's source globs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl Stamp {
    pub fn new(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(std::time::UNIX_EPOCH);
        let nanos = modified.duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64);
        #[cfg(unix)]
        let (file_id, changed) = {
            use std::os::unix::fs::MetadataExt;
            (
                metadata.ino(),
                (metadata.ctime() as u64).wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec() as u64),
            )
        };
        #[cfg(not(unix))]
        let (file_id, changed) = (metadata.created().map_or(0, |time| Time::from(time).millis() as u64), 0u64);
        Self { size: metadata.len(), modified_at: modified.into(), file_id, version: nanos ^ changed.rotate_left(32) }
    }

    /// None where there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::new)
    }

    /// The stamp of a database, whose latest rows may be only in its write-ahead log.
    pub fn with_log(mut self, database: &Path) -> Self {
        if let Ok(log) = sidecar(database, "-wal").metadata() {
            // A reader that runs as root re-applies the log's owner, so its change time proves nothing.
            let modified = log.modified().unwrap_or(std::time::UNIX_EPOCH);
            let nanos = modified.duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64);
            self.size += log.len();
            self.modified_at = self.modified_at.max(modified.into());
            self.version ^= nanos.rotate_left(16);
        }
        self
    }
}

/// The file that SQLite keeps beside a database, such as its `-wal`.
pub fn sidecar(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.canonicalize().unwrap_or_else(|_| database.to_owned()).into_os_string();
    path.push(suffix);
    path.into()
}

/// Something besides the source that a scan's result rests on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dependency {
    File(String, Option<Stamp>),
    /// A wall-clock time, and the moment that it was in the user's zone.
    Zone(i64, i64),
}

impl Dependency {
    pub fn still_holds(&self) -> bool {
        match self {
            Self::File(path, stamp) => Stamp::of(Path::new(path)) == *stamp,
            Self::Zone(local, moment) => from_local(*local, &TimeZone::system()) == *moment,
        }
    }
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
