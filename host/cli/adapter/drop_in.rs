//! Finding the installed files that a command is about, whether or not they load.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::adapters::{Component, drop_ins};
use crate::config::Environment;
use crate::query::QueryError;

pub struct DropIn {
    pub path: PathBuf,
    /// None if the file is broken.
    pub id: Option<String>,
}

pub fn all(env: &Environment) -> Result<Vec<DropIn>> {
    let paths = drop_ins(env).with_context(|| format!("cannot read {}", env.adapters_dir().display()))?;
    let id = |path: &PathBuf| Some(Component::read(path).ok()?.manifest().ok()?.id);
    Ok(paths.into_iter().map(|path| DropIn { id: id(&path), path }).collect())
}

/// The one that has this id, file name or path.
pub fn find(name: &str, env: &Environment) -> Result<DropIn> {
    let (by_id, mut found): (Vec<_>, Vec<_>) = all(env)?.into_iter().partition(|file| file.id.as_deref() == Some(name));
    let paths = [env.expand(name), env.adapters_dir().join(name), env.adapters_dir().join(format!("{name}.wasm"))];
    found.retain(|file| by_id.is_empty() && paths.contains(&file.path));
    found.extend(by_id);
    match found.len() {
        0 if Component::is_built_in(name) => {
            bail!("`{name}` is built in, and always trusted; to turn it off, list it under `disabled` in config.toml")
        }
        0 => bail!(QueryError::NotFound(format!("no adapter `{name}` is installed; see `agents adapter list`"))),
        1 => Ok(found.remove(0)),
        _ => {
            let names: Vec<_> = found.iter().map(|file| env.abbreviate(&file.path)).collect();
            bail!(QueryError::Ambiguous(format!("several files have the id `{name}`; name one: {}", names.join(", "))))
        }
    }
}
