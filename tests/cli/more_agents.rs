//! The agents of `fixtures/more`: their transcripts, damage, costs and archive. `fixtures.rs` has their counts.

use std::fs;

use serde_json::{Value, json};

use crate::guests::{ADAPTERS, built_in};
use crate::world::World;

const AGENTS: [&str; 8] = ["cline", "continue", "crush", "goose", "kilo", "kimi", "qwen", "vibe"];

fn session(world: &World, agent: &str, prompt: &str) -> Value {
    let rows = world.rows(&["list", "--subagents", "--agent", agent]);
    let found = rows.iter().find(|row| row["first_prompt"].as_str().is_some_and(|it| it.starts_with(prompt)));
    world.json(&["show", found.unwrap_or_else(|| panic!("{agent}: {prompt}"))["id"].as_str().unwrap()])
}

#[test]
fn each_transcript_has_the_failed_command_and_the_diff() {
    let world = World::with_more_fixtures();
    for agent in AGENTS {
        let shown = session(&world, agent, "Run the linter");
        let text = world.stdout(&["show", shown["id"].as_str().unwrap(), "--format", "markdown"]);
        let mut rest = text.as_str();
        for part in
            ["Checking first.", "exit 3", "lint: 1 problem", "\n-", "\n+", "round(sum(items), 2)", "now rounded."]
        {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("{agent} lacks {part:?}:\n{text}")).1;
        }
        let turns = shown["turns"].to_string();
        let counts =
            [r#""status":"failed""#, r#""status":"done""#, r#""exit_code":3"#].map(|it| turns.matches(it).count());
        assert_eq!(counts, [1, 3, 1], "{agent}: {turns}");
        assert!(shown["context"]["used"].as_u64() > Some(1000) && shown["model"] == "mock-coder", "{agent}");
    }
}

#[test]
fn each_adapter_passes_its_check() {
    let world = World::with_more_fixtures();
    world.sessions();
    for agent in AGENTS {
        let file = world.write(format!("{agent}.wasm"), built_in(agent).bytes());
        let outcome = world.run(&["adapter", "check", file.to_str().unwrap()]);
        assert!(outcome.status == 0, "{agent}: {outcome:?}");
    }
}

#[test]
fn the_archive_keeps_them_all() {
    let world = World::with_more_fixtures();
    let facts = || {
        let mut rows = world.rows(&["list", "--subagents"]);
        rows.iter_mut().for_each(|row| row["stored"] = Value::Null);
        (
            rows,
            world.json(&["usage", "--by", "session"]),
            AGENTS.map(|it| session(&world, it, "Run the linter")["turns"].take()),
        )
    };
    let before = facts();
    world.stdout(&["archive"]);
    for folder in ".cline .continue .kimi-code .qwen .vibe work .local/share/goose .local/share/kilo .local/share/crush"
        .split(' ')
    {
        fs::remove_dir_all(world.path(folder)).unwrap();
    }
    assert_eq!(facts(), before);
}

#[test]
fn clines_own_rows_are_neither_prompts_nor_replies() {
    let world = World::new();
    let row =
        |role, text, metadata| json!({"role": role, "content": [{"type": "text", "text": text}], "metadata": metadata});
    let messages = [
        row("user", "Do it", json!({})),
        row("assistant", "Overloaded", json!({"displayOnly": true, "displayRole": "error"})),
        row("user", "Mode changed", json!({"displayOnly": true})),
        row("user", "Continue from where you left off.", json!({"userRunSpan": 0, "displayRole": "system"})),
        row("user", "So far", json!({"kind": "compaction_summary", "userRunSpan": 1})),
        row("user", "<user_input mode=\"act\">[TASK RESUMPTION] Go on</user_input>", json!({})),
    ];
    world.write(".cline/data/sessions/a/a.messages.json", json!({"messages": messages}).to_string());
    let shown = session(&world, "cline", "Do it");
    let roles = Vec::from_iter(shown["turns"].as_array().unwrap().iter().map(|turn| &turn["role"]));
    assert_eq!(
        json!([roles, shown["prompts"]]),
        json!([["user", "notice", "notice", "injected", "notice", "injected"], 1])
    );
}

