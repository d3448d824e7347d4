//! The captured home gives its right answers.

use serde_json::Value;

use crate::world::{World, checkout};

fn expected(folder: &str) -> Vec<Value> {
    let files = checkout().join(folder).read_dir().unwrap();
    files
        .flat_map(|file| serde_json::from_slice::<Vec<Value>>(&std::fs::read(file.unwrap().path()).unwrap()).unwrap())
        .collect()
}

#[test]
fn every_session_is_exact() {
    assert_exact(&World::with_fixtures(), "fixtures/expected");
    assert_exact(&World::with_more_fixtures(), "fixtures/more/expected");
    let world = World::new();
    world.copy(checkout().join("fixtures/vibe/home"), "");
    assert_exact(&world, "fixtures/vibe/expected");
}

fn assert_exact(world: &World, answers: &str) {
    let outcome = world.run(&["list", "--json", "--subagents", "--strict"]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    let mut listed: Vec<Value> = serde_json::from_str(&world.as_captured(&outcome.stdout)).unwrap();
    for want in expected(answers) {
        let keys: &[_] =
            if want["session_id"].is_null() { &["agent", "cwd", "first_prompt"] } else { &["agent", "session_id"] };
        let place = listed.iter().position(|got| keys.iter().all(|key| got[key] == want[key]));
        let got = listed.remove(place.unwrap_or_else(|| panic!("not listed: {want}")));
        for key in [
            "/cwd",
            "/prompts",
            "/tool_calls",
            "/usage/input",
            "/usage/output",
            "/usage/cache_read",
            "/usage/cache_write",
        ] {
            if want.pointer(key).is_some_and(|value| !value.is_null()) {
                assert_eq!(got.pointer(key), want.pointer(key), "{key} of {}", got["id"]);
            }
        }
        if let Some(prompt) = want["first_prompt"].as_str() {
            assert_eq!(got["first_prompt"].as_str().map(str::trim), Some(prompt.trim()));
        }
        if let Some(parent) = want["parent_session_id"].as_str() {
            assert_eq!(got["parent_id"], format!("{}::{parent}", want["agent"].as_str().unwrap()));
        }
    }
    // Claude Code 2.0 leaves warm-up sub-agents, which have usage but no conversation.
    listed.retain(|got| !(got["relation"] == "subagent" && got["prompts"] == 0 && got["tool_calls"] == 0));
    assert_eq!(listed, Vec::<Value>::new());
}

#[test]
fn a_second_listing_is_the_same_and_calls_no_adapter() {
    let world = World::with_fixtures();
    let [first, second] = [(); 2].map(|()| world.run(&["list", "--json", "--subagents", "-v"]));
    assert!(first.stderr.contains("scanned"));
    assert!(!second.stderr.contains("scanned"), "{}", second.stderr);
    assert_eq!(first.stdout, second.stdout);
}
