//! The gaps that lines have had so far.
//!
//! A program writes the same keys in the same order over and over. A gap that was valid in one place is valid whenever
//! it comes there again, and lets the same through, so it is read once and from then on only compared.

use std::collections::HashMap;

use super::Selection;
use super::gap::{self, Level, Next, Wanted};
use super::vector::{self, SHORT};

/// Roughly how many bytes are remembered before all is forgotten. Lower in the SDK's own tests.
const SIZE_LIMIT: usize = if cfg!(test) { 64 << 10 } else { 4 << 20 };

/// How many gaps are tried in one place. Where keys are data, such as file names, the oldest gives way.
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

struct Place {
    levels: Vec<Level>,
    steps: Vec<Step>,
}

/// A gap and the value after it.
pub struct Step {
    pub gap: Piece,
    pub kept: Piece,
    pub next: Next,
    pub wanted: Wanted,
    pub leads_to: usize,
}

/// Bytes whose start is at hand in a block of fixed length.
pub struct Piece {
    pub start: [u8; SHORT],
    pub bytes: Vec<u8>,
}

impl Piece {
    fn new(bytes: Vec<u8>) -> Self {
        let (mut start, length) = ([0; SHORT], bytes.len().min(SHORT));
        start[..length].copy_from_slice(&bytes[..length]);
        Self { start, bytes }
    }

    #[inline(always)]
    fn opens(&self, text: &[u8]) -> bool {
        match text.first_chunk().map(|window| vector::common_length(window, &self.start)) {
            Some(common) if common >= self.bytes.len() => true,
            Some(..SHORT) => false,
            _ => text.starts_with(&self.bytes),
        }
    }
}

impl Step {
    /// Whether `text`, whose last `padding` bytes are not in the line, goes on this way.
    #[inline(always)]
    fn fits(&self, text: &[u8], padding: usize) -> bool {
        let length = self.gap.bytes.len();
        self.gap.opens(text)
            && match self.next {
                Next::String => true,
                Next::Number => matches!(text.get(length), Some(b'-' | b'0'..=b'9')),
                Next::End => length + padding == text.len(),
            }
    }
}

impl Places {
    /// The known step from `place` that `text` starts with.
    #[inline(always)]
    pub fn step(&self, place: usize, text: &[u8], padding: usize) -> Option<&Step> {
        self.places.get(place)?.steps.iter().find(|step| step.fits(text, padding))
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
        let step = Step {
            gap: Piece::new(bytes.to_vec()),
            kept: Piece::new(gap.kept),
            next: gap.next,
            wanted: gap.wanted,
            leads_to: self.place(&levels, bytes),
        };
        self.size += 4 * (size_of::<Step>() + bytes.len() + size_of_val(&levels[..]));
        let steps = &mut self.places[place].steps;
        if steps.len() == STEP_LIMIT {
            steps.remove(0);
        }
        steps.push(step);
        steps.last()
    }

    #[inline(never)]
    fn place(&mut self, levels: &[Level], gap: &[u8]) -> usize {
        *self.indexes.entry((levels.to_vec(), gap.to_vec())).or_insert_with(|| {
            self.places.push(Place { levels: levels.to_vec(), steps: Vec::new() });
            self.places.len() - 1
        })
    }
}
