//! Quotas, context windows and five-hour blocks.

use std::fs;

use serde_json::json;

use super::*;
use crate::chat::{APP, Chat};
use crate::stage::{Feed, eventually};
use crate::world::Outcome;

/// 2026-12-25T10:00:00Z
const TEN: i64 = 1_798_192_800;

fn at(time: &str) -> World {
    let mut world = World::new();
    world.set("AGENTS_NOW", time);
    world
}

/// Draws Claude Code's status line for a session, with so much of the five-hour window used.
fn draw(world: &World, session: &str, used: f64, own: &[&str]) -> Outcome {
    let input = json!({
        "session_id": session,
        "model": {"id": "claude-sonnet-4-5", "display_name": "Sonnet"},
        "context_window": {"context_window_size": 1100, "used_percentage": 12},
        "rate_limits": {"five_hour": {"used_percentage": used, "resets_at": TEN + 7200}},
    });
    let input = fs::File::open(world.write("input", input.to_string())).unwrap();
    Outcome::of(world.command(&[&["hook", "claude", "--status-line"], own].concat()).stdin(input))
}

#[test]
fn the_status_line_gives_claude_codes_quota_until_it_is_reset() {
    let mut world = at("2026-12-25T10:00:00Z");
    Chat::short("one").save(&world);
    assert!(world.run(&["limits"]).stderr.contains("agents hook claude --status-line --print"));
    assert_eq!(world.sessions()[0]["context"], json!({"used": 1000, "size": null}));
    assert_eq!(draw(&world, "one", 41.5, &[]).stdout, "Sonnet · context 12% · 5h 41%, resets in 2h 0m\n");
    assert_eq!(world.sessions()[0]["context"], json!({"used": 1000, "size": 1100}));
    let row = json!({
        "agent": "claude", "name": null, "window_minutes": 300, "used_percent": 41.5,
        "resets_at": "2026-12-25T12:00:00Z", "seen_at": "2026-12-25T10:00:00Z",
    });
    assert_eq!(world.rows(&["limits"]), [row]);
    world.set("AGENTS_NOW", "2026-12-25T12:30:00Z");
    assert_eq!(world.rows(&["limits"])[0]["used_percent"], Value::Null);
    assert!(world.stdout(&["limits"]).contains("unknown"));
}

#[test]
fn the_users_own_status_line_gets_the_input_and_prints_the_line() {
    let world = at("2026-12-25T10:00:00Z");
    let outcome = draw(&world, "one", 7.0, &["--", "grep -o Sonnet | tr S B"]);
    assert_eq!((outcome.status, &*outcome.stdout), (0, "Bonnet\n"));
    assert_eq!(world.rows(&["limits"])[0]["used_percent"], 7.0);
}

#[test]
fn codex_has_its_newest_reading_whichever_file_and_slot_holds_it() {
    let world = at("2026-12-25T10:30:00Z");
    let window = |minutes, used| json!({"window_minutes": minutes, "used_percent": used, "resets_at": TEN + 7200});
    for (id, minute, limits) in [
        (1, 20, json!({"limit_id": "codex", "primary": window(10080, 12.0), "secondary": null})),
        (2, 10, json!({"limit_id": "codex", "primary": window(300, 93.25), "secondary": window(10080, 11.0)})),
    ] {
        let (id, time) = (format!("01a2acd2-19fc-7e10-b256-6c7aef5fcf6{id}"), format!("2026-12-25T10:{minute}:00Z"));
        let usage = json!({"input_tokens": 5000, "cached_input_tokens": 4000, "output_tokens": 70});
        let info = json!({"total_token_usage": usage, "last_token_usage": usage, "model_context_window": 258_400});
        let records = [
            ("session_meta", json!({"id": id, "cwd": "/app"})),
            ("event_msg", json!({"type": "user_message", "message": "hello"})),
            ("event_msg", json!({"type": "token_count", "info": info, "rate_limits": limits})),
        ];
        let lines = records
            .map(|(kind, payload)| format!("{}\n", json!({"timestamp": time, "type": kind, "payload": payload})));
        world.write(format!(".codex/sessions/2026/12/25/rollout-2026-12-25T10-00-00-{id}.jsonl"), lines.concat());
    }
    let readings = world.rows(&["limits"]).into_iter().map(|row| json!([row["window_minutes"], row["used_percent"]]));
    assert_eq!(Vec::from_iter(readings), [json!([300, 93.25]), json!([10080, 12.0])]);
    assert_eq!(world.sessions()[0]["context"], json!({"used": 5000, "size": 258_400}));
}

