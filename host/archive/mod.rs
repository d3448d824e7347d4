//! The store of records and of agents' own files, in the data folder. docs/archive.md has its format.
//!
//! It may be the user's only copy, so nothing here is ever rebuilt. An *entry* is a small head, which is replaced by
//! renaming, and a data file, which is only added to. Readers take no lock.

mod entry;
mod name;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rustc_hash::{FxBuildHasher, FxHashMap};

pub use entry::{Chunk, Data, Entry, Head, KeptFile};
pub use name::Name;
pub use writer::{Pending, Writer};

use crate::config::{Environment, store};
use crate::disk;
use crate::model::manifest::check_id;
use crate::model::record::{FORMAT, Record};
use crate::model::session::twin_id;
use crate::model::source::Stamp;
use crate::model::time::Time;

/// What the file `FORMAT` says before its number.
const SIGNATURE: &str = "agents archive ";

/// How much is compressed at once. It bounds memory, and what one fault of the disk can cost.
pub const CHUNK: usize = 4 << 20;

const FORGOTTEN: &str = "forgotten";
const REMOTES: &str = "remotes";

#[derive(Clone, Debug)]
pub struct Archive {
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    Sessions,
    /// Files that hold several sessions.
    Shared,
}

/// Entries, each with its [stamps](Entry::stamps).
pub type Stamps = FxHashMap<Name, [Stamp; 2]>;

/// The right to write. The system takes it back when the process ends, however that happens.
pub struct Lock(File);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} is of format {format}, and this `agents` knows formats up to {FORMAT}; upgrade `agents`", path.display())]
    Later { path: PathBuf, format: u32 },
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("cannot write {}: {error}", path.display())]
    Unwritable { path: PathBuf, error: io::Error },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Archive {
    /// The user's, whether or not it has been started.
    pub fn of(env: &Environment) -> Self {
        Self { path: env.data_dir().join("archive") }
    }

    /// Where the sessions of an SSH remote are copied to.
    pub fn of_remote(env: &Environment, name: &str) -> Self {
        Self { path: env.data_dir().join(REMOTES).join(name) }
    }

    /// Every such place, also of remotes that have been removed.
    pub fn of_remotes(env: &Environment) -> Result<Vec<Self>> {
        let all = list(&env.data_dir().join(REMOTES))?.into_iter().map(|name| Self::of_remote(env, &name));
        Ok(all.filter(Self::is_started).collect())
    }

    pub fn is_started(&self) -> bool {
        self.path.join(Shelf::Sessions.folder()).is_dir()
    }

    /// Fails for an archive of a later format. Each head names its own, so a garbled `FORMAT` costs nothing.
    pub fn check_format(&self) -> Result<()> {
        match self.format() {
            Some(format) if format > FORMAT => Err(Error::Later { path: self.path.clone(), format }),
            _ => Ok(()),
        }
    }

    pub fn format(&self) -> Option<u32> {
        fs::read_to_string(self.path.join("FORMAT")).ok()?.strip_prefix(SIGNATURE)?.trim().parse().ok()
    }

    /// Takes the lock. If another process has it, `may_wait` decides between waiting and giving none.
    pub fn lock(&self, may_wait: impl FnOnce() -> bool) -> Result<Option<Lock>> {
        self.check_format()?;
        store::create_private_dir(&self.path).map_err(unwritable(&self.path))?;
        let path = self.path.join("lock");
        let file = private().append(true).create(true).read(true).open(&path).map_err(unwritable(&path))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if may_wait() => file.lock().map_err(unwritable(&path))?,
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(unwritable(&path)(error)),
        }
        self.check_format()?;
        Ok(Some(Lock(file)))
    }

    /// Makes the archive, if there is none.
    pub fn start(&self, _: &Lock) -> Result<()> {
        if self.format().is_none() {
            let path = self.path.join("FORMAT");
            let write = |mut file: File| writeln!(file, "{SIGNATURE}{FORMAT}").and_then(|()| file.sync_all());
            private().write(true).create(true).truncate(true).open(&path).and_then(write).map_err(unwritable(&path))?;
        }
        make_folder(&self.path.join(Shelf::Sessions.folder()))
    }

    /// When a run last began.
    pub fn last_run(&self) -> Option<Time> {
        disk::stamp(self.path.join("lock")).map(|stamp| stamp.modified_at)
    }

    pub fn note_run(&self, now: Time) -> Result<()> {
        let path = self.path.join("lock");
        let file = private().write(true).create(true).truncate(false).open(&path);
        file.and_then(|file| file.set_modified(UNIX_EPOCH + Duration::from_millis(now.millis().unsigned_abs())))
            .map_err(unwritable(&path))
    }

    /// The agents of which it has anything on a shelf, in order.
    pub fn agents(&self, shelf: Shelf) -> Result<BTreeSet<String>> {
        Ok(list(&self.path.join(shelf.folder()))?.into_iter().filter(|id| check_id(id).is_ok()).collect())
    }

    pub fn folder(&self, shelf: Shelf, agent: &str) -> PathBuf {
        self.path.join(shelf.folder()).join(agent)
    }

    pub fn names(&self, shelf: Shelf, agent: &str) -> Result<Vec<Name>> {
        let files = list(&self.folder(shelf, agent))?;
        Ok(files.iter().filter_map(|file| Name::parse(file.strip_suffix(entry::HEAD)?)).collect())
    }

    pub fn stamps(&self, shelf: Shelf, agent: &str) -> Result<Stamps> {
        let files = read_folder(&self.folder(shelf, agent), |file| (name_of(file), disk::listed_stamp(file)))?;
        let mut by_name = FxHashMap::with_capacity_and_hasher(files.len(), FxBuildHasher);
        by_name.extend(files.iter().filter_map(|(file, stamp)| Some((file.split_at(file.find('.')?), stamp))));
        let entry = |name| Some((Name::parse(name)?, entry::stamps(|suffix| **by_name.get(&(name, suffix))?)?));
        let mut entries = Stamps::with_capacity_and_hasher(files.len() / 2, FxBuildHasher);
        entries.extend(files.iter().filter_map(|(file, _)| entry(file.strip_suffix(entry::HEAD)?)));
        Ok(entries)
    }

    pub fn entry(&self, shelf: Shelf, agent: &str, name: &Name) -> Entry {
        Entry::new(self.folder(shelf, agent), name.clone())
    }

    pub fn session(&self, agent: &str, session_id: &str) -> Entry {
        self.entry(Shelf::Sessions, agent, &Name::of(session_id))
    }

    /// Every entry of a shelf, with its agent. One that has lost its head is among them.
    pub fn entries(&self, shelf: Shelf) -> Result<Vec<(String, Entry)>> {
        let mut entries = Vec::new();
        for agent in self.agents(shelf)? {
            let files = list(&self.folder(shelf, &agent))?;
            let names: BTreeSet<_> = files.iter().filter_map(|file| Name::parse(file.split_once('.')?.0)).collect();
            entries.extend(names.iter().map(|name| (agent.clone(), self.entry(shelf, &agent, name))));
        }
        Ok(entries)
    }

    /// The sessions of an agent that are never to be kept again.
    pub fn forgotten(&self, agent: &str) -> Result<BTreeSet<Name>> {
        Ok(list(&self.path.join(FORGOTTEN).join(agent))?.iter().filter_map(|file| Name::parse(file)).collect())
    }

    /// The agents that have any such.
    pub fn forgetful_agents(&self) -> Result<Vec<String>> {
        list(&self.path.join(FORGOTTEN))
    }

    pub fn has_forgotten(&self) -> bool {
        self.path.join(FORGOTTEN).is_dir()
    }

    /// Whether a session of another machine is one that is forgotten here, and not just of the same id.
    pub fn has_forgotten_copy(&self, agent: &str, record: &Record) -> bool {
        let ([start, _], folder) = (record.span(), self.path.join(FORGOTTEN).join(agent));
        let noted = |id: &str| fs::read_to_string(folder.join(Name::of(id).as_str())).ok();
        let is_it =
            |noted: String| noted.parse().ok().zip(start).is_none_or(|(at, start): (i64, _)| at == start.millis());
        noted(&record.session_id).is_some_and(is_it) || noted(&twin_id(&record.session_id, start)).is_some()
    }

    pub fn add_forgotten(&self, _: &Lock, agent: &str, name: &Name, started_at: Option<Time>) -> Result<()> {
        let folder = self.path.join(FORGOTTEN).join(agent);
        make_folder(&folder)?;
        let path = folder.join(name.as_str());
        let write = |mut file: File| started_at.iter().try_for_each(|at| write!(file, "{}", at.millis()));
        private().write(true).create(true).truncate(true).open(&path).and_then(write).map_err(unwritable(&path))?;
        sync_folder(&folder)
    }

    /// Makes lasting what has been renamed or removed on a shelf.
    pub fn sync(&self, shelf: Shelf, agent: &str) -> Result<()> {
        let folder = self.folder(shelf, agent);
        if folder.exists() { sync_folder(&folder) } else { Ok(()) }
    }
}

