//! The gaps that lines have had so far.
//!
//! A program writes the same keys in the same order over and over. A gap that was valid in one place is valid whenever
//! it comes there again, and lets the same through, so it is read once and from then on only compared.

use std::collections::HashMap;

use super::Selection;
use super::gap::{self, Gap, Level, Next, Wanted};
use super::vector::{self, SHORT};

/// Roughly how many bytes are remembered before all is forgotten. Lower in the SDK's own tests.
const SIZE_LIMIT: usize = if cfg!(test) { 64 << 10 } else { 4 << 20 };

/// How many gaps are tried in one place after its first. Where keys are data, such as file names, the oldest gives way.
const STEP_LIMIT: usize = 32;

/// The place at the start of a line.
pub const START: usize = 0;

#[derive(Default)]
pub struct Places {
    places: Vec<Place>,
    /// A place is known by the gap before it too, which tells well what comes next.
    indexes: HashMap<(Vec<Level>, Vec<u8>), usize>,
    size: usize,
}

#[repr(C)]
struct Place {
    /// Mostly the only one, and so not behind a pointer.
    first: Step,
    others: Vec<Step>,
    levels: Vec<Level>,
}

/// A gap and the value after it. All that most steps need is in one line of the processor's cache.
#[repr(C, align(64))]
pub struct Step {
    /// The gap's first bytes, and how many it has.
    start: [u8; SHORT],
    pub length: usize,
    pub leads_to: usize,
    /// The value's index among the texts or the counts.
    pub label: Option<u8>,
    // Flags, since an enum would be tested through a table of jumps.
    pub is_string: bool,
    pub is_end: bool,
    pub keeps_value: bool,
    pub keeps_gap: bool,
    gap: Vec<u8>,
    /// What is let through of the gap, and its first bytes.
    pub kept: (Vec<u8>, [u8; SHORT]),
}

impl Step {
    fn new(bytes: &[u8], gap: Gap, leads_to: usize) -> Self {
        Self {
            start: block(bytes),
            length: bytes.len(),
            leads_to,
            label: if let Wanted::Text(index) | Wanted::Count(index) = gap.wanted { Some(index) } else { None },
            is_string: gap.next == Next::String,
            is_end: gap.next == Next::End,
            keeps_value: gap.wanted.is_kept(),
            keeps_gap: !gap.kept.is_empty(),
            gap: bytes.to_vec(),
            kept: (gap.kept.clone(), block(&gap.kept)),
        }
    }

    /// What a place has before its first step is learnt: a number beyond the end of any text.
    fn none() -> Self {
        Self {
            length: usize::MAX,
            ..Self::new(&[], Gap { length: 0, kept: Vec::new(), next: Next::Number, wanted: Wanted::Nothing }, START)
        }
    }

    /// Whether `text`, whose last `padding` bytes are not in the line, goes on this way.
    #[inline(always)]
    fn fits(&self, text: &[u8], padding: usize) -> bool {
        let has_gap = match text.first_chunk().map(|window| vector::common_length(window, &self.start)) {
            Some(common) if common >= self.length => true,
            Some(..SHORT) => false,
            _ => text.starts_with(&self.gap),
        };
        has_gap
            && (self.is_string
                || match self.is_end {
                    true => self.length + padding == text.len(),
                    false => matches!(text.get(self.length), Some(b'-' | b'0'..=b'9')),
                })
    }
}

fn block(bytes: &[u8]) -> [u8; SHORT] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or_default())
}

impl Places {
    /// The known step from `place` that `text` starts with.
    #[inline(always)]
    pub fn step(&self, place: usize, text: &[u8], padding: usize) -> Option<&Step> {
        let Place { first, others, .. } = self.places.get(place)?;
        if first.fits(text, padding) { Some(first) } else { others.iter().find(|step| step.fits(text, padding)) }
    }

    /// Reads and remembers the step from `place` that `rest` starts with, if it is valid.
    #[cold]
    #[inline(never)]
    pub fn learn(&mut self, mut place: usize, rest: &[u8], selection: Selection) -> Option<&Step> {
        let mut levels = self.places.get(place).map_or_else(Vec::new, |place| place.levels.clone());
        if self.places.is_empty() || self.size > SIZE_LIMIT {
            *self = Self::default();
            self.place(&[], &[]);
            place = self.place(&levels, &[]);
        }
        let gap = gap::read(rest, &mut levels, selection)?;
        let bytes = &rest[..gap.length];
        let step = Step::new(bytes, gap, self.place(&levels, bytes));
        self.size += 4 * (size_of::<Step>() + bytes.len() + size_of_val(&levels[..]));
        let Place { first, others, .. } = &mut self.places[place];
        if first.length == usize::MAX {
            *first = step;
            return Some(first);
        } else if others.len() == STEP_LIMIT {
            others.remove(0);
        }
        Some(others.push_mut(step))
    }

    #[inline(never)]
    fn place(&mut self, levels: &[Level], gap: &[u8]) -> usize {
        *self.indexes.entry((levels.to_vec(), gap.to_vec())).or_insert_with(|| {
            self.places.push(Place { first: Step::none(), others: Vec::new(), levels: levels.to_vec() });
            self.places.len() - 1
        })
    }
}
