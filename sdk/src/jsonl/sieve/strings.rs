//! Finding the end of a JSON string, sixteen bytes at a time.

/// The first place from `at` on that needs a closer look, if the byte before `at` is not an escaped backslash.
///
/// That is a quote, a control character, or the letter of an escape other than the common `\n`, `\t` and `\"`.
#[inline(always)]
fn next_stop(bytes: &[u8], mut at: usize) -> Option<usize> {
    // Keys and many values are short.
    if let Some(window) = bytes.get(at - 1..)?.first_chunk() {
        match stops(window) {
            0 => at += 16,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    while let Some(block) = bytes.get(at - 1..)?.first_chunk::<65>() {
        let part = |start: usize| block[start..].first_chunk().map_or(0, |window| u64::from(stops(window)) << start);
        match part(0) | part(16) | part(32) | part(48) {
            0 => at += 64,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    while let Some(window) = bytes.get(at - 1..)?.first_chunk() {
        match stops(window) {
            0 => at += 16,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    (at..bytes.len()).find(|&at| is_stop(bytes[at - 1], bytes[at]))
}

/// The place after the string whose opening quote is at `start`. Sets `has_rare_escape` if it meets one.
#[inline(always)]
pub fn end(bytes: &[u8], start: usize, has_rare_escape: &mut bool) -> Option<usize> {
    let stop = next_stop(bytes, start + 1)?;
    if bytes[stop] == b'"' {
        return Some(stop + 1);
    }
    *has_rare_escape = true;
    end_from_stop(bytes, stop)
}

#[inline(never)]
fn end_from_stop(bytes: &[u8], mut stop: usize) -> Option<usize> {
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

fn escape_end(bytes: &[u8], letter: usize) -> Option<usize> {
    match bytes.get(letter)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Some(letter + 1),
        b'u' => bytes.get(letter + 1..letter + 5)?.iter().all(u8::is_ascii_hexdigit).then_some(letter + 5),
        _ => None,
    }
}

fn is_stop(before: u8, byte: u8) -> bool {
    byte < b' ' || (byte == b'"') != (before == b'\\' && byte != b'n' && byte != b't')
}

/// One bit for each of the last sixteen bytes that [`is_stop`].
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[inline(always)]
fn stops(window: &[u8; 17]) -> u16 {
    use std::arch::wasm32::*;

    // SAFETY: both loads lie within the window, and `v128_load` needs no alignment.
    let (before, bytes) = unsafe { (v128_load(window.as_ptr().cast()), v128_load(window[1..].as_ptr().cast())) };
    let is = |bytes, byte| u8x16_eq(bytes, u8x16_splat(byte));
    let escaped = v128_andnot(is(before, b'\\'), v128_or(is(bytes, b'n'), is(bytes, b't')));
    // Only the top bit of each lane counts, and this sets it from the space upwards.
    let printable = u8x16_add_sat(bytes, u8x16_splat(0x80 - b' '));
    !u8x16_bitmask(v128_andnot(printable, v128_xor(is(bytes, b'"'), escaped)))
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
fn stops(window: &[u8; 17]) -> u16 {
    (0..16).fold(0, |found, at| found | u16::from(is_stop(window[at], window[at + 1])) << at)
}
