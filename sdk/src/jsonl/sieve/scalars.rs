//! Finding the end of a JSON string or number, and refusing one that is not valid.

use super::vector::{LONG, first_stop, is_stop, plain_length};

/// The place after the string whose opening quote is just before `start`.
#[inline(always)]
pub fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    match plain(bytes.get(start..)?) {
        Some(text) => Some(start + text.len() + 1),
        None => long_string_end(bytes, start),
    }
}

/// The text of that string, if it is valid and has no escape.
#[inline(always)]
pub fn unescaped(bytes: &[u8], start: usize) -> Option<&str> {
    plain(bytes.get(start..)?).or_else(|| any_unescaped(bytes, start))
}

/// What comes before the closing quote, if that is short and ASCII, as names, ids and times are.
#[inline(always)]
fn plain(bytes: &[u8]) -> Option<&str> {
    let (text, [b'"', ..]) = bytes.split_at_checked(plain_length(bytes.first_chunk()?))? else { return None };
    // SAFETY: these bytes have just been found to be ASCII.
    Some(unsafe { str::from_utf8_unchecked(text) })
}

#[cold]
#[inline(never)]
fn any_unescaped(bytes: &[u8], start: usize) -> Option<&str> {
    let text = &bytes[start..long_string_end(bytes, start)? - 1];
    str::from_utf8(text).ok().filter(|_| !text.contains(&b'\\'))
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
    while let Some(window) = rest.first_chunk() {
        if let Some(stop) = first_stop(window) {
            return Some(bytes.len() - rest.len() + 1 + stop);
        }
        rest = &rest[LONG..];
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

/// The place after the number at `start`.
#[inline(always)]
pub fn number_end(bytes: &[u8], start: usize) -> Option<usize> {
    match few_digits(bytes.get(start..)?) {
        Some((_, length)) => Some(start + length),
        None => any_number_end(bytes, start),
    }
}

/// The value of that number and the place after it, if it is written as digits alone and fits.
#[inline(always)]
pub fn count(bytes: &[u8], start: usize) -> Option<(u64, usize)> {
    let Some((digits, length)) = few_digits(bytes.get(start..)?) else { return any_count(bytes, start) };
    // Neighbours are joined: digits into pairs, those into fours, and those into one.
    let join =
        |parts: u64, bits: u32, base: u64, mask: u64| (parts.wrapping_mul(base).wrapping_add(parts >> bits)) & mask;
    let pairs = join(digits << (64 - 8 * length), 8, 10, 0x00ff_00ff_00ff_00ff);
    Some((join(join(pairs, 16, 100, 0x0000_ffff_0000_ffff), 32, 10_000, 0xffff_ffff), start + length))
}

/// Most numbers are counts of up to seven digits. Gives a word with the value of one in each byte, and how many they are.
#[inline(always)]
fn few_digits(bytes: &[u8]) -> Option<(u64, usize)> {
    const EACH: u64 = u64::MAX / 0xff;
    let word = u64::from_le_bytes(*bytes.first_chunk()?);
    let digits = word ^ (EACH * u64::from(b'0'));
    let length = ((digits.wrapping_add(EACH * (0x80 - 10)) | digits) & (EACH * 0x80)).trailing_zeros() as usize / 8;
    let is_whole = (1..8).contains(&length) && matches!((word >> (8 * length)) as u8, b',' | b'}');
    (is_whole && (length == 1 || digits as u8 != 0)).then_some((digits, length))
}

#[inline(never)]
fn any_count(bytes: &[u8], start: usize) -> Option<(u64, usize)> {
    let end = any_number_end(bytes, start)?;
    Some((str::from_utf8(&bytes[start..end]).ok()?.parse().ok()?, end))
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
