//! Which question of each agent `ps` or `watch` last showed, so that `answer` does not answer a later one.

use std::path::PathBuf;

use crate::config::{Environment, store};
use crate::model::live::Live;

/// Notes the questions of these sessions. Where that fails, `answer` only has less to go by.
pub fn note<'a>(env: &Environment, sessions: impl IntoIterator<Item = &'a Live>) {
    for (live, id) in sessions.into_iter().filter_map(|live| Some((live, live.question_id.as_ref()?))) {
        if last(env, live).as_ref() != Some(id) {
            store::write(&path(env, live), id.as_bytes()).ok();
        }
    }
}

pub fn last(env: &Environment, live: &Live) -> Option<String> {
    let noted = std::fs::read_to_string(path(env, live)).ok()?;
    noted.starts_with(&format!("{:x}-", live.pid)).then_some(noted)
}

pub fn clear(env: &Environment, live: &Live) {
    // There may be none.
    std::fs::remove_file(path(env, live)).ok();
}

/// One for each pane, so that there are few.
fn path(env: &Environment, live: &Live) -> PathBuf {
    let name = xxhash_rust::xxh3::xxh3_64(format!("{:?} {:?}", live.tmux_socket, live.pane).as_bytes());
    env.cache_dir().join("shown").join(format!("{name:016x}"))
}
