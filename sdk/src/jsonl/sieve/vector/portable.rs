//! What each function means, worked out a byte at a time.

/// Most gaps and values are no longer than this, and a comparison or copy of fixed length needs no loop or call.
pub const SHORT: usize = 48;

/// How many bytes of a longer string are looked at in one go.
pub const LONG: usize = 64;

/// Whether a byte of a string needs a closer look, if the one `before` it is not an escaped backslash.
///
/// That is a quote, a control character, or the letter of an escape other than the common `\n`, `\t` and `\"`.
pub fn is_stop(before: u8, byte: u8) -> bool {
    byte < b' ' || (byte == b'"') != (before == b'\\' && byte != b'n' && byte != b't')
}

/// How many bytes the two start with in common.
pub fn common_length(a: &[u8; SHORT], b: &[u8; SHORT]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// How many bytes at the start are ASCII, and no control character, quote or backslash.
pub fn plain_length(window: &[u8; SHORT]) -> usize {
    window.iter().take_while(|&&byte| matches!(byte, b' '..0x80) && byte != b'"' && byte != b'\\').count()
}

/// Which of the bytes after the first is the first [stop](is_stop).
pub fn first_stop(window: &[u8; LONG + 1]) -> Option<usize> {
    (0..LONG).find(|&at| is_stop(window[at], window[at + 1]))
}
