//! Ruling sources out natively, so that only candidates are decoded.
//!
//! This may let through a source that has no match, but never holds back one that has.

use std::io::Read;

use regex::bytes::{Match, Regex, RegexBuilder};

use super::pattern::{Pattern, Term};
use crate::model::manifest::TextStorage;

/// How much is read at once: little enough to be searched while it is still in the processor's cache.
const CHUNK: usize = 64 << 10;

/// How much of one chunk is searched again with the next. More than the longest spelling of a [`PIECE`].
const OVERLAP: usize = 512;

/// How many characters of a word are looked for.
const PIECE: usize = 24;

/// The longest JSON key that is recognised as one.
const KEY_LIMIT: usize = 64;

/// How JSON starts the escape of an ASCII character.
const ESCAPE: &[u8] = br"\u00";

/// One bit for each term of a pattern.
pub type Terms = u64;

/// Each thread has its own, since a regex that threads share makes them contend for its scratch space.
#[derive(Clone)]
pub struct Narrower {
    probes: Vec<Option<Probe>>,
    buffer: Vec<u8>,
}

/// Finds the spellings of a term, and [`ESCAPE`], in one pass.
type Probe = Regex;

impl Narrower {
    pub fn new(pattern: &Pattern) -> Self {
        Self { probes: pattern.terms.iter().map(probe).collect(), buffer: Vec::new() }
    }

    pub fn all(&self) -> Terms {
        Terms::MAX >> (Terms::BITS as usize - self.probes.len())
    }

    /// Which terms may occur in what a person would see of this source.
    pub fn terms(&mut self, mut source: impl Read, storage: TextStorage) -> Terms {
        let (is_json, wanted) = (storage == TextStorage::Json, self.all());
        let mut found = self.select(wanted, |probe| probe.is_none());
        self.buffer.resize(OVERLAP + CHUNK, 0);
        let mut kept = 0;
        while found != wanted {
            let end = match source.read(&mut self.buffer[kept..]) {
                Ok(0) => break,
                Ok(length) => kept + length,
                // Decoding will say what is wrong.
                Err(_) => return wanted,
            };
            let bytes = &self.buffer[..end];
            let may_be_seen = |hit: Match| match hit.as_bytes() {
                _ if !is_json => hit.as_bytes() != ESCAPE,
                ESCAPE => may_hide_word(bytes, hit.start()),
                _ => !is_in_key(&bytes[hit.end()..]),
            };
            found |= self
                .select(wanted & !found, |probe| probe.is_some_and(|probe| probe.find_iter(bytes).any(may_be_seen)));
            kept = end.min(OVERLAP);
            self.buffer.copy_within(end - kept..end, 0);
        }
        found
    }

    fn select(&self, among: Terms, test: impl Fn(Option<&Probe>) -> bool) -> Terms {
        let passing =
            self.probes.iter().enumerate().filter(|(bit, probe)| among >> bit & 1 == 1 && test(probe.as_ref()));
        passing.map(|(bit, _)| 1 << bit).sum()
    }
}

/// Whether the escape at `at` stores a word in a way that no probe finds: it is a letter, or colours part of a word.
fn may_hide_word(json: &[u8], at: usize) -> bool {
    let (before, after) = (&json[..at], json.get(at + 6..).unwrap_or_default());
    let digits = json.get(at + 4..at + 6).and_then(|digits| std::str::from_utf8(digits).ok());
    match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
        Some(0x1b) => {
            let follows_word = matches!(before, [.., first, last] if *first != b'\\' && last.is_ascii_alphanumeric());
            let mut text = after.iter().take(KEY_LIMIT).skip_while(|byte| !byte.is_ascii_alphabetic()).skip(1);
            follows_word && text.next().is_some_and(u8::is_ascii_alphanumeric)
        }
        code => code.is_some_and(|code| code.is_ascii_alphanumeric()),
    }
}

/// Whether the text before `rest` lies in a JSON key. A quote inside a string is escaped, so only a key ends in `":`.
fn is_in_key(rest: &[u8]) -> bool {
    let name =
        rest.iter().take(KEY_LIMIT).take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count();
    rest[name..].strip_prefix(b"\"").is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"))
}

fn probe(term: &Term) -> Option<Probe> {
    let pieces: Vec<&str> = term.starts.as_ref()?.iter().map(|start| piece(start)).collect::<Option<_>>()?;
    let spell = |piece: &&str| piece.chars().take(PIECE).map(spellings).collect::<String>();
    let source = pieces.iter().map(spell).collect::<Vec<_>>().join("|");
    RegexBuilder::new(&format!(r"(?i:{source})|\\u00")).build().ok()
}

/// The longest run of a word that is sure to be stored in one piece. Punctuation is what gets escaped or put between
/// the parts of a path, and U+FFFD stands for bytes that are stored as something else.
fn piece(word: &str) -> Option<&str> {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || (!c.is_ascii() && !c.is_whitespace() && c != '\u{fffd}');
    word.split(|c| !is_kept(c)).max_by_key(|run| run.len()).filter(|run| !run.is_empty())
}

/// A regex for a character as it is, as JSON escapes it, and as an address does, in any of its cases.
fn spellings(c: char) -> String {
    if c.is_ascii() {
        return c.to_string();
    }
    let mut cases = regex_syntax::hir::ClassUnicode::new([regex_syntax::hir::ClassUnicodeRange::new(c, c)]);
    cases.case_fold_simple();
    let escapes = cases.iter().flat_map(|range| range.start()..=range.end()).map(|case| {
        // JSON inside a JSON string has its backslashes doubled.
        let json: String = case.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\?\\u{unit:04x}")).collect();
        let address: String = case.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
        format!("|{json}|{address}")
    });
    format!("(?:{c}{})", escapes.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(words: &str, json: &str) -> bool {
        let mut narrower = Narrower::new(&Pattern::new(words, crate::query::search::Syntax::Words).unwrap());
        narrower.terms(json.as_bytes(), TextStorage::Json) == narrower.all()
    }

    #[test]
    fn text_passes_however_it_is_escaped() {
        assert!(passes("CAFÉ", r#"{"a":"caf\u00e9"}"#));
        assert!(passes("日本😀", r#"{"a":"{\"b\":\"\\u65e5\\u672C\\ud83d\\ude00\"}"}"#));
        assert!(passes(r#"say("hi")"#, r#"{"a":"say(\"hi\")"}"#));
        assert!(passes("<cart>", r#"{"a":"\u003cc\u0061rt\u003e"}"#));
        assert!(passes("error", r#"{"a":"\u001b[31merr\u001b[m\u001b[Kor"}"#));
        assert!(passes("needle", &format!("{}needle", " ".repeat(OVERLAP + CHUNK - 3))));
    }

    #[test]
    fn keys_and_missing_words_do_not() {
        assert!(!passes("time", r#"{"timestamp" : 1}"#));
        assert!(passes("time", r#"{"a":"{\"timestamp\": 1}"}"#));
        assert!(!passes("cart total", r#"{"a":"cart"}"#));
    }
}
