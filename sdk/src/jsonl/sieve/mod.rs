//! Parsing only some fields of a record.
//!
//! Most bytes of a session are texts that a scan does not need, and serde_json passes over them slowly. The sieve
//! checks a line with vector instructions and copies out the wanted fields, which serde_json then parses. A line that
//! the sieve refuses goes to serde_json whole, so errors are the parser's own.

mod strings;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

use std::sync::OnceLock;

use serde::Deserialize;

use super::Line;
use crate::{Recorder, Result};
use tree::Tree;

/// The fields that a [`Sieve`] lets through, each as keys with `.` between them. A path passes through lists.
pub struct Fields {
    counted: &'static [&'static str],
    shown: &'static [&'static str],
    for_scan: OnceLock<Tree>,
    for_transcript: OnceLock<Tree>,
}

impl Fields {
    /// A scan gets the `counted` fields, and a transcript also the `shown` ones.
    pub const fn new(counted: &'static [&'static str], shown: &'static [&'static str]) -> Self {
        Self { counted, shown, for_scan: OnceLock::new(), for_transcript: OnceLock::new() }
    }
}

/// A faster [`Line::parse`], for formats whose records are mostly not needed.
///
/// ```
/// use agents_sdk::jsonl::{self, Fields, Sieve};
/// use agents_sdk::{Recorder, Result, Source};
///
/// static FIELDS: Fields = Fields::new(&["model"], &["reply"]);
///
/// #[derive(Default, serde::Deserialize)]
/// #[serde(default)]
/// struct Record {
///     model: String,
///     reply: String,
/// }
///
/// fn read(source: &Source, out: &mut Recorder) -> Result<()> {
///     let mut sieve = Sieve::new(&FIELDS, out);
///     jsonl::read(source, out, |_: &mut (), line, out| {
///         let record: Record = sieve.parse(line)?;
///         out.model(&record.model);
///         out.text(&record.reply);
///         Ok(())
///     })
/// }
/// ```
pub struct Sieve {
    tree: &'static Tree,
    buffer: Vec<u8>,
}

impl Sieve {
    /// A sieve for the scan or the transcript that `out` is recording.
    pub fn new(fields: &'static Fields, out: &Recorder) -> Self {
        let tree = match out.wanted() {
            None => fields.for_scan.get_or_init(|| Tree::new(&[fields.counted])),
            Some(_) => fields.for_transcript.get_or_init(|| Tree::new(&[fields.counted, fields.shown])),
        };
        Self { tree, buffer: Vec::new() }
    }

    /// Parses the record. Fields that were not asked for may be missing from it.
    pub fn parse<'a, T: Deserialize<'a>>(&'a mut self, line: Line<'a>) -> Result<T> {
        Line { bytes: walk::sift(line.bytes, self.tree, &mut self.buffer).unwrap_or(line.bytes) }.parse()
    }
}
