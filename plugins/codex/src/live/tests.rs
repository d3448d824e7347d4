use agents_sdk::live::{Lock, Outcome, Process};
use agents_sdk::testing::Scene;
use serde_json::json;

use crate::Codex;

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/live/codex");

fn scene(name: &str) -> Scene {
    Scene::load(format!("{SCENES}/{name}.json"))
}

fn short_ids(scene: &Scene) -> Vec<String> {
    let short = |id: String| id[9..13].to_owned();
    scene.live::<Codex>().into_iter().map(|row| row.session_id.map(short).unwrap_or_default()).collect()
}

#[test]
fn every_captured_state() {
    let states = [
        ("daemon-a-minute-later", "", ""),
        ("exited-daemon-alive", "", ""),
        ("fresh", "ready lock", "ready lock"),
        ("interrupted", "ready title", "ready transcript"),
        ("killed", "", ""),
        ("no-daemon-working", "working title", "working transcript"),
        ("ready", "ready title", "ready transcript"),
        ("renamed", "ready title", "ready transcript"),
        ("startup-hook-review", "waiting screen", "ready? process"),
        ("subagent-running", "working title", "working transcript"),
        ("tui-killed-daemon-done", "", ""),
        ("tui-killed-daemon-working", "working transcript", "working transcript"),
        ("waiting-permission", "waiting title", "waiting? transcript"),
        ("waiting-plan", "waiting screen", "waiting? transcript"),
        ("waiting-question", "waiting title", "waiting transcript"),
        ("working", "working title", "working transcript"),
        ("working-tool", "working title", "working? transcript"),
    ];
    Scene::assert_states::<Codex>(SCENES, scene, &states);
}

#[test]
fn a_client_gets_its_own_of_the_loaded_threads() {
    let threads =
        [("interrupted", "f5a8"), ("no-daemon-working", "3465"), ("subagent-running", "c436"), ("fresh", "19fc")];
    for (name, id) in threads {
        assert_eq!(short_ids(&scene(name)), [id], "{name}");
        assert_eq!(short_ids(&scene(name).outside_tmux()), [id], "{name}");
    }
}

#[test]
fn an_approval_is_told_in_full() {
    let row = scene("waiting-permission").without_hooks().only::<Codex>();
    assert_eq!((row.pid, row.since, row.sources.len()), (1017, Some(1798195788356), 1));
    assert_eq!(row.working_on.as_deref(), Some("exec_command: mkdir build && sleep 5"));
    assert_eq!(row.question.as_deref(), Some("Would you like to run the following command?"));
    assert_eq!((row.choices[0].as_str(), row.choices.len()), ("Yes, proceed (y)", 3));
}

#[test]
fn menus_and_progress_are_read() {
    let row = scene("waiting-question").only::<Codex>();
    assert_eq!((row.detail.as_deref(), row.question.as_deref()), (Some("input needed"), Some("Which method?")));
    assert_eq!(row.choices, ["Password", "Passkey", "None of the above"]);
    assert_eq!(scene("waiting-plan").only::<Codex>().question.as_deref(), Some("Implement this plan?"));
    assert_eq!(scene("startup-hook-review").only::<Codex>().question.as_deref(), Some("Hooks need review"));
    assert_eq!(scene("working-tool").only::<Codex>().activity.as_deref(), Some("Working"));
    assert_eq!(scene("interrupted").only::<Codex>().error, None);
}

#[test]
fn a_hook_shows_an_approval_outside_tmux_until_the_command_runs() {
    assert_eq!(scene("waiting-permission").outside_tmux().states::<Codex>(), "waiting hook");
    assert_eq!(scene("working-tool").outside_tmux().states::<Codex>(), "working? transcript");
    assert_eq!(scene("working-tool").states::<Codex>(), "working title");
}

#[test]
fn a_turn_without_its_terminal_belongs_to_the_daemon() {
    let row = scene("tui-killed-daemon-working").only::<Codex>();
    assert_eq!((row.pid, row.working_on.as_deref()), (1074, Some("Make it one line")));
    assert_eq!(row.cwd.as_deref(), Some("/home/dev/work/shop"));
    assert_eq!(row.attributes, [("shared".into(), "attachable".into())]);
}

#[test]
fn two_clients_in_one_folder_get_two_threads() {
    let mut scene = scene("interrupted").outside_tmux();
    let client = scene.observation.processes.last().unwrap().clone();
    scene.observation.processes.push(Process { pid: 9, parent_pid: 8, started_at: 1798195769680, ..client });
    scene.observation.locks.retain(|lock| lock.path.contains("-19fc-") || lock.path.contains("-f5a8-"));
    assert_eq!(short_ids(&scene), ["19fc", "f5a8"]);
}

#[test]
fn a_new_thread_in_the_same_client_replaces_the_old() {
    let mut scene = scene("ready").outside_tmux();
    let path = scene.path("~/.codex/thread-writer-locks/01a2acd2-9999-7000-8000-000000000000.lock");
    scene.observation.locks.push(Lock { path, pid: 1074 });
    assert_eq!((short_ids(&scene), scene.states::<Codex>()), (vec!["9999".into()], "ready? lock".into()));
}

