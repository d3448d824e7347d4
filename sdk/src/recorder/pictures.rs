//! Leaving out the data of most images, for a host that asks for them a few at a time.

use crate::Image;

/// How many bytes of images one transcript then holds, besides the first.
const ROOM: usize = 16 << 20;

pub struct Pictures {
    /// The number of the first that is wanted.
    first: u64,
    next: u64,
    held: usize,
}

impl Pictures {
    pub fn from(first: u64) -> Self {
        Self { first, next: 0, held: 0 }
    }

    /// Labels an image that has no label yet, and drops its data unless it is wanted.
    pub fn label(&mut self, image: &mut Image) {
        if image.data.starts_with('#') {
            return;
        }
        let is_wanted = self.next >= self.first && self.held < ROOM;
        self.held += if is_wanted { image.data.len() } else { 0 };
        let label = format!("#{},{}:", self.next, image.data.len());
        image.data = [label.as_str(), if is_wanted { &image.data } else { "" }].concat();
        self.next += 1;
    }
}
