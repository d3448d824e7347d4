//! `trust.toml`: the adapters that the user has allowed all that they ask for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Environment, store};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct TrustList {
    /// By adapter id.
    adapters: BTreeMap<String, Trusted>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Trusted {
    sha256: String,
}

impl TrustList {
    pub fn path(env: &Environment) -> PathBuf {
        env.config_dir().join("trust.toml")
    }

    pub fn load(env: &Environment) -> Result<Self> {
        store::read_toml(&Self::path(env))
    }

    pub fn save(&self, env: &Environment) -> Result<()> {
        let path = Self::path(env);
        store::write(&path, toml::to_string(self)?.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// The hash of the file that was trusted under this id.
    pub fn hash(&self, id: &str) -> Option<&str> {
        self.adapters.get(id).map(|trusted| trusted.sha256.as_str())
    }

    pub fn insert(&mut self, id: &str, sha256: &str) {
        self.adapters.insert(id.to_owned(), Trusted { sha256: sha256.to_owned() });
    }

    /// Says whether it was there.
    pub fn remove(&mut self, id: &str) -> bool {
        self.adapters.remove(id).is_some()
    }
}