#[test]
fn a_thread_resumed_from_the_menu_is_known_by_its_lock() {
    let mut scene = scene("ready").outside_tmux().without_hooks();
    scene.observation.now += 60_000;
    scene.observation.processes[..2].iter_mut().for_each(|client| client.started_at = scene.observation.now - 1000);
    scene.write("~/.codex/thread-writer-locks/01a2acd2-19fc-7e10-b256-6c7aef5fcf6f.lock", &json!(""));
    assert_eq!(short_ids(&scene), ["19fc"]);
}

#[test]
fn a_lock_file_counts_only_where_locks_cannot_be_seen() {
    let mut scene = scene("working").outside_tmux().without_hooks();
    scene.observation.locks.clear();
    assert_eq!(scene.states::<Codex>(), "ready? process");
    scene.observation.processes.iter_mut().for_each(|process| process.start_ticks = None);
    assert_eq!(scene.states::<Codex>(), "working transcript");
    scene.observation.attributes.push(("locks".into(), "seen".into()));
    assert_eq!(scene.states::<Codex>(), "ready? process");
}

#[test]
fn a_windows_process_moves_to_a_folder_of_any_spelling() {
    for (folder, is_there) in [(r"..\Shop", true), ("c:/work/shop/", true), (r"C:\work\shop", true), ("shop", false)] {
        let process = json!({"pid": 1, "arguments": ["codex.exe", "-C", folder], "cwd": "C:/Work/x", "started_at": 1798195700000_i64});
        let scene = Scene::new(json!({"now": 1798195790000_i64, "roots": ["~"], "processes": [process]}));
        let path = "~/sessions/2026/12/25/rollout-2026-12-25T10-49-40-01a2acd2-19fc-7e10-b256-6c7aef5fcf6f.jsonl";
        scene.write(path, &json!([{"type": "session_meta", "payload": {"cwd": r"C:\Work\Shop"}}]));
        assert_eq!(scene.only::<Codex>().session_id.is_some(), is_there, "{folder}");
    }
}

#[test]
fn a_version_without_locks_or_turn_records_is_read() {
    let process =
        json!({"pid": 1, "arguments": ["codex", "-C", "../shop"], "cwd": "/work/x", "started_at": 1798195700000_i64});
    let scene = Scene::new(json!({"now": 1798195790000_i64, "roots": ["~"], "processes": [process]}));
    let record = |kind, payload| json!({"timestamp": "2026-12-25T10:49:41Z", "type": kind, "payload": payload});
    let records = [
        record("session_meta", json!({"cwd": "/work/shop"})),
        record("event_msg", json!({"type": "user_message", "message": "Hello"})),
        record("event_msg", json!({"type": "agent_message", "message": "Hi"})),
    ];
    let path = "~/sessions/2026/12/25/rollout-2026-12-25T10-49-40-01a2acd2-19fc-7e10-b256-6c7aef5fcf6f.jsonl";
    for (count, state) in [(2, "working transcript"), (3, "ready transcript")] {
        scene.write(path, &json!(records[..count]));
        assert_eq!(scene.states::<Codex>(), state);
    }
}

#[test]
fn the_title_also_spins_for_what_is_no_turn() {
    let titled = |name, title: &str| {
        let mut scene = scene(name).without_hooks();
        scene.observation.panes[0].title = title.into();
        scene.states::<Codex>()
    };
    assert_eq!(titled("fresh", "⠙ shop"), "ready lock");
    assert_eq!(titled("ready", "⠙ Tidy the checkout | shop"), "ready transcript");
    assert_eq!(titled("working", "⠙ shop"), "working screen");
    assert_eq!(titled("fresh", "⠙ Say hello | shop"), "working title");
}

#[test]
fn a_sub_command_is_no_agent() {
    let mut scene = scene("fresh");
    scene.observation.processes[..2].iter_mut().for_each(|client| client.arguments.push("agents".into()));
    assert_eq!(scene.states::<Codex>(), "");
}

#[test]
fn a_turn_that_ended_without_its_terminal_is_told_of_when_asked() {
    let mut scene = scene("tui-killed-daemon-done");
    let daemon = scene.observation.processes.iter_mut().find(|process| process.pid == 1074).unwrap();
    daemon.attributes.push(("last-session".into(), "01a2acd2-f5a8-7f42-8b8a-a2b6d8f2c0f4".into()));
    assert_eq!(scene.only::<Codex>().outcome(), Some(Outcome::Done));
}

#[test]
fn the_end_of_a_turn_gives_its_outcome() {
    for (name, outcome) in [
        ("ready", Some(Outcome::Done)),
        ("interrupted", Some(Outcome::Interrupted)),
        ("fresh", None),
        ("working", None),
    ] {
        assert_eq!(scene(name).only::<Codex>().outcome(), outcome, "{name}");
        assert_eq!(scene(name).outside_tmux().only::<Codex>().outcome(), outcome, "{name}");
    }
}
