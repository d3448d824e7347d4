//! The process's surroundings, captured once so that nothing below the command line asks the system for them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use jiff::tz::TimeZone;

use super::Clock;
use crate::model::time::Time;

/// The XDG variables, and the folders of the home that they stand for when unset.
const XDG: [(&str, &str); 4] = [
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_CACHE_HOME", ".cache"),
];

#[derive(Clone, Debug)]
pub struct Environment {
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub clock: Clock,
    /// That of a user on another machine, in place of the system's.
    pub asked_zone: Option<TimeZone>,
    variables: HashMap<OsString, OsString>,
}

impl Environment {
    pub fn of_process() -> Result<Self> {
        let home = std::env::home_dir().context("cannot tell where the home folder is; set HOME")?;
        // A shell can sit in a folder that has been deleted.
        let cwd = std::env::current_dir().unwrap_or_else(|_| home.clone());
        let mut env = Self::new(cwd.join(home), cwd, std::env::vars_os());
        if let Some(now) = env.variable("AGENTS_NOW") {
            let now: jiff::Timestamp =
                now.to_string_lossy().parse().ok().context("AGENTS_NOW must be a time such as 2026-12-25T10:00:00Z")?;
            env.clock = Clock::stopped_at(now.into());
        }
        Ok(env)
    }

    pub fn new(home: PathBuf, cwd: PathBuf, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (variable_key(&name), value)).collect();
        Self { home: tidy(&home), cwd, clock: Clock::SYSTEM, asked_zone: None, variables }
    }

    /// A variable that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(&variable_key(name.as_ref())).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    pub fn zone(&self) -> TimeZone {
        self.asked_zone.clone().unwrap_or_else(TimeZone::system)
    }

    pub fn config_dir(&self) -> PathBuf {
        self.expand("$XDG_CONFIG_HOME/agents")
    }

    pub fn adapters_dir(&self) -> PathBuf {
        self.config_dir().join("adapters")
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.expand("$XDG_CACHE_HOME/agents")
    }

    pub fn data_dir(&self) -> PathBuf {
        self.expand("$XDG_DATA_HOME/agents")
    }

    pub fn state_dir(&self) -> PathBuf {
        self.expand("$XDG_STATE_HOME/agents")
    }

    /// The folders in which programs keep a folder named after themselves.
    pub fn program_dirs(&self) -> Vec<PathBuf> {
        let defaults = XDG.iter().map(|(_, folder)| *folder).chain(["Library/Application Support", "Library/Caches"]);
        let moved = XDG.iter().filter_map(|(name, _)| self.xdg(name));
        defaults.map(|folder| self.home.join(folder)).chain(moved).collect()
    }

    /// The absolute form of a path that may start with `~` or an XDG variable, or be relative to the current folder.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let mut parts = path.as_ref().iter();
        let first = parts.next().and_then(OsStr::to_str).unwrap_or_default();
        let start = match XDG.iter().find(|(name, _)| first.strip_prefix('$') == Some(name)) {
            Some((name, default)) => self.xdg(name).unwrap_or_else(|| self.home.join(default)),
            None if first == "~" => self.home.clone(),
            None => return tidy(&self.cwd.join(path)),
        };
        tidy(&start.join(parts.as_path()))
    }

    /// A path as people write it, with `~` for the home folder.
    pub fn abbreviate(&self, path: impl AsRef<Path>) -> String {
        let shown = match path.as_ref().strip_prefix(&self.home) {
            Ok(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Ok(rest) if self.home.parent().is_some() => format!("~/{}", rest.display()),
            _ => path.as_ref().display().to_string(),
        };
        crate::model::text::printable(&shown).replace(['\n', '\t'], " ")
    }

    /// The specification says to ignore a relative value.
    fn xdg(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}

/// Windows ignores the case of a variable's name.
fn variable_key(name: &OsStr) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}

/// Removes `.` and `..` without looking at the disk.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}
