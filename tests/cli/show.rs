//! Parts of a transcript, and transcripts too large to hold.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::World;

fn numbers(transcript: Value) -> Value {
    transcript["turns"].as_array().unwrap().iter().map(|turn| turn["number"].clone()).collect()
}

#[test]
fn turns_are_chosen_by_the_numbers_that_search_gives() {
    let world = World::new();
    Chat::short("a").run("ls", "a needle").answer("done").save(&world);
    let turn = world.rows(&["search", "needle"])[0]["matches"][0]["turn"].to_string();
    assert!(world.stdout(&["show", "a", "--turns", &turn]).contains("a needle"));
    for (range, expected) in
        [("2..4", json!([2, 3, 4])), ("5..", json!([5, 6])), ("..1", json!([1])), ("6..99", json!([6]))]
    {
        assert_eq!(numbers(world.json(&["show", "a", "--turns", range])), expected);
    }
    let beyond = world.run(&["show", "a", "--turns", "7"]);
    assert!(beyond.status == 1 && beyond.stdout.is_empty() && beyond.stderr.contains("has 6 turns"), "{beyond:?}");
    assert_eq!(world.run(&["show", "a", "--turns", "4..2"]).status, 2);
    assert_eq!(numbers(world.json(&["show", "a", "--brief"])), json!([1, 2, 3, 4, 6]));
    assert!(!world.stdout(&["show", "a", "--brief", "--format", "markdown"]).contains("needle"));
}

#[test]
fn an_export_has_a_prompt_as_it_was_typed_and_no_control_character() {
    let (world, typed) = (World::new(), "See __init__.py\n    C:\\*.py\n- old\n+ new");
    Chat::new("a").ask(typed).answer("a&#27;b&#x202e;c").save(&world);
    for format in ["html", "markdown"] {
        let export = world.stdout(&["show", "a", "--format", format]);
        assert!(export.contains(typed) && !export.contains(['\x1b', '\u{202e}']), "{export}");
    }
}

#[test]
fn images_that_are_read_a_few_at_a_time_all_come_out_in_their_places() {
    let world = World::new();
    let data = |number: usize| format!("{number:04}").repeat(750_000);
    let image = |number| json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data(number)}});
    let round = |chat: Chat, number: usize| {
        let call = json!([{"type": "tool_use", "id": number.to_string(), "name": "Read", "input": {}}]);
        let result =
            json!([{"type": "tool_result", "tool_use_id": number.to_string(), "content": [image(number + 1)]}]);
        chat.ask(json!([{"type": "text", "text": "look"}, image(number)])).answer_with(call).ask(result)
    };
    (0..14).step_by(2).fold(Chat::new("a"), round).save(&world);
    let transcript = world.json(&["show", "a"]);
    let blocks =
        transcript["turns"].as_array().unwrap().iter().map(|turn| turn["blocks"].as_array().unwrap().last().unwrap());
    let found = Vec::from_iter(blocks.map(|block| block.get("data").unwrap_or(&block["images"][0]["data"])));
    assert!(found.len() == 14 && found.iter().zip(0..).all(|(found, number)| **found == data(number)));
    assert_eq!(world.stdout(&["show", "a"]).matches("[image, image/png, 2250 kB]").count(), 14);
}
