//! Observed sessions among the live ones.

use super::*;
use crate::chat::Chat;

#[test]
fn ps_follows_real_traffic() {
    let mut scene = Scene::new(&["--notify", "echo $AGENTS_ID"]);
    let first = scene.row_when(|_| true);
    assert_eq!(
        [&first["agent"], &first["state"], &first["session_id"]],
        [&json!("puppet"), &json!("ready"), &Value::Null]
    );
    let instance_id = first["live"]["instance_id"].as_str().unwrap();
    assert_eq!(instance_id.strip_prefix("puppet-").map(str::len), Some(6));

    let id = first["id"].as_str().unwrap();
    assert_eq!(scene.world.json(&["show", id])["id"], id);
    assert!(scene.world.run(&["resume", id]).stderr.contains("under an editor"));

    let mut questions = Vec::new();
    for entry in sample("gemini") {
        scene.play(&entry);
        let message = &entry["message"];
        let state = match message["method"].as_str() {
            Some("session/request_permission") => "waiting",
            Some("session/prompt") => "working",
            _ if message["result"]["outcome"].is_object() => "working",
            _ if message["result"]["stopReason"].is_string() => "ready",
            _ => continue,
        };
        let row = scene.row_when(|row| row["state"] == state);
        // The agent has said what it is.
        assert_eq!(row["id"], "gemini::4d0080a9-e557-4ae6-8d51-05a9bf144273");
        assert_eq!([&row["live"]["evidence"], &row["live"]["instance_id"]], ["acp", instance_id]);
        assert_eq!(row["cwd"], "/home/dev/work/shop");
        questions.extend((state == "waiting").then(|| json!([row["working_on"], row["live"]["choices"]])));
    }
    assert_eq!(questions[2], json!(["touch scratch", ["Allow for this session", "Allow", "Reject"]]));
    assert_eq!(scene.stderr.line(), "gemini::4d0080a9-e557-4ae6-8d51-05a9bf144273");
}

#[test]
fn an_observed_agent_is_one_row_with_what_its_files_say() {
    let world = World::new();
    Chat::new("s").talk().save(&world);
    // The adapter sees a process of this name too.
    let mut scene = Scene::start(world, "claude", &["--", "claude"]);
    scene.open("s");
    scene.up(prompt(1, "Go"));
    scene.down(permission(1, "make \x1b[31mall"));
    let row = scene.row_when(|row| row["state"] == "waiting");
    assert_eq!([&row["id"], &row["live"]["question"]], ["claude::s", "make all"]);
    assert_eq!(row["prompts"], 2);
    assert_eq!(scene.world.sessions(), [row]);
    assert!(scene.world.rows(&["ps", "--agent", "codex"]).is_empty());
}

#[test]
fn a_record_counts_only_for_the_very_process_that_wrote_it() {
    let scene = Scene::new(&[]);
    scene.row_when(|_| true);
    let folder = scene.world.path(".local/state/agents/observers");
    let path = folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let mut record: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    // As if its writer had been killed, and this process had then got the same pid.
    record["identity"][1] = json!(1);
    fs::write(&path, record.to_string()).unwrap();
    assert!(scene.world.rows(&["ps"]).is_empty());
    scene.world.stdout(&["observe", "--", "true"]);
    assert_eq!(folder.read_dir().unwrap().count(), 0);
}
