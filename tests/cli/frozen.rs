//! What was built and stored against a release still works. The composer's test is with the other composers'.

use serde_json::{Value, json};

use crate::world::{World, checkout};

fn world_of_1_0() -> World {
    let (world, samples) = (World::new(), checkout().join("fixtures/frozen/1.0"));
    world.copy(samples.join("adapter.wasm"), ".config/agents/adapters/frozen.wasm");
    world.copy(samples.join("config.toml"), ".config/agents/config.toml");
    world.copy(samples.join("trust.toml"), ".config/agents/trust.toml");
    let session = std::fs::read_to_string(samples.join("session.jsonl")).unwrap();
    world.write("archive/first-steps.jsonl", session.replace("/home/dev/shop", world.home().to_str().unwrap()));
    world.link("data/sessions/first-steps.jsonl", world.path("archive/first-steps.jsonl"));
    world
}

#[test]
fn the_adapter_config_and_trust_list_of_1_0_still_work() {
    let world = world_of_1_0();
    let [session] = &world.rows(&["list", "--strict"])[..] else { panic!("not one session") };
    assert_eq!(json!([session["title"], session["tool_calls"]]), json!(["Why does the cart test fail?", 1]));
    assert_eq!(world.json(&["show", "first"])["turns"][1]["blocks"][1]["view"]["command"], "pytest test_cart.py");
    assert_eq!(world.rows(&["usage"])[0]["cost_usd"], 1.1);
    assert!(world.stdout(&["resume", "first", "--print"]).contains("frozen --resume first-steps"));
    assert!(world.run(&["list", "--agent", "amp"]).stderr.contains("disabled"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_adapter_of_1_0_still_tells_live_state() {
    let stage = crate::stage::Stage::new(world_of_1_0());
    let _agent = stage.start("frozen", "shop");
    assert_eq!(stage.world.rows(&["ps", "--strict"])[0]["agent"], "frozen");
}

#[test]
fn the_archive_of_1_1_still_opens_whole() {
    let (world, samples) = (World::new(), checkout().join("fixtures/frozen/1.1"));
    world.copy(samples.join("archive"), crate::archive::ARCHIVE);
    let expected: Vec<Value> = serde_json::from_slice(&std::fs::read(samples.join("archive.json")).unwrap()).unwrap();
    assert_eq!(world.json(&["archive", "--check"])["sessions"], expected.len());
    for mut session in expected {
        session["stored"] = "archive".into();
        let id = session["id"].as_str().unwrap();
        assert!(includes(&world.json(&["show", id, "--strict"]), &session), "{id}");
    }
    let id = world.rows(&["list", "--agent", "claude"])[0]["id"].as_str().unwrap().to_owned();
    world.stdout(&["restore", &id]);
    assert_eq!(world.json(&["show", &id])["stored"], "agent");
}

/// Whether `value` has all of `part`, since a later release may add keys.
fn includes(value: &Value, part: &Value) -> bool {
    match (value, part) {
        (Value::Object(all), Value::Object(some)) => {
            some.iter().all(|(key, part)| all.get(key).is_some_and(|it| includes(it, part)))
        }
        (Value::Array(all), Value::Array(some)) => {
            all.len() == some.len() && all.iter().zip(some).all(|(it, part)| includes(it, part))
        }
        _ => value == part,
    }
}
