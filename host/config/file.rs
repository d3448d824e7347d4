//! `config.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Environment, Remotes, check_name, store};
use crate::model::price::Price;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The agents that are left out altogether.
    pub disabled: Vec<String>,
    /// Whose session is a project's primary one, first choice first.
    pub agent_order: Vec<String>,
    /// Data roots in place of the default one, by agent.
    pub roots: BTreeMap<String, Vec<PathBuf>>,
    /// The folders that links in an agent's data may lead to, by agent.
    pub link_targets: BTreeMap<String, Vec<PathBuf>>,
    /// Prices that add to the embedded ones or replace them, by model.
    pub prices: BTreeMap<String, Price>,
    /// What a team's server calls this machine.
    machine: Option<String>,
    /// They have a file of their own, which commands rewrite.
    #[serde(skip)]
    pub remotes: Remotes,
    pub archive: Archiving,
    pub search: Searching,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Searching {
    /// Whether `search` has the text index built for the next time.
    pub background: bool,
}

impl Default for Searching {
    fn default() -> Self {
        Self { background: true }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Archiving {
    /// Sessions in or below these folders are not archived.
    pub exclude: Vec<PathBuf>,
    /// Whether other commands bring the archive up to date.
    pub background: bool,
}

impl Default for Archiving {
    fn default() -> Self {
        Self { exclude: Vec::new(), background: true }
    }
}

impl Config {
    pub fn path(env: &Environment) -> PathBuf {
        env.config_dir().join("config.toml")
    }

    pub fn load(env: &Environment) -> Result<Self> {
        let mut config: Self = store::read_toml(&Self::path(env))?;
        config.remotes = Remotes::load(env)?;
        let named = config.machine.iter().try_for_each(|name| check_name(name));
        named.with_context(|| format!("{}, `machine`", Self::path(env).display()))?;
        for (model, price) in &config.prices {
            let path = Self::path(env);
            ensure!(
                price.is_well_formed(),
                "{}, the price of `{model}`: `above` belongs in one `long_context`, which needs it and takes no `tiers`",
                path.display()
            );
        }
        // Relative to the file, since the current folder is different every time.
        let mut beside_file = env.clone();
        beside_file.cwd = env.config_dir();
        let of_agents = config.roots.values_mut().chain(config.link_targets.values_mut()).flatten();
        for path in of_agents.chain(&mut config.archive.exclude) {
            *path = beside_file.expand(&path);
        }
        Ok(config)
    }

    /// `machine`, or else the host name.
    pub fn machine(&self) -> String {
        self.machine.clone().or_else(|| sysinfo::System::host_name().ok()).unwrap_or_else(|| "unnamed".to_owned())
    }

    /// Every agent id that the file mentions.
    pub fn agent_ids(&self) -> impl Iterator<Item = &String> {
        self.disabled.iter().chain(&self.agent_order).chain(self.roots.keys()).chain(self.link_targets.keys())
    }
}
