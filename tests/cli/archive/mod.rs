//! `archive`, `restore` and `forget`.

mod background;
mod damage;
mod following;
mod forget;
mod restore;
mod same;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{Outcome, World};

pub const ARCHIVE: &str = ".local/share/agents/archive";

/// Every file below a folder, with its bytes.
pub fn files(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
    match folder.as_ref().read_dir() {
        _ if folder.as_ref().is_symlink() => BTreeMap::new(),
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => fs::read(&folder).map(|bytes| (folder.as_ref().to_owned(), bytes)).into_iter().collect(),
    }
}

/// A world whose Claude Code has these sessions, and whose archive has them too.
fn archived(chats: &[Chat]) -> World {
    let world = World::new();
    chats.iter().for_each(|chat| chat.save(&world));
    assert_eq!(world.archive(), (chats.len() as u64, 0));
    world
}

impl World {
    /// How many sessions were added, and how many updated.
    #[track_caller]
    fn archive(&self) -> (u64, u64) {
        let report = self.json(&["archive"]);
        (report["added"].as_u64().unwrap(), report["updated"].as_u64().unwrap())
    }

    fn remove(&self, relative: impl AsRef<Path>) {
        let path = self.path(relative);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    /// What a command prints under `--json` where Claude Code has nothing, and so what the archive has.
    #[track_caller]
    fn kept(&self, arguments: &[&str]) -> Value {
        let outcome =
            Outcome::of(self.command(arguments).args(["--json", "--strict"]).env("CLAUDE_CONFIG_DIR", "/nowhere"));
        assert_eq!(outcome.status, 0, "{outcome:?}");
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    /// A file of the entry of the Claude Code session `id`.
    fn piece(&self, id: &str, suffix: &str) -> PathBuf {
        let is_it = |path: &PathBuf| {
            let name = path.file_name().unwrap().to_str().unwrap();
            name.starts_with(&format!("{id}-")) && name.ends_with(suffix)
        };
        files(self.path(ARCHIVE).join("sessions/claude")).into_keys().find(is_it).unwrap()
    }

    /// Whether any file below a folder has this text, as it is or compressed.
    fn has_text(&self, folder: &str, text: &str) -> bool {
        let has = |bytes: &[u8]| bytes.windows(text.len()).any(|window| window == text.as_bytes());
        files(self.path(folder))
            .values()
            .any(|bytes| has(bytes) || zstd::decode_all(&bytes[..]).is_ok_and(|it| has(&it)))
    }
}

/// The first text of each turn of a transcript.
fn said(transcript: &Value) -> Vec<String> {
    let turns = transcript["turns"].as_array().unwrap().iter().filter(|turn| turn["role"] != "damaged");
    turns.filter_map(|turn| turn["blocks"][0]["text"].as_str()).map(str::to_owned).collect()
}

/// These keys of each row.
fn facts(rows: &Value, keys: &[&str]) -> Value {
    json!(
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| keys.iter().map(|key| row.pointer(key).cloned()).collect())
            .collect::<Vec<Value>>()
    )
}
