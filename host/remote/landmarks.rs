//! Finding how much of a list that has grown the other side has, from a few checksums.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

/// Lengths of starts of a list, shortest first, each with its checksum. They lie closer towards the end.
pub type Landmarks = Vec<(usize, u64)>;

pub fn of<T: Hash>(items: &[T]) -> Landmarks {
    let distances = std::iter::successors(Some(0), |distance| Some(1.max(distance * 2)));
    let mut lengths = Vec::from_iter(distances.take_while(|&it| it < items.len()).map(|it| items.len() - it));
    lengths.reverse();
    measure(items, lengths.into_iter()).collect()
}

/// How many of `items` the list with these landmarks is sure to start with. That misses at most twice what has changed.
pub fn shared<T: Hash>(items: &[T], theirs: &Landmarks) -> usize {
    let ours = measure(items, theirs.iter().map(|&(length, _)| length));
    ours.zip(theirs).take_while(|(ours, theirs)| ours == *theirs).last().map_or(0, |((length, _), _)| length)
}

fn measure<T: Hash>(items: &[T], lengths: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, u64)> {
    let (mut hasher, mut done) = (Xxh3Default::new(), 0);
    lengths.map_while(move |length| {
        T::hash_slice(items.get(std::mem::replace(&mut done, length)..length)?, &mut hasher);
        Some((length, hasher.digest()))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

        #[test]
        fn what_is_shared_is_found_nearly_whole(start: Vec<u8>, old: Vec<u8>, new: Vec<u8>) {
            let (theirs, ours) = ([&start[..], &old].concat(), [&start[..], &new].concat());
            let length = super::shared(&ours, &super::of(&theirs));
            prop_assert_eq!(&ours[..length], &theirs[..length]);
            prop_assert!(length + 2 * old.len() >= theirs.len());
        }
    }
}