impl Drop for Lock {
    /// A program that was started meanwhile may hold the file open for a moment longer.
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

impl Shelf {
    pub const ALL: [Self; 2] = [Self::Sessions, Self::Shared];

    fn folder(self) -> &'static str {
        match self {
            Self::Sessions => "sessions",
            Self::Shared => "shared",
        }
    }
}

/// The names in a folder, which need not exist.
fn list(folder: &Path) -> Result<Vec<String>> {
    read_folder(folder, name_of)
}

fn read_folder<T>(folder: &Path, read: impl Fn(&DirEntry) -> T) -> Result<Vec<T>> {
    match fs::read_dir(folder).and_then(|files| files.map(|file| Ok(read(&file?))).collect()) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
        all => all.map_err(unreadable(folder)),
    }
}

fn name_of(file: &DirEntry) -> String {
    file.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned())
}

/// Makes a folder two or three deep in the archive, for good.
fn make_folder(folder: &Path) -> Result<()> {
    if !folder.is_dir() {
        store::create_private_dir(folder).map_err(unwritable(folder))?;
        folder.ancestors().skip(1).take(3).try_for_each(sync_folder)?;
    }
    Ok(())
}

fn sync_folder(folder: &Path) -> Result<()> {
    // Windows cannot open a folder in this way, and journals its names.
    if cfg!(unix) { File::open(folder).and_then(|it| it.sync_all()).map_err(unwritable(folder)) } else { Ok(()) }
}

fn private() -> fs::OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Unreadable { path: path.to_owned(), error }
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Unwritable { path: path.to_owned(), error }
}
