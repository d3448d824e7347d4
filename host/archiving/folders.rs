//! Choosing sessions by the folders that the user has listed.

use std::path::PathBuf;

use crate::disk::Projects;
use crate::index::{Index, Result, Row};
use crate::model::project::is_within;

/// Each as it was written, and with its links resolved.
pub struct Folders(Vec<String>);

impl Folders {
    pub fn new(folders: &[PathBuf]) -> Self {
        let spellings = folders.iter().flat_map(|folder| folder.canonicalize().into_iter().chain([folder.clone()]));
        Self(spellings.map(|folder| folder.to_string_lossy().into_owned()).collect())
    }

    /// Whether a session is in or below one of them. A sub-agent may work elsewhere, in a worktree or a scratch folder.
    pub fn have(&self, row: &Row, index: &Index, projects: &mut Projects) -> Result<bool> {
        if self.0.is_empty() {
            return Ok(false);
        }
        let head = index.head(row)?.and_then(|head| head.cwd);
        let mut is_in = |cwd: &String, folder| is_within(cwd, folder) || is_within(projects.of(cwd), folder);
        Ok(row.cwd.iter().chain(&head).any(|cwd| self.0.iter().any(|folder| is_in(cwd, folder))))
    }
}
