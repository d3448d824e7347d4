//! What a transcript says of the files that a tool changed.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::World;

fn files_of(tool: &str, input: Value) -> (World, Value) {
    let world = World::new();
    let call = json!([{"type": "tool_use", "id": "t", "name": tool, "input": input}]);
    Chat::new("a").ask("go").answer_with(call).save(&world);
    let files = world.json(&["show", "a"])["turns"][1]["blocks"][0]["view"]["files"].take();
    (world, files)
}

#[test]
fn lines_between_two_changes_are_context() {
    let (_, files) = files_of("Edit", json!({"file_path": "f", "old_string": "a\nb\nc", "new_string": "x\nb\ny"}));
    assert_eq!(files, json!([{"path": "f", "patch": "-a\n+x\n b\n-c\n+y\n", "change": "edit", "from": null}]));
}

#[test]
fn a_patch_says_which_files_it_adds_renames_and_deletes() {
    let patch = "*** Begin Patch\n*** Add File: new\n+a\n*** Update File: old\n*** Move to: moved\n@@\n-b\n+c\n\
                 *** Delete File: gone\n*** End Patch";
    let (world, files) = files_of("apply_patch", json!({"input": patch}));
    let facts: Value =
        files.as_array().unwrap().iter().map(|it| json!([it["path"], it["change"], it["from"]])).collect();
    assert_eq!(facts, json!([["new", "add", null], ["moved", "rename", "old"], ["gone", "delete", null]]));
    assert!(world.stdout(&["show", "a", "--full"]).contains("old → moved"));
}
