//! The host's `files` interface on the real disk, for native tests.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::time::UNIX_EPOCH;

use crate::bindings::agents::adapter::files::{FileError, Metadata};

thread_local! {
    /// A file, and how much of it is taken to have been written so far.
    pub static GROWING: RefCell<Option<(String, u64)>> = const { RefCell::new(None) };
}

fn written(path: &str) -> u64 {
    GROWING.with_borrow(|growing| growing.as_ref().filter(|(file, _)| file == path).map_or(u64::MAX, |&(_, size)| size))
}

pub fn stat(path: &str) -> Result<Metadata, FileError> {
    let metadata = fs::metadata(path)?;
    let modified_at = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
    Ok(Metadata { is_folder: metadata.is_dir(), size: metadata.len().min(written(path)), modified_at })
}

pub fn read(path: &str, offset: u64, length: u32) -> Result<Vec<u8>, FileError> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.take(written(path).saturating_sub(offset).min(length.into())).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn entries(path: &str) -> Result<Vec<String>, FileError> {
    let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::NotFound,
            _ => Self::Other(error.to_string()),
        }
    }
}
