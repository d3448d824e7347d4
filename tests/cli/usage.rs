//! Usage adds up, whichever way it is cut.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::World;

fn sums<'a>(usages: impl Iterator<Item = &'a Value> + Clone) -> [u64; 4] {
    ["input", "output", "cache_read", "cache_write"]
        .map(|key| usages.clone().map(|usage| usage[key].as_u64().unwrap()).sum())
}

fn costs(world: &World, flags: &[&str]) -> Value {
    world.rows(&[&["usage"], flags].concat()).iter().map(|row| json!([row["key"], row["cost_usd"]])).collect()
}

#[test]
fn every_grouping_equals_the_sum_of_the_sessions() {
    let mut world = World::with_fixtures();
    world.set("TZ", "<-11>11");
    let expected = sums(world.sessions().iter().map(|session| &session["usage"]));
    for by in ["day", "week", "month", "project", "model", "agent", "session"] {
        assert_eq!(sums(world.rows(&["usage", "--by", by]).iter()), expected, "{by}");
    }
}

#[test]
fn each_call_falls_in_its_own_local_day() {
    let mut world = World::new();
    world.set("TZ", "<-08>8");
    Chat::new("a").at("2026-11-30T07:59:00Z").talk().at("2026-12-01T07:00:00Z").answer("later").save(&world);
    assert_eq!(costs(&world, &[]), json!([["2026-11-29", 0.009], ["2026-11-30", 0.0045]]));
    assert_eq!(costs(&world, &["--by", "week"]), json!([["2026-11-23", 0.009], ["2026-11-30", 0.0045]]));
    assert_eq!(costs(&world, &["--by", "month"]), json!([["2026-11", 0.0135]]));
    assert_eq!(costs(&world, &["--by", "session", "--since", "2026-11-30"]), json!([["claude::a", 0.0045]]));
    assert_eq!(costs(&world, &["--until", "2026-11-29"]), json!([["2026-11-29", 0.009]]));
    assert_eq!(costs(&world, &["--limit", "1"]), json!([["2026-11-30", 0.0045]]));
}

#[test]
fn an_unpriced_model_is_named_until_config_prices_it() {
    let world = World::new();
    let chat = Chat::short("a");
    world.write(chat.path(), chat.text().replace("claude-sonnet-4-5", "claude-next"));
    let row = &world.rows(&["usage"])[0];
    assert_eq!(
        (&row["output"], &row["cost_usd"], &row["unpriced_models"]),
        (&json!(200), &Value::Null, &json!(["claude-next"]))
    );
    let outcome = world.run(&["usage"]);
    assert!(
        outcome.stdout.contains("unpriced") && !outcome.stdout.contains('$') && outcome.stderr.contains("claude-next")
    );

    world.write(".config/agents/config.toml", "prices.claude-next = { input = 1, output = 10 }");
    assert_eq!(costs(&world, &[]), json!([["2026-12-24", 0.004]]));
}

#[test]
fn a_report_says_when_it_reaches_past_what_the_agent_keeps() {
    let world = World::new();
    Chat::short("a").save(&world);
    assert!(world.run(&["usage"]).stderr.contains("Claude Code deletes sessions after 30 days"));
    assert!(!world.run(&["usage", "--since", "7d"]).stderr.contains("deletes"));
}

#[test]
fn a_threshold_that_would_mean_nothing_is_refused() {
    let world = World::new();
    for keys in ["above = 1000", "long_context = { input = 2, output = 2 }"] {
        world.write(".config/agents/config.toml", format!("prices.mine = {{ input = 1, output = 1, {keys} }}"));
        let outcome = world.run(&["usage"]);
        assert!(outcome.status == 1 && outcome.stderr.contains("the price of `mine`"), "{outcome:?}");
    }
}
