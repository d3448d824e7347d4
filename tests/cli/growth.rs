//! Long chains of forks are whole, and a history that grows is read from where it stopped.

use serde_json::json;

use crate::chat::Chat;
use crate::world::World;

/// Longer than any limit that a chain once had.
const CHAIN: usize = 150;

#[test]
fn each_fork_of_a_long_chain_counts_only_its_own() {
    let (world, mut chat) = (World::new(), Chat::new("f0"));
    for link in 0..CHAIN {
        chat = chat.fork(&format!("f{link}")).ask(format!("step {link}")).answer("done");
        chat.save(&world);
    }
    let sessions = world.sessions();
    assert_eq!(sessions.len(), CHAIN);
    for (link, session) in sessions.iter().rev().enumerate() {
        let parent = link.checked_sub(1).map(|parent| format!("claude::f{parent}"));
        let got =
            json!([session["parent_id"], session["first_prompt"], session["prompts"], session["usage"]["output"]]);
        assert_eq!(got, json!([parent, format!("step {link}"), 1, 100]));
    }
}

#[test]
fn the_last_fork_of_a_long_chain_shows_all_that_it_points_to() {
    let (world, id) = (World::new(), |link: usize| format!("01a20000-0000-7000-8000-{link:012}"));
    for link in 0..CHAIN {
        let mut meta = json!({"id": id(link), "cwd": "/work", "history_mode": "paginated"});
        if let Some(parent) = link.checked_sub(1) {
            meta["forked_from_id"] = id(parent).into();
            meta["history_base"] = json!({"thread_id": id(parent), "end_ordinal_exclusive": 2 * link});
        }
        let item = json!({"type": "UserMessage", "content": [{"type": "text", "text": format!("step {link}")}]});
        let records = [
            json!({"ordinal": 2 * link, "type": "session_meta", "payload": meta}),
            json!({"ordinal": 2 * link + 1, "type": "event_msg", "payload": {"type": "item_completed", "item": item}}),
        ];
        let path = format!(".codex/sessions/rollout-2026-01-01T00-00-00-{}.jsonl", id(link));
        world.write(path, records.map(|record| format!("{record}\n")).concat());
    }
    let shown = world.json(&["show", &id(CHAIN - 1)]);
    let texts: Vec<_> = shown["turns"].as_array().unwrap().iter().map(|turn| &turn["blocks"][0]["text"]).collect();
    assert_eq!(json!(texts), (0..CHAIN).map(|link| format!("step {link}")).collect::<serde_json::Value>());
}

#[test]
fn aiders_history_is_read_on_while_both_its_files_only_grow() {
    let world = World::new();
    let (history, inputs) = ("shop/.aider.chat.history.md", "shop/.aider.input.history");
    world.write(".config/agents/config.toml", "roots.aider = ['~/shop']");
    let launch = |hour| world.append(history, format!("\n# aider chat started at 2026-01-01 {hour}:00:00\n\n"));
    let turn = |time: &str| {
        world.append(inputs, format!("\n# 2026-01-01 {time}:00.0\n+at {time}\n"));
        world.append(history, format!("\n#### at {time}  \n\nDone.\n\n> Tokens: 10 sent, 5 received.  \n"));
    };
    let scanned = |how: &str| {
        let outcome = world.run(&["list", "--json", "-v"]);
        assert!(outcome.stderr.contains(&format!(".md ({how})")), "{}", outcome.stderr);
        json!(outcome.rows().iter().map(|it| json!([it["updated_at"], it["prompts"]])).collect::<Vec<_>>())
    };
    launch(10);
    turn("10:01");
    assert_eq!(scanned("whole"), json!([["2026-01-01T10:01:00Z", 1]]));
    turn("10:02");
    launch(11);
    turn("11:01");
    assert_eq!(scanned("resumed"), json!([["2026-01-01T11:01:00Z", 1], ["2026-01-01T10:02:00Z", 2]]));
    turn("11:02");
    assert_eq!(scanned("resumed"), json!([["2026-01-01T11:02:00Z", 2], ["2026-01-01T10:02:00Z", 2]]));
    let typed = std::fs::read_to_string(world.path(inputs)).unwrap();
    world.write(inputs, typed.replace("10:02:00.0", "10:03:00.00"));
    assert_eq!(scanned("whole"), json!([["2026-01-01T11:02:00Z", 2], ["2026-01-01T10:03:00Z", 2]]));
}
