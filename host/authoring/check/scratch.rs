//! A copy of one source, alone in a temporary data root, which can be rewritten at will.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Subject;
use crate::adapters::{Adapter, Checkpoint, Instance, Scan, walk};
use crate::config::{Settings, store};
use crate::model::source::Source;

pub struct Specimen {
    /// Its path within its root.
    pub name: String,
    pub bytes: Vec<u8>,
}

pub struct Scratch {
    pub instance: Instance,
    pub source: Source,
    _folder: TempDir,
}

impl Specimen {
    pub fn of(source: &Source) -> Option<Self> {
        let name = Path::new(&source.path).strip_prefix(&source.root).ok()?.to_str()?.to_owned();
        Some(Self { name, bytes: fs::read(&source.path).ok()? })
    }
}

impl Scratch {
    /// None for a source of any root but the first, since only that one can be moved.
    pub fn new(subject: &Subject, specimen: &Specimen) -> Result<Option<Self>> {
        let folder = TempDir::new().context("cannot make a temporary folder")?;
        let root = folder.path().canonicalize()?.join("data");
        let path = root.join(&specimen.name);
        store::write(&path, &specimen.bytes).context("cannot copy a source")?;
        let Adapter { manifest, component, .. } = &*subject.adapter;
        let settings = redirected(&subject.settings, &manifest.id, &root);
        let adapter = Arc::new(Adapter::trusted(manifest.clone(), component.clone(), None, &settings));
        let source = walk::source(&adapter, &[root], &path);
        Ok(source.map(|source| Self { instance: Instance::new(adapter), source, _folder: folder }))
    }

    /// Makes `bytes` the content of the same file, and scans it.
    pub fn scan(&mut self, bytes: &[u8], checkpoint: Option<&Checkpoint>) -> Result<Scan> {
        fs::write(&self.source.path, bytes).context("cannot write a copy of a source")?;
        let scan = self.instance.scan(&self.source, checkpoint);
        self.source = scan.source.clone();
        Ok(scan)
    }

    /// Drops the guest, and all that it remembers.
    pub fn restart(&mut self) {
        self.instance = Instance::new(self.instance.adapter().clone());
    }
}

/// Runs `check` on a copy of each specimen, and says on how many.
pub fn each(
    subject: &Subject,
    specimens: &[Specimen],
    mut check: impl FnMut(&mut Scratch, &[u8]) -> Result<()>,
) -> Result<usize> {
    let mut count = 0;
    for specimen in specimens {
        if let Some(mut scratch) = Scratch::new(subject, specimen)? {
            check(&mut scratch, &specimen.bytes).with_context(|| specimen.name.clone())?;
            count += 1;
        }
    }
    Ok(count)
}

/// The settings, as if `--dir ID=ROOT` were given.
pub fn redirected(settings: &Settings, id: &str, root: &Path) -> Arc<Settings> {
    Arc::new(Settings { dirs: [(id.to_owned(), vec![PathBuf::from(root)])].into(), ..settings.clone() })
}
