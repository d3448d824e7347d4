use agents_sdk::live::{Outcome, Process};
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

#[test]
fn the_end_of_a_turn_gives_its_outcome() {
    for (name, outcome) in [
        ("ready", Some(Outcome::Done)),
        ("ready-interrupted", Some(Outcome::Interrupted)),
        ("ready-fresh", None),
        ("working", None),
    ] {
        assert_eq!(scene(name).only::<Aider>().outcome(), outcome, "{name}");
        assert_eq!(scene(name).outside_tmux().only::<Aider>().outcome(), outcome, "{name}");
    }
}

#[test]
fn the_notices_after_a_prompt_tell_how_it_ended() {
    let scene = scene("ready").outside_tmux();
    let after = |notices: &[&str]| {
        let start = ["# aider chat started at 2026-12-25 11:01:59".to_owned(), "#### Go  ".to_owned()];
        scene.write(HISTORY, &start.into_iter().chain(notices.iter().map(|it| format!("> {it}  "))).collect());
        scene.only::<Aider>().outcome()
    };
    let (error, retry) = ("litellm.RateLimitError: slow down", "Retrying in 0.2 seconds...");
    let (tokens, key) = ("Tokens: 2k sent", "^C again to exit");
    assert_eq!([after(&[error]), after(&[error, retry])], [Some(Outcome::Failed), None]);
    assert_eq!([after(&[error, retry, tokens]), after(&[tokens, key])], [Some(Outcome::Done); 2]);
    assert_eq!([after(&[key]), after(&[error, retry, key])], [Some(Outcome::Interrupted); 2]);
}

#[test]
fn loading_is_not_working() {
    let mut scene = scene("ready-fresh");
    scene.observation.panes[0].screen = "$ aider\nAider v0.86.2".into();
    assert_eq!(scene.states::<Aider>(), "ready? transcript");
}
