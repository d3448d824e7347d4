//! Finding and stat-ing an adapter's sources, natively.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, DirEntry, FileType, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Adapter;
use super::grants::{Grant, Kind, Refusal, Use};
use crate::disk::{stamp_of, with_log};
use crate::model::glob::Part;
use crate::model::source::{Source, portable};
use crate::model::warning::Warning;

/// How many folders deep projects are looked for below a root that the user named.
const PROJECT_DEPTH: usize = 4;

/// Folders that hold no project of the user's, and can be vast.
const NOT_PROJECTS: [&str; 3] = ["node_modules", "target", "vendor"];

/// How many files of a folder one thread takes at a time. Most people have most of their sessions in one project.
const SHARE: usize = 64;

#[derive(Default)]
pub struct Found {
    /// Each once, in no order.
    pub sources: Vec<Source>,
    pub warnings: Vec<Warning>,
}

/// A glob, and how far into it the walk is.
type Cursor<'a> = (&'a Grant, Vec<usize>);

struct Walk<'a> {
    adapter: &'a Adapter,
    /// The grants in the project that is being walked, if one is.
    in_project: &'a [Grant],
}

/// Whether a walk came to a folder through links.
#[derive(Clone, Default)]
struct Route {
    /// The folders in which it followed one, resolved.
    links: Vec<PathBuf>,
}

/// Every source of `adapter`, in its roots and in these projects.
pub fn sources(adapter: &Adapter, projects: &BTreeSet<PathBuf>) -> Found {
    let grants = &adapter.grants;
    let mut found = Walk { adapter, in_project: &[] }.grants(&grants.granted);
    for root in grants.roots.iter().filter(|root| root.is_named).map(|root| &root.path).chain(&grants.project_trees) {
        if !root.is_dir() {
            found.warn(adapter, root, "is named as a data root, but is no folder".to_owned());
        } else if let Some(meant) = root_above(root, &grants.granted) {
            found.warn(
                adapter,
                root,
                format!("is named as a data root, but seems to lie inside one; try {}", meant.display()),
            );
        }
    }
    if grants.reads_projects() {
        let mut projects = if grants.only_project_trees { BTreeSet::new() } else { projects.clone() };
        grants.project_trees.iter().for_each(|tree| add_folders(tree, PROJECT_DEPTH, &mut projects));
        // Two ways to one folder must not give its history twice.
        let real: BTreeSet<_> = projects.iter().filter_map(|project| project.canonicalize().ok()).collect();
        for project in real {
            let in_project = grants.in_project(&project);
            found = found.join(Walk { adapter, in_project: &in_project }.grants(&in_project));
        }
    }
    let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(found.sources.len(), Default::default());
    found.sources.retain(|source| seen.insert(xxhash_rust::xxh3::xxh3_128(source.path.as_bytes())));
    found
}

/// The root that a user meant who named the folder of the sessions in it, such as `ROOT/projects`.
fn root_above<'a>(named: &'a Path, granted: &[Grant]) -> Option<&'a Path> {
    let sources = || granted.iter().filter(|grant| grant.root == named && matches!(grant.kind, Kind::Source(_)));
    let folders = || sources().filter(|grant| grant.base != named);
    if folders().any(|grant| grant.real_base.is_some()) {
        return None;
    }
    let is_root = |above: &Path, grant: &Grant| {
        let Ok(sessions) = grant.base.strip_prefix(named).map(|folder| above.join(folder)) else { return false };
        // Anything may lie further below a folder of that name, such as `~/projects/new`.
        let holds_a_source = || {
            let mut folders = BTreeSet::new();
            add_folders(named, PROJECT_DEPTH, &mut folders);
            let mut files = folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten().map(|it| it.path());
            files.any(|file| file.strip_prefix(above).is_ok_and(|rest| grant.names(&named.join(rest), usage(grant))))
        };
        named == sessions || named.starts_with(sessions) && holds_a_source()
    };
    named.ancestors().skip(1).find(|above| folders().any(|grant| is_root(above, grant)))
}

