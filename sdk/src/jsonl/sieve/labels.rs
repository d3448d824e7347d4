//! Taking a few values from a record, with no struct to parse it into.

use super::walk::{Kept, Picked};
use super::{Paths, Selection};
use crate::jsonl::Line;

/// The paths of `TEXTS` short strings and `COUNTS` whole numbers, which may be all that a scan needs of a record.
///
/// Paths are written as for [`Fields`](super::Fields). Keep it in a `static` too.
///
/// ```
/// use agents_sdk::jsonl::{Labels, Line};
///
/// static LABELS: Labels<1, 1> = Labels::new(&["type"], &["usage.output"]);
///
/// fn output_of_reply(line: Line) -> Option<u64> {
///     let (["reply"], [output]) = LABELS.of(line)? else { return None };
///     output
/// }
/// ```
pub struct Labels<const TEXTS: usize, const COUNTS: usize>(Paths);

impl<const TEXTS: usize, const COUNTS: usize> Labels<TEXTS, COUNTS> {
    /// No path may lie within another.
    pub const fn new(texts: &'static [&'static str; TEXTS], counts: &'static [&'static str; COUNTS]) -> Self {
        Self(Paths::new(Selection::Picked { texts, counts }))
    }

    /// The values in a record. A text that is missing or `null` is empty.
    ///
    /// Gives `None` if the line is not plain JSON, or a value comes twice, has another type or has escapes: parse it then.
    #[inline]
    pub fn of<'a>(&self, line: Line<'a>) -> Option<([&'a str; TEXTS], [Option<u64>; COUNTS])> {
        let (mut texts, mut counts) = ([""; TEXTS], [None; COUNTS]);
        self.0.sift(line, &mut Kept::default(), Picked { texts: &mut texts, counts: &mut counts })?;
        Some((texts, counts))
    }
}
