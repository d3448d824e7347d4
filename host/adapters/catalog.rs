//! Which adapters there are: the built-ins, the drop-ins, and those named for this run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::grants::Grants;
use super::policy::Policy;
use super::{Adapter, Component};
use crate::config::{Config, Settings, TrustList};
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
        let mut catalog = Self::default();
        for component in Component::built_ins() {
            let manifest = component.manifest().expect("the tests load every built-in");
            catalog.adapters.push(Arc::new(Adapter::trusted(manifest, component, None, settings)));
        }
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
        let folder = settings.env.adapters_dir();
        let entries = match folder.read_dir() {
            Ok(entries) => entries.flatten().map(|entry| entry.path()),
            Err(error) if !folder.is_dir() => return tracing::debug!("no drop-in adapters: {error}"),
            Err(error) => {
                return self.problems.push(Warning::of_file(None, folder, format!("cannot be read: {error}")));
            }
        };
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let mut paths: Vec<_> =
            entries.filter(|path| path.extension().is_some_and(|end| end == "wasm") && !is_hidden(path)).collect();
        paths.sort();

        let trust = TrustList::load(&settings.env).unwrap_or_else(|error| {
            self.problems.push(Warning::general(format!("{error:#}; no adapter is trusted until this is mended")));
            TrustList::default()
        });
        let built_ins = self.adapters.clone();
        let policy = std::cell::LazyCell::new(|| Policy::new(&settings.env, &built_ins));
        let mut drop_ins = Vec::new();
        for path in paths {
            match inspect(&path) {
                Ok((manifest, component)) if trust.hash(&manifest.id) == Some(&component.hash) => {
                    drop_ins.push(Adapter::trusted(manifest, component, Some(&path), settings));
                }
                Ok((manifest, component)) => {
                    drop_ins.push(Adapter::untrusted(manifest, component, &path, settings, &policy))
                }
                Err(error) => self.reject(&path, None, &format!("{error:#}")),
            }
        }
        // A stranger's file must not push out a trusted one by sorting first.
        drop_ins.sort_by_key(|adapter| !adapter.is_trusted);
        drop_ins.into_iter().for_each(|adapter| self.add_drop_in(adapter));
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

fn inspect(path: &Path) -> Result<(Manifest, Component)> {
    let component = Component::read(path)?;
    Ok((component.manifest()?, component))
}
