//! Parsing only some fields of a record.
//!
//! Most bytes of a session are texts that a scan does not need, and serde_json passes over them slowly. The sieve
//! checks a line with vector instructions and copies out the wanted fields, which serde_json then parses. A line that
//! the sieve refuses goes to serde_json whole, so errors are the parser's own. Where a few short strings are all that a
//! record has to give, they can be taken as [`Labels`].

mod gap;
mod places;
mod scalars;
#[cfg(test)]
mod tests;
mod vector;
mod walk;

use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

use super::Line;
use crate::Result;
use gap::Wanted;
use places::Places;
use walk::Kept;

/// The fields that a [`Sieve`] lets through, each as keys with `.` between them. A path passes through lists.
///
/// Keep it in a `static`: it gets faster with the lines that it has seen.
pub struct Fields {
    labels: &'static [&'static str],
    paths: &'static [&'static [&'static str]],
    places: Mutex<Option<Places>>,
}

impl Fields {
    /// All the paths of several lists, so that a wider set of fields can build on a narrower one.
    pub const fn new(paths: &'static [&'static [&'static str]]) -> Self {
        Self { labels: &[], paths, places: Mutex::new(None) }
    }

    /// What is wanted of the member `key` of the object that `parent` leads into.
    fn wanted(&self, parent: &str, key: &[u8]) -> Option<Wanted> {
        // What an escaped key says is the parser's business.
        if key.contains(&b'\\') {
            return self.labels.is_empty().then_some(Wanted::Whole);
        }
        let mut wanted = Wanted::Nothing;
        for (index, &path) in self.labels.iter().chain(self.paths.iter().copied().flatten()).enumerate() {
            let is_label = index < self.labels.len();
            match path.strip_prefix(parent).and_then(|rest| rest.as_bytes().strip_prefix(key)) {
                Some(_) if key.contains(&b'.') => {}
                Some([]) if is_label => return u8::try_from(index).ok().map(Wanted::Label),
                Some([]) => return Some(Wanted::Whole),
                Some([b'.', below @ ..]) => {
                    let start = path.get(..path.len() - below.len())?;
                    wanted = if is_label { Wanted::Labels(start) } else { Wanted::Parts(start) };
                }
                _ => {}
            }
        }
        Some(wanted)
    }

    fn sift<'a>(&self, line: Line<'a>, kept: &mut Kept, labels: &mut [&'a str]) -> Option<()> {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        walk::sift(line, self, places.get_or_insert_default(), kept, labels)
    }
}

/// The paths of `N` short strings, such as a record's type and time, that a [`Sieve`] hands over as they stand.
///
/// ```
/// use agents_sdk::jsonl::{Labels, Line, Sieve};
///
/// static LABELS: Labels<2> = Labels::new(&["type", "event.name"], &[]);
///
/// fn is_ping(sieve: &mut Sieve, line: Line) -> bool {
///     matches!(sieve.labels(line, &LABELS), Some((["event", "ping"], _)))
/// }
/// ```
pub struct Labels<const N: usize>(Fields);

impl<const N: usize> Labels<N> {
    /// The `labels`, and other `paths` to let through as [`Fields`] do. No label may lie within one of those.
    pub const fn new(labels: &'static [&'static str; N], paths: &'static [&'static [&'static str]]) -> Self {
        Self(Fields { labels, paths, places: Mutex::new(None) })
    }
}

/// A faster [`Line::parse`], for formats whose records are mostly not needed.
///
/// ```
/// use agents_sdk::jsonl::{self, Fields, Sieve};
/// use agents_sdk::{Recorder, Result, Source};
///
/// const COUNTED: &[&str] = &["model"];
/// static FOR_SCAN: Fields = Fields::new(&[COUNTED]);
/// static FOR_TRANSCRIPT: Fields = Fields::new(&[COUNTED, &["reply"]]);
///
/// #[derive(Default, serde::Deserialize)]
/// #[serde(default)]
/// struct Record {
///     model: String,
///     reply: String,
/// }
///
/// fn read(source: &Source, out: &mut Recorder) -> Result<()> {
///     let fields = if out.wanted().is_some() { &FOR_TRANSCRIPT } else { &FOR_SCAN };
///     let mut sieve = Sieve::default();
///     jsonl::read(source, out, |_: &mut (), line, out| {
///         let record: Record = sieve.parse(line, fields)?;
///         out.model(&record.model);
///         out.text(&record.reply);
///         Ok(())
///     })
/// }
/// ```
#[derive(Default)]
pub struct Sieve {
    kept: Kept,
}

impl Sieve {
    /// Parses the record. Whatever is not among `fields` may be missing from it.
    pub fn parse<'a, T: Deserialize<'a>>(&'a mut self, line: Line<'a>, fields: &Fields) -> Result<T> {
        fields.sift(line, &mut self.kept, &mut []).map_or(line, |()| self.kept.line()).parse()
    }

    /// The record's labels, by which it may need no parsing, and its other fields. A missing or `null` label is empty.
    ///
    /// Gives `None` if the line is not plain JSON, or a label comes twice, is no string or has escapes: parse it then.
    #[inline]
    pub fn labels<'a, const N: usize>(
        &mut self,
        line: Line<'a>,
        labels: &Labels<N>,
    ) -> Option<([&'a str; N], Line<'_>)> {
        let mut found = [""; N];
        labels.0.sift(line, &mut self.kept, &mut found)?;
        Some((found, self.kept.line()))
    }
}
