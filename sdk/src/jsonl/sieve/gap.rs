//! The grammar of JSON, one gap at a time.
//!
//! A gap is all that lies between two strings or numbers that are values: punctuation, keys, `true`, `false` and `null`.

use super::{Selection, scalars};

/// Deeper lines are left to serde_json, which has the same limit for what it keeps.
const DEPTH_LIMIT: usize = 128;

/// Lines with a longer gap are left to serde_json too, since a gap is copied to be remembered.
const LENGTH_LIMIT: usize = 64 << 10;

/// What is let through of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wanted {
    Nothing,
    Whole,
    /// The paths that start like this, of an object or of each item of a list. Any other value whole.
    Parts(&'static str),
    /// Nothing, but it is the text with this index among the labels.
    Text(u8),
    /// Nothing, but it is the count with this index.
    Count(u8),
    /// Nothing, but it has the labels whose paths start like this.
    Labels(&'static str),
}

impl Wanted {
    pub fn is_kept(self) -> bool {
        matches!(self, Self::Whole | Self::Parts(_))
    }

    /// A value of a type that labels do not expect is left to the parser.
    fn may_start_with(self, byte: u8) -> bool {
        match self {
            Self::Text(_) => matches!(byte, b'n' | b'"'),
            Self::Count(_) => matches!(byte, b'n' | b'0'..=b'9'),
            Self::Labels(_) => matches!(byte, b'n' | b'{' | b'['),
            _ => true,
        }
    }
}

/// An object or list that is open.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Level {
    closer: u8,
    wanted: Wanted,
    has_kept_item: bool,
}

/// What follows a gap.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    /// Its opening quote is the gap's last byte.
    String,
    Number,
    End,
}

pub struct Gap {
    pub length: usize,
    /// What is let through of the gap itself.
    pub kept: Vec<u8>,
    pub next: Next,
    /// What is let through of the value that follows.
    pub wanted: Wanted,
}

/// The gap that `rest` starts with, if it is valid inside `levels`, which it updates. With none, a line starts.
pub fn read(rest: &[u8], levels: &mut Vec<Level>, selection: Selection) -> Option<Gap> {
    let mut reader = Reader { rest, at: 0, kept: Vec::new(), levels, selection };
    let (next, wanted) = reader.run()?;
    Some(Gap { length: reader.at, kept: reader.kept, next, wanted })
}

struct Reader<'a> {
    rest: &'a [u8],
    at: usize,
    kept: Vec<u8>,
    levels: &'a mut Vec<Level>,
    selection: Selection,
}

impl Reader<'_> {
    fn run(&mut self) -> Option<(Next, Wanted)> {
        // What is wanted of the value that must come next, if one must.
        let mut due = if self.levels.is_empty() { self.open(self.selection.within(""))? } else { None };
        loop {
            let byte = self.peek();
            due = match (due, byte) {
                _ if self.at > LENGTH_LIMIT => return None,
                (None, None) if self.levels.is_empty() => return Some((Next::End, Wanted::Nothing)),
                (None, _) => self.after_value()?,
                (Some(wanted), Some(byte)) if !wanted.may_start_with(byte) => return None,
                (Some(wanted), Some(b'"')) => {
                    self.take(1, wanted);
                    return Some((Next::String, wanted));
                }
                (Some(wanted), Some(b'-' | b'0'..=b'9')) => return Some((Next::Number, wanted)),
                (Some(wanted), Some(b'{' | b'[')) => self.open(wanted)?,
                (Some(wanted), _) => self.word(wanted).map(|()| None)?,
            };
        }
    }

    fn open(&mut self, wanted: Wanted) -> Option<Option<Wanted>> {
        let closer = match self.peek().filter(|_| self.levels.len() < DEPTH_LIMIT)? {
            b'{' => b'}',
            b'[' => b']',
            _ => return None,
        };
        self.take(1, wanted);
        self.levels.push(Level { closer, wanted, has_kept_item: false });
        if self.peek()? == closer { Some(None) } else { self.item().map(Some) }
    }

    fn after_value(&mut self) -> Option<Option<Wanted>> {
        let byte = self.peek()?;
        if byte == b',' {
            self.at += 1;
            return self.item().map(Some);
        }
        let level = self.levels.pop().filter(|level| level.closer == byte)?;
        self.take(1, level.wanted);
        Some(None)
    }

    /// Reads up to the value of the next item or member, and says what is wanted of that.
    fn item(&mut self) -> Option<Wanted> {
        let level = *self.levels.last()?;
        let key = if level.closer == b'}' { self.key()? } else { 0..0 };
        let wanted = match (level.wanted, &self.rest[key.clone()]) {
            (Wanted::Parts(parent) | Wanted::Labels(parent), [b'"', name @ .., b'"']) => {
                self.selection.member(parent, name)?
            }
            (wanted, _) => wanted,
        };
        if wanted.is_kept() {
            if std::mem::replace(&mut self.levels.last_mut()?.has_kept_item, true) {
                self.kept.push(b',');
            }
            if !key.is_empty() {
                self.kept.extend_from_slice(&self.rest[key]);
                self.kept.push(b':');
            }
        }
        Some(wanted)
    }

    /// Reads a key and its colon, and gives the place of the key with its quotes.
    fn key(&mut self) -> Option<std::ops::Range<usize>> {
        self.peek().filter(|&byte| byte == b'"')?;
        let key = self.at..scalars::string_end(self.rest, self.at + 1).filter(|&end| end <= LENGTH_LIMIT)?;
        self.at = key.end;
        self.peek().filter(|&byte| byte == b':')?;
        self.at += 1;
        Some(key)
    }

    fn word(&mut self, wanted: Wanted) -> Option<()> {
        let word = ["null", "true", "false"].iter().find(|word| self.rest[self.at..].starts_with(word.as_bytes()))?;
        self.take(word.len(), wanted);
        Some(())
    }

    fn take(&mut self, length: usize, wanted: Wanted) {
        if wanted.is_kept() {
            self.kept.extend_from_slice(&self.rest[self.at..][..length]);
        }
        self.at += length;
    }

    /// Passes over any white space.
    #[inline(never)]
    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest[self.at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).count();
        self.rest.get(self.at).copied()
    }
}
