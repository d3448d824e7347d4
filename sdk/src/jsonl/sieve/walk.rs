//! One pass over a line that checks its grammar and copies the wanted fields.
//!
//! Each function takes the place at which something starts and gives the place after it, or `None` to refuse the line.

use super::strings;
use super::tree::{Tree, Wanted};

/// Deeper lines are left to serde_json, which has the same limit for what it keeps.
const DEPTH_LIMIT: u32 = 128;

/// Most fields are shorter than this, and a copy of fixed length needs no call.
const SHORT: usize = 64;

/// The wanted fields of `line` as JSON, if the line is one JSON value.
pub fn sift<'a>(line: &[u8], tree: &Tree, buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let mut kept = Kept { buffer, length: 0 };
    let end = parts(line, space(line, 0), tree, &mut kept, 0)?;
    (space(line, end) == line.len()).then_some(&kept.buffer[..kept.length])
}

struct Kept<'a> {
    buffer: &'a mut Vec<u8>,
    length: usize,
}

impl Kept<'_> {
    #[inline(always)]
    fn copy(&mut self, line: &[u8], start: usize, end: usize) {
        let room = self.buffer[self.length..].first_chunk_mut::<SHORT>();
        match room.zip(line[start..].first_chunk::<SHORT>()) {
            Some((room, bytes)) if end - start <= SHORT => {
                *room = *bytes;
                self.length += end - start;
            }
            _ => self.extend(&line[start..end]),
        }
    }

    #[inline(always)]
    fn push(&mut self, byte: u8) {
        match self.buffer.get_mut(self.length) {
            Some(room) => (*room, self.length) = (byte, self.length + 1),
            None => self.extend(&[byte]),
        }
    }

    #[inline(never)]
    fn extend(&mut self, bytes: &[u8]) {
        let end = self.length + bytes.len();
        if self.buffer.len() < end + SHORT {
            self.buffer.resize(end + 16 * SHORT, 0);
        }
        self.buffer[self.length..end].copy_from_slice(bytes);
        self.length = end;
    }

    /// Every kept item is followed by a comma, which the last gives up for the bracket.
    #[inline(always)]
    fn close(&mut self, bracket: u8) {
        self.length -= usize::from(self.buffer[self.length - 1] == b',');
        self.push(bracket);
    }
}

/// Keeps what `tree` wants of an object or of each item of a list, and any other value whole.
fn parts(line: &[u8], at: usize, tree: &Tree, kept: &mut Kept, depth: u32) -> Option<usize> {
    let open = *line.get(at).filter(|_| depth < DEPTH_LIMIT)?;
    let Some(close) = closer(open) else {
        return value(line, at, depth).inspect(|&end| kept.extend(&line[at..end]));
    };
    kept.push(open);
    let end = items(line, at, close, |start| {
        if open == b'[' {
            return parts(line, start, tree, kept, depth + 1).inspect(|_| kept.push(b','));
        }
        let mut is_escaped = false;
        let (key_end, at) = key(line, start, &mut is_escaped)?;
        let end =
            match if is_escaped { Some(&Wanted::Whole) } else { tree.get(&line[start + 1..], key_end - start - 2) } {
                Some(Wanted::Parts(below)) => {
                    kept.copy(line, start, at);
                    parts(line, at, below, kept, depth + 1)?
                }
                wanted => {
                    let end = value(line, at, depth)?;
                    if wanted.is_none() {
                        return Some(end);
                    }
                    kept.copy(line, start, end);
                    end
                }
            };
        kept.push(b',');
        Some(end)
    })?;
    kept.close(close);
    Some(end)
}

#[inline(always)]
fn value(line: &[u8], at: usize, depth: u32) -> Option<usize> {
    match line.get(at)? {
        b'"' => strings::end(line, at, &mut false),
        _ => other_value(line, at, depth),
    }
}

fn other_value(line: &[u8], at: usize, depth: u32) -> Option<usize> {
    let open = *line.get(at).filter(|_| depth < DEPTH_LIMIT)?;
    let Some(close) = closer(open) else { return scalar(line, at) };
    items(line, at, close, |start| {
        let at = if open == b'{' { key(line, start, &mut false)?.1 } else { start };
        value(line, at, depth + 1)
    })
}

#[inline(always)]
fn closer(open: u8) -> Option<u8> {
    match open {
        b'{' => Some(b'}'),
        b'[' => Some(b']'),
        _ => None,
    }
}

#[inline(always)]
fn items(line: &[u8], open: usize, close: u8, mut item: impl FnMut(usize) -> Option<usize>) -> Option<usize> {
    let mut at = space(line, open + 1);
    if *line.get(at)? == close {
        return Some(at + 1);
    }
    loop {
        at = space(line, item(at)?);
        match *line.get(at)? {
            b',' => at = space(line, at + 1),
            byte => return (byte == close).then_some(at + 1),
        }
    }
}

/// Gives the end of the key and the start of its value.
#[inline(always)]
fn key(line: &[u8], at: usize, is_escaped: &mut bool) -> Option<(usize, usize)> {
    line.get(at).filter(|&&byte| byte == b'"')?;
    let end = strings::end(line, at, is_escaped)?;
    let colon = space(line, end);
    (*line.get(colon)? == b':').then(|| (end, space(line, colon + 1)))
}

#[inline(always)]
fn scalar(line: &[u8], start: usize) -> Option<usize> {
    let mut at = match line[start..] {
        [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => return Some(start + 4),
        [b'f', b'a', b'l', b's', b'e', ..] => return Some(start + 5),
        [b'-', ..] => start + 1,
        _ => start,
    };
    at = if *line.get(at)? == b'0' { at + 1 } else { digits(line, at)? };
    if line.get(at) == Some(&b'.') {
        at = digits(line, at + 1)?;
    }
    if matches!(line.get(at), Some(b'e' | b'E')) {
        at = digits(line, at + 1 + usize::from(matches!(line.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

#[inline(always)]
fn digits(line: &[u8], at: usize) -> Option<usize> {
    Some(at + line.get(at..)?.iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > at)
}

#[inline(always)]
fn space(line: &[u8], at: usize) -> usize {
    if line.get(at).is_some_and(|&byte| byte > b' ') { at } else { some_space(line, at) }
}

#[cold]
#[inline(never)]
fn some_space(line: &[u8], at: usize) -> usize {
    at + line[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).count()
}
