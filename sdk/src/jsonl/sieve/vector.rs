//! Looking at many bytes at once: with vector instructions in a component, and one by one in native tests.

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
pub use portable::*;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
pub use simd::*;

use super::places::SHORT;

/// Whether a byte of a string needs a closer look, if the one `before` it is not an escaped backslash.
///
/// That is a quote, a control character, or the letter of an escape other than the common `\n`, `\t` and `\"`.
pub fn is_stop(before: u8, byte: u8) -> bool {
    byte < b' ' || (byte == b'"') != (before == b'\\' && byte != b'n' && byte != b't')
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
mod portable {
    use super::{SHORT, is_stop};

    /// How many bytes the two start with in common.
    pub fn common_length(a: &[u8; SHORT], b: &[u8; SHORT]) -> usize {
        a.iter().zip(b).take_while(|(a, b)| a == b).count()
    }

    /// How many bytes at the start are ASCII and no backslash.
    pub fn plain_length(window: &[u8; SHORT]) -> usize {
        window.iter().take_while(|&&byte| byte.is_ascii() && byte != b'\\').count()
    }

    /// Which of the bytes after the first is the first [stop](is_stop). `N` is 17, 33, 49 or 65.
    pub fn first_stop<const N: usize>(window: &[u8; N]) -> Option<usize> {
        (0..N - 1).find(|&at| is_stop(window[at], window[at + 1]))
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod simd {
    use std::arch::wasm32::*;

    use super::SHORT;

    #[inline(always)]
    pub fn common_length(a: &[u8; SHORT], b: &[u8; SHORT]) -> usize {
        let same = |at: usize| u64::from(u8x16_bitmask(u8x16_eq(load(&a[at..]), load(&b[at..])))) << at;
        (same(0) | same(16) | same(32)).trailing_ones() as usize
    }

    #[inline(always)]
    pub fn plain_length(window: &[u8; SHORT]) -> usize {
        let odd = |bytes| u8x16_bitmask(v128_or(bytes, u8x16_eq(bytes, u8x16_splat(b'\\'))));
        let part = |at: usize| u64::from(odd(load(&window[at..]))) << at;
        (part(0) | part(16) | part(32) | 1 << SHORT).trailing_zeros() as usize
    }

    #[inline(always)]
    pub fn first_stop<const N: usize>(window: &[u8; N]) -> Option<usize> {
        let part = |at: usize| if at < N - 1 { passes(&window[at..]) } else { u8x16_splat(0xff) };
        let parts = [part(0), part(16), part(32), part(48)];
        if u8x16_bitmask(v128_and(v128_and(parts[0], parts[1]), v128_and(parts[2], parts[3]))) == 0xffff {
            return None;
        }
        let bits = |index: usize| u64::from(u8x16_bitmask(parts[index])) << (16 * index);
        Some((bits(0) | bits(1) | bits(2) | bits(3)).trailing_ones() as usize)
    }

    /// Sets the top bit for each of the sixteen bytes after the first that is no stop.
    #[inline(always)]
    fn passes(window: &[u8]) -> v128 {
        let (before, bytes) = (load(window), load(&window[1..]));
        let is = |bytes, byte| u8x16_eq(bytes, u8x16_splat(byte));
        let escaped = v128_andnot(is(before, b'\\'), v128_or(is(bytes, b'n'), is(bytes, b't')));
        let printable = u8x16_add_sat(bytes, u8x16_splat(0x80 - b' '));
        v128_andnot(printable, v128_xor(is(bytes, b'"'), escaped))
    }

    #[inline(always)]
    fn load(bytes: &[u8]) -> v128 {
        // SAFETY: the slice has the sixteen bytes, and `v128_load` needs no alignment.
        unsafe { v128_load(bytes[..16].as_ptr().cast()) }
    }
}
