//! The wanted paths, arranged so that a key is looked up in a few instructions.

/// The wanted keys of one object.
///
/// Keys are told apart by their length and first bytes only. That at worst lets an unwanted field through.
pub struct Tree {
    /// An open-addressed table that is at most half full.
    slots: Vec<Option<(u64, Wanted)>>,
}

pub enum Wanted {
    Whole,
    Parts(Tree),
}

impl Tree {
    pub fn new(paths: &[&[&str]]) -> Self {
        let paths = paths.concat();
        let mut tree = Self { slots: Vec::new() };
        tree.slots.resize_with((paths.len() * 2 + 1).next_power_of_two(), || None);
        let mark_of = |path: &str| {
            let key = path.split('.').next().unwrap_or_default().as_bytes();
            mark(key, key.len())
        };
        for mark in paths.iter().map(|path| mark_of(path)) {
            let slot = tree.slot(mark);
            if tree.slots[slot].is_none() {
                let through = paths.iter().filter(|path| mark_of(path) == mark);
                let below: Option<Vec<_>> = through.map(|path| Some(path.split_once('.')?.1)).collect();
                tree.slots[slot] =
                    Some((mark, below.map_or(Wanted::Whole, |below| Wanted::Parts(Self::new(&[&below])))));
            }
        }
        tree
    }

    /// What is wanted of the key that takes up the first `length` of `bytes`.
    #[inline(always)]
    pub fn get(&self, bytes: &[u8], length: usize) -> Option<&Wanted> {
        self.slots[self.slot(mark(bytes, length))].as_ref().map(|(_, wanted)| wanted)
    }

    #[inline(always)]
    fn slot(&self, mark: u64) -> usize {
        let mut slot = (mark.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                Some((other, _)) if other != mark => slot += 1,
                _ => return slot,
            }
        }
    }
}

#[inline(always)]
fn mark(bytes: &[u8], length: usize) -> u64 {
    let start = match bytes.first_chunk() {
        Some(&start) => u64::from_le_bytes(start),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let unused = 64 - 8 * length.clamp(1, 7);
    start << unused | length as u64 & 0xff
}
