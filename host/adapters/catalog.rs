//! Which adapters there are: the built-ins, the drop-ins, and those named for this run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::grants::Grants;
use super::policy::Policy;
use super::{Adapter, Component};
use crate::config::{Config, Environment, Settings, TrustList};
use crate::model::manifest::Manifest;
use crate::model::text::one_line;
use crate::model::warning::Warning;

#[derive(Debug, Default)]
pub struct Catalog {
    /// In order of id.
    pub adapters: Vec<Arc<Adapter>>,
    /// Those that `config.toml` turns off.
    pub disabled: Vec<Arc<Adapter>>,
    pub rejected: Vec<Rejected>,
    /// What is wrong besides the rejected files.
    problems: Vec<Warning>,
}

/// A file that is not loaded.
#[derive(Debug)]
pub struct Rejected {
    pub path: PathBuf,
    pub manifest: Option<Manifest>,
    /// Why not, and what to do.
    pub error: String,
}

impl Catalog {
    pub fn load(settings: &Arc<Settings>) -> Self {
        let mut catalog = Self { adapters: built_ins(settings).collect(), ..Self::default() };
        catalog.add_drop_ins(settings);
        for path in &settings.extra_adapters {
            match inspect(path) {
                Ok((manifest, component)) => catalog.put(Adapter::trusted(manifest, component, Some(path), settings)),
                Err(error) => catalog.reject(path, None, &format!("{error:#}")),
            }
        }
        catalog.adapters.sort_by(|a, b| a.id().cmp(b.id()));
        catalog.check_config(settings);
        let is_disabled = |adapter: &mut Arc<Adapter>| settings.config.disabled.contains(&adapter.manifest.id);
        catalog.disabled = catalog.adapters.extract_if(.., is_disabled).collect();
        catalog
    }

    pub fn get(&self, id: &str) -> Option<&Arc<Adapter>> {
        self.adapters.iter().find(|adapter| adapter.id() == id)
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let rejected =
            self.rejected.iter().map(|file| Warning::of_file(None, &file.path, format!("not loaded: {}", file.error)));
        rejected.chain(self.problems.clone())
    }

    fn add_drop_ins(&mut self, settings: &Arc<Settings>) {
        let paths = drop_ins(&settings.env).unwrap_or_else(|error| {
            self.problems.push(Warning::of_file(None, settings.env.adapters_dir(), format!("cannot be read: {error}")));
            Vec::new()
        });
        if paths.is_empty() {
            return;
        }
        let trust = TrustList::load(&settings.env).unwrap_or_else(|error| {
            self.problems.push(Warning::general(format!("{error:#}; no adapter is trusted until this is mended")));
            TrustList::default()
        });
        let (mut trusted, mut strangers) = (self.adapters.clone(), Vec::new());
        // The trusted go first, so that a stranger's file cannot push one out.
        for path in paths {
            match inspect(&path) {
                Ok((manifest, component)) if trust.hash(&manifest.id) == Some(&component.hash) => {
                    self.add_drop_in(Adapter::trusted(manifest, component, Some(&path), settings));
                }
                Ok((manifest, component)) => strangers.push((manifest, component, path)),
                Err(error) => self.reject(&path, None, &format!("{error:#}")),
            }
        }
        trusted.extend(self.adapters.iter().filter(|adapter| adapter.path.is_some()).cloned());
        let policy = std::cell::LazyCell::new(|| Policy::new(&settings.env, &trusted));
        for (manifest, component, path) in strangers {
            self.add_drop_in(Adapter::untrusted(manifest, component, &path, settings, &policy));
        }
    }

    /// What a component would be as an untrusted drop-in at `path`, in place of any drop-in of its id.
    pub fn preview(&self, component: Component, path: &Path, settings: &Arc<Settings>) -> Result<Adapter> {
        let manifest = component.manifest()?;
        let others = self.adapters.iter().chain(&self.disabled).filter(|other| other.path.is_some());
        let others = others.filter(|other| other.is_trusted && other.id() != manifest.id).cloned();
        let policy = Policy::new(&settings.env, &built_ins(settings).chain(others).collect::<Vec<_>>());
        Ok(Adapter::untrusted(manifest, component, path, settings, &policy))
    }

    fn add_drop_in(&mut self, adapter: Adapter) {
        let id = adapter.id();
        let error = match self.get(id).map(|known| &known.path) {
            Some(Some(other)) => format!("{} has the same id, `{id}`; remove one of them", other.display()),
            Some(None) if !adapter.is_trusted => {
                format!(
                    "it would replace the built-in `{id}`; allow that with `agents adapter trust {id}`, or remove it"
                )
            }
            _ => return self.put(adapter),
        };
        self.reject(&adapter.path.unwrap_or_default(), Some(adapter.manifest), &error);
    }

    fn put(&mut self, adapter: Adapter) {
        self.adapters.retain(|known| known.id() != adapter.id());
        self.adapters.push(Arc::new(adapter));
    }

    fn reject(&mut self, path: &Path, manifest: Option<Manifest>, error: &str) {
        self.rejected.push(Rejected { path: path.to_owned(), manifest, error: one_line(error) });
    }

    /// An unknown id is no error, because one file may serve machines that have different adapters.
    fn check_config(&mut self, settings: &Settings) {
        for id in settings.config.agent_ids() {
            if self.get(id).is_none() {
                let message = format!("no adapter has the id `{}`; see `agents adapter list`", one_line(id));
                self.problems.push(Warning::of_file(None, Config::path(&settings.env), message));
            }
        }
    }
}

impl Adapter {
    /// An adapter that gets all that it asks for.
    pub fn trusted(manifest: Manifest, component: Component, path: Option<&Path>, settings: &Arc<Settings>) -> Self {
        let grants = Arc::new(Grants::new(&manifest, settings, None));
        Self {
            manifest,
            component,
            path: path.map(Path::to_owned),
            is_trusted: true,
            grants,
            settings: settings.clone(),
        }
    }

    fn untrusted(
        manifest: Manifest,
        component: Component,
        path: &Path,
        settings: &Arc<Settings>,
        policy: &Policy,
    ) -> Self {
        let grants = Arc::new(Grants::new(&manifest, settings, Some(&policy.judge(&manifest.id, path))));
        Self { manifest, component, path: Some(path.to_owned()), is_trusted: false, grants, settings: settings.clone() }
    }
}

fn built_ins(settings: &Arc<Settings>) -> impl Iterator<Item = Arc<Adapter>> {
    Component::built_ins().map(|component| {
        let manifest = component.manifest().expect("the tests load every built-in");
        Arc::new(Adapter::trusted(manifest, component, None, settings))
    })
}

/// The `.wasm` files in the adapters folder, in order.
pub fn drop_ins(env: &Environment) -> std::io::Result<Vec<PathBuf>> {
    let folder = env.adapters_dir();
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let entries = folder.read_dir()?.flatten().map(|entry| entry.path());
    let mut paths: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|end| end == "wasm") && !is_hidden(path)).collect();
    paths.sort();
    Ok(paths)
}

fn inspect(path: &Path) -> Result<(Manifest, Component)> {
    let component = Component::read(path)?;
    Ok((component.manifest()?, component))
}
