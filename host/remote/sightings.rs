//! Which running sessions `ps` last showed of each machine, so that their ids lead there before any sync.

use std::path::PathBuf;

use crate::config::{Environment, Remote, store};
use crate::model::session::Session;

/// Where that fails, the user has to name the machine.
pub fn note(env: &Environment, remote: &Remote, sessions: &[Session]) {
    let lines: String = sessions.iter().map(|session| format!("{}\n", session.id)).collect();
    store::write(&path(env, remote), lines.as_bytes()).ok();
}

/// `id` is a full id, or the start of a session's own.
pub fn has(env: &Environment, remote: &Remote, id: &str) -> bool {
    let fits = |full: &str| {
        full.split_once("::").is_some_and(|(_, own)| own.starts_with(id)) || id.contains("::") && full.starts_with(id)
    };
    !id.is_empty() && std::fs::read_to_string(path(env, remote)).is_ok_and(|lines| lines.lines().any(fits))
}

fn path(env: &Environment, remote: &Remote) -> PathBuf {
    env.cache_dir().join("running").join(&remote.name)
}
