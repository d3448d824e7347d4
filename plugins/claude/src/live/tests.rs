use agents_sdk::live::Outcome;
use agents_sdk::testing::Scene;
use serde_json::json;

use crate::Claude;

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/live/claude");

fn scene(name: &str) -> Scene {
    Scene::load(format!("{SCENES}/{name}.json"))
}

const SESSION: &str = "130c3d9e-7e86-4119-a54e-8858a3a6ed5a";

/// As in a version that keeps no state file, or whose file is torn.
fn without_state_file(name: &str) -> Scene {
    let scene = scene(name);
    for process in &scene.observation.processes {
        scene.write(&format!("~/.claude/sessions/{}.json", process.pid), &json!("{\"pid\":2"));
    }
    scene
}

#[test]
fn every_captured_state() {
    let (ready, working, waiting) = ("ready statefile", "working statefile", "waiting statefile");
    let states = [
        ("background-session", working),
        ("background-shell", ready),
        ("cleared", ready),
        ("exited", ""),
        ("fresh", ready),
        ("interrupted", ready),
        ("killed", ""),
        ("ready", ready),
        ("renamed", ready),
        ("subagent-running", working),
        ("waiting-permission", waiting),
        ("waiting-plan", waiting),
        ("waiting-question", waiting),
        ("working", working),
        ("working-tool", working),
    ];
    Scene::assert_states::<Claude>(SCENES, scene, &states.map(|(name, state)| (name, state, state)));
}

#[test]
fn every_captured_state_without_its_state_file() {
    let states = [
        ("background-session", "", ""),
        ("background-shell", "ready screen", "ready? transcript"),
        ("cleared", "ready screen", "ready? process"),
        ("exited", "", ""),
        ("fresh", "ready screen", "ready? process"),
        ("interrupted", "ready screen", "ready? transcript"),
        ("killed", "", ""),
        ("ready", "ready screen", "ready? transcript"),
        ("renamed", "ready screen", "ready? transcript"),
        ("subagent-running", "working screen", "ready? transcript"),
        ("waiting-permission", "waiting screen", "waiting? transcript"),
        ("waiting-plan", "waiting screen", "waiting? transcript"),
        ("waiting-question", "waiting screen", "waiting? transcript"),
        ("working", "working screen", "working? transcript"),
        ("working-tool", "working screen", "working? transcript"),
    ];
    Scene::assert_states::<Claude>(SCENES, without_state_file, &states);
}

#[test]
fn an_approval_is_told_in_full() {
    let row = scene("waiting-permission").only::<Claude>();
    assert_eq!((row.pid, row.session_id.as_deref(), row.since), (291, Some(SESSION), Some(1798196067440)));
    assert_eq!(row.detail.as_deref(), Some("permission prompt"));
    assert_eq!(row.working_on.as_deref(), Some("Bash: mkdir build && sleep 6"));
    assert_eq!((row.question.as_deref(), row.choices.len()), (Some("Do you want to proceed?"), 4));
    assert!(row.sources[0].ends_with(&format!("/-home-dev-work-shop/{SESSION}.jsonl")));

    let plan = scene("waiting-plan").only::<Claude>();
    assert_eq!((plan.question.as_deref(), plan.sources.len()), (Some("Would you like to proceed?"), 1));
    assert_eq!(plan.choices, ["Yes, and use auto mode", "Yes, manually approve edits", "Tell Claude what to change"]);
}

#[test]
fn a_question_is_known_outside_tmux_too() {
    assert_eq!(scene("waiting-question").only::<Claude>().choices, ["Euro", "Dollar", "Type something else"]);
    let row = scene("waiting-question").outside_tmux().only::<Claude>();
    assert_eq!((row.detail.as_deref(), row.question.as_deref()), (Some("input needed"), Some("Which currency?")));
    assert_eq!(row.choices, ["Euro", "Dollar"]);
}

#[test]
fn the_screen_gives_the_activity_and_loses_its_status_bar() {
    let row = scene("working").only::<Claude>();
    assert_eq!(row.activity.as_deref(), Some("Dilly-dallying"));
    assert_eq!(row.working_on.as_deref(), Some("Help me tidy the checkout"));
    assert!(row.screen.is_some_and(|screen| screen.contains("❯ Help me") && !screen.contains("manual mode")));
}

#[test]
fn clear_gives_one_row_with_the_new_session() {
    let row = scene("cleared").only::<Claude>();
    assert_eq!(row.session_id.as_deref(), Some("a6cbe1ed-02a6-4b09-8003-1c60a86cd863"));
}

#[test]
fn a_reused_pid_does_not_revive_a_session() {
    for ticks in [Some(999_999), None] {
        let mut scene = scene("working").outside_tmux();
        scene.observation.now += 60_000;
        let process = &mut scene.observation.processes[0];
        (process.start_ticks, process.started_at) = (ticks, scene.observation.now);
        assert_eq!((scene.states::<Claude>().as_str(), scene.only::<Claude>().session_id), ("ready? process", None));
    }
}

