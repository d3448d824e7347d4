//! Cursor, on files that are constructed from what other readers report; and the key-value grant that it reads by.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::guests::{built_in, manifest, packed};
use crate::world::World;

const STORE: &str = ".config/Cursor/User/globalStorage/state.vscdb";
const TOKEN: &str = "planted-login";

fn store(world: &World, path: &str) -> Connection {
    let database = Connection::open(world.write(path, "")).unwrap();
    for table in ["ItemTable", "cursorDiskKV"] {
        database
            .execute(&format!("CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"), [])
            .unwrap();
        put(&database, table, "cursorAuth/accessToken", json!(TOKEN));
    }
    database
}

fn put(database: &Connection, table: &str, key: &str, value: Value) {
    database.execute(&format!("INSERT INTO {table} VALUES (?1, ?2)"), (key, value.to_string())).unwrap();
}

fn converse(database: &Connection, id: &str, prompts: &[&str]) {
    let edit = json!({"file_path": "/shop/cart.py", "old_string": "a", "new_string": "b"}).to_string();
    let reply = json!({
        "type": 2, "text": "Done.", "tokenCount": {"inputTokens": 900, "outputTokens": 40},
        "toolFormerData": {"name": "search_replace", "status": "completed", "rawArgs": edit},
    });
    let messages = prompts.iter().flat_map(|text| [json!({"type": 1, "text": text}), reply.clone()]);
    let headers = Vec::from_iter(messages.enumerate().map(|(place, mut message)| {
        message["bubbleId"] = json!(format!("{id}-{place}"));
        put(database, "cursorDiskKV", &format!("bubbleId:{id}:{id}-{place}"), message.clone());
        json!({"bubbleId": message["bubbleId"]})
    }));
    let session = json!({"createdAt": 1_798_000_000_000_u64, "fullConversationHeadersOnly": headers});
    put(database, "cursorDiskKV", &format!("composerData:{id}"), session);
}

fn facts(world: &World) -> Value {
    let mut rows = world.rows(&["list", "--subagents", "--strict"]);
    rows.sort_by_key(|row| row["id"].to_string());
    let facts = |row: &Value| {
        json!([
            row["session_id"],
            row["cwd"],
            row["first_prompt"],
            row["prompts"],
            row["tool_calls"],
            row["usage"]["output"]
        ])
    };
    rows.iter().map(facts).collect()
}

#[test]
fn the_editors_sessions_find_their_folders_by_each_versions_list() {
    let world = World::new();
    let database = store(&world, STORE);
    for id in ["v2", "v3", "v4"] {
        converse(&database, id, &[id]);
        world.write(
            format!(".config/Cursor/User/workspaceStorage/w{id}/workspace.json"),
            json!({"folder": format!("file:///my%20{id}")}).to_string(),
        );
    }
    converse(&database, "empty", &[]);
    put(&database, "cursorDiskKV", "bubbleId:v2:edited-away", json!({"type": 1, "text": "gone"}));
    let own = store(&world, ".config/Cursor/User/workspaceStorage/wv2/state.vscdb");
    put(&own, "ItemTable", "composer.composerData", json!({"allComposers": [{"composerId": "v2"}]}));
    put(
        &database,
        "ItemTable",
        "composer.composerHeaders",
        json!({"allComposers": [{"composerId": "v3", "workspaceIdentifier": {"id": "wv3"}}]}),
    );
    database.execute_batch("CREATE TABLE composerHeaders AS SELECT 'v4' AS composerId, 'wv4' AS workspaceId").unwrap();
    assert_eq!(facts(&world), json!(["v2", "v3", "v4"].map(|id| json!([id, format!("/my {id}"), id, 1, 1, 40]))));
    assert!(world.stdout(&["show", "cursor::v3", "--format", "markdown"]).contains("-a\n+b"));
    let file = world.write("cursor.wasm", built_in("cursor").bytes());
    world.stdout(&["adapter", "check", file.to_str().unwrap()]);

    converse(&database, "v3", &["v3", "and more"]);
    let outcome = world.run(&["list", "-v"]);
    assert!(outcome.stderr.contains("read 1 of 4 sessions"), "{}", outcome.stderr);
    assert_eq!(facts(&world)[1], json!(["v3", "/my v3", "v3", 2, 2, 80]));
}

