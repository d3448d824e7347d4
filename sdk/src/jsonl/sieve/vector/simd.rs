//! The same with `simd128`. tests/guests/vectors holds the two to the same answers.

use std::arch::wasm32::*;

use super::portable::{LONG, SHORT};

#[inline(always)]
pub fn common_length(a: &[u8; SHORT], b: &[u8; SHORT]) -> usize {
    let same = |at: usize| u64::from(u8x16_bitmask(u8x16_eq(load(&a[at..]), load(&b[at..])))) << at;
    (same(0) | same(16) | same(32)).trailing_ones() as usize
}

#[inline(always)]
pub fn plain_length(window: &[u8; SHORT]) -> usize {
    let odd = |bytes| v128_or(i8x16_lt(bytes, u8x16_splat(b' ')), v128_or(is(bytes, b'"'), is(bytes, b'\\')));
    let part = |at: usize| u64::from(u8x16_bitmask(odd(load(&window[at..])))) << at;
    (part(0) | part(16) | part(32) | 1 << SHORT).trailing_zeros() as usize
}

#[inline(always)]
pub fn first_stop(window: &[u8; LONG + 1]) -> Option<usize> {
    let parts = [stops(window), stops(&window[16..]), stops(&window[32..]), stops(&window[48..])];
    if u8x16_bitmask(v128_or(v128_or(parts[0], parts[1]), v128_or(parts[2], parts[3]))) == 0 {
        return None;
    }
    let bits = |index: usize| u64::from(u8x16_bitmask(parts[index])) << (16 * index);
    Some((bits(0) | bits(1) | bits(2) | bits(3)).trailing_zeros() as usize)
}

/// Sets the top bit for each of the sixteen bytes after the first that is a stop.
#[inline(always)]
fn stops(window: &[u8]) -> v128 {
    let (before, bytes) = (load(window), load(&window[1..]));
    // An `andnot` would be optimised into tests for "not equal", each of which is three instructions on x86.
    let escaped = u8x16_sub_sat(is(before, b'\\'), v128_or(is(bytes, b'n'), is(bytes, b't')));
    let control = u8x16_sub_sat(u8x16_splat(0x7f + b' '), bytes);
    v128_or(control, v128_xor(is(bytes, b'"'), escaped))
}

#[inline(always)]
fn is(bytes: v128, byte: u8) -> v128 {
    u8x16_eq(bytes, u8x16_splat(byte))
}

#[inline(always)]
fn load(bytes: &[u8]) -> v128 {
    // SAFETY: the slice has the sixteen bytes, and `v128_load` needs no alignment.
    unsafe { v128_load(bytes[..16].as_ptr().cast()) }
}
