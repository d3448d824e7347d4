//! Where an agent's data is looked for: by `--dir`, `config.toml`, the agent's own variable, or default.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::config::Settings;
use crate::model::manifest::{Root, RootList};

/// Room for some fifty thousand projects.
const LIST_LIMIT: u64 = 8 << 20;

#[derive(Clone, Debug)]
pub struct DataRoot {
    pub path: PathBuf,
    /// The user chose it, by `--dir` or in `config.toml`.
    pub is_named: bool,
    /// Which of the manifest's roots it is.
    pub index: usize,
}

/// Where one of a manifest's roots is.
pub fn locate(root: &Root, index: usize, id: &str, settings: &Settings) -> Vec<DataRoot> {
    let data_root = |is_named| move |path| DataRoot { path, is_named, index };
    let env = &settings.env;
    match settings.dirs.get(id) {
        _ if root.in_projects => return Vec::new(),
        Some(dirs) if index == 0 => return dirs.iter().cloned().map(data_root(true)).collect(),
        Some(_) if !root.sources.is_empty() => return Vec::new(),
        _ => {}
    }
    let configured = settings.config.roots.get(id).filter(|_| index == 0);
    let mut roots: Vec<_> = configured.into_iter().flatten().cloned().map(data_root(true)).collect();
    let others: Vec<_> = match root.env.as_ref().and_then(|name| env.variable(name)) {
        Some(value) => vec![env.expand(Path::new(value).join(root.env_suffix.as_deref().unwrap_or_default()))],
        None if configured.is_none() => root.default_paths().map(|path| env.expand(path)).collect(),
        None => Vec::new(),
    };
    for path in others {
        if !roots.iter().any(|known| known.path == path) {
            roots.push(data_root(false)(path));
        }
    }
    roots
}

/// The folders in these lists that still exist. The adapter tells of a list that is damaged, by having it as a source.
pub fn listed(list: &RootList, files: &[PathBuf], index: usize) -> Vec<DataRoot> {
    let folders_in = |file: &PathBuf| {
        let mut bytes = Vec::new();
        std::fs::File::open(file).ok()?.take(LIST_LIMIT).read_to_end(&mut bytes).ok()?;
        let json: serde_json::Value = crate::model::json::parse(&bytes).ok()?;
        let items = json.pointer(&list.items)?.as_array()?.iter();
        Some(Vec::from_iter(items.filter_map(|item| item.pointer(&list.path)?.as_str()).map(PathBuf::from)))
    };
    let folders: BTreeSet<_> = files.iter().filter(|file| file.is_file()).filter_map(folders_in).flatten().collect();
    let existing = folders.into_iter().filter(|folder| folder.is_absolute() && folder.is_dir());
    existing.map(|path| DataRoot { path, is_named: false, index }).collect()
}
