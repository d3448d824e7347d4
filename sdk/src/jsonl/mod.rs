//! Files of one JSON record a line.
//!
//! The reader carries on where the last scan stopped, keeps every whole record of a damaged file and reports the
//! damage. A byte-order mark, CRLF, blank lines, bad UTF-8 and an unfinished last line are not damage.

mod damage;
mod header;
mod layout;
mod sieve;
#[cfg(test)]
mod tests;
mod values;

use std::io::Read;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::lines::{self, Input, RawLine};
use crate::{Error, Recorder, Result, Source, repair};
use damage::Damage;
pub use header::{cwd_of_neighbours, torn_header};
pub use layout::{Layout, read_with_header};
pub use sieve::{Fields, Labels, Sieve};
pub use values::{Content, Text};

/// One record.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    bytes: &'a [u8],
    /// See [`RawLine::padded`].
    padded: &'a [u8],
}

impl<'a> Line<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, padded: bytes }
    }

    /// Parses the record. Do this before recording anything: after an error the line is mended and offered again.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        // Checked at once, which is faster than string by string.
        let text = str::from_utf8(self.bytes).map_err(<serde_json::Error as serde::de::Error>::custom)?;
        Ok(serde_json::from_str(text)?)
    }

    /// What to return for a record of a kind that the adapter does not know.
    ///
    /// Such records are passed over, but a file that has little else is reported as not understood.
    pub fn unknown(self) -> Result<()> {
        Err(Error::UnknownRecord)
    }
}

/// Calls `each` with the records that the last scan has not seen.
///
/// `State` is whatever `each` must remember from one record to the next. It is stored between scans in a compact
/// form that has no field names, so it should be small and cannot hold a `serde_json::Value`.
pub fn read<State: Default + Serialize + DeserializeOwned>(
    source: &Source,
    out: &mut Recorder,
    mut each: impl FnMut(&mut State, Line, &mut Recorder) -> Result<()>,
) -> Result<()> {
    let (mut reader, mut state): (Reader, State) = out.resume().unwrap_or_default();
    if let Some(offset) = out.tail_of(&source.path) {
        // The first line may be a header, without which the rest means little.
        let mut header = crate::live::first_lines(&source.path).next().unwrap_or_default();
        header.push(b'\n');
        reader.run(Input::Stream(&mut &header[..]), out, &mut |line, out| each(&mut state, line, out))?;
        reader.offset = reader.offset.max(offset);
    }
    let mut excerpt = out.take_excerpt(&source.path).map(std::io::Cursor::new);
    let input = match &mut excerpt {
        Some(excerpt) => Input::Stream(excerpt),
        None => Input::File { path: &source.path, offset: reader.offset },
    };
    reader.run(input, out, &mut |line, out| each(&mut state, line, out))?;
    out.save(&(reader, state))
}

/// As [`read`], for a stream that is always read from its start, such as a decompressed file.
pub fn read_stream<State: Default>(
    mut stream: impl Read,
    out: &mut Recorder,
    mut each: impl FnMut(&mut State, Line, &mut Recorder) -> Result<()>,
) -> Result<()> {
    let mut state = State::default();
    let mut reader = Reader::default();
    if let Err(error) = reader.run(Input::Stream(&mut stream), out, &mut |line, out| each(&mut state, line, out)) {
        reader.damage.report(out);
        out.damaged(&format!("nothing after line {} can be read: {error}", reader.lines), "");
    }
    Ok(())
}

type Each<'a> = dyn FnMut(Line, &mut Recorder) -> Result<()> + 'a;

#[derive(Default, Serialize, Deserialize)]
struct Reader {
    /// The first byte that is not accounted for.
    offset: u64,
    /// How many lines have ended.
    lines: u64,
    damage: Damage,
}

impl Reader {
    fn run(&mut self, input: Input, out: &mut Recorder, each: &mut Each) -> Result<()> {
        let mut damaged_end = None;
        lines::split(input, |line| {
            if line.ended {
                self.line(&line, out, each);
            } else {
                damaged_end = self.last_line(&line, out, each);
            }
            Ok(())
        })?;
        self.damage.has_content |= out.has_content();
        // The end is read again next time, so its damage is reported without being stored.
        let mut damage = self.damage.clone();
        if let Some(excerpt) = damaged_end {
            damage.torn(self.lines + 1, &excerpt, out);
        }
        damage.report(out);
        Ok(())
    }

    fn line(&mut self, line: &RawLine, out: &mut Recorder, each: &mut Each) {
        if line.shortened {
            self.damage.shortened(self.lines + 1, out);
        }
        let outcome = line.bytes.starts_with(b"{").then(|| each(Line { bytes: line.bytes, padded: line.padded }, out));
        match outcome {
            None | Some(Err(Error::Json(_))) => {
                let (records, is_damaged) = repair::salvage(line.bytes);
                self.mended(&records, out, each);
                if is_damaged {
                    self.damage.torn(self.lines + 1, line.bytes, out);
                }
            }
            Some(outcome) => self.damage.record(self.lines + 1, line.bytes, outcome, out),
        }
        self.offset += line.length + 1;
        self.lines += 1;
    }

    /// Takes the whole records of a line that has no newline yet. Gives the rest if no writer can be finishing it.
    fn last_line(&mut self, line: &RawLine, out: &mut Recorder, each: &mut Each) -> Option<Vec<u8>> {
        let (records, rest) = match repair::leading_objects(line.bytes) {
            // Where the rest of a shortened line starts in the file is not known.
            (_, rest) if line.shortened && !repair::is_blank(rest) => (Vec::new(), line.bytes),
            split => split,
        };
        if !records.is_empty() {
            if line.shortened {
                self.damage.shortened(self.lines + 1, out);
            }
            self.mended(&records, out, each);
            self.offset += line.length - rest.len() as u64;
        }
        let start = repair::without_bom(rest).trim_ascii_start();
        let may_be_unfinished = start.starts_with(b"{") || b"\xef\xbb\xbf".starts_with(start);
        let is_endless = line.shortened && records.is_empty();
        (!may_be_unfinished || is_endless || rest.contains(&0)).then(|| rest[..rest.len().min(200)].to_vec())
    }

    fn mended(&mut self, records: &[&[u8]], out: &mut Recorder, each: &mut Each) {
        for record in records {
            let text = repair::valid_text(record);
            let mut outcome = each(Line::new(text.as_bytes()), out);
            if let Err(Error::Json(_)) = outcome
                && let Some(text) = repair::whole_numbers(&text)
            {
                outcome = each(Line::new(text.as_bytes()), out);
            }
            self.damage.record(self.lines + 1, record, outcome, out);
        }
    }
}
