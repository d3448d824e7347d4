use agents_sdk::testing::Scene;
use serde_json::{Value, json};

use crate::Pi;

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/live/pi");

fn write(scene: &Scene, id: &str, second: u32, messages: &[Value]) {
    let timestamp = format!("1970-01-01T00:00:{second:02}Z");
    let header = json!({"type": "session", "timestamp": timestamp, "cwd": "/work/shop"});
    let entries = messages.iter().map(|message| json!({"type": "message", "timestamp": timestamp, "message": message}));
    scene.write(&format!("~/sessions/--work-shop--/time_{id}.jsonl"), &[header].into_iter().chain(entries).collect());
}

fn scene(starts: &[i64]) -> Scene {
    let process = |start| json!({"pid": start, "arguments": ["pi"], "cwd": "/work/shop", "started_at": start});
    Scene::new(json!({"now": 50_000, "roots": ["~"], "processes": starts.iter().map(process).collect::<Value>()}))
}

fn captured(name: &str) -> Scene {
    Scene::load(format!("{SCENES}/{name}.json"))
}

#[test]
fn every_captured_state() {
    let states = [
        ("cleared", "ready screen", "ready transcript"),
        ("ready", "ready screen", "ready transcript"),
        ("ready-fresh", "ready screen", "ready? process"),
        ("ready-interrupted", "ready screen", "ready transcript"),
        ("working", "working screen", "ready? process"),
        ("working-tool", "working screen", "working transcript"),
    ];
    Scene::assert_states::<Pi>(SCENES, captured, &states);
    let row = captured("working-tool").only::<Pi>();
    assert_eq!(
        (row.activity.as_deref(), row.working_on.as_deref()),
        (Some("Working"), Some("bash: touch marker && sleep 6"))
    );
    assert!(row.screen.is_some_and(|screen| screen.ends_with("Working...")));
    assert_eq!(captured("cleared").only::<Pi>().session_id, None);
}

#[test]
fn a_turn_is_followed_to_its_end_and_never_waits() {
    let scene = scene(&[1000]);
    assert_eq!(scene.states::<Pi>(), "ready? process");
    let call = json!({"type": "toolCall", "id": "a", "name": "bash", "arguments": {"command": "make"}});
    let messages = [
        json!({"role": "user", "content": "Build it"}),
        json!({"role": "assistant", "stopReason": "toolUse", "content": [call]}),
        json!({"role": "toolResult", "toolCallId": "a"}),
        json!({"role": "assistant", "stopReason": "error", "errorMessage": "400 Refused"}),
    ];
    for (count, task) in [(1, "Build it"), (2, "bash: make"), (3, "Build it")] {
        write(&scene, "s", 2, &messages[..count]);
        assert_eq!(scene.states::<Pi>(), "working transcript");
        assert_eq!(scene.only::<Pi>().working_on.as_deref(), Some(task));
    }
    write(&scene, "s", 2, &messages);
    assert_eq!(scene.states::<Pi>(), "ready transcript");
    assert_eq!(scene.only::<Pi>().error.as_deref(), Some("400 Refused"));
}

#[test]
fn two_agents_in_one_folder_get_two_sessions() {
    let scene = scene(&[1000, 5000]);
    write(&scene, "a", 2, &[]);
    write(&scene, "b", 6, &[]);
    assert_eq!(scene.live::<Pi>().into_iter().filter_map(|row| row.session_id).collect::<Vec<_>>(), ["a", "b"]);
}
