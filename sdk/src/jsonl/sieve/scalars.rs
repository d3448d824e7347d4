//! Finding the end of a JSON string or number, and refusing one that is not valid.

use super::vector::{first_stop, is_stop, plain_length};

/// The place after the string whose opening quote is just before `start`.
#[inline(always)]
pub fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    // Most values are names, ids and times.
    match bytes.get(start - 1..)?.first_chunk().and_then(first_stop::<49>) {
        Some(length) if bytes.get(start + length) == Some(&b'"') => Some(start + length + 1),
        _ => long_string_end(bytes, start),
    }
}

#[inline(never)]
fn long_string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut stop = next_stop(bytes, start)?;
    while bytes[stop] != b'"' {
        // Unless this is a control character, which is refused as an escape too, a backslash is before it.
        let mut at = escape_end(bytes, stop)?;
        while bytes[at - 1] == b'\\' {
            at = match *bytes.get(at)? {
                b'"' => return Some(at + 1),
                b'\\' => escape_end(bytes, at + 1)?,
                ..b' ' => return None,
                _ => at + 1,
            };
        }
        stop = next_stop(bytes, at)?;
    }
    Some(stop + 1)
}

/// The first [stop](is_stop) from `at` on.
#[inline(never)]
fn next_stop(bytes: &[u8], at: usize) -> Option<usize> {
    let mut rest = bytes.get(at - 1..)?;
    while let Some(window) = rest.first_chunk::<65>() {
        if let Some(stop) = first_stop(window) {
            return Some(bytes.len() - rest.len() + 1 + stop);
        }
        rest = &rest[64..];
    }
    (bytes.len() - rest.len() + 1..bytes.len()).find(|&at| is_stop(bytes[at - 1], bytes[at]))
}

fn escape_end(bytes: &[u8], letter: usize) -> Option<usize> {
    match bytes.get(letter)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Some(letter + 1),
        b'u' => bytes.get(letter + 1..letter + 5)?.iter().all(u8::is_ascii_hexdigit).then_some(letter + 5),
        _ => None,
    }
}

/// The first `length` of `bytes` as text, if they are valid and have no escape.
#[inline(always)]
pub fn unescaped(bytes: &[u8], length: usize) -> Option<&str> {
    let text = bytes.get(..length)?;
    match bytes.first_chunk() {
        // SAFETY: these bytes have just been found to be ASCII.
        Some(window) if plain_length(window) >= length => Some(unsafe { str::from_utf8_unchecked(text) }),
        _ => any_unescaped(text),
    }
}

#[cold]
#[inline(never)]
fn any_unescaped(text: &[u8]) -> Option<&str> {
    str::from_utf8(text).ok().filter(|_| !text.contains(&b'\\'))
}

/// The value of a valid number, if that is written as digits alone and has at most nineteen, which cannot overflow.
#[inline(always)]
pub fn count(number: &[u8]) -> Option<u64> {
    let add = |sum: u64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + u64::from(digit - b'0'));
    if number.len() < 20 { number.iter().try_fold(0, add) } else { None }
}

/// The place after the number at `start`.
#[inline(always)]
pub fn number_end(bytes: &[u8], start: usize) -> Option<usize> {
    const EACH: u64 = u64::MAX / 0xff;
    // Most are counts of a few digits, which are measured in one word.
    if let Some(&word) = bytes.get(start..)?.first_chunk::<8>() {
        let (word, first) = (u64::from_le_bytes(word), word[0]);
        let values = word ^ (EACH * u64::from(b'0'));
        let length = ((values.wrapping_add(EACH * (0x80 - 10)) | values) & (EACH * 0x80)).trailing_zeros() / 8;
        let is_whole = (1..8).contains(&length) && matches!((word >> (8 * length)) as u8, b',' | b'}');
        if is_whole && (length == 1 || first != b'0') {
            return Some(start + length as usize);
        }
    }
    any_number_end(bytes, start)
}

#[inline(never)]
fn any_number_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + usize::from(*bytes.get(start)? == b'-');
    at = if *bytes.get(at)? == b'0' { at + 1 } else { digits_end(bytes, at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits_end(bytes, at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = digits_end(bytes, at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

fn digits_end(bytes: &[u8], at: usize) -> Option<usize> {
    Some(at + bytes.get(at..)?.iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > at)
}
