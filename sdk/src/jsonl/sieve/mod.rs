//! Parsing only some fields of a record.
//!
//! Most bytes of a session are texts that a scan does not need, and serde_json passes over them slowly. The sieve
//! checks a line with vector instructions and copies out the wanted fields, which serde_json then parses. A line that
//! the sieve refuses goes to serde_json whole, so errors are the parser's own. Where a few short strings and counts are all
//! that a record has to give, they can be taken as [`Labels`].

mod gap;
mod labels;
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
pub use labels::Labels;
use places::Places;
use walk::{Kept, Picked};

/// The fields that a [`Sieve`] lets through, each as keys with `.` between them. A path passes through lists.
///
/// Keep it in a `static`: it gets faster with the lines that it has seen.
pub struct Fields(Paths);

impl Fields {
    /// All the paths of several lists, so that a wider set of fields can build on a narrower one.
    pub const fn new(paths: &'static [&'static [&'static str]]) -> Self {
        Self(Paths::new(Selection::Kept(paths)))
    }
}

/// What is wanted of each line, and what has been learnt of where that lies.
struct Paths {
    selection: Selection,
    places: Mutex<Option<Places>>,
}

#[derive(Clone, Copy)]
enum Selection {
    Kept(&'static [&'static [&'static str]]),
    Picked { texts: &'static [&'static str], counts: &'static [&'static str] },
}

impl Paths {
    const fn new(selection: Selection) -> Self {
        Self { selection, places: Mutex::new(None) }
    }

    fn sift<'a>(&self, line: Line<'a>, kept: &mut Kept, picked: Picked<'_, 'a>) -> Option<()> {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        walk::sift(line, self.selection, places.get_or_insert_default(), kept, picked)
    }
}

impl Selection {
    /// What is wanted of an object that has some of the paths, which start with `start`.
    fn within(self, start: &'static str) -> Wanted {
        if let Self::Kept(_) = self { Wanted::Parts(start) } else { Wanted::Labels(start) }
    }

    /// What is wanted of the member `key` of the object that `parent` leads into.
    fn member(self, parent: &str, key: &[u8]) -> Option<Wanted> {
        // What an escaped key says is the parser's business.
        if key.contains(&b'\\') {
            return matches!(self, Self::Kept(_)).then_some(Wanted::Whole);
        }
        let lists = match self {
            Self::Kept(lists) => lists,
            Self::Picked { texts, counts } => &[texts, counts],
        };
        let mut wanted = Wanted::Nothing;
        for (index, &path) in lists.iter().copied().flatten().enumerate() {
            match (path.strip_prefix(parent).and_then(|rest| rest.as_bytes().strip_prefix(key)), self) {
                _ if key.contains(&b'.') => {}
                (Some([]), Self::Kept(_)) => return Some(Wanted::Whole),
                (Some([]), Self::Picked { texts, .. }) => {
                    return match index.checked_sub(texts.len()) {
                        None => index.try_into().ok().map(Wanted::Text),
                        Some(index) => index.try_into().ok().map(Wanted::Count),
                    };
                }
                (Some([b'.', below @ ..]), _) => wanted = self.within(path.get(..path.len() - below.len())?),
                _ => {}
            }
        }
        Some(wanted)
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
        fields.0.sift(line, &mut self.kept, Picked::default()).map_or(line, |()| self.kept.line()).parse()
    }
}
