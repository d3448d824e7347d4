//! The files of the text index: the database, the lock of its one writer, and the seal that the writer leaves.
//!
//! SQLite does not notice every changed byte, and a wrong posting would hide a session from `search`. So the seal has the
//! database's stamp, and one that no longer fits is not believed. While a writer is at work, the seal has its progress.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use super::{Fault, Result, TextIndex};
use crate::config::store;
use crate::disk;
use crate::model::source::Stamp;

const SCHEMA: &str = include_str!("schema.sql");

/// Raise this when a stored type changes, or how text is cut into stretches and words. The schema counts by itself.
const FORMAT: u64 = 1;

const PREFIX: &str = "text-";

/// How long a writer may show no progress before others do without it.
const PATIENCE: Duration = Duration::from_secs(30);

/// How often a writer notes its progress, and those who wait for it look.
const BEAT: Duration = Duration::from_millis(100);

/// Where the text index of this version lies.
#[derive(Clone)]
pub struct Place {
    database: PathBuf,
}

/// The right to write.
pub struct Keeper {
    place: Place,
    _lock: File,
    /// When it last noted its progress, once it has begun to write.
    noted: Option<Instant>,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Seal {
    Closed(Stamp),
    /// So many of so many sessions are done.
    Open(u64, u64),
}

impl Place {
    pub fn of(cache_dir: &Path) -> Self {
        let version = xxhash_rust::xxh3::xxh3_64_with_seed(SCHEMA.as_bytes(), FORMAT) as u32;
        Self { database: cache_dir.join(format!("{PREFIX}{version:08x}.db")) }
    }

    pub fn path(&self) -> &Path {
        &self.database
    }

    /// The index as it stands, if it is sound and nobody is writing it. This never waits.
    pub fn open_sealed(&self) -> Option<TextIndex> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = self.is_sealed().then(|| Connection::open_with_flags(&self.database, flags))?.ok()?;
        db.busy_timeout(Duration::ZERO).ok()?;
        Some(TextIndex { db })
    }

    /// Becomes the writer. While another is, `waits` hears how far that has come, and says whether to go on waiting.
    pub fn keep(&self, mut waits: impl FnMut(u64, u64) -> bool) -> Result<Option<Keeper>> {
        store::create_private_dir(self.folder())?;
        let lock = File::create(self.database.with_extension("lock"))?;
        let (mut last, mut since) = ((0, 1), Instant::now());
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(Keeper { place: self.clone(), _lock: lock, noted: None })),
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) if since.elapsed() > PATIENCE => return Err(Fault::Stuck),
                Err(TryLockError::WouldBlock) => {}
            }
            if let Some(Seal::Open(done, total)) = self.seal().filter(|seal| *seal != Seal::Open(last.0, last.1)) {
                (last, since) = ((done, total), Instant::now());
            }
            if !waits(last.0, last.1) {
                return Ok(None);
            }
            std::thread::sleep(BEAT / 4);
        }
    }

    /// Removes the text index of every version, once no writer is left that could bring any of it back.
    pub fn remove_all(&self) -> Result<()> {
        let _keeper = match self.database.exists().then(|| self.keep(|_, _| true)) {
            None | Some(Err(Fault::Stuck)) => None,
            Some(keeper) => keeper?,
        };
        self.remove_files(|path| *path != self.database.with_extension("lock"))
    }

    fn remove_files(&self, is_chosen: impl Fn(&Path) -> bool) -> Result<()> {
        let files = self.folder().read_dir().into_iter().flatten().flatten();
        let ours = files.filter(|file| file.file_name().to_string_lossy().starts_with(PREFIX));
        Ok(ours.map(|file| file.path()).filter(|path| is_chosen(path)).try_for_each(std::fs::remove_file)?)
    }

    fn folder(&self) -> &Path {
        self.database.parent().unwrap_or(&self.database)
    }

    fn is_sealed(&self) -> bool {
        disk::stamp(&self.database).is_some_and(|stamp| self.seal() == Some(Seal::Closed(stamp)))
    }

    fn seal(&self) -> Option<Seal> {
        postcard::from_bytes(&std::fs::read(self.database.with_extension("seal")).ok()?).ok()
    }

    fn set_seal(&self, seal: &Seal) -> Result<()> {
        Ok(store::write(&self.database.with_extension("seal"), &super::encode(seal))?)
    }
}

impl Keeper {
    /// The index, which is a new one if the old is not believed. What a killed writer left is SQLite's to mend.
    pub fn open(&mut self, is_damaged: bool) -> Result<TextIndex> {
        let place = self.place.clone();
        let was_left = matches!(place.seal(), Some(Seal::Open(..))) && place.database.exists();
        if is_damaged || !was_left && !place.is_sealed() {
            // Those of other versions go too, since each is as large. A lock may be in use.
            place.remove_files(|path| path.extension().is_none_or(|end| end != "lock"))?;
        }
        if !place.is_sealed() {
            self.note(0, 1)?;
        }
        TextIndex::new(Connection::open(&place.database)?)
    }

    /// Breaks the seal, as it must before anything is written, and tells those who wait how far it has come.
    pub fn note(&mut self, done: u64, total: u64) -> Result<()> {
        if self.noted.is_none_or(|noted| noted.elapsed() >= BEAT) {
            self.place.set_seal(&Seal::Open(done, total))?;
            self.noted = Some(Instant::now());
        }
        Ok(())
    }

    pub fn seal(self) -> Result<()> {
        match self.noted.and_then(|_| disk::stamp(&self.place.database)) {
            Some(stamp) => self.place.set_seal(&Seal::Closed(stamp)),
            None => Ok(()),
        }
    }
}

impl TextIndex {
    /// One that lasts only while it is open, for when the cache cannot be used.
    pub fn temporary() -> Result<Self> {
        Self::new(Connection::open("")?)
    }

    fn new(db: Connection) -> Result<Self> {
        db.busy_timeout(PATIENCE)?;
        db.set_prepared_statement_cache_capacity(32);
        db.execute_batch("PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000")?;
        if db.pragma_query_value(None, "schema_version", |row| row.get::<_, i64>(0))? == 0 {
            db.execute_batch(&format!("BEGIN; {SCHEMA}; COMMIT"))?;
        }
        Ok(Self { db })
    }
}
