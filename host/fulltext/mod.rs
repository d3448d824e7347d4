//! The text index: which words each stretch of each session has, and which files it changed. It reads no session itself.
//!
//! It is a file of its own in the cache, and disposable. SQLite's FTS5 keeps the postings. Words are kept as they were
//! written, in one case, and the vocabulary leads from a stem or from part of a word to them.

pub mod english;
mod file;
mod read;
mod stretch;
#[cfg(test)]
mod tests;
pub mod words;
mod write;

use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use file::Place;
pub use read::Filed;
pub use stretch::{Heading, Part, SAID, Stretch, prepare};
pub use write::{Entry, Writer};

/// An error of the text index itself, which costs no other store.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the text index failed: {0}")]
    Database(#[from] rusqlite::Error),
    #[error("the text index failed: {0}")]
    File(#[from] std::io::Error),
    #[error("the text index is damaged")]
    Damaged,
    #[error("the text index is held by an `agents` that has stopped working on it")]
    Stuck,
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;

pub struct TextIndex {
    db: Connection,
}

/// A stretch, by its session's number and its place in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StretchId {
    pub session: i64,
    pub place: usize,
}

/// What is known of a session's text without reading any.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The first is the title's.
    pub stretches: Vec<Heading>,
    pub extent: Option<Extent>,
}

/// How much there was of a session's largest file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub size: u64,
    /// Of that many bytes.
    pub fingerprint: u32,
    /// A hash of all else that the transcript rests on.
    pub rest: u64,
}

impl StretchId {
    /// How many stretches a session can have. The last takes whatever is left.
    pub const PLACES: usize = 1 << 16;

    fn row(self) -> i64 {
        self.session * Self::PLACES as i64 + self.place as i64
    }

    fn of_row(row: i64) -> Self {
        Self { session: row / Self::PLACES as i64, place: row as usize % Self::PLACES }
    }
}

impl Fault {
    /// Whether a new file may do better.
    pub fn is_damage(&self) -> bool {
        use rusqlite::ErrorCode::{DatabaseBusy, DiskFull, OutOfMemory};
        match self {
            Self::Database(error) => !matches!(error.sqlite_error_code(), Some(DatabaseBusy | DiskFull | OutOfMemory)),
            Self::Damaged => true,
            Self::File(_) | Self::Stuck => false,
        }
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored types have lengths that are known")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| Fault::Damaged)
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    zstd::bulk::compress(&encode(value), 1).expect("any bytes can be compressed")
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    decode(&zstd::decode_all(bytes).map_err(|_| Fault::Damaged)?)
}
