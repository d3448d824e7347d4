//! The conformance suite passes the built-ins, and fails each wrong adapter for its own fault.

use serde_json::Value;

use crate::guests::{EVIL, hostile, packed};
use crate::world::{Outcome, World};

fn with_status<'a>(findings: &'a [Value], status: &str) -> Vec<&'a str> {
    findings.iter().filter(|found| found["status"] == status).map(|found| found["check"].as_str().unwrap()).collect()
}

fn check(deed: &str, arguments: &[&str]) -> Outcome {
    let world = World::new();
    world.write("evil.wasm", packed(EVIL));
    world.write("data/sessions/a.txt", world.orders(deed, arguments));
    world.run(&["adapter", "check", "evil.wasm", "--data", "data", "--json"])
}

const PROMPTS: [&str; 3] = ["the first prompt, which is long", "the second prompt, also long", "the third"];

#[test]
fn every_built_in_passes_on_the_fixtures() {
    let world = World::with_fixtures();
    let mut adapters = world.rows(&["adapter", "list"]);
    adapters.retain(|adapter| adapter["found"] == true);
    assert_eq!(adapters.len(), 9, "{adapters:?}");
    for adapter in adapters {
        let outcome = world.run(&["adapter", "check", adapter["id"].as_str().unwrap(), "--json"]);
        assert_eq!((outcome.status, with_status(&outcome.rows(), "passed").len()), (0, 8), "{}", outcome.stdout);
    }
}

#[test]
fn each_fault_fails_its_own_check() {
    assert_eq!(check("behave", &PROMPTS).status, 0);
    for (deed, arguments, failing, advice) in [
        ("panic-if-cut", &PROMPTS[..], "damage", "a line has no end"),
        ("name-by-size", &PROMPTS, "stable-ids", "take ids from"),
        ("count-again", &PROMPTS, "incremental", "`prompts` of `a.txt` differs"),
        ("show-nothing", &PROMPTS, "transcripts", "has 0 prompts, but the scan counted 3"),
        ("", &[], "sessions", "gave no session"),
        ("exhaust", &["patience"], "sessions", "tried to sleep"),
    ] {
        let outcome = check(deed, arguments);
        assert_eq!((outcome.status, with_status(&outcome.rows(), "failed")), (1, vec![failing]), "{}", outcome.stdout);
        assert!(outcome.stdout.contains(advice), "{}", outcome.stdout);
    }
}

#[test]
fn a_file_that_is_no_adapter_fails_at_once() {
    let world = World::new();
    world.write("bare.wasm", hostile().bytes());
    let outcome = world.run(&["adapter", "check", "bare.wasm"]);
    assert_eq!(outcome.status, 1);
    assert_eq!(outcome.stdout, "FAILED  manifest     it has no manifest; add one with `agents adapter pack`\n");
}

#[test]
fn without_data_damage_is_still_tried_and_a_wrong_folder_fails() {
    let world = World::new();
    world.write("evil.wasm", packed(EVIL));
    assert_eq!(
        with_status(&world.rows(&["adapter", "check", "evil.wasm"]), "passed"),
        ["manifest", "contract", "damage"]
    );
    let outcome = world.run(&["adapter", "check", "evil.wasm", "--data", ".", "--json"]);
    assert_eq!((outcome.status, with_status(&outcome.rows(), "failed")), (1, vec!["sessions"]));
}
