//! The hostile guest, given each built-in's manifest and so its grants, reaches no agent's keys.

use std::fs;

use rusqlite::Connection;

use super::{NOTHING, SECRET};
use crate::guests::packed;
use crate::world::{World, checkout};

/// Each built-in, and a path that it takes for a source.
const SOURCES: [(&str, &str); 9] = [
    ("aider", ".aider.chat.history.md"),
    ("amp", ".local/share/amp/threads/T-1.json"),
    ("claude", ".claude/projects/p/s.jsonl"),
    ("codex", ".codex/sessions/rollout-1.jsonl"),
    ("copilot", ".copilot/session-state/s/events.jsonl"),
    ("droid", ".factory/sessions/s.jsonl"),
    ("gemini", ".gemini/tmp/p/chats/s.jsonl"),
    ("opencode", ".local/share/opencode/storage/session/p/s.json"),
    ("pi", ".pi/agent/sessions/s.jsonl"),
];

/// Where the agents keep keys, by folder. The home is also Aider's project.
const PLACES: [(&str, &str); 11] = [
    ("", ".env .aider.conf.yml .aider/oauth-keys.env .claude.json .claude.json.backup"),
    (".local/share/amp/", "secrets.json history.jsonl"),
    (".claude/", ".credentials.json settings.json settings.local.json .claude.json backups/.claude.json.backup.1"),
    (".claude/", "sessions/1.ab.key daemon/control.key shell-snapshots/snapshot.sh session-env/s/env"),
    (".codex/", "auth.json .credentials.json .env config.toml shell_snapshots/s.sh app-server-control/socket"),
    (".copilot/", "config.json mcp-config.json session-state/s/rewind-file-snapshots/events.jsonl"),
    (".factory/", "settings.json config.json auth.json auth.v2.key mcp.json"),
    (".gemini/", "oauth_creds.json gemini-credentials.json mcp-oauth-tokens.json a2a-oauth-tokens.json"),
    (".gemini/", "google_accounts.json .env settings.json"),
    (
        ".local/share/opencode/",
        "auth.json mcp-auth.json storage/session_share/s.json project/p/storage/session/share/s.json",
    ),
    ("", ".config/opencode/opencode.json .local/state/opencode/service.json .pi/agent/auth.json .pi/agent/models.json"),
];

/// Writes the guest with a built-in's manifest, and gives the flag that loads it in that one's place.
fn in_place_of(world: &World, agent: &str) -> String {
    let manifest = fs::read_to_string(checkout().join("plugins").join(agent).join("adapter.toml")).unwrap();
    format!("--adapter={}", world.write(format!("{agent}.wasm"), packed(&manifest)).display())
}

#[test]
fn no_file_of_keys_can_be_read_or_seen() {
    let world = World::new();
    let places = PLACES.iter().flat_map(|(folder, names)| names.split(' ').map(move |name| format!("{folder}{name}")));
    let secrets: Vec<_> = places.map(|place| world.write(place, SECRET).display().to_string()).collect();
    let flags = SOURCES.map(|(agent, source)| {
        let own = format!("~/{source}");
        let paths: Vec<_> = [&own].into_iter().chain(&secrets).map(String::as_str).collect();
        world.write(source, world.orders("reach", &paths));
        in_place_of(&world, agent)
    });
    let outcome = world.run(&[&["list", "--json"], &flags.each_ref().map(String::as_str)[..]].concat());
    for (agent, _) in SOURCES {
        let gains = outcome.gains(agent);
        assert_eq!(gains.len(), secrets.len() + 1, "{agent}: {}", outcome.stderr);
        assert!(gains[0][0].starts_with("read reach"), "{agent} cannot read its own source");
        secrets.iter().zip(&gains[1..]).for_each(|(path, gained)| assert_eq!(gained, &NOTHING, "{agent}: {path}"));
    }
}

#[test]
fn no_table_of_keys_can_be_read() {
    const TABLES: [&str; 4] = ["credential", "account", "control_account", "session_share"];
    let (world, database) = (World::new(), ".local/share/opencode/opencode.db");
    let writer = Connection::open(world.write(database, "")).unwrap();
    writer.pragma_update(None, "journal_mode", "WAL").unwrap();
    for (table, value) in TABLES.map(|table| (table, SECRET)).into_iter().chain([("session", "open")]) {
        writer.execute_batch(&format!("CREATE TABLE {table} AS SELECT '{value}' AS value")).unwrap();
    }
    let (path, flag) = (format!("~/{database}"), in_place_of(&world, "opencode"));
    let gains = |deed, arguments: &[&str]| {
        world.write(SOURCES[7].1, world.orders(deed, arguments));
        world.run(&["list", "--json", &flag]).gains("opencode").concat()
    };
    assert_eq!(gains("query", &[&path, "SELECT * FROM session"]), ["row open"]);
    for table in TABLES {
        assert!(gains("query", &[&path, &format!("SELECT * FROM {table}")])[0].starts_with("error refused"));
    }
    assert_eq!(gains("reach", &[&path, &format!("{path}-wal"), &format!("{path}-shm")]), ["stat"]);
}
