//! Running agents, which are copies of cmd under their names.

use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::chat::Chat;
use crate::wait::{Feed, eventually};
use crate::world::World;

/// It waits for input until it is dropped.
struct StandIn(Child);

/// Starts one in `Work\Shop`. It is the only process that the world sees.
fn start(world: &mut World, name: &str) -> StandIn {
    // Wine's cmd would find the flag `/c` in `bin/claude.exe`.
    let program = format!(r"bin\{name}.exe");
    world.copy(Path::new(&std::env::var_os("SystemRoot").unwrap()).join("System32/cmd.exe"), &program);
    world.write("Work/Shop/README", "");
    let mut command = world.program(world.path(program));
    let child =
        command.current_dir(world.path("Work/Shop")).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    world.set("AGENTS_PROCESS_ROOT", child.id().to_string());
    StandIn(child)
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn a_process_gets_the_session_that_spells_its_folder_in_lower_case() {
    let mut world = World::new();
    let gemini = start(&mut world, "gemini");
    let (shop, now) = (world.path(r"Work\Shop"), jiff::Timestamp::now());
    world.write(".gemini/tmp/shop/.project_root", shop.to_str().unwrap().to_lowercase());
    let header = json!({"sessionId": "lower", "startTime": now, "lastUpdated": now});
    let prompt = json!({"id": "1", "timestamp": now, "type": "user", "content": [{"text": "Round the total"}]});
    world.write(".gemini/tmp/shop/chats/session-lower.jsonl", format!("{header}\n{prompt}\n"));
    let row = eventually(|| world.rows(&["ps", "work/shop"]).pop());
    assert_eq!(json!([row["id"], row["state"], row["project"]]), json!(["gemini::lower", "working", shop]));
    assert_eq!(row["live"]["pid"], gemini.0.id());
}

#[test]
fn watch_follows_a_state_file_until_the_agent_ends() {
    let mut world = World::new();
    let claude = start(&mut world, "claude");
    Chat::new("abc").within(world.path(r"Work\Shop").to_str().unwrap()).talk().save(&world);
    let report = |status: &str| {
        let state = json!({"sessionId": "abc", "startedAt": jiff::Timestamp::now().as_millisecond(), "status": status});
        world.write(format!(".claude/sessions/{}.json", claude.0.id()), state.to_string());
    };
    report("busy");
    let feed = Feed::of(world.command(&["watch", "--json"]));
    let first = feed.next();
    assert_eq!([&first["id"], &first["state"]], ["claude::abc", "working"]);
    report("waiting");
    feed.until(|line| line["state"] == "waiting");
    drop(claude);
    feed.until(|line| line["state"] == "idle");
}
