//! The changes to files that a transcript shows to have been made.

use serde::{Deserialize, Serialize};

use super::project;
use super::time::Time;
use super::transcript::{Block, FileDiff, ToolStatus, Transcript, Turn, View};

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub turn: usize,
    pub time: Option<Time>,
    pub diff: FileDiff,
}

impl Turn {
    /// Its changes to files, without those that failed, were refused or have no result yet.
    pub fn diffs(&self) -> impl Iterator<Item = &FileDiff> {
        self.blocks.iter().flat_map(|block| match block {
            Block::ToolCall(call) if call.status == ToolStatus::Done => match &call.view {
                View::Diff { files } => &files[..],
                _ => &[],
            },
            _ => &[],
        })
    }
}

impl Transcript {
    /// The files that it changed itself, each with how often, in the order of their first changes.
    pub fn changed_files(&self) -> Vec<(String, usize)> {
        let mut files = Vec::<(String, usize)>::new();
        for diff in self.turns.iter().filter(|turn| !turn.inherited).flat_map(Turn::diffs) {
            let path = project::resolve(&diff.path, self.session.cwd.as_deref());
            match files.iter_mut().rfind(|(known, _)| *known == path) {
                Some((_, count)) => *count += 1,
                None => files.push((path, 1)),
            }
        }
        files
    }
}
