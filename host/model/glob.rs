//! Globs that are matched one path part at a time, so that a walk enters only the folders that can hold a match.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A relative glob, with `/` between its parts.
#[derive(Clone, Debug)]
pub struct Glob {
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub enum Part {
    Literal(String),
    /// `**`: any number of folders.
    Deep,
    /// `prefix*suffix`, by far the commonest pattern, which is not worth compiling a regex for on every run.
    Star(String, String),
    Pattern(globset::Glob, OnceLock<globset::GlobMatcher>),
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

impl Part {
    fn new(text: &str) -> Result<Self, globset::Error> {
        Ok(match text.split_once('*') {
            _ if text == "**" => Self::Deep,
            _ if !has_wildcard(text) => Self::Literal(text.to_owned()),
            Some((prefix, suffix)) if !has_wildcard(prefix) && !has_wildcard(suffix) => {
                Self::Star(prefix.into(), suffix.into())
            }
            _ => Self::Pattern(globset::Glob::new(text)?, OnceLock::new()),
        })
    }

    pub fn matches(&self, name: &OsStr) -> bool {
        match self {
            Self::Literal(literal) => name == literal.as_str(),
            Self::Deep => true,
            Self::Star(prefix, suffix) => name
                .as_encoded_bytes()
                .strip_prefix(prefix.as_bytes())
                .is_some_and(|rest| rest.ends_with(suffix.as_bytes())),
            Self::Pattern(glob, matcher) => matcher.get_or_init(|| glob.compile_matcher()).is_match(name),
        }
    }
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        let mut parts: Vec<_> = text.split('/').map(Part::new).collect::<Result<_, _>>()?;
        parts.dedup_by(|a, b| matches!((a, b), (Part::Deep, Part::Deep)));
        if matches!(parts.last(), Some(Part::Deep)) {
            parts.push(Part::Star(String::new(), String::new()));
        }
        Ok(Self { parts })
    }

    /// Matches just the file with this name.
    pub fn named(name: &str) -> Self {
        Self { parts: vec![Part::Literal(name.to_owned())] }
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Splits off the leading folders that have no wildcard.
    pub fn split_folders(mut self) -> (PathBuf, Self) {
        let mut folders = PathBuf::new();
        while let [Part::Literal(name), _, ..] = self.parts.as_slice() {
            folders.push(name);
            self.parts.remove(0);
        }
        (folders, self)
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.positions_after(path).contains(&self.parts.len())
    }

    /// Whether something below the folder `path` could match.
    pub fn leads_through(&self, path: &Path) -> bool {
        self.positions_after(path).iter().any(|&position| position < self.parts.len())
    }

    /// The parts that the next name may be tried against, when no name has been seen.
    pub fn start(&self) -> Vec<usize> {
        let mut positions = Vec::new();
        self.reach(0, &mut positions);
        positions
    }

    /// The positions that `name` leads to from `positions`. One past the last part means a match.
    pub fn step(&self, positions: &[usize], name: &OsStr) -> Vec<usize> {
        let mut next = Vec::new();
        for &position in positions {
            match self.parts.get(position) {
                Some(Part::Deep) => self.reach(position, &mut next),
                Some(part) if part.matches(name) => self.reach(position + 1, &mut next),
                _ => {}
            }
        }
        next
    }

    /// Whether `name` completes a match from `positions`.
    pub fn ends_with(&self, positions: &[usize], name: &OsStr) -> bool {
        positions.contains(&(self.parts.len() - 1)) && self.parts.last().is_some_and(|part| part.matches(name))
    }

    fn positions_after(&self, path: &Path) -> Vec<usize> {
        path.iter().fold(self.start(), |positions, name| self.step(&positions, name))
    }

    fn reach(&self, position: usize, positions: &mut Vec<usize>) {
        if !positions.contains(&position) {
            positions.push(position);
            if matches!(self.parts.get(position), Some(Part::Deep)) {
                self.reach(position + 1, positions);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_globset() {
        let globs = ["a/*.json", "a/**/x-*.json", "**/*.json", "a/**", "*/?.{json,zst}", "a/b", "a*a/*"];
        let paths = ["a/b", "a/b.json", "a/b/c.json", "a/x-1.json", "a/b/c/x-.json", "c.json", "a/1.zst", "aa/b"];
        for (glob, path) in globs.iter().flat_map(|glob| paths.map(|path| (glob, path))) {
            let expected = globset::GlobBuilder::new(glob).literal_separator(true).build().unwrap().compile_matcher();
            assert_eq!(Glob::new(glob).unwrap().matches(path.as_ref()), expected.is_match(path), "{glob} {path}");
        }
    }
}