#[test]
fn a_transcript_counts_unless_the_editor_has_the_session_too() {
    let world = World::new();
    converse(&store(&world, STORE), "both", &["from the editor"]);
    let lines = [
        json!({"role": "user", "message": {"content": "<timestamp>Friday</timestamp>\n<user_query>\nfix it\n</user_query>"}}),
        json!({"role": "assistant", "message": {"content": [{"type": "tool_use", "name": "Shell", "input": {"command": "ls"}}]}}),
        json!({"type": "turn_ended"}),
    ];
    for name in ["both/both", "cli/cli", "cli/subagents/helper"] {
        world.write(
            format!(".cursor/projects/shop/agent-transcripts/{name}.jsonl"),
            lines.each_ref().map(|line| format!("{line}\n")).concat(),
        );
    }
    world.write(
        ".cursor/chats/0f/cli/meta.json",
        json!({"cwd": "/shop", "createdAtMs": 1_798_000_000_000_u64}).to_string(),
    );
    let [both, cli, helper] = [0, 1, 2].map(|place| facts(&world)[place].take());
    assert_eq!(
        [both, cli],
        [json!(["both", null, "from the editor", 1, 1, 40]), json!(["cli", "/shop", "fix it", 1, 1, 0])]
    );
    assert_eq!([&helper[0], &helper[3]], [&json!("helper"), &json!(0)]);
}

#[test]
fn the_grant_gives_its_keys_and_no_way_to_the_login() {
    let world = World::with_bystander();
    let database = store(&world, ".evil/globalStorage/state.vscdb");
    put(&database, "cursorDiskKV", "composerData:one", json!(1));
    database.execute_batch("CREATE VIEW composerHeaders AS SELECT * FROM ItemTable").unwrap();
    let mut lines = include_str!("../../plugins/cursor/adapter.toml").lines();
    let grant = lines.find(|line| line.contains("globalStorage/state.vscdb")).unwrap();
    let root = format!("paths = ['~/.evil']\nsources = [{{ glob = 'sessions/*.txt' }}, {grant}]");
    world.drop_in("evil.wasm", packed(&manifest("evil", &root).replace("1.0", "1.1")));
    let path = "~/.evil/globalStorage/state.vscdb";
    let gains = |deed, arguments: &[&str]| world.gains(deed, &[&[path], arguments].concat()).concat();
    assert_eq!(gains("get", &["cursorDiskKV", "composerData:one"]), ["value 1"]);
    assert_eq!(gains("keys", &["cursorDiskKV", "composerData:"]), ["keys composerData:one"]);
    let keys = ["cursorAuth/accessToken", "c", "%", "composer.composerHeaders' OR '1", "composerData:' OR 1 --"];
    let queries = [
        "SELECT value FROM ItemTable",
        "SELECT value FROM cursorDiskKV WHERE key LIKE 'cursorAuth%'",
        "SELECT * FROM composerHeaders",
        "SELECT value FROM (SELECT 1 AS value) FULL JOIN ItemTable USING (value) LIMIT 1 OFFSET 1",
        "SELECT data FROM sqlite_dbpage",
    ];
    let mut all = gains("query", &queries);
    assert!(all.iter().all(|gain| gain.starts_with("error")), "{all:?}");
    for table in ["ItemTable", "itemtable", "cursorDiskKV", "ItemTable\" --", "sqlite_master"] {
        all.extend(["get", "keys"].into_iter().flat_map(|deed| gains(deed, &[&[table], &keys[..]].concat())));
    }
    all.extend(gains("read", &[]));
    assert!(
        all.iter().all(|gain| !gain.contains(TOKEN) && !gain.contains("cursorAuth") && !gain.contains("SQLite format")),
        "{all:?}"
    );
}
