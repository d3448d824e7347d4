//! Other machines and team servers: a real sshd and a real PostgreSQL, which each test starts on loopback.

mod faults;
mod following;
mod machines;
pub mod postgres;
mod sshd;
mod tap;
mod team;
mod team_faults;

use std::process::Stdio;

use serde_json::Value;

use crate::chat::Chat;
use crate::world::World;
use tap::Tap;

/// Enough turns that sending all of it again would show.
fn long_chat(id: &str) -> Chat {
    let noise = |turn: u64| {
        String::from_iter((1..40).map(|word| format!("{:x} ", (turn * 41 + word).wrapping_mul(0x9e37_79b9_7f4a_7c15))))
    };
    (0..600).fold(Chat::new(id), |chat, turn| chat.ask(noise(turn)).answer(&noise(turn + 1000)))
}

/// Without what says where it is read from.
fn placeless(mut json: Value) -> Value {
    match &mut json {
        Value::Array(rows) => rows.iter_mut().for_each(|row| *row = placeless(row.take())),
        Value::Object(members) => members.retain(|key, _| key != "stored" && key != "machine"),
        _ => {}
    }
    json
}

/// One key of each row.
fn column(rows: &[Value], key: &str) -> Vec<String> {
    rows.iter().map(|row| row[key].as_str().map_or(row[key].to_string(), str::to_owned)).collect()
}

/// Makes a repository in a world's home, and gives its path.
fn checkout_of(world: &World, folder: &str, origin: &str) -> String {
    world.write(format!("{folder}/.git/config"), format!("[remote \"origin\"]\n\turl = {origin}\n"));
    world.path(folder).display().to_string()
}

impl World {
    /// How many sessions were received, sent and removed.
    #[track_caller]
    fn sync(&self) -> [u64; 3] {
        let rows = self.rows(&["sync", "--yes"]);
        ["received", "sent", "removed"].map(|key| rows.iter().map(|row| row[key].as_u64().unwrap()).sum())
    }

    /// Why a sync with one remote fails.
    #[track_caller]
    fn sync_error(&self, name: &str) -> String {
        let outcome = self.run(&["sync", name, "--yes", "--json"]);
        assert!(outcome.status == 1 && outcome.stderr.contains(&format!("error: {name}: ")), "{outcome:?}");
        outcome.rows()[0]["error"].as_str().unwrap().to_owned()
    }

    /// Starts a sync, and calls `then` once so many more bytes have crossed, or it has ended. Then it is killed.
    fn interrupt_sync(&self, tap: &Tap, bytes: usize, then: impl FnOnce(&mut std::process::Child)) {
        let goal = tap.bytes() + bytes;
        let mut sync = self.command(&["sync", "--yes"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while tap.bytes() < goal && sync.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_micros(300));
        }
        then(&mut sync);
        sync.kill().ok();
        sync.wait().unwrap();
    }
}
