use agents_sdk::live::Process;
use agents_sdk::testing::{self, Scene};
use serde_json::json;

use crate::Aider;

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/live/aider");

fn scene(name: &str) -> Scene {
    Scene::load(format!("{SCENES}/{name}.json"))
}

const HISTORY: &str = "~/shop/.aider.chat.history.md";

#[test]
fn every_captured_state() {
    let states = [
        ("killed", "", ""),
        ("ready", "ready screen", "ready? transcript"),
        ("ready-fresh", "ready screen", "ready? transcript"),
        ("ready-interrupted", "ready screen", "ready? transcript"),
        ("waiting", "waiting screen", "waiting? transcript"),
        ("working", "working transcript", "working transcript"),
    ];
    Scene::assert_states::<Aider>(SCENES, scene, &states);
}

#[test]
fn a_question_is_told_in_full() {
    let row = scene("waiting").only::<Aider>();
    assert_eq!(row.question.as_deref(), Some("Run shell command?"));
    assert_eq!(row.choices, ["Yes", "No", "Don't ask again"]);
    assert_eq!(row.working_on.as_deref(), Some("touch marker && echo made"));
}

#[test]
fn two_agents_in_one_repository_get_the_runs_that_a_scan_finds() {
    let mut scene = scene("ready").outside_tmux();
    let first = scene.observation.processes[0].clone();
    let cwd = Some(scene.path("~/shop/api"));
    scene.observation.processes.push(Process { pid: 9, started_at: first.started_at + 5000, cwd, ..first });
    let headers = ["2026-12-25 11:01:59", "2026-12-25 11:02:05"].map(|time| format!("# aider chat started at {time}"));
    scene.write(HISTORY, &json!(headers));
    let mut scanned = testing::scan::<Aider>(&testing::source(scene.path("~/shop"), ".aider.chat.history.md")).sessions;
    scanned.sort_by_key(|session| session.started_at);
    let live: Vec<_> = scene.live::<Aider>().into_iter().filter_map(|row| row.session_id).collect();
    assert_eq!(live, [scanned[0].session_id.as_str(), &scanned[1].session_id]);
}

#[test]
fn a_later_process_does_not_inherit_a_killed_run() {
    let mut scene = scene("working").outside_tmux();
    scene.observation.processes[0].started_at = scene.observation.now;
    assert_eq!((scene.states::<Aider>().as_str(), scene.only::<Aider>().session_id), ("ready? process", None));
}
