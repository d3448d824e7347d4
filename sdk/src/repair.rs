//! Getting JSON out of bytes that a strict parser refuses.

use std::borrow::Cow;

use serde::de::IgnoredAny;

/// How deeply objects and lists may nest. serde_json refuses more.
const DEPTH_LIMIT: usize = 127;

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

/// JSON text in which numbers such as `5.0` have become integers, if it has any.
pub fn whole_numbers(json: &str) -> Option<String> {
    let (bytes, mut mended) = (json.as_bytes(), String::new());
    let (mut at, mut copied, mut in_string) = (0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'"' => in_string = !in_string,
            b'.' if !in_string => {
                let end = at + 1 + bytes[at + 1..].iter().take_while(|&&digit| digit == b'0').count();
                if !bytes.get(end).is_some_and(u8::is_ascii_alphanumeric) {
                    mended += &json[copied..at];
                    copied = end;
                }
            }
            _ => {}
        }
        at += 1;
    }
    (copied > 0).then(|| mended + &json[copied..])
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
            records.extend(trailing_objects(rest).iter().rev());
        }
    }
    (records, damaged)
}

/// The torn object at the start of a line, cut back to its last whole member and closed. Empty if it has none.
pub fn whole_members(line: &[u8]) -> String {
    let line = line.trim_ascii_end();
    let later_records: usize = trailing_objects(line).iter().map(|record| record.len()).sum();
    let text = valid_text(&line[..line.len() - later_records]);
    let error = serde_json::from_str::<IgnoredAny>(&text).err().filter(|error| !error.is_eof());
    let sound = error.map_or(text.len(), |error| error.column().saturating_sub(1));
    let (mut in_string, mut is_escaped) = (false, false);
    // What closes the open objects and lists, innermost first; and the same at the last comma.
    let (mut closers, mut end, mut closers_at_end) = (String::new(), 0, String::new());
    for (at, byte) in text.bytes().enumerate().take(sound) {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' if closers.len() == DEPTH_LIMIT => break,
            b'{' => closers.insert(0, '}'),
            b'[' => closers.insert(0, ']'),
            b'}' | b']' if !closers.is_empty() => drop(closers.remove(0)),
            b',' => (end, closers_at_end) = (at, closers.clone()),
            _ => {}
        }
    }
    [&text[..end], &closers_at_end].concat()
}

/// The whole objects at the end of `bytes`, last first.
fn trailing_objects(mut bytes: &[u8]) -> Vec<&[u8]> {
    let mut objects = Vec::new();
    while let Some(start) = last_object_start(bytes.trim_ascii_end())
        && bytes[start + 1..].trim_ascii_start().starts_with(b"\"")
        && let [object] = leading_objects(&bytes[start..]).0[..]
    {
        objects.push(object);
        bytes = &bytes[..start];
    }
    // A tear right after a nested object leaves that looking like one more record.
    if objects.len() > 1 && matches!(bytes.trim_ascii_end().last(), Some(b':' | b'[' | b',')) {
        objects.pop();
    }
    objects
}

/// The brace that matches a final `}`. Only from the end can strings be told from the rest in a torn line.
fn last_object_start(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string) = (0_usize, false);
    let is_escaped = |at: usize| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    (0..bytes.strip_suffix(b"}")?.len()).rfind(|&at| {
        match bytes[at] {
            b'"' if !is_escaped(at) => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 0 => return true,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        false
    })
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
    fn only_whole_numbers_lose_their_fraction() {
        let mended = whole_numbers(r#"[5.0, 10.00,1.05,1.0e3,"\" 2.0 \\",3.0]"#);
        assert_eq!(mended.unwrap(), r#"[5, 10,1.05,1.0e3,"\" 2.0 \\",3]"#);
        assert_eq!(whole_numbers("[0.5]"), None);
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
    fn a_tear_at_any_byte_leaves_only_members_that_were_whole() {
        let whole = r#"{"a":"é,\"}","b":{"c":[1,23],"d":"x"},"e":45}"#;
        let expected = [
            "",
            r#"{"a":"é,\"}"}"#,
            r#"{"a":"é,\"}","b":{"c":[1]}}"#,
            r#"{"a":"é,\"}","b":{"c":[1,23]}}"#,
            r#"{"a":"é,\"}","b":{"c":[1,23],"d":"x"}}"#,
        ];
        for after in ["", "\r", "\0\0,1,", r#"{"f":1,"g":2}"#] {
            let mut left: Vec<_> = (1..whole.len())
                .map(|cut| whole_members(&[&whole.as_bytes()[..cut], after.as_bytes()].concat()))
                .collect();
            left.sort_by_key(String::len);
            left.dedup();
            assert_eq!(left, expected, "before {after:?}");
        }
    }

    #[test]
    fn records_around_nuls_are_kept() {
        assert_eq!(salvage(b"{\"a\":1}\0\0{\"b\":2}"), (vec![&b"{\"a\":1}"[..], b"{\"b\":2}"], true));
    }
}
