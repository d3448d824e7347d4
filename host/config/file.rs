//! `config.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer};

use super::{Environment, store};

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
}

/// US dollars for a million tokens.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Rate,
    pub output: Rate,
    /// By default, as `input`.
    pub cache_read: Option<Rate>,
    /// By default, as `input`.
    pub cache_write: Option<Rate>,
    /// By default, as `cache_write`.
    pub cache_write_long: Option<Rate>,
    /// The price of a call that sends more than its `above` tokens.
    pub long_context: Option<Box<Price>>,
    #[serde(default)]
    pub above: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Rate(pub f64);

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer)? {
            rate if rate.is_finite() && rate >= 0.0 => Ok(Self(rate)),
            _ => Err(serde::de::Error::custom("a price must be a number of dollars, zero or more")),
        }
    }
}

impl Price {
    /// A long context shares this type, which lets its keys stand where they would mean nothing.
    fn is_well_formed(&self) -> bool {
        self.above == 0 && self.long_context.as_ref().is_none_or(|long| long.above > 0 && long.long_context.is_none())
    }
}

impl Config {
    pub fn path(env: &Environment) -> PathBuf {
        env.config_dir().join("config.toml")
    }

    pub fn load(env: &Environment) -> Result<Self> {
        let mut config: Self = store::read_toml(&Self::path(env))?;
        for (model, price) in &config.prices {
            let path = Self::path(env);
            ensure!(
                price.is_well_formed(),
                "{}, the price of `{model}`: `above` belongs in one `long_context`, which needs it",
                path.display()
            );
        }
        // Relative to the file, since the current folder is different every time.
        let mut beside_file = env.clone();
        beside_file.cwd = env.config_dir();
        for path in config.roots.values_mut().chain(config.link_targets.values_mut()).flatten() {
            *path = beside_file.expand(&path);
        }
        Ok(config)
    }

    /// Every agent id that the file mentions.
    pub fn agent_ids(&self) -> impl Iterator<Item = &String> {
        self.disabled.iter().chain(&self.agent_order).chain(self.roots.keys()).chain(self.link_targets.keys())
    }
}
