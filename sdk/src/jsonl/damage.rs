//! What was wrong with a file's lines, remembered from scan to scan and put into words.

use serde::{Deserialize, Serialize};

use crate::lines::LINE_LIMIT;
use crate::{Error, Recorder, Result};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Damage {
    torn: Lines,
    shortened: Lines,
    misshapen: Lines,
    /// Why the first misshapen record was refused.
    cause: String,
    known: u64,
    unknown: u64,
    pub has_content: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Lines {
    first: u64,
    count: u64,
}

impl Lines {
    fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first = line;
        }
        self.count += 1;
    }

    fn subject(&self) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("line {} is", self.first)),
            count => Some(format!("line {} and {} more are", self.first, count - 1)),
        }
    }
}

impl Damage {
    #[inline(always)]
    pub fn record(&mut self, line: u64, bytes: &[u8], outcome: Result<()>, out: &mut Recorder) {
        match outcome {
            Ok(()) => self.known += 1,
            Err(Error::UnknownRecord) => self.unknown += 1,
            Err(error) => self.misshapen(line, bytes, &error, out),
        }
    }

    #[cold]
    fn misshapen(&mut self, line: u64, bytes: &[u8], error: &Error, out: &mut Recorder) {
        let message = error.to_string();
        // serde_json counts lines within the record, which would contradict the line named here.
        let cause = message.split(" at line ").next().unwrap_or_default();
        if self.misshapen.count == 0 {
            self.cause = cause.chars().take(200).collect();
        }
        self.misshapen.add(line);
        out.show_damage(|| format!("line {line} is not understood: {cause}"), bytes);
    }

    pub fn torn(&mut self, line: u64, bytes: &[u8], out: &mut Recorder) {
        self.torn.add(line);
        out.show_damage(|| format!("line {line} is damaged"), bytes);
    }

    pub fn shortened(&mut self, line: u64, out: &mut Recorder) {
        self.shortened.add(line);
        out.show_damage(|| format!("line {line} is over {} MiB and was cut", LINE_LIMIT >> 20), b"");
    }

    pub fn report(&self, out: &mut Recorder) {
        if let Some(lines) = self.torn.subject() {
            out.warn(&format!("{lines} damaged; every whole record was read"));
        }
        if let Some(lines) = self.shortened.subject() {
            out.warn(&format!("{lines} over the limit of {} MiB; the long texts there were cut", LINE_LIMIT >> 20));
        }
        if let Some(lines) = self.misshapen.subject() {
            out.warn(&format!("{lines} not understood ({})", self.cause));
        }
        // A few unknown records beside a header are bookkeeping. Many, and no conversation, are a new format.
        let is_mostly_unknown = !self.has_content && self.unknown > self.known.max(2);
        if self.unknown > 0 && (self.known == 0 || is_mostly_unknown) {
            out.warn(&format!("{} records are not understood; the format may be newer than the adapter", self.unknown));
        }
    }
}
