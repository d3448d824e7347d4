//! Gemini CLI leaves old copies of a chat behind, and they count once.

use serde_json::{Value, json};

use crate::world::{World, checkout};

const ID: &str = "965bac47-fd0a-4c06-b031-080266773ea9";
const NAME: &str = "session-2026-12-25T11-00-965bac47";

#[test]
fn a_log_outranks_its_old_document_and_its_copy_in_a_hashed_folder() {
    let log = std::fs::read_to_string(checkout().join(format!("fixtures/home/.gemini/tmp/shop/chats/{NAME}.jsonl")));
    let log = log.unwrap();
    let records: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut document = records[0].clone();
    document["messages"] = records.iter().filter(|record| record["id"].is_string()).take(3).cloned().collect();
    let hash = records[0]["projectHash"].as_str().unwrap();

    let world = World::new();
    world.write(".gemini/projects.json", json!({"projects": {"/home/dev/work/shop": "shop"}}).to_string());
    world.write(format!(".gemini/tmp/{hash}/chats/{NAME}.json"), document.to_string());
    let facts = || -> Vec<_> {
        world
            .sessions()
            .iter()
            .map(|session| json!([session["cwd"], session["prompts"], session["usage"]["output"]]))
            .collect()
    };
    assert_eq!(facts(), [json!(["/home/dev/work/shop", 1, 55])]);

    world.write(format!(".gemini/tmp/shop/chats/{NAME}.json"), document.to_string());
    world.write(format!(".gemini/tmp/shop/chats/{NAME}.jsonl"), &log);
    assert_eq!(facts(), [json!(["/home/dev/work/shop", 2, 678])]);
    // A twin under another name is another part of the session, whose messages have the same ids.
    world.write(".gemini/tmp/shop/chats/session-2026-12-25T10-00-965bac47.json", document.to_string());
    assert_eq!(facts(), [json!(["/home/dev/work/shop", 2, 678])]);
    assert_eq!(world.stdout(&["show", ID]).matches("Floats drift.").count(), 1);
}
