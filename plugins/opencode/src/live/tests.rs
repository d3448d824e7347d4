use agents_sdk::live::{Outcome, Process};
use agents_sdk::testing::Scene;
use serde_json::{Value, json};

use crate::OpenCode;

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/live/opencode");

const TABLES: &str = "
    CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, time_created, data);
    CREATE TABLE session_v2 (id, parent_id, directory, title, time_created, time_updated, time_busy, time_idle);
    CREATE TABLE session_message (session_id, type, seq, time_created, data);";

/// A scene whose `rows.jsonl` has been made into a database.
fn scene(name: &str) -> Scene {
    let scene = Scene::load(format!("{SCENES}/{name}.json"));
    let database = database(&scene);
    database.execute_batch(TABLES).unwrap();
    for mut row in agents_sdk::live::records::<serde_json::Map<String, Value>>(&scene.path("~/opencode/rows.jsonl")) {
        let table = row.remove("table").unwrap();
        let columns: Vec<_> = row.keys().map(String::as_str).collect();
        let values: Vec<_> = columns.iter().map(|column| format!("?1 ->> '{column}'")).collect();
        let sql = format!("INSERT INTO {table} ({}) VALUES ({})", columns.join(", "), values.join(", "));
        database.execute(&sql, [json!(row).to_string()]).unwrap();
    }
    scene
}

fn database(scene: &Scene) -> rusqlite::Connection {
    let database = rusqlite::Connection::open(scene.path("~/opencode/opencode.db")).unwrap();
    database.pragma_update(None, "synchronous", "off").unwrap();
    database
}

#[test]
fn every_captured_state() {
    let (ready, working) = (("ready screen", "ready transcript"), ("working screen", "working transcript"));
    let (fresh, approval) = (("ready screen", "ready? process"), ("waiting screen", "waiting? transcript"));
    let (question, orphan) = (("waiting screen", "waiting transcript"), ("working transcript", "working transcript"));
    let states = [
        ("killed", ("", "")),
        ("ready", ready),
        ("ready-fresh", fresh),
        ("ready-interrupted", ready),
        ("ready-undone", ready),
        ("waiting", approval),
        ("waiting-edit-with-port", approval),
        ("waiting-question", question),
        ("working", working),
        ("working-tool", working),
        ("v2-killed", ("", "")),
        ("v2-ready", ready),
        ("v2-ready-fresh", fresh),
        ("v2-ready-interrupted", ready),
        ("v2-waiting", approval),
        ("v2-waiting-question", question),
        ("v2-working", working),
        ("v2-working-client-killed", orphan),
        ("v2-working-tool", ("working screen", "working? transcript")),
    ];
    Scene::assert_states::<OpenCode>(SCENES, scene, &states.map(|(name, (inside, outside))| (name, inside, outside)));
}

#[test]
fn dialogs_are_read_and_the_status_bar_is_dropped() {
    let row = scene("waiting").only::<OpenCode>();
    assert_eq!(row.working_on.as_deref(), Some("bash: touch marker && sleep 7"));
    assert_eq!(row.question.as_deref(), Some("Permission required: $ touch marker && sleep 7"));
    assert_eq!(row.choices, ["Allow once", "Allow always", "Reject"]);
    for name in ["waiting-question", "v2-waiting-question"] {
        let row = scene(name).only::<OpenCode>();
        assert_eq!((row.question.as_deref(), row.choices.len()), (Some("Which one?"), 3));
    }
    for name in ["ready-interrupted", "v2-ready-interrupted"] {
        let row = scene(name).only::<OpenCode>();
        assert!(row.screen.is_some_and(|screen| screen.ends_with("interrupted")));
        assert_eq!(row.error, None);
    }
}

#[test]
fn a_second_agent_in_the_folder_gets_the_other_session() {
    let mut scene = scene("working");
    let first = scene.observation.processes[0].clone();
    let sql = "INSERT INTO session VALUES ('ses_other', NULL, '/home/dev/work/shop', 'Other', ?1, ?1)";
    database(&scene).execute(sql, [scene.observation.now]).unwrap();
    scene.observation.processes.push(Process { pid: 9999, pane: None, ..first });
    let mut ids: Vec<_> = scene.live::<OpenCode>().into_iter().map(|row| (row.pid, row.session_id.unwrap())).collect();
    ids.sort();
    assert_eq!(ids, [(859, "ses_d532ab930ffePI9oq3tUzb9j3O".into()), (9999, "ses_other".into())]);
}

#[test]
fn a_killed_turn_is_over_when_its_session_is_resumed() {
    let mut scene = scene("working").outside_tmux();
    let process = &mut scene.observation.processes[0];
    process.started_at = scene.observation.now;
    process.arguments.extend(["-s".into(), "ses_d532ab930ffePI9oq3tUzb9j3O".into()]);
    assert_eq!(scene.states::<OpenCode>(), "ready transcript");
}

#[test]
fn a_corrupt_database_leaves_the_screen() {
    let scene = scene("working");
    scene.write("~/opencode/opencode.db", &json!("not a database"));
    assert_eq!(scene.states::<OpenCode>(), "working screen");
}

#[test]
fn the_end_of_a_turn_gives_its_outcome() {
    for (name, outcome) in [
        ("ready", Some(Outcome::Done)),
        ("ready-interrupted", Some(Outcome::Interrupted)),
        ("ready-fresh", None),
        ("working", None),
        ("v2-ready", Some(Outcome::Done)),
        ("v2-ready-interrupted", Some(Outcome::Interrupted)),
        ("v2-ready-fresh", None),
        ("v2-working", None),
    ] {
        assert_eq!(scene(name).only::<OpenCode>().outcome(), outcome, "{name}");
        assert_eq!(scene(name).outside_tmux().only::<OpenCode>().outcome(), outcome, "{name}");
    }
}

#[test]
fn a_question_has_nothing_of_the_legend_or_the_sidebar() {
    let asked = |name, rows: &[&str]| {
        let mut scene = scene(name);
        let sidebar = ["Context", "~/work/shop:main", "", "• OpenCode 1.19.5"].into_iter().rev().cycle();
        let mut rows: Vec<_> =
            rows.iter().rev().zip(sidebar).map(|(row, side)| format!("  ┃  {row:100}{side}\n")).collect();
        rows.reverse();
        scene.observation.panes[0].screen = rows.concat();
        let row = scene.only::<OpenCode>();
        format!("{}{}", row.question.as_ref().unwrap(), if row.is_unsettled() { "…" } else { "" })
    };
    let (heading, keys) = ("△ Permission required", "Allow once   Allow always   Reject     ⇆ select  enter confirm");
    assert_eq!(asked("waiting", &[heading, "", keys, ""]), "Permission required…");
    assert_eq!(asked("waiting", &[heading, "# Shell command", "", keys, ""]), "Permission required: Shell command…");
    assert_eq!(asked("waiting", &[heading, "# Shell command", "$ make", keys, ""]), "Permission required: $ make");
    let menu = ["Which", "one?", "1. First", "2. Second", "", "↑↓ select  enter submit  esc dismiss", ""];
    assert_eq!(asked("waiting-question", &menu), "Which one?");
}

#[test]
fn a_turn_works_before_its_screen_says_so() {
    let mut scene = scene("working");
    scene.observation.now -= 4000;
    let screen = &mut scene.observation.panes[0].screen;
    *screen = screen.replace("esc interrupt", "");
    assert_eq!(scene.states::<OpenCode>(), "working transcript");
}
