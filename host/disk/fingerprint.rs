//! Telling a file that has only grown from one that was rewritten and happens to be longer.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

/// How much of the start is hashed. All of a huge file would make each append cost as much as the file.
const HEAD: u64 = 4 << 20;

/// How much of the end is hashed, in a file that is longer than that.
const TAIL: u64 = 64 << 10;

#[derive(Default)]
pub struct Fingerprint {
    /// A CRC, because most of a first scan's bytes pass through it and processors have instructions for one.
    hasher: crc32fast::Hasher,
    hashed: u64,
}

impl Fingerprint {
    /// Takes in bytes that were read anyway, so that a first scan reads the file only once.
    pub fn feed(&mut self, offset: u64, bytes: &[u8]) {
        if offset == self.hashed {
            let bytes = &bytes[..bytes.len().min((HEAD - self.hashed) as usize)];
            self.hasher.update(bytes);
            self.hashed += bytes.len() as u64;
        }
    }

    /// The fingerprint of the first `size` bytes. A later call must not ask for fewer.
    pub fn of(&mut self, file: &File, size: u64) -> io::Result<u32> {
        while self.hashed < size.min(HEAD) {
            let chunk = read_at(file, self.hashed, (size - self.hashed).min(TAIL) as usize)?;
            if chunk.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.feed(self.hashed, &chunk);
        }
        let mut hasher = self.hasher.clone();
        if size > HEAD {
            hasher.update(&read_at(file, size - TAIL, TAIL as usize)?);
        }
        Ok(hasher.finalize())
    }
}

/// Up to `length` bytes from `offset`; fewer only at the end of the file.
pub fn read_at(mut file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    // Into spare capacity and in one call, where `read_to_end` would start small.
    #[cfg(unix)]
    if length > 0 {
        rustix::io::retry_on_intr(|| rustix::io::pread(file, rustix::buffer::spare_capacity(&mut bytes), offset))?;
    }
    if bytes.len() < length {
        file.seek(SeekFrom::Start(offset + bytes.len() as u64))?;
        file.take((length - bytes.len()) as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
