use agents_sdk::live::{Outcome, State};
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

/// An agent that started after all sessions were written, and shows this above its status bar.
fn showing(conversation: &str) -> Scene {
    let process = json!({"pid": 1, "arguments": ["pi"], "cwd": "/work/shop", "started_at": 60_000, "pane": "%1"});
    let screen = format!("{conversation}\n────────\n/work/shop\n↑1.2k ↓594 $0.031 4.0%/128k (auto)   sonnet • medium");
    let pane = json!({"id": "%1", "command": "pi", "title": "π - shop", "screen": screen});
    let scene = Scene::new(json!({"now": 50_000, "roots": ["~"], "processes": [process], "panes": [pane]}));
    for (id, prompt) in [("tax", "Explain the tax"), ("discounts", "Explain the discounts")] {
        let reply = json!({"role": "assistant", "stopReason": "stop", "content": "They come **last**."});
        write(&scene, id, 2, &[json!({"role": "user", "content": prompt}), reply]);
    }
    scene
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

#[test]
fn the_end_of_a_turn_gives_its_outcome() {
    for (name, outcome) in [
        ("ready", Some(Outcome::Done)),
        ("ready-interrupted", Some(Outcome::Interrupted)),
        ("ready-fresh", None),
        ("working", None),
    ] {
        assert_eq!(captured(name).only::<Pi>().outcome(), outcome, "{name}");
        assert_eq!(captured(name).outside_tmux().only::<Pi>().outcome(), outcome, "{name}");
    }
}

#[test]
fn a_resumed_session_is_known_by_its_screen_or_by_the_host() {
    let id = |conversation| showing(&format!("{conversation}\n────────")).only::<Pi>().session_id;
    assert_eq!(id("Explain the\ntax\nThey come last.").as_deref(), Some("tax"));
    assert_eq!(
        id("Explain the tax\nThey come last.\nExplain the discounts\nThey come last.").as_deref(),
        Some("discounts")
    );
    assert_eq!(id("Explain the fees\nThey come last."), None);

    let mut scene = showing("").outside_tmux();
    scene.observation.processes[0].attributes.push(("resumed".into(), "tax".into()));
    assert_eq!(scene.only::<Pi>().session_id.as_deref(), Some("tax"));
}

#[test]
fn the_spinner_may_be_in_the_edge_of_the_input_box() {
    let row = showing("Go on\n── ⠦ Working ────────").only::<Pi>();
    assert_eq!((row.state, row.activity.as_deref()), (State::Working, Some("Working")));
}

#[test]
fn a_sub_command_is_known_by_its_screen() {
    let menu = "Global Resources    tab switch mode · space toggle · escape/ctrl+c close\n> [x] mcp\n────────";
    for (below, count) in [(menu, 0), ("$ pi auth login\nOpen this address", 0), ("$ pi list\n$ pi -p hello", 1)] {
        let mut scene = showing("────────");
        scene.observation.panes[0].screen += &format!("\n{below}");
        assert_eq!(scene.live::<Pi>().len(), count, "{below}");
    }
    assert_eq!(showing("Run this:\n$ pi config\n────────").live::<Pi>().len(), 1);
}

#[test]
fn an_error_that_is_retried_does_not_end_the_turn() {
    let scene = scene(&[1000]);
    let message = |reason| json!({"type": "message", "message": {"role": "assistant", "stopReason": reason}});
    let header = json!({"type": "session", "cwd": "/work/shop"});
    let entries = [header, message("error"), json!({"type": "context_edit"}), message("stop")];
    for (count, outcome) in [(2, Some(Outcome::Failed)), (3, None), (4, Some(Outcome::Done))] {
        scene.write("~/sessions/--work-shop--/time_s.jsonl", &json!(entries[..count]));
        assert_eq!(scene.only::<Pi>().outcome(), outcome);
    }
}
