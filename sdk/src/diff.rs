//! The change to one file, from each of the forms in which agents give it.

use crate::FileDiff;

impl FileDiff {
    /// The change from `old` to `new`, with the lines that both start and end with as context.
    pub fn between(path: &str, old: &str, new: &str) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (old_end, new_end) = (old.len() - tail, new.len() - tail);
        let runs =
            [(" ", &old[..head]), ("-", &old[head..old_end]), ("+", &new[head..new_end]), (" ", &old[old_end..])];
        let patch =
            runs.iter().flat_map(|(sign, lines)| lines.iter().flat_map(move |line| [sign, *line, "\n"])).collect();
        Self { path: path.to_owned(), patch }
    }

    /// The hunks of one file's unified diff, without the header before them; `None` if it has none.
    pub fn from_unified(path: &str, diff: &str) -> Option<Self> {
        let start = if diff.starts_with("@@") { 0 } else { diff.find("\n@@")? + 1 };
        Some(Self { path: path.to_owned(), patch: diff[start..].to_owned() })
    }

    /// The files of a patch in the `*** Begin Patch` format.
    pub fn from_patch(patch: &str) -> Vec<Self> {
        let mut files: Vec<Self> = Vec::new();
        for line in patch.lines() {
            if let Some((_, path)) = line.strip_prefix("*** ").and_then(|header| header.split_once(" File: ")) {
                files.push(Self { path: path.to_owned(), patch: String::new() });
            } else if let Some(file) = files.last_mut().filter(|_| !line.starts_with("*** ")) {
                file.patch.extend([line, "\n"]);
            }
        }
        files
    }
}
