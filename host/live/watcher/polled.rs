//! The few files that an agent may have open, which are looked at without waiting for an event.
//!
//! macOS and Windows may tell of a write only when the file is closed, and a mount from another system never does.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::disk;
use crate::model::source::{Source, Stamp};

/// Each costs a `stat` at every poll. Those that were named longest ago are forgotten.
const LIMIT: usize = 256;

/// Shared by a watcher and the host that reads the files.
#[derive(Clone, Default)]
pub struct Polled(Arc<Mutex<Vec<File>>>);

struct File {
    path: PathBuf,
    is_database: bool,
    stamp: Stamp,
}

impl Polled {
    /// Adds a source, which has changed if it is no longer as its stamp says.
    pub fn add(&self, source: &Source) {
        self.keep(File { path: source.path.clone().into(), is_database: source.is_database, stamp: source.stamp });
    }

    /// Adds a file that has just been made, and whose maker may go on writing.
    pub(super) fn add_new(&self, path: &Path) {
        self.keep(File { path: path.to_owned(), is_database: false, stamp: disk::stamp(path).unwrap_or_default() });
    }

    /// Whether any has changed since this was last asked.
    pub(super) fn have_changed(&self) -> bool {
        let mut have_changed = false;
        for file in self.files().iter_mut() {
            let stamp = if file.is_database { disk::database_stamp(&file.path) } else { disk::stamp(&file.path) };
            let stamp = stamp.unwrap_or_default();
            have_changed |= std::mem::replace(&mut file.stamp, stamp) != stamp;
        }
        have_changed
    }

    fn keep(&self, file: File) {
        let mut files = self.files();
        let known = files.iter().position(|it| it.path == file.path && it.is_database == file.is_database);
        let file = known.map_or(file, |position| files.remove(position));
        if files.len() == LIMIT {
            files.remove(0);
        }
        files.push(file);
    }

    fn files(&self) -> MutexGuard<'_, Vec<File>> {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_told_once_and_the_files_named_last_are_kept() {
        let (folder, polled) = (tempfile::tempdir().unwrap(), Polled::default());
        let path = |number: usize| folder.path().join(number.to_string());
        (0..LIMIT).chain([0, LIMIT]).for_each(|number| polled.add_new(&path(number)));
        std::fs::write(path(1), "forgotten").unwrap();
        assert!(!polled.have_changed());
        std::fs::write(path(0), "kept").unwrap();
        polled.add_new(&path(0));
        assert!(polled.have_changed() && !polled.have_changed());
    }
}
