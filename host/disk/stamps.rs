//! Noticing that a file has changed, without reading it.

use std::fs::{DirEntry, Metadata};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::tz::TimeZone;

use crate::model::source::{Dependency, Source, Stamp};
use crate::model::time::from_local;

pub fn stamp_of(metadata: &Metadata) -> Stamp {
    let (modified, nanos) = modified(metadata);
    #[cfg(unix)]
    let (file_id, changed) = {
        use std::os::unix::fs::MetadataExt;
        let changed = (metadata.ctime() as u64).wrapping_mul(1_000_000_000);
        (metadata.ino(), changed.wrapping_add(metadata.ctime_nsec() as u64))
    };
    #[cfg(not(unix))]
    let (file_id, changed) =
        (metadata.created().map_or(0, |at| crate::model::time::Time::from(at).millis() as u64), 0u64);
    Stamp { size: metadata.len(), modified_at: modified.into(), file_id, version: nanos ^ changed.rotate_left(32) }
}

/// None where there is no such file.
pub fn stamp(path: impl AsRef<Path>) -> Option<Stamp> {
    path.as_ref().metadata().ok().as_ref().map(stamp_of)
}

/// The same for a file of a folder that is being listed, which spares the system finding that folder again.
pub fn listed_stamp(file: &DirEntry) -> Option<Stamp> {
    // A listing on Windows has the size and time that a file had when it was last closed.
    let is_plain = !cfg!(windows) && file.file_type().is_ok_and(|kind| kind.is_file());
    if is_plain { file.metadata().ok().as_ref().map(stamp_of) } else { stamp(file.path()) }
}

/// The same for a database, whose latest rows may be only in its write-ahead log.
pub fn database_stamp(path: impl AsRef<Path>) -> Option<Stamp> {
    Some(with_log(stamp(&path)?, path.as_ref()))
}

/// Adds its log to the stamp of a database.
pub fn with_log(mut stamp: Stamp, database: &Path) -> Stamp {
    if let Ok(log) = sidecar(database, "-wal").metadata() {
        // A reader that runs as root re-applies the log's owner, so its change time proves nothing.
        let (modified, nanos) = modified(&log);
        stamp.size += log.len();
        stamp.modified_at = stamp.modified_at.max(modified.into());
        stamp.version ^= nanos.rotate_left(16);
    }
    stamp
}

/// Gives a source the stamp that it has now.
pub fn restamp(source: &mut Source) {
    source.stamp =
        if source.is_database { database_stamp(&source.path) } else { stamp(&source.path) }.unwrap_or_default();
}

pub fn still_holds(dependency: &Dependency) -> bool {
    match dependency {
        Dependency::File(path, known) => stamp(path) == *known,
        Dependency::Database(path, known) => database_stamp(path) == *known,
        Dependency::Zone(local, moment) => from_local(*local, &TimeZone::system()) == *moment,
    }
}

/// The file that SQLite keeps beside a database, such as its `-wal`.
pub fn sidecar(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.canonicalize().unwrap_or_else(|_| database.to_owned()).into_os_string();
    path.push(suffix);
    path.into()
}

fn modified(metadata: &Metadata) -> (SystemTime, u64) {
    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    (modified, modified.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64))
}
