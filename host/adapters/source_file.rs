//! The source of a scan, which is read straight into the guest's memory and fingerprinted on the way.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::disk::fingerprint::{Fingerprint, read_at};

pub struct SourceFile {
    pub path: String,
    pub file: File,
    /// Reads stop here, so that a scan matches the stamp however the file grows meanwhile.
    size: u64,
    fingerprint: Mutex<Fingerprint>,
    /// Whether its fingerprint is going to be asked for.
    is_hashed: bool,
    is_unsettled: AtomicBool,
}

/// A part of it that is yet to be read.
pub struct Stretch {
    source: Arc<SourceFile>,
    offset: u64,
    pub length: usize,
}

impl SourceFile {
    pub fn new(path: &str, file: File, size: u64, is_hashed: bool) -> Arc<Self> {
        let (fingerprint, is_unsettled) = Default::default();
        Arc::new(Self { path: path.to_owned(), file, size, fingerprint, is_hashed, is_unsettled })
    }

    /// Up to `length` bytes from `offset`.
    pub fn stretch(self: &Arc<Self>, offset: u64, length: u64) -> Stretch {
        Stretch { source: self.clone(), offset, length: length.min(self.size.saturating_sub(offset)) as usize }
    }

    /// The fingerprint of the first `size` bytes.
    pub fn fingerprint(&self, size: u64) -> io::Result<u32> {
        self.hasher().of(&self.file, size)
    }

    /// Whether a read has failed. The file is open, so the cause is in its file system, and may pass.
    pub fn is_unsettled(&self) -> bool {
        self.is_unsettled.load(Ordering::Relaxed)
    }

    fn feed(&self, offset: u64, bytes: &[u8]) {
        if self.is_hashed {
            self.hasher().feed(offset, bytes);
        }
    }

    fn hasher(&self) -> MutexGuard<'_, Fingerprint> {
        self.fingerprint.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stretch {
    /// Reads all of it into a buffer of its length. If that fails, [`read`](Self::read) has what is left, or the cause.
    pub fn fill(&self, buffer: &mut [u8]) -> bool {
        #[cfg(unix)]
        let filled = std::os::unix::fs::FileExt::read_exact_at(&self.source.file, buffer, self.offset);
        #[cfg(not(unix))]
        let filled = io::Seek::seek(&mut &self.source.file, io::SeekFrom::Start(self.offset))
            .and_then(|_| io::Read::read_exact(&mut &self.source.file, buffer));
        filled.inspect(|()| self.source.feed(self.offset, buffer)).is_ok()
    }

    /// As much of it as the file still has.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        read_at(&self.source.file, self.offset, self.length)
            .inspect(|bytes| self.source.feed(self.offset, bytes))
            .inspect_err(|_| self.source.is_unsettled.store(true, Ordering::Relaxed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_ends_where_it_was_stamped_and_a_file_that_shrinks_gives_what_is_left() {
        let mut file = tempfile::tempfile().unwrap();
        io::Write::write_all(&mut file, b"stamped, and grown").unwrap();
        let (source, mut buffer) = (SourceFile::new("file", file, 7, true), [0; 7]);
        let whole = source.stretch(0, 100);
        assert!(whole.length == 7 && whole.fill(&mut buffer) && buffer == *b"stamped");
        assert_eq!(source.fingerprint(7).unwrap(), crc32fast::hash(b"stamped"));
        source.file.set_len(5).unwrap();
        assert!(!whole.fill(&mut buffer) && whole.read().unwrap() == b"stamp" && !source.is_unsettled());
    }
}
