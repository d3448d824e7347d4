//! What one adapter may read: its manifest's requests, placed in its roots and passed by the policy.

use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use super::policy::Judge;
use super::roots::{DataRoot, listed, locate};
use crate::config::Settings;
use crate::model::glob::Glob;
use crate::model::manifest::{Manifest, Root, SourceGlob};

#[derive(Debug, Default)]
pub struct Grants {
    /// Where its data is looked for, whether or not anything is there.
    pub roots: Vec<DataRoot>,
    pub granted: Vec<Grant>,
    /// What it asked for that needs trust, and why.
    pub refused: Vec<(String, &'static str)>,
    /// What it may read in each project, with an empty root.
    in_projects: Vec<Grant>,
    /// The folders below which the user asked for projects to be looked for.
    pub project_trees: Vec<PathBuf>,
    /// `--dir` was given, so no other project is looked in.
    pub only_project_trees: bool,
    /// The files that list some of its roots.
    pub lists: Vec<PathBuf>,
    link_targets: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Grant {
    pub root: PathBuf,
    /// The root, and the folders of the glob that have no wildcard.
    pub base: PathBuf,
    /// `base` with its links resolved; none if it does not exist.
    pub real_base: Option<PathBuf>,
    /// Relative to `base`.
    pub glob: Glob,
    pub kind: Kind,
    /// The request, relative to the root.
    pub request: String,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Folder,
    Files,
    Source(SourceGlob),
}

/// What an adapter wants to do with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Query,
    /// To stat it, or to see its name; allowed also of the folders on the way to something granted.
    See,
}

pub enum Refusal {
    NotGranted,
    /// It is granted by name, but is a link to this path, which is not.
    Link(PathBuf),
    Io(io::Error),
}

/// A path that may be used, with its links resolved.
pub struct Allowed<'a> {
    pub grant: &'a Grant,
    pub real: PathBuf,
    /// The granted folder that `real` is in.
    pub within: &'a Path,
}

impl Grants {
    /// With a `judge`, only what needs no trust is granted.
    pub(super) fn new(manifest: &Manifest, settings: &Settings, judge: Option<&Judge>) -> Self {
        let id = &manifest.id;
        let link_targets = settings.config.link_targets.get(id).into_iter().flatten();
        let mut grants = Self { link_targets: link_targets.map(|path| resolve(path)).collect(), ..Self::default() };
        for (index, root) in manifest.roots.iter().enumerate() {
            if root.in_projects {
                grants.add_in_projects(root, id, settings, judge.is_none());
            }
            let mut data_roots = locate(root, index, id, settings);
            match &root.listed_in {
                Some(list) if judge.is_some() => {
                    grants.refused.push((format!("the folders in {}", list.file), "they can be anywhere"))
                }
                Some(list) => {
                    let files = Vec::from_iter(
                        grants.roots.iter().filter(|it| it.index == 0).map(|it| it.path.join(&list.file)),
                    );
                    data_roots = listed(list, &files, index);
                    grants.lists.extend(files);
                }
                None => {}
            }
            for data_root in data_roots {
                let named_root = data_root.is_named.then_some(&*data_root.path);
                requests(root, &data_root.path).for_each(|grant| grants.add(grant, named_root, judge));
                if !settings.dirs.contains_key(id) {
                    let named_files =
                        root.sources.iter().filter_map(|source| named_by_variable(source, &data_root.path, settings));
                    // A grant of a file that is not there would only let a stranger guess at the variable's value.
                    let named_files =
                        named_files.filter(|grant| judge.is_none() || grant.root.join(&grant.request).exists());
                    named_files.for_each(|grant| grants.add(grant, None, judge));
                }
                grants.roots.push(data_root);
            }
        }
        grants
    }

    fn add(&mut self, grant: Grant, named_root: Option<&Path>, judge: Option<&Judge>) {
        match judge.and_then(|judge| judge.objection(&grant, named_root)) {
            Some(reason) => self.refused.push((grant.describe(), reason)),
            None => self.granted.push(grant),
        }
    }

    fn add_in_projects(&mut self, root: &Root, id: &str, settings: &Settings, is_trusted: bool) {
        let requests = requests(root, Path::new(""));
        if !is_trusted {
            return self.refused.extend(requests.map(|grant| (grant.describe(), "it is in your projects")));
        }
        self.in_projects.extend(requests);
        self.only_project_trees = settings.dirs.contains_key(id);
        self.project_trees = settings.dirs.get(id).or(settings.config.roots.get(id)).cloned().unwrap_or_default();
    }

    pub fn reads_projects(&self) -> bool {
        !self.in_projects.is_empty()
    }

    /// What it may read in one project.
    pub fn in_project(&self, project: &Path) -> Vec<Grant> {
        let real_project = project.canonicalize().ok();
        // A project is anyone's to write, so no link in it is followed, not even as the base of a grant.
        let place = |grant: &Grant| Grant {
            root: project.to_owned(),
            base: project.join(&grant.base),
            real_base: real_project.as_ref().map(|real| real.join(&grant.base)),
            ..grant.clone()
        };
        self.in_projects.iter().map(place).collect()
    }

    /// Everything granted, in words.
    pub fn describe(&self) -> Vec<String> {
        let is_covered = |grant: &Grant| {
            let covers = |folder: &Grant| matches!(folder.kind, Kind::Folder) && grant.base.starts_with(&folder.base);
            !matches!(grant.kind, Kind::Folder) && self.granted.iter().any(covers)
        };
        self.granted.iter().filter(|grant| !is_covered(grant)).chain(&self.in_projects).map(Grant::describe).collect()
    }

