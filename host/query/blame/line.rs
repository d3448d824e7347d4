//! Which edit wrote a line. It goes by the line's text and its neighbours, since its number changes with every edit above.

use std::collections::HashSet;
use std::io::Read;

use anyhow::{Context, Result};

use crate::config::Environment;
use crate::disk;
use crate::model::patch::{self, Kind};
use crate::model::text::{counted, printable};
use crate::model::transcript::{FileChange, FileDiff};
use crate::query::QueryError;

/// Far above any file that an agent edits.
const SIZE_LIMIT: u64 = 64 << 20;

/// How many lines on each side are compared.
const CONTEXT: usize = 20;

/// The fewest characters by which part of a line is known.
const FRAGMENT: usize = 3;

/// A line in its file as that is now. Indentation is left out, so that a formatter does not take a line over.
pub struct Line {
    lines: Vec<String>,
    at: usize,
    /// The other lines with the same text.
    twins: Vec<usize>,
}

impl Line {
    pub fn read(path: &str, number: usize, env: &Environment) -> Result<Self> {
        let (shown, mut bytes) = (env.abbreviate(path), Vec::new());
        let file = disk::open_without_waiting(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
        if file.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
            let message =
                format!("{shown} does not exist, so it has no line {number}; without the line, its edits are listed");
            return Err(QueryError::NotFound(message).into());
        } else if file.with_context(|| format!("cannot read {shown}"))? as u64 > SIZE_LIMIT {
            return Err(QueryError::Usage(format!("{shown} is over the limit of {} MiB", SIZE_LIMIT >> 20)).into());
        }
        Self::of(&encoding_rs::UTF_8.decode(&bytes).0, number).map_err(|count| {
            QueryError::NotFound(format!("{shown} has {}, and so no line {number}", counted(count, "line"))).into()
        })
    }

    /// Fails with the number of lines.
    fn of(text: &str, number: usize) -> Result<Self, usize> {
        let lines = Vec::from_iter(text.lines().map(|line| bare(&printable(line)).to_owned()));
        let at = number.checked_sub(1).filter(|&at| at < lines.len()).ok_or(lines.len())?;
        let twins = (0..lines.len()).filter(|&other| other != at && lines[other] == lines[at]).collect();
        Ok(Self { lines, at, twins })
    }

    /// The place among `edits`, which come oldest first, of the one that wrote it.
    pub fn author<'a>(&self, edits: impl Iterator<Item = &'a FileDiff>) -> Option<usize> {
        let (mut author, mut of_fragment) = (None, None);
        for (place, diff) in edits.enumerate() {
            let lines =
                Vec::from_iter(patch::lines(&diff.patch).map(|(kind, line)| (kind, bare(line.get(1..).unwrap_or("")))));
            let count =
                |wanted| lines.iter().filter(|&&(kind, text)| kind == wanted && text == self.lines[self.at]).count();
            let (added, removed) = (count(Kind::Added), count(Kind::Removed));
            if added > removed && self.is_added_by(&lines) {
                // An agent that writes a whole file again does not say which lines it kept.
                let rewrites =
                    lines.iter().all(|(kind, _)| matches!(kind, Kind::Added | Kind::Heading)) && lines.len() > 1;
                let was_there = author.is_some() && rewrites && self.is_whole_in(&lines);
                author = if was_there { author } else { Some(place) };
            } else if removed > added && self.twins.is_empty() || diff.change == FileChange::Delete {
                (author, of_fragment) = (None, None);
            } else if added == 0 && self.has_fragment_of(&lines) {
                of_fragment = Some(place);
            }
        }
        author.or(of_fragment)
    }

    /// Of several lines with one text, an added line is the one whose neighbours are most like its own.
    fn is_added_by(&self, patch: &[(Kind, &str)]) -> bool {
        let after = Vec::from_iter(patch.iter().filter(|(kind, _)| *kind != Kind::Removed));
        let likeness = |in_patch: usize, in_file: usize| {
            let same = |(patch, file): &(&&(Kind, &str), &String)| patch.0 != Kind::Heading && patch.1 == *file;
            let above = after[..in_patch].iter().rev().zip(self.lines[..in_file].iter().rev());
            let below = after[in_patch + 1..].iter().zip(&self.lines[in_file + 1..]);
            let alike = above.take(CONTEXT).take_while(same).chain(below.take(CONTEXT).take_while(same));
            alike.map(|(_, line)| 1 + line.len().min(CONTEXT)).sum::<usize>()
        };
        let says_something = self.lines[self.at].contains(char::is_alphanumeric);
        (0..after.len()).filter(|&at| *after[at] == (Kind::Added, &*self.lines[self.at])).any(|at| {
            let own = likeness(at, self.at);
            (says_something || own > 0) && self.twins.iter().all(|&twin| likeness(at, twin) <= own)
        })
    }

    /// Whether a patch that only adds has most of the file.
    fn is_whole_in(&self, patch: &[(Kind, &str)]) -> bool {
        let added = HashSet::<_>::from_iter(patch.iter().map(|&(_, text)| text));
        2 * self.lines.iter().filter(|line| added.contains(line.as_str())).count() > self.lines.len()
    }

    /// An edit that replaces a string may begin or end within a line, and is then known only as that string.
    fn has_fragment_of(&self, patch: &[(Kind, &str)]) -> bool {
        let after = Vec::from_iter(patch.iter().filter(|(kind, _)| *kind != Kind::Removed));
        let is_part = |&&(kind, text): &&(Kind, &str)| {
            kind == Kind::Added
                && text.len() >= FRAGMENT
                && self.lines[self.at].contains(text)
                && !self.lines.iter().any(|it| it == text)
        };
        patch.iter().all(|(kind, _)| *kind != Kind::Heading)
            && after.first().into_iter().chain(after.last()).any(is_part)
    }
}

fn bare(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn author(file: &str, number: usize, patches: &[&str]) -> Option<usize> {
        let diff =
            |patch: &&str| FileDiff { path: "a".into(), patch: (*patch).into(), change: FileChange::Edit, from: None };
        Line::of(file, number).unwrap().author(Vec::from_iter(patches.iter().map(diff)).iter())
    }

    #[test]
    fn a_line_stays_its_writers_when_it_is_moved_indented_or_written_again_with_its_file() {
        let patches = ["+one\n+two", "-two\n+zero\n one\n+    two", "+new\n+zero\n+one\n+    two"];
        let authors = [1, 2, 3, 4].map(|number| author("new\r\nzero\r\none\r\n\ttwo\r\n", number, &patches));
        assert_eq!(authors, [Some(2), Some(1), Some(0), Some(0)]);
    }

    #[test]
    fn a_line_that_was_changed_and_changed_back_is_the_last_writers() {
        assert_eq!(author("a = 1", 1, &["+a = 1", "-a = 1\n+a = 2", "-a = 2\n+a = 1"]), Some(2));
        // Someone else has put it back.
        assert_eq!(author("a = 1", 1, &["+a = 1", "-a = 1\n+a = 2"]), None);
    }

    #[test]
    fn lines_with_one_text_are_told_apart_by_their_neighbours() {
        let (file, patches) = ("fn a() {\n}\nfn b() {\n}\nfn c() {\n}", ["+fn a() {\n+}", " }\n+fn b() {\n+}"]);
        assert_eq!([2, 4, 6].map(|number| author(file, number, &patches)), [Some(0), Some(1), None]);
    }

    #[test]
    fn an_edit_within_a_line_wrote_it() {
        assert_eq!(author("return round(total, 2)", 1, &["+return total", "-total\n+round(total, 2)"]), Some(1));
    }
}
