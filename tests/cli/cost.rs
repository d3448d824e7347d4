//! What a session has cost, with its sub-agents, and usage by two keys.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::World;

/// `lead` costs 1 call alone and 5 with its sub-agents, and `solo` costs 2. A call is $0.0045.
pub fn with_a_costly_family() -> World {
    let world = World::new();
    Chat::new("lead").ask("Lead the work").answer("yes").save(&world);
    Chat::short("helper").talk().save_under("lead", &world);
    Chat::new("solo").at("2026-12-25T10:00:00Z").talk().save(&world);
    world
}

fn pick(rows: Vec<Value>, keys: &[&str]) -> Value {
    rows.iter().map(|row| Value::from_iter(keys.iter().map(|key| row[key].clone()))).collect()
}

#[test]
fn a_session_is_ranked_by_the_whole_and_shows_both_figures() {
    let world = with_a_costly_family();
    let listed = pick(world.rows(&["list", "--sort", "cost"]), &["session_id", "cost_usd", "total_cost_usd"]);
    assert_eq!(listed, json!([["lead", 0.0045, 0.0225], ["solo", 0.009, 0.009]]));
    assert_eq!(world.rows(&["list", "--sort", "cost", "--limit", "1"])[0]["session_id"], "lead");
    let rows = pick(world.rows(&["usage", "--by", "session"]), &["cost_usd", "total_cost_usd"]);
    assert_eq!(rows, json!([[0.0045, 0.0225], [0.018, 0.018], [0.009, 0.009]]));
    assert!(world.stdout(&["usage", "--by", "session"]).contains("WITH SUB-AGENTS"));
    assert!(world.stdout(&["list", "--sort", "cost"]).contains("$0.02"));
    for format in ["text", "markdown", "html"] {
        assert!(world.stdout(&["show", "lead", "--format", format]).contains("$0.02 with sub-agents"), "{format}");
    }
}

#[test]
fn usage_takes_two_keys() {
    let world = with_a_costly_family();
    let rows = pick(world.rows(&["usage", "--by", "day,agent"]), &["keys", "output"]);
    assert_eq!(rows, json!([[["2026-12-24", "claude"], 500], [["2026-12-25", "claude"], 200]]));
    let all = World::with_fixtures();
    let last_day = all.rows(&["usage", "--by", "day,model", "--since", "2026-12-25"]);
    assert_eq!(all.rows(&["usage", "--by", "day,model", "--limit", "2"]), last_day[..2]);
    assert!(world.stdout(&["usage", "--by", "model,day"]).contains("claude-sonnet-4-5  2026-12-25"));
    assert_eq!(["day,day", "day,model,agent"].map(|by| world.run(&["usage", "--by", by]).status), [2, 2]);
}
