//! Reading an entry. Every byte that comes out has passed its checksum.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Error, Lock, Name, Result, unreadable, unwritable};
use crate::disk;
use crate::model::record::{self, FORMAT, Record};
use crate::model::session::is_session_id;
use crate::model::source::{Original, Stamp};
use crate::model::transcript::Turn;

pub(super) const HEAD: &str = ".head.zst";

/// A head that is not yet in force.
pub(super) const NEW_HEAD: &str = ".new";

/// An entry uses one, and moves to the other when that has gathered too much that is out of date.
pub(super) const DATA: [&str; 2] = [".0.zst", ".1.zst"];

/// No head or chunk is larger. An adapter's results are limited to a quarter of this.
const SIZE_LIMIT: u64 = 1 << 30;

/// Where one session, or one shared file, is or would be kept.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) folder: PathBuf,
    pub name: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Head {
    pub(super) format: u32,
    /// Which data file it uses.
    pub(super) data: usize,
    /// None on the shelf of shared files.
    pub record: Option<Record>,
    /// The hash of the adapter that read it.
    pub adapter: String,
    /// The data roots that it came from.
    pub roots: Vec<String>,
    pub is_from_database: bool,
    /// It has turns or calls that its agent's copy had lost when it was last read.
    pub is_fuller: bool,
    /// How many of its turns it has inherited. They may lie in the parent's files, and go with those.
    pub inherited: usize,
    /// Each has whole lines.
    pub turns: Vec<Chunk>,
    /// In order of path.
    pub files: Vec<KeptFile>,
    /// The entries of the files that it shares with other sessions.
    pub shared: Vec<Name>,
}

/// One of an agent's own files, byte for byte.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptFile {
    #[serde(flatten)]
    pub original: Original,
    pub chunks: Vec<Chunk>,
}

/// One zstd frame in the data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    pub(super) offset: u64,
    pub(super) length: u64,
    /// The size and the XXH3 of what it holds.
    pub size: u64,
    pub(super) hash: u64,
}

/// A data file, from which chunks can be read.
pub struct Data {
    path: PathBuf,
    file: Option<File>,
}

