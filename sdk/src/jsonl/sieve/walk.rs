//! One pass over a line that checks its grammar, copies the wanted fields and picks out the labels.

use super::places::{Places, START};
use super::vector::SHORT;
use super::{Selection, scalars};
use crate::jsonl::Line;

/// What was let through of a line.
#[derive(Default)]
pub struct Kept {
    buffer: Vec<u8>,
    length: usize,
}

/// Where the labels of a line go.
#[derive(Default)]
pub struct Picked<'a, 'line> {
    pub texts: &'a mut [&'line str],
    pub counts: &'a mut [Option<u64>],
}

/// Refuses a line that is not one object or list, or that has a label twice or with escapes.
#[inline(never)]
pub fn sift<'a>(
    line: Line<'a>,
    selection: Selection,
    places: &mut Places,
    kept: &mut Kept,
    picked: Picked<'_, 'a>,
) -> Option<()> {
    let (mut rest, mut place) = (line.padded, START);
    let padding = line.padded.len() - line.bytes.len();
    kept.length = 0;
    loop {
        let step = match places.step(place, rest, padding) {
            Some(step) => step,
            None => places.learn(place, &rest[..rest.len().checked_sub(padding)?], selection)?,
        };
        if step.keeps_gap {
            kept.push(&step.kept.0, Some(&step.kept.1));
        }
        let start = step.length;
        let end = match (step.is_string, step.label) {
            (true, None) => scalars::string_end(rest, start)?,
            (true, Some(index)) => {
                let text = picked.texts.get_mut(usize::from(index)).filter(|text| text.is_empty())?;
                *text = scalars::unescaped(rest, start)?;
                start + text.len() + 1
            }
            _ if step.is_end => return Some(()),
            (false, None) => scalars::number_end(rest, start)?,
            (false, Some(index)) => {
                let count = picked.counts.get_mut(usize::from(index)).filter(|count| count.is_none())?;
                let (value, end) = scalars::count(rest, start)?;
                *count = Some(value);
                end
            }
        };
        if step.keeps_value {
            kept.push(rest.get(start..end)?, rest[start..].first_chunk());
        }
        (rest, place) = (rest.get(end..)?, step.leads_to);
    }
}

impl Kept {
    pub fn line(&self) -> Line<'_> {
        Line::new(&self.buffer[..self.length])
    }

    /// Adds `bytes`, with which any `block` starts.
    #[inline(always)]
    fn push(&mut self, bytes: &[u8], block: Option<&[u8; SHORT]>) {
        match self.buffer[self.length..].first_chunk_mut().zip(block) {
            Some((room, block)) if bytes.len() <= SHORT => *room = *block,
            _ => self.write(bytes),
        }
        self.length += bytes.len();
    }

    #[cold]
    #[inline(never)]
    fn write(&mut self, bytes: &[u8]) {
        let end = self.length + bytes.len();
        if self.buffer.len() < end + SHORT {
            self.buffer.resize(end + 16 * SHORT, 0);
        }
        self.buffer[self.length..end].copy_from_slice(bytes);
    }
}
