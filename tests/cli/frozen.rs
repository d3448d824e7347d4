//! What was built and stored against a release still works. The composer's test is with the other composers'.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::{World, checkout};

fn world_of_1_0() -> World {
    let (world, samples) = (World::new(), checkout().join("fixtures/frozen/1.0"));
    world.copy(samples.join("adapter.wasm"), ".config/agents/adapters/frozen.wasm");
    world.copy(samples.join("config.toml"), ".config/agents/config.toml");
    world.copy(samples.join("trust.toml"), ".config/agents/trust.toml");
    let session = std::fs::read_to_string(samples.join("session.jsonl")).unwrap();
    world.write("archive/first-steps.jsonl", session.replace("/home/dev/shop", world.home().to_str().unwrap()));
    world.link("data/sessions/first-steps.jsonl", world.path("archive/first-steps.jsonl"));
    world
}

#[test]
fn the_adapter_config_and_trust_list_of_1_0_still_work() {
    let world = world_of_1_0();
    let [session] = &world.rows(&["list", "--strict"])[..] else { panic!("not one session") };
    assert_eq!(json!([session["title"], session["tool_calls"]]), json!(["Why does the cart test fail?", 1]));
    assert_eq!(world.json(&["show", "first"])["turns"][1]["blocks"][1]["view"]["command"], "pytest test_cart.py");
    assert_eq!(world.rows(&["usage"])[0]["cost_usd"], 1.1);
    assert!(world.stdout(&["resume", "first", "--print"]).contains("frozen --resume first-steps"));
    assert!(world.run(&["list", "--agent", "amp"]).stderr.contains("disabled"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_adapter_of_1_0_still_tells_live_state() {
    let stage = crate::stage::Stage::new(world_of_1_0());
    let _agent = stage.start("frozen", "shop");
    assert_eq!(stage.world.rows(&["ps", "--strict"])[0]["agent"], "frozen");
}

fn samples_of_1_1() -> PathBuf {
    checkout().join("fixtures/frozen/1.1")
}

/// With the adapter of 1.1 as it was built then, or anew.
pub fn world_of_1_1(adapter: &Path) -> World {
    let world = World::new();
    world.copy(samples_of_1_1().join("home"), "");
    world.write(".frozen/projects.json", json!({"projects": [{"folder": world.path("listed")}]}).to_string());
    world.copy(samples_of_1_1().join("config.toml"), ".config/agents/config.toml");
    world.stdout(&["adapter", "install", adapter.to_str().unwrap(), "--trust", "--yes"]);
    world
}

pub fn assert_reads_as_1_1(world: &World) {
    let titles = Vec::from_iter(world.rows(&["list", "--strict"]).into_iter().map(|mut it| it["title"].take()));
    assert_eq!(titles, ["From a key", "Write the answer", "From a listed folder", "From the former folder"]);
    let expected = json!({
        "cwd": "/work/shop", "context": {"used": 60, "size": 1000}, "cost_usd": 0.5,
        "turns": [
            {"blocks": [{"type": "text"}, {"data": "iVBORw0KGgo="}]},
            {"blocks": [{"text": "Written."}, {"view": {"files": [{"change": "add"}]}}]},
        ],
    });
    let shown = world.json(&["show", "first"]);
    assert!(includes(&shown, &expected), "{shown:#}");
    assert!(includes(&world.json(&["limits"]), &json!([{"name": "main", "used_percent": 41.5}])));
}

#[test]
fn the_adapter_and_config_of_1_1_still_work() {
    let world = world_of_1_1(&samples_of_1_1().join("adapter.wasm"));
    assert_reads_as_1_1(&world);
    assert_eq!(world.json(&["handoff", "first", "--to", "frozen", "--print"])["command"][0], "frozen");
    assert_eq!(world.json(&["mcp", "--print", "frozen"])["command"][1], "mcp");
    assert!(world.stdout(&["hook", "frozen", "--status-line", "--print"]).contains(r#"{"status": "#));

    world.stdout(&["archive"]);
    std::fs::remove_dir_all(world.path(".frozen/sessions")).unwrap();
    assert_eq!(world.json(&["restore", "first"])["note"], "Thaw it first.");
    let is_back = |name| world.path(".frozen/sessions/first").join(name).exists();
    assert_eq!(["notes.txt", "held.lock"].map(is_back), [true, false]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_adapter_of_1_1_can_still_be_answered() {
    let stage = crate::stage::Stage::new(world_of_1_1(&samples_of_1_1().join("adapter.wasm")));
    let agent = stage.start_in_tmux("frozen", "shop");
    agent.show(&crate::stage::scene("claude/waiting-permission")["panes"][0]);
    agent.listen();
    let running = stage.world.rows(&["ps", "--strict"]).remove(0);
    stage.world.stdout(&["answer", running["id"].as_str().unwrap(), "1"]);
    assert_eq!(agent.typed(), "1");
}

#[test]
fn the_remotes_of_1_1_and_their_copies_still_open() {
    let (world, samples) = (World::new(), samples_of_1_1());
    world.copy(samples.join("remotes.toml"), ".config/agents/remotes.toml");
    let expected =
        json!([{"name": "box", "kind": "ssh"}, {"name": "crew", "projects": ["/home/me/work"], "agreed": true}]);
    assert!(includes(&world.json(&["remote", "list"]), &expected));
    world.copy(samples.join("archive"), ".local/share/agents/remotes/box");
    assert_eq!(world.rows(&["list", "--subagents", "--machine", "box", "--strict"]).len(), archived_in_1_1().len());
}

#[cfg(unix)]
#[test]
fn the_server_of_1_1_still_opens_whole_and_takes_more() {
    let server = crate::remote::postgres::Server::start();
    let dump = std::fs::File::open(samples_of_1_1().join("server.sql")).unwrap();
    let loaded = crate::world::Outcome::of(server.psql("admin", "team").stdin(dump));
    assert_eq!(loaded.status, 0, "{loaded:?}");
    let world = server.admit(World::with_fixtures(), "ann", "desk");
    let answers: Value = serde_json::from_slice(&std::fs::read(samples_of_1_1().join("server.json")).unwrap()).unwrap();
    for (question, expected) in answers.as_object().unwrap() {
        let words = Vec::from_iter(question.split(' ').chain(["--remote", "team", "--strict"]));
        assert!(includes(&world.json(&words), expected), "{question}");
    }
    assert_eq!(world.rows(&["sync", "--yes"])[0]["sent"], world.sessions().len());
}

fn archived_in_1_1() -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(samples_of_1_1().join("archive.json")).unwrap()).unwrap()
}

#[test]
fn the_archive_of_1_1_still_opens_whole() {
    let (world, expected) = (World::new(), archived_in_1_1());
    world.copy(samples_of_1_1().join("archive"), crate::archive::ARCHIVE);
    assert_eq!(world.json(&["archive", "--check"])["sessions"], expected.len());
    for mut session in expected {
        session["stored"] = "archive".into();
        let id = session["id"].as_str().unwrap();
        assert!(includes(&world.json(&["show", id, "--strict"]), &session), "{id}");
    }
    let id = world.rows(&["list", "--agent", "claude"])[0]["id"].as_str().unwrap().to_owned();
    world.stdout(&["restore", &id]);
    assert_eq!(world.json(&["show", &id])["stored"], "agent");
}

/// Whether `value` has all of `part`, since a later release may add keys.
fn includes(value: &Value, part: &Value) -> bool {
    match (value, part) {
        (Value::Object(all), Value::Object(some)) => {
            some.iter().all(|(key, part)| all.get(key).is_some_and(|it| includes(it, part)))
        }
        (Value::Array(all), Value::Array(some)) => {
            all.len() == some.len() && all.iter().zip(some).all(|(it, part)| includes(it, part))
        }
        _ => value == part,
    }
}
