//! Token counts.

use serde::{Deserialize, Serialize};

/// Counts as they are priced. No token is in two of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Cache writes that last an hour.
    pub cache_write_long: u64,
}

/// Counts as they are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub approximate: bool,
}

impl Tokens {
    /// All but the output.
    pub fn sent(&self) -> u64 {
        [self.input, self.cache_read, self.cache_write, self.cache_write_long].into_iter().fold(0, u64::saturating_add)
    }
}

impl Usage {
    pub fn new(tokens: Tokens, approximate: bool) -> Self {
        let Tokens { input, output, cache_read, cache_write, cache_write_long } = tokens;
        Self { input, output, cache_read, cache_write: cache_write.saturating_add(cache_write_long), approximate }
    }

    pub fn total(&self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write].into_iter().fold(0, u64::saturating_add)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.approximate = self.approximate || other.approximate;
    }
}
