//! The same with `simd128`. tests/guests/vectors holds the two to the same answers.

use std::arch::wasm32::*;

use super::portable::SHORT;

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
