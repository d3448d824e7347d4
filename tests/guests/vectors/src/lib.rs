//! Compares the sieve's vector functions, which exist only in a component, with those that are tested against serde_json.
//!
//! A source's name is a seed. Its session's title says how many windows were tried, and any difference is a crash.

#![cfg(target_family = "wasm")]

#[path = "../../../../sdk/src/jsonl/sieve/vector/portable.rs"]
mod portable;
#[path = "../../../../sdk/src/jsonl/sieve/vector/simd.rs"]
mod simd;

use agents_sdk::{Adapter, Recorder, Result, Source};
use fastrand::Rng;

const CASES: usize = 100_000;

/// The bytes that the functions tell apart, and their neighbours.
const ODD: &[u8] = b"\\\\\\\"\"nt\0\x1f \x7f\x80\xa0\xff";

struct Vectors;

impl Adapter for Vectors {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let mut rng = Rng::with_seed(source.name().parse().map_err(|_| "the name is no number")?);
        for _ in 0..CASES {
            let (long, other) = (window::<65>(&mut rng), window(&mut rng));
            let start = long.first_chunk().expect("it is longer");
            assert_eq!(simd::first_stop(&long), portable::first_stop(&long), "{}", long.escape_ascii());
            assert_eq!(simd::plain_length(start), portable::plain_length(start), "{}", start.escape_ascii());
            assert_eq!(simd::common_length(start, &other), portable::common_length(start, &other));
        }
        out.session(source.name());
        out.prompt(None, &format!("{CASES} agree"));
        Ok(())
    }
}

/// Plain text, with a few pairs of other bytes.
fn window<const N: usize>(rng: &mut Rng) -> [u8; N] {
    let mut bytes = [b'x'; N];
    for _ in 0..rng.usize(..4) {
        let at = rng.usize(..N - 1);
        bytes[at..at + 2].fill_with(|| if rng.bool() { ODD[rng.usize(..ODD.len())] } else { rng.u8(..) });
    }
    bytes
}

agents_sdk::export!(Vectors);
