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
use crate::Result;
use tree::Tree;

/// The fields that a [`Sieve`] lets through, each as keys with `.` between them. A path passes through lists.
pub struct Fields {
    paths: &'static [&'static [&'static str]],
    tree: OnceLock<Tree>,
}

impl Fields {
    /// All the paths of several lists, so that a wider set of fields can build on a narrower one.
    pub const fn new(paths: &'static [&'static [&'static str]]) -> Self {
        Self { paths, tree: OnceLock::new() }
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
    buffer: Vec<u8>,
}

impl Sieve {
    /// Parses the record. Whatever is not among `fields` may be missing from it.
    pub fn parse<'a, T: Deserialize<'a>>(&'a mut self, line: Line<'a>, fields: &Fields) -> Result<T> {
        self.sift(line, fields).parse()
    }

    fn sift<'a>(&'a mut self, line: Line<'a>, fields: &Fields) -> Line<'a> {
        let tree = fields.tree.get_or_init(|| Tree::new(fields.paths));
        Line { bytes: walk::sift(line.bytes, tree, &mut self.buffer).unwrap_or(line.bytes) }
    }
}
