//! Which of an agent's files make up a session, and where each may be put back.

use std::path::{Component, Path, PathBuf};

use super::Adapter;
use super::grants::{Grant, Kind, Use};
use crate::model::glob::Glob;
use crate::model::manifest::{OwnFolder, TextStorage};
use crate::model::source::{Dependency, Original, OriginalKind, Source, portable};

/// Where a file is put back: `rest` must be resolved without leaving `base`, which is the only part that may be a link.
pub struct Destination {
    pub base: PathBuf,
    pub rest: PathBuf,
}

impl Adapter {
    /// A source that is a plain file, what its scan read besides other sources, and the files of its own folder.
    pub fn originals(&self, source: &Source, dependencies: &[Dependency]) -> Vec<Original> {
        let root = Path::new(&source.root);
        let in_project = self.grants.in_project(root);
        let grants: Vec<_> = self.grants.granted.iter().chain(&in_project).collect();
        let is_source =
            |path: &Path| grants.iter().any(|it| matches!(it.kind, Kind::Source(_)) && it.names(path, Use::Read));
        let original = |path: &Path, kind| {
            let path = portable(path.strip_prefix(root).ok().filter(|path| path.to_str().is_some())?);
            Some(Original { root: source.root.clone(), path, kind })
        };
        let kind = if source.text == TextStorage::None { OriginalKind::Supplement } else { OriginalKind::Source };
        let mut originals = Vec::from_iter(original(source.path.as_ref(), kind));
        let read = dependencies.iter().filter_map(|dependency| match dependency {
            Dependency::File(path, Some(_)) => Some(Path::new(path)),
            _ => None,
        });
        let is_granted =
            |path: &Path| self.grants.allow(&in_project, path, Use::Read).is_ok_and(|it| it.real.is_file());
        let read = read.filter(|path| !is_source(path) && is_granted(path));
        originals.extend(read.filter_map(|path| original(path, OriginalKind::Dependency)));
        let mut folders = Vec::from_iter(grants.iter().find_map(|grant| self.own_folder(grant, source.path.as_ref())));
        folders.retain(|folder| !folder.is_symlink());
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let (path, kind) = (entry.path(), entry.file_type());
                match original(&path, OriginalKind::Companion).filter(|it| !self.is_skipped(&it.path)) {
                    Some(_) if kind.as_ref().is_ok_and(|kind| kind.is_dir()) => folders.push(path),
                    Some(found) if kind.is_ok_and(|kind| kind.is_file()) && !is_source(&path) => originals.push(found),
                    _ => {}
                }
            }
        }
        originals
    }

    /// Where one of a session's `all` files belongs now: in the root that it came from, or else in the first that takes it.
    ///
    /// The archive is not believed. None unless the manifest names such a file, which rules out the agent's settings.
    pub fn destination(&self, file: &Original, all: &[&Original]) -> Option<Destination> {
        let is_plain = |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let project = Some(Path::new(&file.root)).filter(|root| root.is_absolute() && root.is_dir());
        let in_project = project.map(|project| self.grants.in_project(project)).unwrap_or_default();
        let mut grants: Vec<_> = self.grants.granted.iter().chain(&in_project).collect();
        grants.sort_by_key(|grant| portable(&grant.root) != file.root);
        grants.into_iter().filter(|_| is_plain(&file.path)).find_map(|grant| {
            let path = grant.root.join(&file.path);
            let holds = |source: &&Original| {
                let folder = self.own_folder(grant, &grant.root.join(&source.path));
                is_plain(&source.path) && folder.is_some_and(|folder| path.starts_with(folder))
            };
            let is_named = grant.names(&path, Use::Read) || all.iter().any(holds) && !self.is_skipped(&file.path);
            // No link in a project is followed.
            let base =
                if grant.root == Path::new(&file.root) && !in_project.is_empty() { &grant.root } else { &grant.base };
            Some(Destination {
                rest: path.strip_prefix(base).ok().filter(|_| is_named)?.to_owned(),
                base: base.clone(),
            })
        })
    }

    /// The own folder of the source at `path`, if `grant` is for that source. It needs trust, as it is not granted.
    fn own_folder(&self, grant: &Grant, path: &Path) -> Option<PathBuf> {
        let Kind::Source(source) = &grant.kind else { return None };
        let folder = match source.own_folder.filter(|_| self.is_trusted && grant.names(path, Use::Read))? {
            OwnFolder::Parent => path.parent()?.to_owned(),
            OwnFolder::Stem => path.with_extension(""),
        };
        (folder != grant.base).then_some(folder)
    }

    fn is_skipped(&self, path: &str) -> bool {
        let secrets = self.manifest.roots.iter().flat_map(|root| &root.secrets);
        let mut globs = secrets.chain(&self.manifest.restore.skip).filter_map(|glob| Glob::new(glob).ok());
        globs.any(|glob| Path::new(path).ancestors().any(|part| glob.matches(part)))
    }
}
