//! Which turn of each running session the user last saw the end of.

use std::path::PathBuf;

use crate::config::{Environment, store};
use crate::model::session::Session;

/// Where that fails, the session only stays marked.
pub fn note(env: &Environment, session: &Session) {
    if let Some(path) = path(env, session).filter(|_| session.unseen && session.machine.is_none()) {
        store::write(&path, turn(session).as_bytes()).ok();
    }
}

pub fn is_noted(env: &Environment, session: &Session) -> bool {
    path(env, session).and_then(|path| std::fs::read_to_string(path).ok()).is_some_and(|noted| noted == turn(session))
}

fn turn(session: &Session) -> String {
    format!("{} {}", session.prompts, session.id)
}

/// Sessions share a few thousand files, so that these never need clearing up.
fn path(env: &Environment, session: &Session) -> Option<PathBuf> {
    let name = xxhash_rust::xxh3::xxh3_64(session.id.as_bytes()) % 4096;
    session.live.as_ref().map(|_| env.state_dir().join("seen").join(format!("{name:03x}")))
}
