//! OpenCode's database, read through the sandbox's SQL import.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::world::{World, checkout};

const DATA: &str = ".local/share/opencode";
const PLAIN: &str = "ses_d532d6e88ffeDlyHvaXZAI57xd";
const KILLED: &str = "ses_d532cc24bffeve8nLZd5Pt6D86";
const UNDONE: &str = "ses_d53293491ffeH0kLoRAHCEWfPL";

/// A world that has only the closed database of OpenCode 1, with its 15 sessions.
fn world() -> World {
    let world = World::new();
    world.copy(checkout().join("fixtures/home").join(DATA).join("opencode.db"), format!("{DATA}/opencode.db"));
    world
}

fn world_of(case: &str) -> World {
    let world = World::new();
    world.copy(checkout().join("fixtures/opencode").join(case), DATA);
    world
}

fn writer(world: &World) -> Connection {
    Connection::open(world.path(DATA).join("opencode.db")).unwrap()
}

fn files(world: &World) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = world.path(DATA).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
    files.sort();
    files
}

fn find<'a>(sessions: &'a [Value], id: &str) -> &'a Value {
    sessions.iter().find(|session| session["session_id"] == id).unwrap_or_else(|| panic!("{id} is not listed"))
}

/// SQL that adds a prompt and its reply, of 10 output tokens, as OpenCode would.
fn turn(session: &str, number: u64) -> String {
    let (id, time) = (format!("{session}_{number}"), 1_800_000_000_000 + number);
    let reply = json!({"role": "assistant", "tokens": {"output": 10}});
    format!(
        r#"INSERT INTO message VALUES ('a{id}', '{session}', {time}, {time}, '{{"role": "user"}}');
        INSERT INTO part VALUES ('p{id}', 'a{id}', '{session}', {time}, {time}, '{{"type": "text", "text": "More"}}');
        INSERT INTO message VALUES ('b{id}', '{session}', {time}, {time}, '{reply}');
        UPDATE event_sequence SET seq = seq + 3 WHERE aggregate_id = '{session}';"#
    )
}

#[test]
fn rows_that_are_only_in_the_log_are_read_and_no_file_changes() {
    let world = world_of("killed");
    let before = files(&world);
    let sessions = world.sessions();
    assert_eq!((sessions.len(), &find(&sessions, KILLED)["usage"]["output"]), (3, &json!(374)));
    assert!(world.stdout(&["show", KILLED]).contains("Refactor everything"));
    assert!(files(&world) == before);
}

#[test]
fn a_closed_database_gets_no_files_beside_it() {
    let world = world();
    let before = files(&world);
    assert_eq!(world.sessions().len(), 15);
    assert!(world.stdout(&["show", PLAIN]).contains("It adds up numbers."));
    assert!(files(&world) == before);
}

#[test]
fn an_upgraded_database_gives_each_session_once() {
    let counts = |world: &World| -> Vec<_> {
        let facts = |session: &Value| ["id", "title", "prompts", "tool_calls", "usage"].map(|key| session[key].clone());
        world.sessions().iter().map(facts).collect()
    };
    let (upgraded, original) = (world_of("v2-migrated"), counts(&world_of("killed")));
    assert_eq!(counts(&upgraded), original);
    writer(&upgraded).execute("DELETE FROM session_v2 WHERE id = ?1", [KILLED]).unwrap();
    assert_eq!(counts(&upgraded), original, "a session that the upgrade missed is read from the old tables");
}