/// An entry's stamps, given that of its file with a suffix.
pub(super) fn stamps(of_file: impl Fn(&'static str) -> Option<Stamp>) -> Option<[Stamp; 2]> {
    Some([of_file(HEAD)?, DATA.into_iter().find_map(of_file).unwrap_or_default()])
}

impl Entry {
    pub(super) fn new(folder: PathBuf, name: Name) -> Self {
        Self { folder, name }
    }

    pub fn path(&self) -> PathBuf {
        self.file(HEAD)
    }

    pub(super) fn file(&self, suffix: &str) -> PathBuf {
        self.folder.join([self.name.as_str(), suffix].concat())
    }

    /// Whether any of its files does.
    pub fn exists(&self) -> bool {
        DATA.into_iter().chain([HEAD, NEW_HEAD]).any(|suffix| self.file(suffix).exists())
    }

    /// The stamps of its head and its data; none without a head. Any write to either changes them.
    pub fn stamps(&self) -> Option<[Stamp; 2]> {
        stamps(|suffix| disk::stamp(self.file(suffix)))
    }

    /// None if there is no such entry.
    pub fn head(&self) -> Result<Option<Head>> {
        let path = self.path();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(unreadable(&path))?,
        };
        let damaged = |cause: String| Error::Damaged { path: path.clone(), cause };
        let json = unpack(&bytes, SIZE_LIMIT).map_err(|error| damaged(error.to_string()))?;
        let head = serde_json::from_slice::<Head>(&json);
        // A later format need not parse as this one.
        let said = || serde_json::from_slice::<serde_json::Value>(&json).ok()?["format"].as_u64()?.try_into().ok();
        if let Some(format) = head.as_ref().map_or_else(|_| said(), |head| Some(head.format)).filter(|&it| it > FORMAT)
        {
            return Err(Error::Later { path, format });
        }
        let head = head.map_err(|error| damaged(error.to_string()))?;
        let is_own = |record: &Record| is_session_id(&record.session_id) && Name::of(&record.session_id) == self.name;
        if head.data >= DATA.len() || !head.record.as_ref().is_none_or(is_own) {
            return Err(damaged("it is not the entry that its name says".to_owned()));
        }
        Ok(Some(head))
    }

    /// The head, and the data that goes with it whatever a writer does from now on.
    pub fn open(&self) -> Result<Option<(Head, Data)>> {
        let mut head = self.head()?;
        while let Some(before) = head {
            let data = self.data(&before)?;
            head = self.head()?;
            if head.as_ref() == Some(&before) {
                return Ok(Some((before, data)));
            }
        }
        Ok(None)
    }

    /// For the holder of the lock, or one who only checks.
    pub fn data(&self, head: &Head) -> Result<Data> {
        let path = self.file(DATA[head.data]);
        match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Data { path, file: None }),
            file => Ok(Data { file: Some(file.map_err(unreadable(&path))?), path }),
        }
    }

    /// Reads all of it back, and gives its head. None for what a writer began and never committed.
    pub fn verify(&self) -> Result<Option<Head>> {
        let Some((head, data)) = self.open()? else {
            // A writer makes the new head's file first.
            let is_left = || DATA.iter().any(|suffix| self.file(suffix).exists());
            let is_lost = is_left() && !self.file(NEW_HEAD).exists() && !self.path().exists() && is_left();
            let cause = "it is missing".to_owned();
            return if is_lost { Err(Error::Damaged { path: self.path(), cause }) } else { Ok(None) };
        };
        head.chunks().try_for_each(|chunk| data.read(chunk).map(drop))?;
        Ok(Some(head))
    }

    pub fn remove(&self, _: &Lock) -> Result<()> {
        for suffix in DATA.into_iter().chain([HEAD, NEW_HEAD]) {
            match fs::remove_file(self.file(suffix)) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(unwritable(&self.file(suffix))(error)),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Head {
    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.turns.iter().chain(self.files.iter().flat_map(|file| &file.chunks))
    }

    pub(super) fn chunks_mut(&mut self) -> impl Iterator<Item = &mut Chunk> {
        self.turns.iter_mut().chain(self.files.iter_mut().flat_map(|file| &mut file.chunks))
    }
}

impl Chunk {
    /// Whether it holds these bytes.
    pub fn holds(&self, bytes: &[u8]) -> bool {
        self.size == bytes.len() as u64 && self.hash == xxh3_64(bytes)
    }
}

impl Data {
    pub fn read(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        let bytes = unpack(&self.frame(chunk)?, chunk.size.min(SIZE_LIMIT)).ok().filter(|bytes| chunk.holds(bytes));
        bytes.ok_or_else(|| self.damage(format!("the chunk at byte {} fails its checksum", chunk.offset)))
    }

    /// The turns of a head. A chunk that cannot be read costs only its own, and one damaged turn stands for them.
    pub fn turns(&self, head: &Head) -> (Vec<Turn>, Option<Error>) {
        let (mut turns, mut failure) = (Vec::new(), None);
        for chunk in &head.turns {
            let read = |lines: Vec<u8>| {
                let numbered = lines.split_inclusive(|&byte| byte == b'\n').zip(turns.len() + 1..);
                let parsed = numbered.map(|(line, number)| record::read_turn(line, number));
                parsed.collect::<Result<Vec<_>, _>>().map_err(|error| self.damage(error.to_string()))
            };
            match self.read(chunk).and_then(read) {
                Ok(read) => turns.extend(read),
                Err(error) => {
                    turns.push(Turn::damaged(
                        turns.len() + 1,
                        "The archive's copy of these turns is damaged".to_owned(),
                    ));
                    failure = Some(error);
                }
            }
        }
        (turns, failure)
    }

    /// A chunk as it is stored, or as much of it as is there.
    pub(super) fn frame(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        let mut file = self.file.as_ref().ok_or_else(|| self.damage("it is missing".to_owned()))?;
        let mut frame = Vec::with_capacity(chunk.length.min(8 << 20) as usize);
        let read =
            file.seek(SeekFrom::Start(chunk.offset)).and_then(|_| file.take(chunk.length).read_to_end(&mut frame));
        read.map_err(unreadable(&self.path))?;
        Ok(frame)
    }

    fn damage(&self, cause: String) -> Error {
        Error::Damaged { path: self.path.clone(), cause }
    }
}

/// Every frame says how large it is.
fn unpack(frame: &[u8], limit: u64) -> io::Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten().filter(|&size| size <= limit);
    zstd::bulk::decompress(frame, size.ok_or_else(|| io::Error::other("it does not start as zstd does"))? as usize)
}
