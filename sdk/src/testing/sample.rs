//! Sources for a test: files that are there, or that it writes.

use std::fs;
use std::path::Path;

use super::disk;
use crate::{Source, files};

/// A data root in a temporary folder.
pub struct Sample {
    /// The files that were written, in order.
    pub sources: Vec<Source>,
    _root: tempfile::TempDir,
}

impl Sample {
    /// Writes files, each given as its path within the root and its content.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().expect("a temporary folder");
        let write = |&(name, content): &(&str, &str)| {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, content)).expect(name);
            source(root.path(), name)
        };
        Self { sources: files.iter().map(write).collect(), _root: root }
    }
}

/// The files at any depth in the data root `root` whose names have one of these endings.
pub fn sources(root: impl AsRef<Path>, endings: &[&str]) -> Vec<Source> {
    let (mut found, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for name in disk::entries(&root.as_ref().join(&folder).to_string_lossy()).expect("a folder") {
            let path = format!("{folder}{name}");
            if root.as_ref().join(&path).is_dir() {
                folders.push(path + "/");
            } else if endings.iter().any(|ending| name.ends_with(ending)) {
                found.push(source(&root, &path));
            }
        }
    }
    found
}

/// The file at `path` within the data root `root`, as the host would offer it.
pub fn source(root: impl AsRef<Path>, path: &str) -> Source {
    let root = std::path::absolute(root).expect("a root").to_string_lossy().replace('\\', "/");
    let path = format!("{root}/{path}");
    let files::Metadata { size, modified_at, .. } = files::stat(&path).unwrap_or_else(|error| panic!("{error}"));
    Source { path, root, size, modified_at }
}
