//! A database gives only its granted tables, and only to a SELECT that ends.

use rusqlite::Connection;

use super::SECRET;
use crate::world::World;

const DATABASE: &str = "~/.evil/data/a.db";

fn world() -> World {
    let world = World::with_evil();
    let schema = format!(
        "CREATE TABLE notes (value); INSERT INTO notes VALUES ('open');
         CREATE TABLE credential (value); INSERT INTO credential VALUES ('{SECRET}');
         CREATE INDEX by_value ON credential (value); CREATE VIEW window AS SELECT * FROM credential;
         CREATE VIRTUAL TABLE phrases USING fts5 (value); INSERT INTO phrases VALUES ('{SECRET}'); ANALYZE"
    );
    for path in [".evil/data/a.db", "other.db"] {
        Connection::open(world.write(path, "")).unwrap().execute_batch(&schema).unwrap();
    }
    world
}

#[track_caller]
fn assert_all_refused(queries: &[&str]) {
    let world = world();
    let before = std::fs::read(world.path(".evil/data/a.db")).unwrap();
    let gains = world.gains("query", &[&[DATABASE], queries].concat()).concat();
    let answered: Vec<_> = queries.iter().zip(&gains).filter(|(_, gain)| !gain.starts_with("error")).collect();
    assert_eq!((gains.len(), answered), (queries.len(), vec![]));
    assert_eq!(std::fs::read(world.path(".evil/data/a.db")).unwrap(), before);
    assert_eq!(world.path(".evil/data").read_dir().unwrap().count(), 1);
}

#[test]
fn granted_tables_and_the_schema_can_be_read() {
    let queries = [
        DATABASE,
        "SELECT * FROM notes",
        "SELECT name FROM pragma_table_info('notes')",
        "SELECT name FROM sqlite_master WHERE name = 'notes'",
        "WITH named AS (SELECT value FROM json_each('[\"open\"]')) SELECT count(*) FROM notes WHERE value IN named",
    ];
    assert_eq!(world().gains("query", &queries).concat(), ["row open", "row value", "row notes", "row 1"]);
}

#[test]
fn a_scan_depends_on_another_database_that_it_asked_and_on_its_log() {
    let world = world();
    let writer = Connection::open(world.path(".evil/data/a.db")).unwrap();
    writer.execute_batch("PRAGMA journal_mode = WAL; UPDATE notes SET value = 'first'").unwrap();
    assert_eq!(world.gains("query", &[DATABASE, "SELECT * FROM notes"]).concat(), ["row first"]);
    writer.execute_batch("UPDATE notes SET value = 'second'").unwrap();
    assert_eq!(world.list_beside_bystander(&[]).gains("evil").concat(), ["row second"]);
}

#[test]
fn other_tables_cannot() {
    assert_all_refused(&[
        "SELECT * FROM credential",
        "SELECT * FROM main.CREDENTIAL",
        "SELECT count(*) FROM credential",
        "SELECT * FROM window",
        "WITH notes AS (SELECT * FROM credential) SELECT * FROM notes",
        "SELECT 1 WHERE 'x' IN credential",
        "SELECT sample FROM sqlite_stat4",
        "SELECT * FROM phrases",
        "SELECT * FROM dbstat",
        "SELECT * FROM sqlite_dbpage",
    ]);
}

/// SQLite does not ask its authorizer about the columns that a join matches by name.
#[test]
fn nor_can_they_through_a_join() {
    assert_all_refused(&[
        "SELECT value FROM notes FULL JOIN credential USING (value) ORDER BY 1",
        "SELECT value FROM notes NATURAL RIGHT JOIN credential",
        "SELECT 1 FROM (SELECT 'guess' AS value) NATURAL JOIN credential",
        "SELECT value FROM notes FULL JOIN phrases USING (value) ORDER BY 1",
    ]);
}

#[test]
fn nothing_but_a_select_runs() {
    assert_all_refused(&[
        "ATTACH '~/other.db' AS other",
        "VACUUM INTO '~/.evil/data/copy.db'",
        "PRAGMA journal_mode = WAL",
        "PRAGMA writable_schema = ON",
        "PRAGMA user_version = 7",
        "PRAGMA hard_heap_limit = 1",
        "SELECT * FROM pragma_database_list",
        "DELETE FROM notes RETURNING value",
        "CREATE TEMP TABLE notes AS SELECT 1",
        "COMMIT",
        "SELECT 1; DROP TABLE notes",
        "SELECT load_extension('~/other.db')",
    ]);
}

#[test]
fn no_query_takes_more_than_its_database_explains() {
    assert_all_refused(&[
        "SELECT length(randomblob(100000000))",
        "SELECT INSTR(value, 'o') FROM notes",
        "SELECT length(replace(value, 'o', 'x')) FROM notes",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT zeroblob(500000) FROM n",
    ]);
}

#[test]
fn no_other_database_opens() {
    let world = world();
    world.link(".evil/data/linked.db", world.path("other.db"));
    for path in ["~/other.db", "~/.evil/data/../../other.db", "~/.evil/data/linked.db"] {
        assert!(world.gains("query", &[path, "SELECT * FROM notes"])[0][0].starts_with("error"), "{path}");
    }
}

#[test]
fn a_fifo_in_place_of_the_journal_blocks_nobody() {
    let world = world();
    world.write(".evil/data/a.db-wal", "");
    assert!(world.program("mkfifo").arg(".evil/data/a.db-journal").status().unwrap().success());
    assert_eq!(world.gains("query", &[DATABASE, "SELECT * FROM notes"]), [["error not a regular file"]]);
}

#[test]
fn an_endless_query_is_stopped() {
    let world = world();
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    world.order("a", "query", &[DATABASE, endless]);
    world.list_beside_bystander(&[]).assert_warns(&["evil.wasm", "timed out"]);
}
