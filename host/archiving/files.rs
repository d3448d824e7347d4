//! Comparing an agent's files with an entry's, and writing only what that does not have.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::archive::{CHUNK, Chunk, Data, Head, KeptFile, Writer};
use crate::disk::open_without_waiting as open;
use crate::model::source::{Original, OriginalKind};

/// Those that exist, in order of path.
pub struct Files(Vec<Compared>);

/// One of an agent's files, beside the archive's copy of it.
struct Compared {
    original: Original,
    change: Change,
    /// The leading chunks of the copy that are sound, and that the file still has.
    shared: Vec<Chunk>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Change {
    New,
    /// Or it is the same.
    Grown,
    Cut,
    Rewritten,
}

impl Files {
    pub fn compare(mut originals: Vec<Original>, earlier: Option<&(Head, Data)>) -> Result<Self> {
        originals.sort_by(|a, b| a.path.cmp(&b.path));
        originals.dedup_by(|a, b| a.path == b.path);
        let (kept, data) = (earlier.map_or(&[][..], |(head, _)| &head.files), earlier.map(|(_, data)| data));
        let compared = originals.into_iter().filter_map(|original| Compared::new(original, kept, data).transpose());
        Ok(Self(compared.collect::<Result<_>>()?))
    }

    pub fn has(&self, kept: &KeptFile) -> bool {
        self.change(kept).is_some()
    }

    /// Whether each kept file of these kinds is still there, with all its bytes.
    pub fn have_only_grown(&self, kept: &[KeptFile], kinds: &[OriginalKind]) -> bool {
        kept.iter().filter(|it| kinds.contains(&it.original.kind)).all(|it| self.change(it) == Some(Change::Grown))
    }

    /// Whether a source has come, and another has gone.
    pub fn have_moved(&self, kept: &[KeptFile]) -> bool {
        self.0.iter().any(|file| file.original.kind == OriginalKind::Source && file.change == Change::New)
            && kept.iter().any(|it| it.original.kind == OriginalKind::Source && !self.has(it))
    }

    /// Brings `kept` up to date. What is gone or cut short stays as it was, and if they `are_worse`, what is rewritten.
    pub fn copy(self, are_worse: bool, kept: &mut Vec<KeptFile>, writer: &mut Writer) -> Result<()> {
        for file in self.0 {
            match (file.change, kept.binary_search_by(|it| it.original.path.cmp(&file.original.path))) {
                (Change::Cut, _) => {}
                (Change::Rewritten, _) if are_worse => {}
                (_, Ok(place)) => kept[place] = file.copy(writer)?,
                (_, Err(place)) => kept.insert(place, file.copy(writer)?),
            }
        }
        Ok(())
    }

    fn change(&self, kept: &KeptFile) -> Option<Change> {
        let place = self.0.binary_search_by(|file| file.original.path.cmp(&kept.original.path));
        place.ok().map(|place| self.0[place].change)
    }
}

impl Compared {
    /// None for a file that is gone.
    fn new(original: Original, kept: &[KeptFile], data: Option<&Data>) -> Result<Option<Self>> {
        let path = path_of(&original);
        let place = kept.binary_search_by(|file| file.original.path.cmp(&original.path));
        let copy = place.ok().map(|place| &kept[place]).zip(data);
        let compare = || match copy {
            Some((copy, data)) => compare(open(&path)?, &copy.chunks, data),
            None => path.metadata().map(|_| (Change::New, Vec::new())),
        };
        match compare() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            compared => {
                compared.map(|(change, shared)| Some(Self { original, change, shared })).with_context(|| unread(&path))
            }
        }
    }

    /// Adds the rest of the file.
    fn copy(self, writer: &mut Writer) -> Result<KeptFile> {
        let (path, mut chunks) = (path_of(&self.original), self.shared);
        let mut file = open(&path).with_context(|| unread(&path))?;
        let start = chunks.iter().map(|chunk| chunk.size).sum();
        let size = file.metadata().and_then(|it| file.seek(SeekFrom::Start(start)).map(|_| it.len()));
        // No further than it reaches now, however fast it grows.
        let mut left = size.with_context(|| unread(&path))?.saturating_sub(start);
        while left > 0 {
            let bytes = read(&mut file, left.min(CHUNK as u64)).with_context(|| unread(&path))?;
            anyhow::ensure!(!bytes.is_empty(), "{} was cut short while it was being read", path.display());
            chunks.push(writer.add(&bytes)?);
            left -= bytes.len() as u64;
        }
        Ok(KeptFile { original: self.original, chunks })
    }
}

fn compare(mut file: File, chunks: &[Chunk], data: &Data) -> io::Result<(Change, Vec<Chunk>)> {
    let (mut shared, mut is_sound) = (Vec::new(), true);
    for chunk in chunks {
        let (bytes, copy) = (read(&mut file, chunk.size)?, data.read(chunk));
        if !chunk.holds(&bytes) {
            let is_cut = copy.is_ok_and(|copy| copy.starts_with(&bytes));
            return Ok((if is_cut { Change::Cut } else { Change::Rewritten }, shared));
        }
        is_sound &= copy.is_ok();
        shared.extend(is_sound.then_some(*chunk));
    }
    Ok((Change::Grown, shared))
}

fn read(file: &mut File, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit.min(CHUNK as u64) as usize);
    file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

fn path_of(original: &Original) -> PathBuf {
    Path::new(&original.root).join(&original.path)
}

fn unread(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
