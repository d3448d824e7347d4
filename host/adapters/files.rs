//! The files that one call into an adapter touches: checked against its grants, and remembered as dependencies.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{Dir, OpenOptions};

use super::grants::{Allowed, Grant, Grants, Refusal, Use};
use super::source_file::{SourceFile, Stretch};
use crate::disk;
use crate::disk::fingerprint::{Fingerprint, read_at};
use crate::model::source::{Dependency, Stamp};

/// The most that one read gives.
const READ_LIMIT: u64 = 4 << 20;

/// How many other files one scan may touch. A session of OpenCode's old layout has one for each part of each message.
const DEPENDENCY_LIMIT: usize = 200_000;

/// The longest path that an adapter may name, in bytes.
pub const PATH_LIMIT: usize = 4096;

/// What touching a file for the first time is worth, as bytes of progress.
const FIRST_TOUCH: u64 = 1024;

/// How many bytes of paths one call may touch, besides [`FIRST_TOUCH`] for each file that it finds.
const PATH_ROOM: u64 = 1 << 20;

pub struct Files {
    grants: Arc<Grants>,
    in_projects: Vec<Grant>,
    /// The source of a scan.
    source: Option<Arc<SourceFile>>,
    /// The other file that was read last.
    recent: Option<(String, File)>,
    touched: BTreeMap<String, Option<Stamp>>,
    path_bytes: u64,
    /// The span of each file that has been read; only what widens it is progress. By file id, since a path has
    /// endless spellings.
    spans: HashMap<u64, Option<(u64, u64)>>,
    /// Bytes of progress that the budget has not been told of.
    pub progress: u64,
    /// The system failed in a way that may pass, so the result must not be remembered.
    pub is_unsettled: bool,
}

