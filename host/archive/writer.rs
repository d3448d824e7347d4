//! Adding to an entry. Until its new head is renamed into place, the entry is as it was.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::Compressor;

use super::entry::{DATA, NEW_HEAD};
use super::{Chunk, Entry, Head, Lock, Result, make_folder, private, sync_folder, unwritable};
use crate::model::record::FORMAT;

const LEVEL: i32 = 3;

/// How much that is out of date a data file may hold, besides as much again as is in use.
const SLACK: u64 = 256 << 10;

thread_local! {
    /// Setting one up takes longer than compressing a small session.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
}

/// Dropped before its head is [committed](Pending::commit), it takes back what it has written.
pub struct Writer<'a> {
    entry: Entry,
    /// Which data file it writes.
    data: usize,
    /// That file, once anything is added, with its length before that and now.
    file: Option<(File, u64, u64)>,
    new_head: Option<File>,
    _lock: &'a Lock,
}

/// All is written, and only the disk is still to be waited for.
pub struct Pending<'a>(Writer<'a>);

impl<'a> Writer<'a> {
    /// `earlier` is the entry's head, if it has one that can be read.
    pub fn new(entry: &Entry, earlier: Option<&Head>, lock: &'a Lock) -> Self {
        Self {
            entry: entry.clone(),
            data: earlier.map_or(0, |head| head.data),
            file: None,
            new_head: None,
            _lock: lock,
        }
    }

    pub fn add(&mut self, bytes: &[u8]) -> Result<Chunk> {
        let frame = compress(bytes).map_err(unwritable(&self.data_path()))?;
        Ok(Chunk {
            offset: self.append(&frame)?,
            length: frame.len() as u64,
            size: bytes.len() as u64,
            hash: xxh3_64(bytes),
        })
    }

    pub fn has_written(&self) -> bool {
        self.file.is_some()
    }

    /// Copies the chunks of a head from the entry `from`, and points the head at the copies.
    pub fn copy(&mut self, from: &Entry, head: &mut Head) -> Result<()> {
        let data = from.data(head)?;
        for chunk in head.chunks_mut() {
            // One that is missing stays as damaged as it is.
            let frame = data.frame(chunk).or_else(|error| match error {
                super::Error::Damaged { .. } => Ok(Vec::new()),
                error => Err(error),
            })?;
            (chunk.offset, chunk.length) = (self.append(&frame)?, frame.len() as u64);
        }
        Ok(())
    }

    pub fn finish(mut self, mut head: Head) -> Result<Pending<'a>> {
        (head.format, head.data) = (FORMAT, self.data);
        let used: u64 = head.chunks().map(|chunk| chunk.length).sum();
        if self.file.as_ref().is_some_and(|&(_, _, length)| length > 2 * used + SLACK) {
            let mut other = Self::new(&self.entry, None, self._lock);
            other.data = 1 - self.data;
            fs::remove_file(other.data_path()).ok();
            other.copy(&self.entry, &mut head)?;
            // The file of the new head is the other's now.
            self.new_head = None;
            return other.finish(head);
        }
        let (path, file) = (self.entry.file(NEW_HEAD), self.new_head()?);
        let json = serde_json::to_vec(&head).expect("a head is plain data");
        compress(&json).and_then(|frame| file.write_all(&frame)).map_err(unwritable(&path))?;
        Ok(Pending(self))
    }

    /// Gives the offset.
    fn append(&mut self, frame: &[u8]) -> Result<u64> {
        let path = self.data_path();
        self.new_head()?;
        let (file, _, end) = match &mut self.file {
            Some(file) => file,
            None => {
                let file = private().append(true).create(true).open(&path).map_err(unwritable(&path))?;
                let length = file.metadata().map_err(unwritable(&path))?.len();
                self.file.insert((file, length, length))
            }
        };
        file.write_all(frame).map_err(unwritable(&path))?;
        Ok(std::mem::replace(end, *end + frame.len() as u64))
    }

    /// It is made before the data, which tells what a killed writer left from an entry that has lost its head.
    fn new_head(&mut self) -> Result<&mut File> {
        let path = self.entry.file(NEW_HEAD);
        let file = match self.new_head.take() {
            Some(file) => file,
            None => {
                make_folder(&self.entry.folder)?;
                private().write(true).create(true).truncate(true).open(&path).map_err(unwritable(&path))?
            }
        };
        Ok(self.new_head.insert(file))
    }

    fn data_path(&self) -> PathBuf {
        self.entry.file(DATA[self.data])
    }
}

impl Pending<'_> {
    /// Puts the new head in force. A power cut may still undo that, as a whole, until the shelf is [synced](super::Archive::sync).
    pub fn commit(self) -> Result<()> {
        let Self(mut writer) = self;
        let (entry, path) = (&writer.entry, writer.entry.path());
        let mut files = writer.file.iter().map(|(file, ..)| file).chain(&writer.new_head);
        files.try_for_each(File::sync_data).map_err(unwritable(&path))?;
        let outdated = Some(entry.file(DATA[1 - writer.data])).filter(|other| other.exists());
        if outdated.is_some() {
            // The name of the new data file must last before a head names it.
            sync_folder(&entry.folder)?;
        }
        fs::rename(entry.file(NEW_HEAD), &path).map_err(unwritable(&path))?;
        (writer.file, writer.new_head) = (None, None);
        let Some(outdated) = outdated else { return Ok(()) };
        sync_folder(&entry.folder)?;
        fs::remove_file(&outdated).map_err(unwritable(&outdated))
    }
}

impl Drop for Writer<'_> {
    /// What cannot be taken back only costs its room, since no head names it.
    fn drop(&mut self) {
        match self.file.take() {
            Some((_, 0, _)) => drop(fs::remove_file(self.data_path())),
            Some((file, before, _)) => drop(file.set_len(before)),
            None => {}
        }
        if self.new_head.take().is_some() && (self.entry.path().exists() || !self.data_path().exists()) {
            fs::remove_file(self.entry.file(NEW_HEAD)).ok();
        }
    }
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|kept| {
        let compressor = match kept {
            Some(compressor) => compressor,
            None => kept.insert(Compressor::new(LEVEL)?),
        };
        compressor.include_checksum(true)?;
        compressor.compress(bytes)
    })
}