/// The source at `path`, if there is one. `projects` are those that it may be in.
pub fn source(adapter: &Adapter, projects: &[PathBuf], path: &Path) -> Option<Source> {
    let in_projects: Vec<_> = projects.iter().flat_map(|project| adapter.grants.in_project(project)).collect();
    let mut grants = adapter.grants.granted.iter().chain(&in_projects);
    let grant = grants.find(|grant| matches!(grant.kind, Kind::Source(_)) && grant.names(path, usage(grant)))?;
    adapter.grants.allow(&in_projects, path, usage(grant)).ok()?;
    to_source(grant, path, &path.metadata().ok().filter(Metadata::is_file)?)
}

impl Walk<'_> {
    fn grants(&self, grants: &[Grant]) -> Found {
        // A folder that has come since the grant was made cannot be read under it, and the failure would be kept.
        let is_walked = |grant: &&Grant| matches!(grant.kind, Kind::Source(_)) && grant.real_base.is_some();
        let sources: Vec<_> = grants.iter().filter(is_walked).collect();
        let bases: BTreeSet<_> = sources.iter().map(|grant| &grant.base).collect();
        let walk = |base: &PathBuf| {
            let cursors = sources.iter().filter(|grant| grant.base == *base).map(|grant| (*grant, grant.glob.start()));
            self.folder(base, &cursors.collect::<Vec<_>>(), &Route::default())
        };
        bases.into_iter().map(walk).fold(Found::default(), Found::join)
    }

    fn folder(&self, folder: &Path, cursors: &[Cursor], route: &Route) -> Found {
        let mut found = Found::default();
        let (mut below, mut plain) = (Vec::new(), Vec::new());
        let grant_of = |name: &OsStr| cursors.iter().find(|(grant, at)| grant.glob.ends_with(at, name)).map(|it| it.0);
        let is_linked = !route.links.is_empty();
        let mut visit = |name: &OsStr, kind: FileType| {
            let stat = || folder.join(name).metadata();
            if kind.is_dir() || (kind.is_symlink() && stat().is_ok_and(|target| target.is_dir())) {
                below.extend(enter(folder, name, kind, cursors, route));
            } else if let Some(grant) = grant_of(name) {
                self.file(grant, folder.join(name), stat(), kind.is_symlink() || is_linked, &mut found);
            }
        };
        let listed = match literal_names(cursors) {
            Some(names) => names.into_iter().try_for_each(|name| match folder.join(name).symlink_metadata() {
                Ok(metadata) => {
                    visit(name.as_ref(), metadata.file_type());
                    Ok(())
                }
                Err(error) if is_absent(&error) => Ok(()),
                Err(error) => Err(error),
            }),
            None => fs::read_dir(folder).and_then(|mut entries| {
                entries.try_for_each(|entry| {
                    let entry = entry?;
                    match entry.file_type()? {
                        // A listing on Windows has the size and time that a file had when it was last closed.
                        kind if kind.is_file() && !cfg!(windows) => plain.push(entry),
                        kind => visit(&entry.file_name(), kind),
                    }
                    Ok(())
                })
            }),
        };
        // Someone else's folder that a session once ran in is not worth a warning.
        if let Some(error) = listed.err().filter(|error| !is_absent(error) && self.in_project.is_empty()) {
            found.warn(self.adapter, folder, format!("cannot be read: {error}"));
        }
        let stat = |files: &[DirEntry]| {
            let mut found = Found::default();
            for (file, name) in files.iter().map(|file| (file, file.file_name())) {
                let Some(grant) = grant_of(&name) else { continue };
                self.file(grant, folder.join(name), file.metadata(), is_linked, &mut found);
            }
            found
        };
        found = found.join(plain.par_chunks(SHARE).map(stat).reduce(Found::default, Found::join));
        // They hold the folder open.
        drop(plain);
        if below.is_empty() {
            return found;
        }
        let below = below.par_iter().map(|(folder, cursors, route)| self.folder(folder, cursors, route));
        found.join(below.reduce(Found::default, Found::join))
    }

    fn file(&self, grant: &Grant, path: PathBuf, metadata: io::Result<Metadata>, is_linked: bool, found: &mut Found) {
        let allowed = || self.adapter.grants.allow(self.in_project, &path, usage(grant));
        let problem = match metadata {
            Err(error) if is_absent(&error) && !is_linked => return,
            Err(error) => format!("cannot be read: {error}"),
            Ok(metadata) if !metadata.is_file() => "is not a regular file".to_owned(),
            Ok(_) if path.to_str().is_none() => "has a name that is not UTF-8, and is not read".to_owned(),
            Ok(metadata) => match is_linked.then(allowed) {
                Some(Err(refusal @ (Refusal::Link(_) | Refusal::Io(_)))) => {
                    format!("not read: {}", refusal.explain(self.adapter.id()))
                }
                _ => return found.sources.extend(to_source(grant, &path, &metadata)),
            },
        };
        found.warn(self.adapter, &path, problem);
    }
}

