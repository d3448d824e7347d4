//! Everything that the user has set: the environment and its clock, `config.toml`, the trust list and the global flags.

mod clock;
mod environment;
mod file;
pub mod store;
mod trust;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use clock::Clock;
pub use environment::Environment;
pub use file::Config;
pub use trust::TrustList;

/// What one run of `agents` works from.
#[derive(Clone, Debug)]
pub struct Settings {
    pub env: Environment,
    pub config: Config,
    /// The roots given by `--dir`, by agent.
    pub dirs: BTreeMap<String, Vec<PathBuf>>,
    /// The files given by `--adapter`.
    pub extra_adapters: Vec<PathBuf>,
    /// The viewer may type into agents.
    pub allows_answers: bool,
}

impl Settings {
    pub fn new(env: Environment, config: Config) -> Self {
        Self { config, env, dirs: BTreeMap::new(), extra_adapters: Vec::new(), allows_answers: false }
    }
}
