//! The projects in which to look for agents that keep their history there.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::config::{Environment, store};
use crate::disk::Projects;
use crate::index::{Index, Result};
use crate::model::warning::Warning;

/// The folders of indexed sessions, those of this moment, and those in which a history has been found before.
///
/// Nothing but that history may lead back to the last kind, so they are listed in the state folder: one JSON string a line.
pub struct KnownProjects<'a> {
    pub env: &'a Environment,
    /// Where agents run, and what the user has asked about.
    pub present: &'a dyn Fn() -> Vec<PathBuf>,
}

impl KnownProjects<'_> {
    pub fn all(&self, index: &Index) -> Result<BTreeSet<PathBuf>> {
        let mut folders = index.known_folders()?;
        folders.extend((self.present)().into_iter().chain([self.env.cwd.clone()]).chain(self.remembered()));
        let mut projects = Projects::new(&self.env.home);
        let with_repository = |folder: PathBuf| {
            let checkout = projects.checkout(&folder);
            let main = checkout.as_ref().map(|checkout| projects.of(&checkout.to_string_lossy()).into());
            [Some(folder), checkout, main]
        };
        Ok(folders.into_iter().filter(|folder| folder.is_absolute()).flat_map(with_repository).flatten().collect())
    }

    /// Adds to the list, which two runs may do at once.
    pub(super) fn remember<'p>(&self, projects: impl Iterator<Item = &'p Path>) -> Result<(), Warning> {
        let (known, path) = (self.remembered(), self.path());
        let new: BTreeSet<_> = projects.filter(|project| !known.contains(*project)).collect();
        let lines: String =
            new.iter().filter_map(|it| Some(format!("\n{}", serde_json::to_string(it).ok()?))).collect();
        let append = || {
            store::create_private_dir(&self.env.state_dir())?;
            File::options().append(true).create(true).open(&path)?.write_all(lines.as_bytes())
        };
        let unwritten =
            |error| Warning::of_file(None, &path, format!("cannot be written, so projects may be forgotten: {error}"));
        if lines.is_empty() { Ok(()) } else { append().map_err(unwritten) }
    }

    fn remembered(&self) -> BTreeSet<PathBuf> {
        let bytes = fs::read(self.path()).unwrap_or_default();
        bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    fn path(&self) -> PathBuf {
        self.env.state_dir().join("projects.jsonl")
    }
}
