//! Finding which sessions differ between two sides, without listing those that do not.

use std::collections::BTreeMap;

pub const BUCKETS: usize = 256;

/// Marks and their sums stay below this, and so fit a signed column.
pub const MODULUS: u64 = 1 << 62;

/// By full id, a number that changes with the session.
pub type Marks = BTreeMap<String, u64>;

pub fn bucket(id: &str) -> usize {
    (xxhash_rust::xxh3::xxh3_64(id.as_bytes()) % BUCKETS as u64) as usize
}

/// The sum of each bucket's marks.
pub fn sums(marks: &Marks) -> Vec<u64> {
    let mut sums = vec![0_u64; BUCKETS];
    for (id, mark) in marks {
        let sum = &mut sums[bucket(id)];
        *sum = sum.wrapping_add(*mark) % MODULUS;
    }
    sums
}

/// The buckets whose sums are not `theirs`, in order.
pub fn differing(marks: &Marks, theirs: &[u64]) -> Vec<usize> {
    let ours = sums(marks);
    (0..BUCKETS).filter(|&bucket| theirs.get(bucket) != ours.get(bucket)).collect()
}

/// The marks that are in these buckets, which are in order.
pub fn within<'a>(marks: &'a Marks, buckets: &'a [usize]) -> impl Iterator<Item = (&'a String, &'a u64)> {
    marks.iter().filter(|(id, _)| buckets.binary_search(&bucket(id)).is_ok())
}