impl Files {
    /// Access to the adapter's roots, and to its files in `projects`.
    pub fn new<'a>(grants: &Arc<Grants>, projects: impl IntoIterator<Item = &'a Path>) -> Self {
        let projects = projects.into_iter().filter(|_| grants.reads_projects());
        Self {
            in_projects: projects.flat_map(|project| grants.in_project(project)).collect(),
            grants: grants.clone(),
            source: None,
            recent: None,
            touched: BTreeMap::new(),
            path_bytes: 0,
            spans: HashMap::new(),
            progress: 0,
            is_unsettled: false,
        }
    }

    pub fn allow(&self, path: &str, usage: Use) -> Result<Allowed<'_>, Refusal> {
        self.grants.allow(&self.in_projects, Path::new(path), usage)
    }

    /// Opens the source of a scan, and says how it is now. If `is_hashed`, reading it also takes its fingerprint.
    pub fn open_source(&mut self, path: &str, is_hashed: bool) -> Result<Stamp, Refusal> {
        let (file, metadata) = self.open(path)?;
        self.source = Some(SourceFile::new(path, file, metadata.len(), is_hashed));
        Ok(disk::stamp_of(&metadata))
    }

    /// The fingerprint of a file's first `size` bytes.
    pub fn fingerprint(&mut self, path: &str, size: u64) -> Option<u32> {
        match self.source.as_ref().filter(|source| source.path == path) {
            Some(source) => source.fingerprint(size).ok(),
            None => Fingerprint::default().of(&self.open(path).ok()?.0, size).ok(),
        }
    }

    /// How a granted file was when this call first touched it.
    pub fn stamp(&mut self, path: &str) -> Option<Stamp> {
        self.touch(path).ok()?;
        self.touched[path]
    }

    pub fn stat(&mut self, path: &str) -> Result<Metadata, Refusal> {
        if let Some(source) = self.source.as_ref().filter(|source| source.path == path) {
            return source.file.metadata().map_err(Refusal::Io);
        }
        self.touch(path)?;
        self.allow(path, Use::See)?.real.metadata().map_err(Refusal::Io)
    }

    /// What a read would give, if the file is the source of the scan.
    pub fn stretch(&mut self, path: &str, offset: u64, length: u32) -> Option<Stretch> {
        let source = self.source.as_ref().filter(|source| source.path == path)?;
        let stretch = source.stretch(offset, READ_LIMIT.min(length.into()));
        self.count(path, offset, stretch.length as u64);
        Some(stretch)
    }

    /// Of any other file.
    pub fn read(&mut self, path: &str, offset: u64, length: u32) -> Result<Vec<u8>, Refusal> {
        let (_, file) = match self.recent.take().filter(|(recent, _)| recent == path) {
            Some(recent) => self.recent.insert(recent),
            None => {
                self.touch(path)?;
                let (file, _) = self.open(path)?;
                self.recent.insert((path.to_owned(), file))
            }
        };
        let bytes =
            read_at(file, offset, READ_LIMIT.min(length.into()) as usize).map_err(|error| self.failed(error))?;
        self.count(path, offset, bytes.len() as u64);
        Ok(bytes)
    }

    pub fn entries(&mut self, path: &str) -> Result<Vec<String>, Refusal> {
        self.touch(path)?;
        let entries = self.allow(path, Use::See)?.real.read_dir().map_err(Refusal::Io)?;
        let is_visible = |name: &String| {
            let entry = Path::new(path).join(name);
            self.grants.granted.iter().chain(&self.in_projects).any(|grant| grant.names(&entry, Use::See))
        };
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).filter(is_visible).collect();
        names.sort();
        Ok(names)
    }

    /// Notes a dependency. It is stamped before it is used, so a change in between shows on the next run.
    pub fn touch(&mut self, path: &str) -> Result<(), Refusal> {
        if self.touched.contains_key(path) {
            return Ok(());
        }
        if path.len() > PATH_LIMIT
            || matches!(self.allow(path, Use::See), Err(Refusal::NotGranted)) && !self.may_lead_on(path)
        {
            return Err(Refusal::NotGranted);
        }
        if self.touched.len() >= DEPENDENCY_LIMIT {
            return Err(Refusal::Io(io::Error::other(format!("one call may touch at most {DEPENDENCY_LIMIT} files"))));
        }
        self.path_bytes += path.len() as u64;
        if self.path_bytes > PATH_ROOM + FIRST_TOUCH * self.spans.len() as u64 {
            return Err(Refusal::Io(io::Error::other("one call has tried too many paths that lead to no new file")));
        }
        let stamp = disk::stamp(path);
        self.touched.insert(path.to_owned(), stamp);
        let stamp = stamp.ok_or(Refusal::Io(io::ErrorKind::NotFound.into()))?;
        self.spans.entry(stamp.file_id).or_insert_with(|| {
            self.progress += FIRST_TOUCH;
            None
        });
        Ok(())
    }

    /// Whether all that was read can be relied on.
    pub fn is_settled(&self) -> bool {
        !self.is_unsettled && !self.source.as_ref().is_some_and(|source| source.is_unsettled())
    }

    pub fn dependencies(&mut self) -> impl Iterator<Item = Dependency> + use<> {
        std::mem::take(&mut self.touched).into_iter().map(|(path, stamp)| Dependency::File(path, stamp))
    }

    /// Whether a folder at `path` could hold something granted. One that is missing is then "not found", not "denied".
    fn may_lead_on(&self, path: &str) -> bool {
        let path = Path::new(path);
        let leads_on = |grant: &Grant| path.strip_prefix(&grant.base).is_ok_and(|rest| grant.glob.leads_through(rest));
        !path.iter().any(|part| part == "..")
            && self.grants.granted.iter().chain(&self.in_projects).any(leads_on)
            && !path.exists()
    }

    fn open(&mut self, path: &str) -> Result<(File, Metadata), Refusal> {
        let opened = open_within(&self.allow(path, Use::Read)?);
        opened.map_err(|error| self.failed(error))
    }

    fn failed(&mut self, error: io::Error) -> Refusal {
        self.is_unsettled |= disk::may_pass(&error);
        Refusal::Io(error)
    }

    fn count(&mut self, path: &str, offset: u64, length: u64) {
        if length == 0 {
            return;
        }
        // The source is read without being touched.
        let file_id = self.touched.get(path).copied().flatten().map_or(0, |stamp| stamp.file_id);
        let (start, end) = self.spans.entry(file_id).or_default().get_or_insert((offset, offset));
        let before = *end - *start;
        (*start, *end) = (offset.min(*start), (offset + length).max(*end));
        self.progress += length.min(*end - *start - before);
    }
}

/// Opens through cap-std, so that a link swapped in after the check still cannot lead out of the granted folder.
fn open_within(allowed: &Allowed) -> io::Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    options.read(true);
    // Opening a FIFO would otherwise wait for a writer.
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let folder = Dir::open_ambient_dir(allowed.within, cap_std::ambient_authority())?;
    let file =
        folder.open_with(allowed.real.strip_prefix(allowed.within).map_err(io::Error::other)?, &options)?.into_std();
    let metadata = file.metadata()?;
    if metadata.is_file() {
        Ok((file, metadata))
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"))
    }
}
