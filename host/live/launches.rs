//! Which session `agents resume` started a process on. An agent may erase its arguments, and write nothing until its
//! next prompt.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::system::{self, Entry};
use crate::config::{Environment, store};
use crate::model::session::full_id;

/// Records that this process is about to become the agent of the session with this full id.
pub fn record(env: &Environment, id: &str) -> Result<()> {
    let (system, folder) = (system::now(), folder(env));
    for file in folder.read_dir().into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let entry = name.split_once('-').and_then(|(pid, _)| system.entry(pid.parse().ok()?));
        if entry.is_none() {
            // Another `resume` may have removed it already.
            std::fs::remove_file(file.path()).ok();
        }
    }
    let own = system.entry(std::process::id()).context("this process is not in the system's list")?;
    store::write(&path(env, &own), id.as_bytes()).with_context(|| format!("cannot write to {}", folder.display()))
}

/// The session of `agent` that this very process was started on.
pub(super) fn read(env: &Environment, agent: &str, entry: &Entry) -> Option<String> {
    std::fs::read_to_string(path(env, entry)).ok()?.strip_prefix(&full_id(agent, "")).map(str::to_owned)
}

fn path(env: &Environment, entry: &Entry) -> PathBuf {
    let (pid, start) = entry.identity();
    folder(env).join(format!("{pid}-{start}"))
}

fn folder(env: &Environment) -> PathBuf {
    env.state_dir().join("launches")
}
