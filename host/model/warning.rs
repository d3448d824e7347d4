//! What went wrong without ending the command.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Warning {
    pub agent: Option<String>,
    pub path: Option<PathBuf>,
    pub message: String,
}

/// The warnings that a command which keeps running has given.
#[derive(Default)]
pub struct Given(BTreeSet<(Option<PathBuf>, String)>);

impl Given {
    /// Those of `warnings` whose kind is new for their file. They count as given from now on.
    pub fn fresh(&mut self, mut warnings: Vec<Warning>) -> Vec<Warning> {
        warnings.retain(|warning| self.0.insert((warning.path.clone(), warning.kind().1)));
        warnings
    }
}

impl Warning {
    pub fn of_agent(agent: &str, message: impl Into<String>) -> Self {
        Self { agent: Some(agent.to_owned()), path: None, message: message.into() }
    }

    pub fn of_file(agent: Option<&str>, path: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self { agent: agent.map(str::to_owned), path: Some(path.into()), message: message.into() }
    }

    pub fn general(message: impl Into<String>) -> Self {
        Self { agent: None, path: None, message: message.into() }
    }

    pub fn of_remote(name: &str, message: impl std::fmt::Display) -> Self {
        Self::general(format!("{name}: {message:#}"))
    }

    /// What warnings that differ only in their file and their numbers have in common.
    pub fn kind(&self) -> (Option<&str>, String) {
        let wording = self.message.split_whitespace().filter(|word| !word.contains(['/', '\\']));
        (self.agent.as_deref(), wording.flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect())
    }
}