#[test]
fn a_context_and_a_limit_are_shown_and_each_notified_once() {
    let stage = Stage::new(at("2026-12-25T10:00:00Z"));
    let (world, agent) = (&stage.world, stage.start("claude", SHOP));
    Chat::short("one").save(world);
    let set = |status: &str| {
        let state = json!({"sessionId": "one", "cwd": APP, "startedAt": jiff::Timestamp::now().as_millisecond(), "status": status});
        world.write(format!(".claude/sessions/{}.json", agent.pid), state.to_string());
    };
    set("busy");
    let feed = Feed::of(world.command(&["watch", "--json", "--notify", "echo $AGENTS_EVENT >> heard"]));
    feed.next();
    let heard = |count| {
        let events = || Some(Vec::from_iter(fs::read_to_string(world.path("heard")).ok()?.lines().map(str::to_owned)));
        eventually(|| events().filter(|events| events.len() >= count))
    };
    draw(world, "one", 89.0, &[]);
    assert_eq!(heard(1), ["context"]);
    draw(world, "one", 91.0, &[]);
    heard(2);
    draw(world, "one", 95.0, &[]);
    set("waiting");
    assert_eq!(heard(3), ["context", "limit", "waiting"]);
    assert_eq!(world.stdout(&["status", "--all", "--format", "{context} {limit} {limits}"]), "90% 95% 5h 95%\n");
    let ps = world.run(&["ps"]);
    assert!(ps.stdout.contains("90%") && ps.stderr.contains("claude 5h 95%"), "{ps:?}");
}

#[test]
fn a_block_starts_on_the_hour_and_the_current_one_is_projected() {
    let world = at("2026-12-25T17:00:00Z");
    for (id, time) in [("a", "09:40"), ("b", "13:59"), ("c", "14:10"), ("d", "16:10")] {
        Chat::new(id).at(&format!("2026-12-25T{time}:00Z")).ask("go").answer("done").save(&world);
    }
    let rows = world.rows(&["usage", "--by", "block"]);
    let facts = rows.iter().map(|row| json!([row["key"], row["input"], row["block"]["active"]]));
    let expected = [json!(["2026-12-25T09:00:00Z", 2000, false]), json!(["2026-12-25T14:00:00Z", 2000, true])];
    assert_eq!(Vec::from_iter(facts), expected);
    // 2,200 tokens in two hours, and two hours to go.
    assert_eq!(
        [&rows[0]["block"]["projected_tokens"], &rows[1]["block"]["projected_tokens"]],
        [&Value::Null, &json!(4400)]
    );
}

#[test]
fn a_reply_that_spans_the_end_of_a_block_counts_where_it_began() {
    let world = World::new();
    Chat::new("a").at("2026-12-25T09:30:00Z").ask("go").answer("done").save(&world);
    let chat = Chat::new("b").at("2026-12-25T13:59:00Z").ask("go").answer("first block");
    chat.save(&world);
    world.sessions();
    let mut rest = chat.records.last().unwrap().clone();
    (rest["uuid"], rest["timestamp"]) = (json!("rest"), json!("2026-12-25T14:00:30Z"));
    world.append(chat.path(), format!("{rest}\n"));
    let rows = world.rows(&["usage", "--by", "block"]);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["input"])), [2000]);
}