    /// The data roots that exist.
    pub fn existing_roots(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(|root| &*root.path).filter(|root| root.is_dir())
    }

    pub(super) fn digest(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        self.granted.iter().chain(&self.in_projects).for_each(|grant| (&grant.root, &grant.request).hash(&mut hasher));
        (&self.project_trees, self.only_project_trees, &self.link_targets).hash(&mut hasher);
        hasher.finish()
    }

    /// Decides whether `path` may be used. `also` are the grants in the projects that the call is about.
    pub fn allow<'a>(&'a self, also: &'a [Grant], path: &Path, usage: Use) -> Result<Allowed<'a>, Refusal> {
        let is_plain = crate::disk::is_plain(path);
        let grants = || self.granted.iter().chain(also);
        let grant = grants().find(|grant| is_plain && grant.names(path, usage)).ok_or(Refusal::NotGranted)?;
        let real = crate::disk::canonical(path).map_err(Refusal::Io)?;
        if !path.starts_with(&grant.base) {
            return Ok(Allowed { grant, real, within: &grant.root });
        }
        let reached =
            grants().find_map(|grant| grant.real_base.as_deref().filter(|base| grant.covers(base, &real, usage)));
        match reached.or(self.link_targets.iter().map(PathBuf::as_path).find(|target| real.starts_with(target))) {
            Some(within) => Ok(Allowed { grant, real, within }),
            None => Err(Refusal::Link(real)),
        }
    }
}

impl Grant {
    fn new(root: &Path, request: &str, kind: Kind) -> Option<Self> {
        let (folders, glob) = match kind {
            Kind::Folder => (request.into(), Glob::new("**").ok()?),
            _ => Glob::new(request).ok()?.split_folders(),
        };
        let base: PathBuf = root.iter().chain(&folders).collect();
        let real_base = (root.is_absolute() && base.exists()).then(|| resolve(&base));
        Some(Self { root: root.to_owned(), base, real_base, glob, kind, request: request.to_owned() })
    }

    /// What may be read of it, if it is a database.
    pub fn database(&self) -> Option<&SourceGlob> {
        let Kind::Source(source) = &self.kind else { return None };
        (!source.tables.is_empty() || !source.key_prefixes.is_empty()).then_some(source)
    }

    pub fn describe(&self) -> String {
        let path = self.root.join(&self.request);
        let slash = if matches!(self.kind, Kind::Folder) { "/" } else { "" };
        let place = if self.root.is_absolute() { "" } else { " in each project" };
        let tables = self.database().map_or(String::new(), |source| {
            let keyed =
                source.key_prefixes.iter().map(|(table, prefixes)| format!("{table} at keys {}*", prefixes.join("* ")));
            format!(" (tables {})", Vec::from_iter(source.tables.iter().cloned().chain(keyed)).join(", "))
        });
        crate::model::text::one_line(&format!("{}{slash}{place}{tables}", path.display()))
    }

    /// Whether `path` is granted as it is written, whatever links it passes.
    pub(super) fn names(&self, path: &Path, usage: Use) -> bool {
        let is_on_the_way = usage == Use::See && path.starts_with(&self.root) && self.base.starts_with(path);
        is_on_the_way || self.covers(&self.base, path, usage)
    }

    fn covers(&self, base: &Path, path: &Path, usage: Use) -> bool {
        path.strip_prefix(base).is_ok_and(|rest| match usage {
            Use::Read => self.database().is_none() && self.glob.matches(rest),
            Use::Query => self.database().is_some() && self.glob.matches(rest),
            Use::See => self.glob.matches(rest) || (self.glob.leads_through(rest) && path.is_dir()),
        })
    }
}

impl Refusal {
    pub fn explain(&self, agent: &str) -> String {
        match self {
            Self::NotGranted => "the adapter was not granted it".to_owned(),
            Self::Link(target) => format!(
                "it links to {}, which was not granted; to allow that, list a folder above it in config.toml as link_targets.{agent}",
                target.display()
            ),
            Self::Io(error) => error.to_string(),
        }
    }
}

fn requests(root: &Root, path: &Path) -> impl Iterator<Item = Grant> {
    let sources = root.sources.iter().map(|source| (&source.glob, Kind::Source(source.clone())));
    let folders = root.folders.iter().map(|folder| (folder, Kind::Folder));
    let files = root.files.iter().map(|glob| (glob, Kind::Files));
    sources.chain(folders).chain(files).filter_map(move |(request, kind)| Grant::new(path, request, kind))
}

fn named_by_variable(source: &SourceGlob, root: &Path, settings: &Settings) -> Option<Grant> {
    let path = settings.env.expand(root.join(settings.env.variable(source.env.as_ref()?)?));
    let name = path.file_name()?.to_str()?;
    let grant = Grant::new(path.parent()?, "file", Kind::Source(source.clone()))?;
    Some(Grant { glob: Glob::named(name), request: name.to_owned(), ..grant })
}

/// A path with the links resolved in as much of it as exists.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let existing = path.ancestors().filter(|ancestor| ancestor.exists());
    let mut resolved =
        existing.filter_map(|ancestor| Some((ancestor.canonicalize().ok()?, path.strip_prefix(ancestor).ok()?)));
    resolved.next().map_or(path.to_owned(), |(real, rest)| real.iter().chain(rest).collect())
}
