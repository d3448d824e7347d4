//! `agents prices`, and the lists that it imports.

use std::fs::File;

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{Outcome, World};

const STORED: &str = ".config/agents/prices.json";

/// A world with a session of 2,000 tokens in and 200 out, on a model that has no price.
fn world() -> World {
    let (world, chat) = (World::new(), Chat::short("a"));
    world.write(chat.path(), chat.text().replace("claude-sonnet-4-5", "us.anthropic.claude-next-v1:0"));
    world
}

fn import(world: &World, list: impl AsRef<[u8]>) -> Outcome {
    world.write("list.json", list);
    world.run(&["prices", "import", "list.json", "--json"])
}

fn litellm(provider: &str, input: f64) -> Value {
    json!({"litellm_provider": provider, "mode": "chat", "input_cost_per_token": input / 1e6, "output_cost_per_token": 1e-5})
}

fn price(world: &World, model: &str) -> Value {
    world.rows(&["prices"]).into_iter().find(|row| row["model"] == model).unwrap_or_default()
}

fn cost(world: &World) -> Value {
    world.rows(&["usage"])[0]["cost_usd"].clone()
}

#[test]
fn each_kind_of_list_gives_the_same_price() {
    let cost_of_dev =
        json!({"input": 1, "output": 10, "tiers": [{"input": 2, "output": 20, "tier": {"size": 200_000}}]});
    let cost_of_pi = json!({"input": 1, "output": 10, "cacheRead": 0, "tiers": [{"input": 2, "output": 20, "inputTokensAbove": 200_000}]});
    let mut entry = litellm("anthropic", 1.0);
    entry["input_cost_per_token_above_200k_tokens"] = 2e-6.into();
    entry["output_cost_per_token_above_200k_tokens"] = 2e-5.into();
    for list in [
        json!({"sample_spec": {"input_cost_per_token": 0, "mode": "one of many"}, "claude-next-20270101": entry}),
        json!({"anthropic": {"models": {"claude-next": {"cost": cost_of_dev}}}}),
        json!({"messages": {"chat:next": {"type": "chat", "id": "claude-next", "provider": "anthropic", "cost": cost_of_pi}}}),
    ] {
        let world = world();
        assert_eq!(cost(&world), Value::Null);
        let rows = import(&world, list.to_string()).rows();
        assert_eq!((cost(&world), &rows), (json!(0.004), &vec![price(&world, "claude-next")]), "{list}");
        let got = ["/source", "/cache_read", "/long_context/above", "/long_context/cache_write_long"];
        assert_eq!(json!(got.map(|key| rows[0].pointer(key))), json!(["imported", 1.0, 200_000, 4.0]));
    }
}

#[test]
fn a_list_may_be_piped_in_or_saved_by_any_editor() {
    let list = serde_json::to_string_pretty(&json!({"claude-next": litellm("anthropic", 1.0)})).unwrap();
    let marked = format!("\u{feff}{}", list.replace('\n', "\r\n"));
    for saved in [marked.clone().into_bytes(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let world = world();
        let file = File::open(world.write("list.json", saved)).unwrap();
        let outcome = Outcome::of(world.command(&["prices", "import", "-"]).stdin(file));
        assert_eq!((&*outcome.stderr, cost(&world)), ("Imported 1 price: 1 new, 0 changed.\n", json!(0.004)));
    }
}

#[test]
fn a_later_list_drops_no_model_and_no_tier_and_config_wins_over_all() {
    let world = world();
    let built_in = world.rows(&["prices"]).len();
    import(&world, json!({"claude-next": litellm("anthropic", 1.0)}).to_string());
    import(&world, json!({"claude-opus-4-6": litellm("anthropic", 7.0)}).to_string());
    let opus = price(&world, "claude-opus-4-6");
    assert_eq!(json!([opus["input"], opus["tiers"]["fast"], cost(&world)]), json!([7.0, 6.0, 0.004]));
    assert_eq!(world.rows(&["prices"]).len(), built_in + 1);
    world.write(".config/agents/config.toml", "prices.claude-next = { input = 2, output = 10 }");
    assert_eq!((cost(&world), &price(&world, "claude-next")["source"]), (json!(0.006), &json!("config")));
    assert_eq!(world.rows(&["prices", "bedrock/us.anthropic.claude-next-v1:0"]).len(), 1);
}

#[test]
fn resellers_only_fill_gaps_with_the_price_that_most_of_them_ask() {
    let world = world();
    let list = json!({
        "gpt-5.5": litellm("openai", 5.0), "a/gpt-5.5": litellm("a", 9.0), "a/claude-opus-4.6": litellm("a", 9.0),
        "a/claude-next": litellm("a", 3.0), "b/claude-next": litellm("b", 1.0), "c/claude-next": litellm("c", 1.0),
    });
    let outcome = import(&world, list.to_string());
    let inputs = ["gpt-5.5", "claude-opus-4-6", "claude-next"].map(|model| price(&world, model)["input"].clone());
    assert_eq!((json!(inputs), outcome.rows().len()), (json!([5.0, 5.0, 1.0]), 2));
    assert!(outcome.stderr.contains("Kept the maker's price of 1 model"), "{outcome:?}");
}

#[test]
fn a_bad_entry_costs_only_itself_and_a_bad_list_changes_nothing() {
    let world = world();
    let list = json!({"claude-next": litellm("anthropic", 1.0), "odd": litellm("anthropic", -1.0)});
    let outcome = import(&world, list.to_string());
    assert_eq!(outcome.warnings(), ["odd: left out, since a price must be a number of dollars, zero or more"]);
    let stored = std::fs::read(world.path(STORED)).unwrap();
    for (list, cause) in
        [("<html>", "is not JSON"), ("", "is not JSON"), ("[1]", "has no prices"), ("{}", "has no prices")]
    {
        let outcome = import(&world, list);
        assert!(outcome.status == 1 && outcome.stderr.contains(cause) && outcome.stderr.contains("list.json"));
    }
    assert!(world.run(&["prices", "import", "/dev/zero"]).stderr.contains("over the limit of 64 MiB"));
    assert_eq!((std::fs::read(world.path(STORED)).unwrap(), cost(&world)), (stored, json!(0.004)));
}

#[test]
fn stored_prices_that_cannot_be_read_are_named_and_left_alone() {
    let world = World::new();
    Chat::short("a").save(&world);
    world.write(STORED, r#"{"format": 2, "prices": []}"#);
    let outcome = world.run(&["usage", "--json"]);
    assert_eq!(outcome.rows()[0]["cost_usd"], 0.009);
    assert!(outcome.warnings()[0].contains("prices.json: its prices are not used: it is of format 2"), "{outcome:?}");
    assert_eq!(import(&world, json!({"x": litellm("a", 1.0)}).to_string()).status, 1);
}

#[test]
fn a_session_with_no_price_keeps_a_place_under_a_limit() {
    let world = world();
    ["b", "c", "d"].into_iter().for_each(|id| Chat::short(id).talk().save(&world));
    let keys = |limit| {
        json!(
            world
                .rows(&["usage", "--by", "session", "--limit", limit])
                .iter()
                .map(|row| &row["key"])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!((keys("1"), keys("2")), (json!(["claude::b"]), json!(["claude::b", "claude::a"])));
    let large = Chat::short("a").talk().talk();
    world.write(large.path(), large.text().replace("claude-sonnet-4-5", "claude-next"));
    assert_eq!(keys("1"), json!(["claude::a"]));
}