#[test]
fn crush_counts_a_sub_agents_cost_once() {
    let world = World::with_more_fixtures();
    let database = rusqlite::Connection::open(world.path("work/shop/.crush/crush.db")).unwrap();
    let stored: f64 = database
        .query_row("SELECT total(cost) FROM sessions WHERE parent_session_id IS NULL", [], |row| row.get(0))
        .unwrap();
    let rows = world.rows(&["usage", "--by", "agent", "--agent", "crush", "--project", "work/shop"]);
    assert!((rows[0]["cost_usd"].as_f64().unwrap() - stored).abs() < 1e-6, "{rows:?} {stored}");
    assert_eq!(rows[0]["approximate"], true);
}

#[test]
fn listed_folders_need_trust_and_a_damaged_list_is_named() {
    let world = World::with_more_fixtures();
    let manifest = "id = 'mine'\nname = 'Mine'\nversion = '1'\ncontract = '1.1'\n[[roots]]\npaths = ['~/.mine']\n[[roots]]\n\
        listed_in = { file = 'list.json', items = '', path = '' }\nsources = [{ glob = 'crush.db', tables = ['sessions', 'messages'] }]";
    world.write(".mine/list.json", json!([world.path("work/shop/.crush"), "/gone", 7]).to_string());
    world.write(format!("{ADAPTERS}/mine.wasm"), built_in("crush").with_manifest(manifest.as_bytes()).unwrap());
    let listed = || world.run(&["list", "--json", "--agent", "mine"]).rows().len();
    assert_eq!(listed(), 0);
    world.stdout(&["adapter", "trust", "mine", "--yes"]);
    assert_eq!(listed(), 3);
    world.write(".local/share/crush/projects.json", "<html>");
    assert!(world.run(&["list", "--agent", "crush"]).warnings()[0].contains("projects.json"));
}

#[test]
fn a_damaged_row_costs_only_itself_and_a_change_is_seen() {
    let world = World::with_more_fixtures();
    let prompts = || {
        let outcome = world.run(&["list", "--json", "--agent", "goose"]);
        (outcome.rows().iter().filter_map(|row| row["prompts"].as_u64()).sum::<u64>(), outcome.warnings().join(""))
    };
    let (before, _) = prompts();
    let database = rusqlite::Connection::open(world.path(".local/share/goose/sessions/sessions.db")).unwrap();
    for content in ["[{", r#"[{"type": "text", "text": "more"}]"#] {
        let sql = "INSERT INTO messages (session_id, role, content_json, created_timestamp) VALUES ('20261227_1', 'user', ?1, 1798372000)";
        database.execute(sql, [content]).unwrap();
    }
    let (after, warning) = prompts();
    assert!(after == before + 1 && warning.contains("session 20261227_1 is damaged"), "{after} {warning}");
}

#[test]
fn vibe_has_what_is_only_in_its_journal_and_tells_a_fork_from_a_sub_agent() {
    let world = World::new();
    let said = |id: &str, source: &str, text: &str| json!({"type": "message", "role": "user", "id": id, "source": source, "content": [{"type": "text", "text": text}]});
    for kind in ["fork", "subagent"] {
        let delta = json!([
            {"op": "append_entry", "entry": said("own", "turn_start", "draft")},
            {"op": "replace_entry", "id": "own", "entry": said("own", "turn_start", kind)},
        ]);
        let manifest =
            json!({"projection_state": {"chunks": ["c"]}, "recovery_journal_segment": {"path": "journal/2.jsonl"}});
        for (name, content) in [
            ("CURRENT", json!({"generation": "1"})),
            ("generations/1/manifest.json", manifest),
            ("generations/1/runtime-state.json", json!({"identity": {"kind": kind, "parent_session_id": "root"}})),
            ("generations/1/projection-state.json", json!({})),
            ("chunks/c.json", json!([said("imported-0", "harness", "copied")])),
            ("journal/2.jsonl", json!({"type": "projection_delta", "payload": {"delta": delta}})),
        ] {
            world.write(format!(".vibe/logs/session/unified/{kind}/{name}"), format!("{content}\n"));
        }
        let shown = session(&world, "vibe", kind);
        let facts = json!([shown["relation"], shown["prompts"], shown["turns"][0]["inherited"], shown["parent_id"]]);
        assert_eq!(facts, json!([kind, u8::from(kind == "fork"), true, "vibe::root"]));
    }
}

#[test]
fn an_adapter_without_data_is_never_compiled() {
    let world = World::new();
    fs::remove_file(world.path(".cache/agents/compiled")).ok();
    for command in ["list", "ps", "usage", "limits"] {
        world.run(&[command]);
    }
    assert_eq!(world.path(".cache/agents/compiled").read_dir().map_or(0, Iterator::count), 0);
}
