//! Windows and the BSDs, where nothing is known of terminals and locks.

use std::path::{Path, PathBuf};

use super::Entry;

pub const SHOWS_LOCKS: bool = false;

pub fn complete(entry: Entry) -> Option<Entry> {
    Some(Entry { terminal: Some(0), is_foreground: true, ..entry })
}

pub fn locked_files(_: u32, _: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    Vec::new()
}

pub fn reads_keys(_: u32) -> bool {
    false
}
