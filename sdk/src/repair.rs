//! Getting JSON out of bytes that a strict parser refuses.

use std::borrow::Cow;

use serde::de::IgnoredAny;

/// How many places in a damaged line are tried as the start of a record. Trying all could take quadratic time.
const RESTART_ATTEMPTS: usize = 2000;

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

/// JSON text in which bad UTF-8 and halves of surrogate pairs have become U+FFFD.
pub fn valid_text(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = String::from_utf8_lossy(without_bom(bytes));
    let mut at = 0;
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        match (code_unit(&text, at), code_unit(&text, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 12,
            (Some(0xd800..=0xdfff), _) => {
                text.to_mut().replace_range(at + 2..at + 6, "fffd");
                at += 6;
            }
            _ => at += 2,
        }
    }
    text
}

fn code_unit(text: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
}

/// The whole objects at the start of `bytes`, and what follows them.
pub fn leading_objects(bytes: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let (mut objects, mut rest) = (Vec::new(), bytes);
    loop {
        let start = without_bom(rest).trim_ascii_start();
        let mut values = serde_json::Deserializer::from_slice(start).into_iter::<IgnoredAny>();
        if !start.starts_with(b"{") || !matches!(values.next(), Some(Ok(_))) {
            return (objects, rest);
        }
        let (object, after) = start.split_at(values.byte_offset());
        objects.push(object);
        rest = after;
    }
}

/// The whole records of a line, in order, and whether the line held anything else.
///
/// A writer that dies leaves the start of a record, or a run of NULs, and the next one carries on in the same line.
pub fn salvage(line: &[u8]) -> (Vec<&[u8]>, bool) {
    let mut records = Vec::new();
    let mut damaged = line.contains(&0);
    for piece in line.split(|&byte| byte == 0).filter(|piece| !piece.is_empty()) {
        let (whole, rest) = leading_objects(piece);
        records.extend(whole);
        if !is_blank(rest) {
            damaged = true;
            let after_tear = memchr::memchr_iter(b'{', rest)
                .filter(|&at| rest[at + 1..].trim_ascii_start().starts_with(b"\""))
                .take(RESTART_ATTEMPTS)
                .map(|at| (at, leading_objects(&rest[at..])))
                .find(|(_, (_, rest))| is_blank(rest));
            if let Some((at, (whole, _))) = after_tear {
                // A tear right after a nested object leaves that looking like one more record.
                let is_nested =
                    whole.len() > 1 && matches!(rest[..at].trim_ascii_end().last(), Some(b':' | b'[' | b','));
                records.extend(&whole[usize::from(is_nested)..]);
            }
        }
    }
    (records, damaged)
}

pub fn is_blank(bytes: &[u8]) -> bool {
    without_bom(bytes).trim_ascii().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let mended = valid_text(br#""\ud83d \ud83d\ude00 \\ud83d \ude00""#);
        assert_eq!(mended, r#""\ufffd \ud83d\ude00 \\ud83d \ufffd""#);
    }

    #[test]
    fn a_record_after_a_tear_at_any_byte_is_kept() {
        let (torn, next) = (r#"{"a":{"b":[{"c":"{\"d\":1}"}]},"e":2}"#, r#"{"f":{"g":1}}"#);
        for cut in 1..torn.len() {
            let line = format!("{}{next}", &torn[..cut]);
            assert_eq!(salvage(line.as_bytes()), (vec![next.as_bytes()], true), "{line}");
        }
    }

    #[test]
    fn records_around_nuls_are_kept() {
        assert_eq!(salvage(b"{\"a\":1}\0\0{\"b\":2}"), (vec![&b"{\"a\":1}"[..], b"{\"b\":2}"], true));
    }
}
