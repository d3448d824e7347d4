use agents_sdk::live::Outcome;
use agents_sdk::testing::Scene;
use serde_json::json;

use crate::Copilot;

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/live/copilot");
const SESSIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/home/.copilot/session-state");
const ASKING: &str = "969704e8-0ff9-4e34-9cdd-7aca668eb21d";
const NOW: i64 = 1798196000000;

/// A captured session, locked by a process that started at this time.
fn scene(id: &str, started_at: i64, arguments: &[&str]) -> Scene {
    let process = json!({"pid": 434, "arguments": arguments, "started_at": started_at});
    let scene = Scene::new(json!({"now": NOW, "roots": ["~"], "processes": [process]}));
    let events = std::fs::read_to_string(format!("{SESSIONS}/{id}/events.jsonl")).unwrap();
    scene.write(&format!("~/session-state/{id}/events.jsonl"), &json!(events));
    scene.write(&format!("~/session-state/{id}/inuse.434.lock"), &json!("434"));
    scene.write("~/open-sessions-state.json", &if arguments.len() == 1 { json!({id: {}}) } else { json!({}) });
    scene
}

fn captured(name: &str) -> Scene {
    Scene::load(format!("{SCENES}/{name}.json"))
}

#[test]
fn every_captured_state() {
    let states = [
        ("cleared", "ready lock", "ready lock"),
        ("ready", "ready transcript", "ready transcript"),
        ("ready-fresh", "ready lock", "ready lock"),
        ("ready-interrupted", "ready transcript", "ready transcript"),
        ("waiting", "waiting screen", "waiting transcript"),
        ("waiting-trust", "waiting screen", "ready lock"),
        ("working", "working transcript", "working transcript"),
        ("working-tool", "working transcript", "working transcript"),
    ];
    Scene::assert_states::<Copilot>(SCENES, captured, &states);
    let row = captured("waiting").only::<Copilot>();
    assert_eq!((row.question.as_deref(), row.choices.len()), (Some("Do you want to run this command?"), 3));
}

#[test]
fn the_events_tell_each_state() {
    let row = scene(ASKING, 0, &["copilot"]).only::<Copilot>();
    assert_eq!((row.session_id.as_deref(), row.working_on.as_deref()), (Some(ASKING), Some("bash: rm -f draft.txt")));
    let states = [
        (ASKING, "waiting transcript"),
        ("bc33565a-3d21-406e-b9d9-857177eae849", "working transcript"),
        ("df72a2d2-f8b9-4600-acb6-806ab09acd16", "ready transcript"),
        ("61de4a6e-50f2-4e3d-ba8e-754382f0c1c2", "ready transcript"),
    ];
    for (id, state) in states {
        assert_eq!(scene(id, 0, &["copilot"]).states::<Copilot>(), state, "{id}");
        assert_eq!(scene(id, 0, &["copilot", "-p", "Go"]).states::<Copilot>(), state, "{id}");
    }
}

#[test]
fn a_reused_pid_does_not_revive_a_session() {
    assert_eq!(scene(ASKING, NOW + 1, &["copilot"]).states::<Copilot>(), "");
}

#[test]
fn an_earlier_session_that_is_still_locked_is_a_row_while_it_waits() {
    let mut scene = scene(ASKING, 0, &["copilot"]);
    scene.observation.now += 1000;
    scene.write("~/session-state/next/inuse.434.lock", &json!("434"));
    scene.write("~/open-sessions-state.json", &json!("{torn"));
    assert_eq!(scene.states::<Copilot>(), "ready lock, waiting transcript");
    assert_eq!(scene.live::<Copilot>()[0].session_id.as_deref(), Some("next"));
}

#[test]
fn the_end_of_a_turn_gives_its_outcome() {
    for (name, outcome) in [("ready", Some(Outcome::Done)), ("ready-fresh", None), ("working", None)] {
        assert_eq!(captured(name).only::<Copilot>().outcome(), outcome, "{name}");
        assert_eq!(captured(name).outside_tmux().only::<Copilot>().outcome(), outcome, "{name}");
    }
}

#[test]
fn a_turn_that_is_cut_from_the_file_was_interrupted() {
    let scene = scene(ASKING, 0, &["copilot"]);
    let caches = json!([{"pendingRewriteSources": ["rewind"]}]);
    let events = json!([
        {"type": "assistant.message", "data": {}},
        {"type": "session.usage_checkpoint", "data": {"promptCacheBreakState": caches}},
    ]);
    scene.write(&format!("~/session-state/{ASKING}/events.jsonl"), &events);
    assert_eq!(scene.only::<Copilot>().outcome(), Some(Outcome::Interrupted));
}