#[test]
fn a_second_agent_in_the_folder_does_not_take_the_first_ones_session() {
    let mut scene = scene("working").outside_tmux();
    let second = agents_sdk::live::Process { pid: 7, ..scene.observation.processes[0].clone() };
    scene.observation.processes.push(second);
    let ids: Vec<_> = scene.live::<Claude>().into_iter().map(|row| row.session_id).collect();
    assert_eq!(ids, [Some(SESSION.to_owned()), None]);
}

#[test]
fn hooks_count_until_the_transcript_moves_on() {
    let states = |name| without_state_file(name).outside_tmux().states::<Claude>();
    assert_eq!(states("waiting-permission"), "waiting hook");
    assert_eq!(states("ready"), "ready hook");
    // No hook fires on an approval, a refusal or Esc.
    assert_eq!(states("working-tool"), "working? transcript");
    assert_eq!(states("renamed"), "ready? transcript");
    assert_eq!(states("interrupted"), "ready? transcript");
}

#[test]
fn the_huds_record_and_lock_name_the_session() {
    let scene = without_state_file("fresh").outside_tmux().without_hooks();
    let lock = |seconds: i64| json!({"pid": 291, "path": "/home/dev/work/shop", "proc_started": seconds});
    scene.write("~/.claude/sessions/0a1b.lock/meta.json", &lock(1798196061));
    assert_eq!(scene.states::<Claude>(), "ready? lock");

    let record = json!({"state": "blocked", "cwd": "/home/dev/work/shop/api", "updated_at": "2026-12-25T10:54:22Z",
        "working_on": "Fixing the cart"});
    scene.write("~/.claude/hud-session-states-v2.json", &json!({"version": 2, "sessions": {"abc": record, "bad": 1}}));
    let row = scene.only::<Claude>();
    assert_eq!(scene.states::<Claude>(), "waiting hook");
    assert_eq!((row.session_id.as_deref(), row.working_on.as_deref()), (Some("abc"), Some("Fixing the cart")));

    scene.write("~/.claude/sessions/0a1b.lock/meta.json", &lock(1798190000));
    assert_eq!(scene.states::<Claude>(), "ready? process");
}

#[test]
fn the_huds_later_layout_is_read() {
    let mut scene = without_state_file("fresh").outside_tmux().without_hooks();
    scene.observation.roots.push(scene.path("~/.capacitor"));
    let record = json!({"state": "compacting", "updated_at": "2026-12-25T10:54:22Z"});
    scene.write("~/.capacitor/sessions.json", &json!({"version": 3, "sessions": {"abc": record}}));
    let lock = json!({"pid": 291, "session_id": "abc", "created": 1798196061});
    scene.write("~/.capacitor/sessions/abc-291.lock/meta.json", &lock);
    assert_eq!(scene.states::<Claude>(), "working hook");
    assert_eq!(scene.only::<Claude>().detail.as_deref(), Some("compacting"));
}

#[test]
fn a_fork_that_is_about_to_become_a_tool_is_no_row() {
    let mut scene = scene("fresh");
    let alone = scene.states::<Claude>();
    let mut fork = scene.observation.processes[0].clone();
    (fork.parent_pid, fork.pid, fork.started_at) = (fork.pid, fork.pid + 1000, fork.started_at + 900);
    scene.observation.processes.push(fork);
    assert_eq!(scene.states::<Claude>(), alone);
    assert_eq!(scene.live::<Claude>().len(), 1);
}

#[test]
fn the_end_of_a_turn_gives_its_outcome() {
    for (name, outcome) in [
        ("ready", Some(Outcome::Done)),
        ("interrupted", Some(Outcome::Interrupted)),
        ("fresh", None),
        ("cleared", None),
        ("working", None),
    ] {
        assert_eq!(scene(name).only::<Claude>().outcome(), outcome, "{name}");
        assert_eq!(scene(name).outside_tmux().only::<Claude>().outcome(), outcome, "{name}");
    }
}

#[test]
fn a_sub_command_is_no_agent() {
    let process = json!({"pid": 1, "arguments": ["claude", "purge"]});
    assert_eq!(Scene::new(json!({"processes": [process]})).states::<Claude>(), "");
}

#[test]
fn a_dialog_that_is_yet_to_be_drawn_is_unsettled() {
    let mut scene = scene("waiting-permission");
    scene.observation.now = scene.only::<Claude>().since.unwrap() + 100;
    assert!(!scene.only::<Claude>().is_unsettled());
    scene.observation.panes[0].screen = "❯ Create the build folder".into();
    assert!(scene.only::<Claude>().is_unsettled());
}
