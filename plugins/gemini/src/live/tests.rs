use agents_sdk::live::{Hook, Outcome, Process};
use agents_sdk::testing::Scene;
use serde_json::json;

use crate::Gemini;

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/live/gemini");

fn scene(name: &str) -> Scene {
    Scene::load(format!("{SCENES}/{name}.json"))
}

const SESSION: &str = "4ada14d2-52ca-4516-acc6-2d756f6f79b2";

/// Begins another session in the scene's project, a minute after its own.
fn add_session(scene: &mut Scene) {
    scene.observation.now += 60_000;
    let header = json!({"sessionId": "next", "startTime": "2026-12-25T11:03:40Z"});
    scene.write("~/.gemini/tmp/shop/chats/session-2026-12-25T11-03-next.jsonl", &json!([header]));
}

fn ids(scene: &Scene) -> Vec<String> {
    scene.live::<Gemini>().into_iter().filter_map(|row| row.session_id).collect()
}

#[test]
fn every_captured_state() {
    let states = [
        ("killed", "", ""),
        ("ready", "ready title", "ready transcript"),
        ("ready-error", "ready title", "ready transcript"),
        ("ready-fresh", "ready title", "ready transcript"),
        ("ready-interrupted", "ready title", "ready transcript"),
        ("ready-resumed", "ready title", "ready transcript"),
        ("waiting", "waiting title", "waiting? transcript"),
        ("waiting-question", "waiting title", "waiting transcript"),
        ("working", "working title", "working transcript"),
        ("working-tool", "working title", "working? transcript"),
    ];
    Scene::assert_states::<Gemini>(SCENES, scene, &states);
}

#[test]
fn dialogs_errors_and_progress_are_read() {
    let row = scene("waiting").only::<Gemini>();
    assert_eq!((row.pid, row.session_id.as_deref()), (474, Some(SESSION)));
    assert_eq!(row.working_on.as_deref(), Some("run_shell_command: touch marker && sleep 7"));
    assert_eq!(row.question.as_deref(), Some("Allow execution of [Shell]?"));
    assert_eq!(row.choices, ["Allow once", "Allow for this session", "No, suggest changes (esc)"]);

    let row = scene("waiting-question").only::<Gemini>();
    assert_eq!((row.detail.as_deref(), row.question.as_deref()), (Some("input needed"), Some("Which one?")));
    assert!(scene("ready-error").only::<Gemini>().error.is_some_and(|error| error.contains("The mock refuses")));

    let row = scene("working").only::<Gemini>();
    assert_eq!(row.activity.as_deref(), Some("Thinking"));
    assert!(row.screen.is_some_and(|screen| screen.contains("Say hello") && !screen.contains("Type your message")));
}

#[test]
fn the_screen_stands_in_for_a_hidden_title() {
    for (name, state) in [("ready", "ready screen"), ("working", "working screen"), ("waiting", "waiting screen")] {
        let mut scene = scene(name);
        scene.observation.panes[0].title.clear();
        assert_eq!(scene.states::<Gemini>(), state);
    }
}

#[test]
fn clear_moves_to_the_new_session_and_a_second_agent_takes_it() {
    let mut scene = scene("ready").outside_tmux();
    add_session(&mut scene);
    assert_eq!(ids(&scene), ["next"]);
    let agent = scene.observation.processes[1].clone();
    scene.observation.processes.push(Process { pid: 9, parent_pid: 8, started_at: agent.started_at + 60_000, ..agent });
    assert_eq!(ids(&scene), [SESSION, "next"]);
}

#[test]
fn a_hook_shows_an_approval_outside_tmux() {
    let mut scene = scene("waiting").outside_tmux();
    let payload =
        json!({"session_id": SESSION, "hook_event_name": "Notification", "notification_type": "ToolPermission"});
    scene.observation.hooks.push(Hook { received_at: scene.observation.now, payload: payload.to_string() });
    assert_eq!(scene.states::<Gemini>(), "waiting hook");
}

#[test]
fn a_torn_list_of_projects_costs_nothing() {
    let scene = scene("working");
    scene.write("~/.gemini/projects.json", &json!("{\"proj"));
    scene.write("~/.gemini/tmp/shop/.project_root", &json!("/home/dev/work/shop"));
    assert_eq!(ids(&scene), [SESSION]);
}

#[test]
fn the_process_that_a_launcher_has_just_started_is_a_row() {
    let launcher = json!({"pid": 7, "arguments": ["node", "/bin/gemini"], "started_at": 0});
    let agent = json!({"pid": 8, "parent_pid": 7, "arguments": ["node", "/bin/gemini"], "started_at": 6000});
    let scene = Scene::new(json!({"now": 6100, "roots": ["~"], "processes": [launcher, agent]}));
    assert_eq!(scene.only::<Gemini>().pid, 8);
}

#[test]
fn a_shell_escape_starts_no_turn_and_a_prompt_after_a_hooks_context_does() {
    let shell =
        "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```";
    for (text, state) in [(shell, "ready? transcript"), ("<hook_context>x</hook_context>\nGo", "working? transcript")] {
        let mut scene = scene("ready").outside_tmux();
        scene.observation.now += 60_000;
        let header = json!({"sessionId": "next", "startTime": "2026-12-25T11:03:40Z"});
        let message = json!({"id": "1", "type": "user", "timestamp": "2026-12-25T11:03:41Z", "content": text});
        scene.write("~/.gemini/tmp/shop/chats/session-2026-12-25T11-03-next.jsonl", &json!([header, message]));
        assert_eq!(scene.states::<Gemini>(), state);
    }
}

#[test]
fn a_windows_process_finds_the_folder_that_is_stored_in_lower_case() {
    let mut scene = scene("working").outside_tmux();
    scene.observation.processes.iter_mut().for_each(|process| process.cwd = Some("C:/Users/Dev/Shop".into()));
    assert!(ids(&scene).is_empty());
    scene.write("~/.gemini/projects.json", &json!({"projects": {r"c:\users\dev\shop": "shop"}}));
    assert_eq!(ids(&scene), [SESSION]);
    scene.write("~/.gemini/projects.json", &json!({}));
    scene.write("~/.gemini/tmp/shop/.project_root", &json!(r"c:\users\dev\shop"));
    assert_eq!(ids(&scene), [SESSION]);
}

#[test]
fn the_end_of_a_turn_gives_its_outcome() {
    for (name, outcome) in [
        ("ready", Some(Outcome::Done)),
        ("ready-interrupted", Some(Outcome::Interrupted)),
        ("ready-fresh", None),
        ("working", None),
        ("ready-error", Some(Outcome::Failed)),
    ] {
        assert_eq!(scene(name).only::<Gemini>().outcome(), outcome, "{name}");
        assert_eq!(scene(name).outside_tmux().only::<Gemini>().outcome(), outcome, "{name}");
    }
}

#[test]
fn the_result_of_a_stopped_call_does_not_reopen_its_turn() {
    let mut scene = scene("ready").outside_tmux();
    add_session(&mut scene);
    let result = json!({"functionResponse": {"response": {"error": "[Operation Cancelled] Reason: by the user"}}});
    let records = json!([
        {"sessionId": "next", "startTime": "2026-12-25T11:03:40Z"},
        {"id": "1", "type": "info", "content": "Request cancelled."},
        {"id": "2", "type": "user", "content": [result]},
    ]);
    scene.write("~/.gemini/tmp/shop/chats/session-2026-12-25T11-03-next.jsonl", &records);
    assert_eq!(scene.only::<Gemini>().outcome(), Some(Outcome::Interrupted));
}
