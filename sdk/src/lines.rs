//! Splitting a file of any size into lines, in bounded memory.

use std::io::Read;
use std::ops::ControlFlow;

use crate::{Error, Result, files, repair};

/// The longest line that is kept whole. Real ones reach a few MiB, with images. Lower in the SDK's own tests.
pub(crate) const LINE_LIMIT: usize = if cfg!(test) { 1 << 20 } else { 32 << 20 };

/// Small enough to stay in the processor's cache between the host's copy and the parse.
const CHUNK: u32 = 128 << 10;

/// How much of each string, and of a line of plain text, is kept when the line is over the limit.
const KEPT: usize = 64 << 10;

/// From this length on, a line gets room up to the limit. Growing by steps would leave a copy behind at each.
const LONG: usize = LINE_LIMIT / 8;

/// Where bytes come from.
pub(crate) enum Input<'a> {
    File { path: &'a str, offset: u64 },
    Stream(&'a mut dyn Read),
}

impl Input<'_> {
    fn next_chunk(&mut self) -> Result<Vec<u8>> {
        match self {
            Self::File { path, offset } => {
                let chunk = files::read_at(path, *offset, CHUNK)?;
                *offset += chunk.len() as u64;
                Ok(chunk)
            }
            Self::Stream(stream) => {
                let mut chunk = vec![0; CHUNK as usize];
                let length = stream.read(&mut chunk).map_err(|error| error.to_string())?;
                chunk.truncate(length);
                Ok(chunk)
            }
        }
    }
}

/// A line without its newline.
pub(crate) struct RawLine<'a> {
    pub bytes: &'a [u8],
    /// `bytes`, then perhaps the newline and what follows it, so that they can be read in blocks to their end.
    pub padded: &'a [u8],
    /// What it takes up in the file.
    pub length: u64,
    /// It was over the limit, and `bytes` is what [`Shortener`] left.
    pub shortened: bool,
    /// False for what follows the last newline.
    pub ended: bool,
}

pub(crate) fn split(mut input: Input, mut each: impl FnMut(RawLine) -> Result<()>) -> Result<()> {
    let mut partial = Partial::default();
    loop {
        let chunk = input.next_chunk()?;
        if chunk.is_empty() {
            return if partial.length == 0 { Ok(()) } else { each(partial.line(false)) };
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &chunk) {
            let bytes = &chunk[start..end];
            if partial.length == 0 {
                each(RawLine {
                    bytes,
                    padded: &chunk[start..],
                    length: bytes.len() as u64,
                    shortened: false,
                    ended: true,
                })?;
            } else {
                partial.push(bytes);
                each(partial.line(true))?;
                partial.clear();
            }
            start = end + 1;
        }
        partial.push(&chunk[start..]);
    }
}

/// A line that spans chunks.
#[derive(Default)]
struct Partial {
    bytes: Vec<u8>,
    length: u64,
    shortener: Option<Shortener>,
}

impl Partial {
    fn push(&mut self, more: &[u8]) {
        self.length += more.len() as u64;
        if self.shortener.is_none() && self.length > LINE_LIMIT as u64 {
            let whole = std::mem::take(&mut self.bytes);
            self.shortener.insert(Shortener::default()).push(&whole, &mut self.bytes, LINE_LIMIT / 2);
        }
        match &mut self.shortener {
            Some(shortener) => shortener.push(more, &mut self.bytes, LINE_LIMIT / 2),
            None => {
                if self.bytes.len() > LONG {
                    self.bytes.reserve_exact(LINE_LIMIT - self.bytes.len());
                }
                self.bytes.extend_from_slice(more);
            }
        }
    }

    fn line(&self, ended: bool) -> RawLine<'_> {
        RawLine {
            bytes: &self.bytes,
            padded: &self.bytes,
            length: self.length,
            shortened: self.shortener.is_some(),
            ended,
        }
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.length = 0;
        self.shortener = None;
    }
}

/// Copies JSON while cutting its long strings, so that a huge record still counts.
#[derive(Default)]
struct Shortener {
    /// How long the open string is so far.
    string: Option<usize>,
    escaped: bool,
    /// How much of a `\uXXXX` is still to come; a cut must not fall inside one.
    digits: u8,
    cutting: bool,
}

impl Shortener {
    fn push(&mut self, bytes: &[u8], kept: &mut Vec<u8>, limit: usize) {
        for &byte in bytes {
            if kept.len() >= limit {
                return;
            }
            match self.string {
                // A run of NULs ends whatever was open, and one stands for all.
                _ if byte == 0 && kept.last() == Some(&0) => continue,
                _ if byte == 0 => *self = Self::default(),
                None => self.string = (byte == b'"').then_some(0),
                Some(_) if self.escaped => (self.escaped, self.digits) = (false, if byte == b'u' { 4 } else { 0 }),
                Some(_) if byte == b'"' => *self = Self::default(),
                Some(length) => {
                    if length >= KEPT && self.digits == 0 && !self.cutting {
                        self.cutting = true;
                        kept.extend_from_slice("… [cut]".as_bytes());
                    }
                    (self.string, self.escaped) = (Some(length + 1), byte == b'\\');
                    self.digits = self.digits.saturating_sub(1);
                }
            }
            if !self.cutting {
                kept.push(byte);
            }
        }
    }
}

/// A JSON file with its long strings cut, and whether it had any. `None` if it still reaches `limit` bytes.
pub(crate) fn shortened(path: &str, limit: usize) -> Result<Option<(Vec<u8>, bool)>> {
    let (mut input, mut shortener) = (Input::File { path, offset: 0 }, Shortener::default());
    let (mut kept, mut length) = (Vec::new(), 0);
    while kept.len() < limit {
        let chunk = input.next_chunk()?;
        if chunk.is_empty() {
            let is_cut = kept.len() as u64 != length;
            return Ok(Some((kept, is_cut)));
        }
        length += chunk.len() as u64;
        shortener.push(&chunk, &mut kept, limit);
    }
    Ok(None)
}

/// One line of a text file.
#[non_exhaustive]
pub struct TextLine<'a> {
    /// Without its line ending or a byte-order mark.
    pub text: &'a str,
    /// Where the line starts in the file.
    pub offset: u64,
    /// False for a last line that has no newline yet.
    pub ended: bool,
    /// The line was over 32 MiB, and this is only its start.
    pub cut: bool,
}

/// Calls `each` with the lines of a text file, from the byte `offset` on, until it breaks or fails.
pub fn read(path: &str, mut offset: u64, mut each: impl FnMut(TextLine) -> Result<ControlFlow<()>>) -> Result<()> {
    let mut is_stopped = false;
    let outcome = split(Input::File { path, offset }, |line| {
        let bytes = if line.shortened { &line.bytes[..line.bytes.len().min(KEPT)] } else { line.bytes };
        let text = String::from_utf8_lossy(repair::without_bom(bytes.strip_suffix(b"\r").unwrap_or(bytes)));
        is_stopped = each(TextLine { text: &text, offset, ended: line.ended, cut: line.shortened })?.is_break();
        offset += line.length + 1;
        // Only an error stops `split`, which keeps a second test out of every scan's inner loop.
        if is_stopped { Err(Error::Unfinished) } else { Ok(()) }
    });
    if is_stopped { Ok(()) } else { outcome }
}