/// How the walk goes on into a sub-folder, if a match can lie there.
fn enter<'a>(
    folder: &Path,
    name: &OsStr,
    kind: FileType,
    cursors: &[Cursor<'a>],
    route: &Route,
) -> Option<(PathBuf, Vec<Cursor<'a>>, Route)> {
    let step = |(grant, positions): &Cursor<'a>| {
        let mut next = grant.glob.step(positions, name);
        next.retain(|&position| position < grant.glob.parts().len());
        (!next.is_empty()).then_some((*grant, next))
    };
    let cursors: Vec<_> = cursors.iter().filter_map(step).collect();
    let (path, mut route) = (folder.join(name), route.clone());
    if kind.is_symlink() {
        let target = path.canonicalize().ok()?;
        route.links.push(folder.canonicalize().ok()?);
        // A link to a folder above is a loop, and a chain of more than two could fan out without end.
        if route.links.len() > 2 || route.links.iter().any(|passed| passed.starts_with(&target)) {
            return None;
        }
    }
    (!cursors.is_empty()).then_some((path, cursors, route))
}

/// The only names that can match, where no wildcard makes it necessary to list the folder.
fn literal_names<'a>(cursors: &[Cursor<'a>]) -> Option<BTreeSet<&'a str>> {
    let parts =
        cursors.iter().flat_map(|(grant, positions)| positions.iter().map(|&position| &grant.glob.parts()[position]));
    parts.map(|part| if let Part::Literal(name) = part { Some(name.as_str()) } else { None }).collect()
}

fn to_source(grant: &Grant, path: &Path, metadata: &Metadata) -> Option<Source> {
    let Kind::Source(glob) = &grant.kind else { return None };
    let is_database = grant.database().is_some();
    let stamp = if is_database { with_log(stamp_of(metadata), path) } else { stamp_of(metadata) };
    Some(Source { path: portable(path), root: portable(&grant.root), text: glob.text, is_database, stamp })
}

fn usage(grant: &Grant) -> Use {
    if grant.database().is_none() { Use::Read } else { Use::Query }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn add_folders(folder: &Path, depth: usize, folders: &mut BTreeSet<PathBuf>) {
    folders.insert(folder.to_owned());
    for entry in (depth > 0).then(|| folder.read_dir().ok()).flatten().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_passed_over =
            name.as_encoded_bytes().starts_with(b".") || NOT_PROJECTS.iter().any(|other| name == *other);
        if !is_passed_over && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_folders(&entry.path(), depth - 1, folders);
        }
    }
}

impl Found {
    fn join(mut self, mut other: Self) -> Self {
        if self.sources.len() < other.sources.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.sources.append(&mut other.sources);
        self.warnings.append(&mut other.warnings);
        self
    }

    fn warn(&mut self, adapter: &Adapter, path: &Path, message: String) {
        self.warnings.push(Warning::of_file(Some(adapter.id()), path, message));
    }
}
