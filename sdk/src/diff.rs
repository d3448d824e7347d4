//! The change to one file, from each of the forms in which agents give it.

use similar::DiffTag;
use similar::algorithms::{Capture, Replace, myers};

use crate::{FileDiff, ToolCall, View};

/// Finding the lines that two texts share takes time as the square of theirs, so past this many it is not tried.
const COMPARED_LINES: usize = 4000;

/// What happens to a file as a whole, where it is more than an edit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileChange {
    /// It is new.
    Add,
    /// It is gone.
    Delete,
    /// It had this other path.
    Rename(String),
}

impl FileDiff {
    /// The change from `old` to `new`, with the lines that both have as context.
    ///
    /// ```
    /// let diff = agents_sdk::FileDiff::between("a", "1\n2\n3", "x\n2\ny");
    /// assert_eq!(diff.patch, "-1\n+x\n 2\n-3\n+y\n");
    /// ```
    pub fn between(path: &str, old: &str, new: &str) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (was, is) = (head..old.len() - tail, head..new.len() - tail);
        let mut runs = vec![(DiffTag::Replace, was.clone(), is.clone())];
        if was.len() + is.len() <= COMPARED_LINES {
            let mut found = Replace::new(Capture::new());
            let Ok(()) = myers::diff(&mut found, &old, was.clone(), &new, is);
            runs = found.into_inner().ops().iter().map(|op| op.as_tag_tuple()).collect();
        }
        let mut patch = String::new();
        let mut add = |sign, lines: &[&str]| patch.extend(lines.iter().flat_map(|line| [sign, *line, "\n"]));
        add(" ", &old[..head]);
        for (tag, was, is) in runs {
            if tag == DiffTag::Equal {
                add(" ", &old[was]);
            } else {
                add("-", &old[was]);
                add("+", &new[is]);
            }
        }
        add(" ", &old[was.end..]);
        Self { path: path.to_owned(), patch }
    }

    /// The hunks of one file's unified diff, without the header before them; `None` if it has none.
    pub fn from_unified(path: &str, diff: &str) -> Option<Self> {
        let start = if diff.starts_with("@@") { 0 } else { diff.find("\n@@")? + 1 };
        Some(Self { path: path.to_owned(), patch: diff[start..].to_owned() })
    }

    /// The files of a patch in the `*** Begin Patch` format. [`ToolCall::set_patch`] also keeps what happens to each.
    pub fn from_patch(patch: &str) -> Vec<Self> {
        patched_files(patch).into_iter().map(|(file, _)| file).collect()
    }
}

impl ToolCall {
    /// Makes a patch in the `*** Begin Patch` format the view. Text that names no file changes nothing.
    pub fn set_patch(&mut self, patch: &str) {
        let (files, changes): (Vec<_>, Vec<_>) = patched_files(patch).into_iter().unzip();
        if !files.is_empty() {
            self.set_view(View::Diff(files));
            changes.iter().enumerate().for_each(|(place, change)| self.set_change_at(place, change.as_ref()));
        }
    }

    /// Says what happens to the file of its diff that has this path, which may be relative.
    ///
    /// That stays true when another diff of the file [replaces the view](Self::set_view).
    pub fn set_file_change(&mut self, path: &str, change: &FileChange) {
        let View::Diff(files) = &self.view else { return };
        let is_below = |file: &FileDiff| file.path.strip_suffix(path).is_some_and(|it| it.ends_with(['/', '\\']));
        if let Some(place) = files.iter().position(|file| file.path == path).or(files.iter().position(is_below)) {
            self.set_change_at(place, Some(change));
        }
    }

    /// Takes out what is said of the files of its diff, and gives that by path.
    pub fn take_file_changes(&mut self) -> Vec<(String, FileChange)> {
        let View::Diff(files) = &self.view else { return Vec::new() };
        let said: Vec<_> = self.attributes.extract_if(.., |(name, _)| name.starts_with("file.")).collect();
        let change = |(place, file): (usize, &FileDiff)| {
            let value = |name| said.iter().find(|(it, _)| *it == format!("file.{place}.{name}")).map(|(_, it)| it);
            let change = match value("change")?.as_str() {
                "add" => FileChange::Add,
                "delete" => FileChange::Delete,
                _ => FileChange::Rename(value("from")?.clone()),
            };
            Some((file.path.clone(), change))
        };
        files.iter().enumerate().filter_map(change).collect()
    }

    fn set_change_at(&mut self, place: usize, change: Option<&FileChange>) {
        let prefix = format!("file.{place}.");
        self.attributes.retain(|(name, _)| !name.starts_with(&prefix));
        let facts: &[_] = match change {
            None => &[],
            Some(FileChange::Add) => &[("change", "add")],
            Some(FileChange::Delete) => &[("change", "delete")],
            Some(FileChange::Rename(from)) => &[("change", "rename"), ("from", from)],
        };
        self.attributes.extend(facts.iter().map(|&(name, value)| (prefix.clone() + name, value.to_owned())));
    }
}

fn patched_files(patch: &str) -> Vec<(FileDiff, Option<FileChange>)> {
    let mut files = Vec::<(FileDiff, _)>::new();
    for line in patch.lines() {
        match (line.strip_prefix("*** ").map(|header| header.split_once(": ").unwrap_or_default()), files.last_mut()) {
            (Some((verb, path)), _) if verb.ends_with(" File") => {
                let change = [("Add File", FileChange::Add), ("Delete File", FileChange::Delete)];
                let change = change.into_iter().find(|(it, _)| *it == verb).map(|(_, change)| change);
                files.push((FileDiff { path: path.to_owned(), patch: String::new() }, change));
            }
            (Some(("Move to", path)), Some((file, change))) => {
                *change = Some(FileChange::Rename(std::mem::replace(&mut file.path, path.to_owned())));
            }
            (None, Some((file, _))) => file.patch.extend([line, "\n"]),
            _ => {}
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Add File: new\n+a\n*** Update File: old\n*** Move to: moved\n@@\n-b\n+c\n\
                         *** Update File: same\n-d\n*** Delete File: gone\n*** End Patch";

    #[test]
    fn a_patch_keeps_what_happens_to_each_file_even_under_a_later_diff() {
        let mut call = ToolCall::new("apply_patch", &PATCH.into());
        assert_eq!(call.summary, "new, moved, same, gone");
        let applied = ["/w/gone", "/w/moved", "/w/same", "/w/new"].map(|path| FileDiff::between(path, "", ""));
        call.set_view(View::Diff(applied.into()));
        let said: Vec<_> = call.attributes.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(said, ["file.3.change=add", "file.1.change=rename", "file.1.from=old", "file.0.change=delete"]);
    }

    #[test]
    fn any_diff_gives_back_both_texts() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in (0..300).map(|case| case % 12).chain([COMPARED_LINES]) {
            let [old, new] = [(); 2].map(|()| (0..length).map(|_| format!("{}\n", rng.u8(..4))).collect::<String>());
            let patch = FileDiff::between("a", &old, &new).patch;
            let without =
                |sign| patch.split_inclusive('\n').filter(|it| !it.starts_with(sign)).map(|it| &it[1..]).collect();
            assert_eq!([old, new], ['+', '-'].map::<_, String>(without));
        }
    }
}
