//! Everything that the user has set: the environment and its clock, `config.toml`, the trust list, the remotes and the global flags.

mod board;
mod clock;
mod environment;
mod file;
mod remotes;
pub mod store;
mod trust;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use board::Board;
pub use clock::Clock;
pub use environment::Environment;
pub use file::Config;
pub use remotes::{Remote, Remotes, SshAddress, Url, check_name};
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
    /// It answers every question, in place of this machine.
    pub remote: Option<Remote>,
    /// `ssh` may ask for a password, since nothing else is using the terminal.
    pub may_prompt: bool,
    /// What the machines that are followed have said.
    pub board: Arc<Board>,
}

impl Settings {
    pub fn new(env: Environment, config: Config) -> Self {
        let (dirs, extra_adapters, board) = Default::default();
        Self { config, env, dirs, extra_adapters, allows_answers: false, remote: None, may_prompt: false, board }
    }
}
