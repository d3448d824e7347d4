//! `install`, `trust`, `remove` and `--adapter`.

use std::fs;

use crate::guests::{ADAPTERS, EVIL, manifest, packed};
use crate::world::{Outcome, World};

fn answering(world: &World, arguments: &[&str], answer: &str) -> Outcome {
    Outcome::of(world.command(arguments).stdin(fs::File::open(world.write("answer", answer)).unwrap()))
}

/// A world in which `evil` has a session that it needs trust to read.
fn world() -> World {
    let mut world = World::with_bystander();
    let root = world.path("elsewhere");
    world.set("EVIL_HOME", root).write("elsewhere/sessions/a.txt", "behave\nhello\n");
    world.write("download.wasm", packed(EVIL));
    world
}

fn is_listed(world: &World) -> bool {
    !world.list_beside_bystander(&[]).of_agent("evil").is_empty()
}

#[test]
fn install_shows_what_is_asked_for_and_waits_for_a_yes() {
    let world = World::with_bystander();
    world.order("a", "behave", &["hello"]);
    world.write("download.wasm", packed(EVIL));
    for (answer, reason) in [("", "pass --yes"), ("\n", "nothing was changed"), ("no\n", "nothing was changed")] {
        let outcome = answering(&world, &["adapter", "install", "download.wasm"], answer);
        assert!(outcome.status == 1 && outcome.stderr.contains(reason), "{outcome:?}");
        assert!(!world.path(ADAPTERS).exists());
    }
    let outcome = answering(&world, &["adapter", "install", "download.wasm"], "y\n");
    for wish in ["read ~/.evil/sessions", "(tables notes)", "programs named evil", "touch -- resumed-{session_id}"] {
        assert!(outcome.stderr.contains(wish), "{outcome:?}");
    }
    assert!(outcome.stdout.contains("agents adapter trust evil"));
    let listed = world.list_beside_bystander(&[]);
    assert_eq!((listed.of_agent("evil").len(), listed.stderr.as_str()), (1, ""));
}

#[test]
fn trust_lasts_until_it_is_revoked_or_the_file_changes() {
    let world = world();
    world.stdout(&["adapter", "install", "download.wasm", "--yes"]);
    assert!(!is_listed(&world));
    assert_eq!(answering(&world, &["adapter", "trust", "evil"], "n\n").status, 1);
    assert!(!is_listed(&world));
    assert!(answering(&world, &["adapter", "trust", "evil"], "y\n").stderr.contains("read ~/elsewhere/sessions"));
    assert!(is_listed(&world));
    world.stdout(&["adapter", "trust", "evil", "--revoke"]);
    assert!(!is_listed(&world));

    world.stdout(&["adapter", "trust", "evil.wasm", "--yes"]);
    world.drop_in("evil.wasm", packed(&format!("{EVIL}# changed")));
    assert!(world.list_beside_bystander(&[]).stderr.contains("agents adapter trust evil"));
    assert!(!is_listed(&world));
}

#[test]
fn remove_takes_the_file_and_its_trust() {
    let world = world();
    let installed = world.json(&["adapter", "install", "download.wasm", "--trust", "--yes"]);
    assert!(is_listed(&world));
    assert_eq!(world.json(&["adapter", "remove", "evil"]), installed);
    assert_eq!(world.run(&["adapter", "remove", "evil"]).status, 1);
    world.drop_in("evil.wasm", packed(EVIL));
    assert!(!is_listed(&world));

    let broken = world.drop_in("broken.wasm", "junk");
    world.stdout(&["adapter", "remove", "broken"]);
    assert!(!broken.exists());
    assert!(world.run(&["adapter", "remove", "claude"]).stderr.contains("`disabled` in config.toml"));
}

#[test]
fn install_replaces_its_own_id_and_no_other() {
    let world = world();
    let old = world.drop_in("evil-0.9.wasm", packed(&format!("{EVIL}# old")));
    let other = world.drop_in("evil.wasm", packed(&manifest("other", "paths = ['~/.other']")));
    assert!(world.run(&["adapter", "install", "download.wasm", "--yes"]).stderr.contains("holds the adapter `other`"));
    fs::remove_file(other).unwrap();
    world.stdout(&["adapter", "install", "download.wasm", "--yes"]);
    assert!(!old.exists());
    assert_eq!(world.list_beside_bystander(&[]).warnings(), [""; 0]);
}

#[test]
fn a_trusted_file_replaces_a_built_in() {
    let world = World::new();
    world.write(".pi/agent/sessions/s.jsonl", "behave\nreplaced\n");
    let manifest = fs::read_to_string(crate::world::checkout().join("plugins/pi/adapter.toml")).unwrap();
    world.drop_in("fix.wasm", packed(&manifest));
    assert!(world.run(&["adapter", "trust", "pi", "--yes"]).stderr.contains("replace the built-in adapter `pi`"));
    let outcome = world.run(&["list", "--json"]);
    assert_eq!((outcome.rows()[0]["title"].as_str(), outcome.stderr.as_str()), (Some("replaced"), ""));
}

#[test]
fn the_flag_trusts_an_adapter_for_one_run() {
    let world = world();
    assert_eq!(world.list_beside_bystander(&["--adapter", "download.wasm"]).of_agent("evil").len(), 1);
    assert!(!is_listed(&world));
    assert_eq!(world.run(&["list", "--adapter", "missing.wasm"]).status, 1);
}