#[test]
fn the_database_outranks_the_files_that_it_was_made_from() {
    let world = world();
    for id in [PLAIN, "ses_old"] {
        let info = json!({"id": id, "title": "Old", "time": {"created": 1, "updated": 1_900_000_000_000_u64}});
        world.write(format!("{DATA}/storage/session/shop/{id}.json"), info.to_string());
        world.write(format!("{DATA}/storage/message/{id}/msg_{id}.json"), r#"{"role": "user"}"#);
        world.write(format!("{DATA}/storage/part/msg_{id}/prt_1.json"), r#"{"type": "text", "text": "From a file"}"#);
    }
    let sessions = world.sessions();
    assert_eq!((sessions.len(), &find(&sessions, PLAIN)["title"]), (16, &json!("Mock title 1")));
    assert_eq!(find(&sessions, "ses_old")["first_prompt"], "From a file");
    assert!(!world.stdout(&["show", PLAIN]).contains("From a file"));
}

#[test]
fn undone_turns_and_deleted_sessions_go() {
    let world = world();
    assert_eq!(find(&world.sessions(), UNDONE)["prompts"], 2);
    let change = format!(
        "DELETE FROM message WHERE id IN (SELECT id FROM message WHERE session_id = '{UNDONE}' ORDER BY id DESC LIMIT 2);
        UPDATE event_sequence SET seq = seq + 2 WHERE aggregate_id = '{UNDONE}';
        DELETE FROM session WHERE id = '{PLAIN}'"
    );
    writer(&world).execute_batch(&change).unwrap();
    let sessions = world.sessions();
    assert_eq!((sessions.len(), &find(&sessions, UNDONE)["prompts"]), (14, &json!(1)));
    world.remove_index();
    assert_eq!(sessions, world.sessions());
}

#[test]
fn a_bad_row_is_reported_until_it_is_mended() {
    let world = world();
    let change = |data: &str| {
        let sql = format!(
            "UPDATE part SET data = {data} WHERE data LIKE '%It adds up%';
            UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = '{PLAIN}'"
        );
        writer(&world).execute_batch(&sql).unwrap();
    };
    change("'#' || data");
    for number in 0..2 {
        writer(&world).execute_batch(&turn(UNDONE, number)).unwrap();
        let outcome = world.run(&["list", "--json", "--subagents"]);
        assert_eq!(outcome.rows().len(), 15);
        assert!(matches!(outcome.warnings()[..], [warning] if warning.contains(PLAIN)), "{}", outcome.stderr);
    }
    change("substr(data, 2)");
    assert_eq!(world.run(&["list"]).stderr, "");
}

#[test]
fn a_busy_writer_is_never_blocked_and_never_misread() {
    let (world, is_done) = (world(), AtomicBool::new(false));
    let connection = writer(&world);
    // With no patience, any lock in its way is an error. Frequent checkpoints move pages under a careless reader.
    connection.busy_timeout(Duration::ZERO).unwrap();
    connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 8").unwrap();
    connection.execute_batch(&turn(PLAIN, 0)).unwrap();
    let (outcomes, turns) = std::thread::scope(|scope| {
        let is_done = &is_done;
        let writing = scope.spawn(move || {
            let numbers = (1..).take_while(|_| !is_done.load(Ordering::Relaxed));
            let written = numbers.inspect(|&number| {
                connection.execute_batch(&format!("BEGIN IMMEDIATE; {} COMMIT", turn(PLAIN, number))).unwrap();
                std::thread::sleep(Duration::from_millis(2));
            });
            written.count()
        });
        let outcomes = [(); 8].map(|()| world.run(&["list", "--json", "--subagents"]));
        is_done.store(true, Ordering::Relaxed);
        (outcomes, writing.join().unwrap())
    });
    let mut latest = 2;
    for outcome in outcomes {
        let sessions = outcome.rows();
        assert_eq!((sessions.len(), outcome.stderr.as_str()), (15, ""));
        let session = find(&sessions, PLAIN);
        let prompts = session["prompts"].as_u64().unwrap();
        assert_eq!(session["usage"]["output"], 350 + 10 * (prompts - 1), "a turn is committed whole");
        assert!(prompts >= latest);
        latest = prompts;
    }
    assert_eq!(find(&world.sessions(), PLAIN)["prompts"], 2 + turns);
}

#[test]
fn one_changed_session_among_5000_is_the_only_one_read() {
    let world = world();
    let more = "WITH RECURSIVE n(i) AS (SELECT 16 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
        INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
        SELECT 'ses_' || i, 'global', '', '/work', 'Title', '1.19.5', i, i FROM n;
        INSERT OR IGNORE INTO event_sequence (aggregate_id, seq) SELECT id, 0 FROM session";
    writer(&world).execute_batch(more).unwrap();
    assert_eq!(world.sessions().len(), 5000);
    writer(&world).execute_batch(&turn("ses_2500", 0)).unwrap();
    let outcome = world.run(&["list", "--json", "--subagents", "-v"]);
    let readings: Vec<_> = outcome.stderr.lines().filter(|line| line.contains(" of 5000 sessions")).collect();
    assert!(matches!(readings[..], [line] if line.contains("read 1 of")), "{}", outcome.stderr);
    let sessions = outcome.rows();
    assert_eq!((sessions.len(), &find(&sessions, "ses_2500")["prompts"]), (5000, &json!(1)));
}

#[test]
fn opencode_db_names_one_more_database() {
    let mut world = World::new();
    world.copy(checkout().join("fixtures/opencode/v2-migrated/opencode.db"), "elsewhere/mine.sqlite");
    world.set("OPENCODE_DB", world.path("elsewhere/mine.sqlite"));
    assert_eq!(world.sessions().len(), 3);
}
