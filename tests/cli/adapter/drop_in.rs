//! Files in the adapters folder, sound and broken.

use std::fs;

use crate::guests::{EVIL, hostile, manifest, packed};
use crate::world::World;

#[test]
fn a_dropped_in_file_adds_its_sessions_and_is_noticed_once() {
    let world = World::with_bystander();
    world.order("a", "behave", &["first", "second"]);
    assert_eq!(world.sessions().len(), 1);
    world.drop_in("evil.wasm", packed(EVIL));
    let outcome = world.list_beside_bystander(&["--strict"]);
    let session = &outcome.of_agent("evil")[0];
    assert_eq!((session["title"].as_str(), session["prompts"].as_u64()), (Some("first"), Some(2)));
    assert!(outcome.stderr.starts_with("note: ") && outcome.stderr.contains("~/.evil/sessions"), "{}", outcome.stderr);
    assert_eq!(world.list_beside_bystander(&[]).stderr, "");
}

#[test]
fn a_replaced_or_removed_adapter_gives_what_an_empty_cache_gives() {
    let world = World::with_evil();
    world.order("a", "behave", &["old"]);
    world.write(".evil/sessions/b.log", world.orders("behave", &["new"]));
    let titles = || {
        let cached = world.sessions();
        world.remove_index();
        assert_eq!(cached, world.sessions());
        cached.iter().map(|session| session["title"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(titles(), ["old", "hello"]);
    let path = world.drop_in("evil.wasm", packed(&EVIL.replace("*.txt", "*.log")));
    assert_eq!(titles(), ["new", "hello"]);
    fs::remove_file(path).unwrap();
    assert_eq!(titles(), ["hello"]);
}

#[test]
fn a_broken_file_is_named_with_its_remedy() {
    let sound = packed(EVIL);
    let cases: [(Vec<u8>, &str); 8] = [
        (Vec::new(), "replace or remove it"),
        (b"<html>".to_vec(), "not a WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), "build it for wasm32-wasip2"),
        (sound[..sound.len() / 2].to_vec(), "build or fetch it again"),
        (hostile().bytes().to_vec(), "agents adapter pack"),
        (packed(&format!("new_key = 1\n{}", EVIL.replace("\"1.0\"", "\"1.99\""))), "upgrade `agents`"),
        (packed(&manifest("Bad Id", "paths = ['~/.x']")), "lower-case letters"),
        (sound, "has the same id, `evil`; remove one of them"),
    ];
    let world = World::with_evil();
    for (bytes, remedy) in cases {
        world.drop_in("second-evil.wasm", bytes);
        world.list_beside_bystander(&[]).assert_warns(&["second-evil.wasm", remedy]);
        let entries = world.rows(&["adapter", "list"]);
        assert!(entries.iter().any(|entry| entry["error"].as_str().is_some_and(|error| error.contains(remedy))));
    }
}

#[test]
fn a_component_that_does_not_load_is_not_compiled_again() {
    let cases = [
        ("(component)", "does not fit the contract"),
        ("(component (core module (func (result i32))))", "does not compile"),
    ];
    for (text, cause) in cases {
        let world = World::with_bystander();
        world.order("a", "behave", &[]);
        world.write("bare.wasm", wat::parse_str(text).unwrap());
        // The home's name makes it a component that no earlier run has compiled.
        world.write("adapter.toml", format!("# {}{EVIL}", world.home().display()));
        world.stdout(&["adapter", "pack", "bare.wasm"]);
        world.drop_in("evil.wasm", fs::read(world.path("evil.wasm")).unwrap());
        let [first, second] = [(); 2].map(|()| world.list_beside_bystander(&["-v"]));
        [&first, &second].into_iter().for_each(|outcome| outcome.assert_warns(&["evil.wasm", cause]));
        assert!(first.stderr.contains("compiled") && !second.stderr.contains("compiled"), "{}", second.stderr);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_wrong_live_export_is_named_and_costs_no_history() {
    let world = World::with_bystander();
    let misnamed = regex::bytes::Regex::new(r"\x04live").unwrap().replace_all(&packed(EVIL), b"\x04love").into_owned();
    let path = world.write("evil.wasm", misnamed);
    world.order("a", "behave", &[]);
    let stage = crate::stage::Stage::new(world);
    let _running = stage.start("evil", "work");
    let outcome = stage.world.list_beside_bystander(&["--adapter", path.to_str().unwrap()]);
    outcome.assert_warns(&["evil", "does not fit the contract", "`live`"]);
    assert!(!outcome.of_agent("evil").is_empty());
}
