//! The limit on a guest's memory. wasmtime's own caps each memory apart, and a component may have thousands.

use wasmtime::{ResourceLimiter, Result};

/// Room for the transcript of the longest real session, several times over.
pub const LIMIT: usize = 512 << 20;

#[derive(Default)]
pub struct Memory {
    pub used: usize,
    pub was_refused: bool,
}

impl Memory {
    fn grow(&mut self, bytes: usize) -> Result<bool> {
        let fits = self.used.saturating_add(bytes) <= LIMIT;
        if fits {
            self.used += bytes;
        }
        self.was_refused |= !fits;
        Ok(fits)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    // A Python component links a few dozen modules.
    fn instances(&self) -> usize {
        256
    }

    // Each reserves gigabytes of address space.
    fn memories(&self) -> usize {
        8
    }
}
