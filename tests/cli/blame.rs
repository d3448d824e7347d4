//! Blame names the sessions that changed a file, and the one that wrote a line.

use std::fs;

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::World;

/// Each edit as its session and its prompt.
#[track_caller]
fn blamed(world: &World, place: &str) -> Vec<String> {
    let edits = |row: &Value| {
        let describe =
            |edit: &Value| format!("{}: {}", row["session_id"].as_str().unwrap(), edit["prompt"].as_str().unwrap());
        Vec::from_iter(row["edits"].as_array().unwrap().iter().map(describe))
    };
    world.rows(&["blame", "--strict", place]).iter().flat_map(edits).collect()
}

/// A session on this day of December, in a folder of the home.
fn chat(world: &World, id: &str, day: u32, folder: &str) -> Chat {
    Chat::new(id).at(&format!("2026-12-{day:02}T10:00:00Z")).within(world.path(folder).to_str().unwrap())
}

#[test]
fn a_file_leads_to_the_edits_that_were_made_and_their_prompts() {
    let (world, refusal) = (World::new(), "The user doesn't want to proceed with this tool use.");
    let file = world.path("shop/cart.py").to_str().unwrap().to_owned();
    let old =
        chat(&world, "old", 1, "shop").ask("Add a total").edit(&file, "a", "b").ask("Round it").edit(&file, "b", "c");
    old.save(&world);
    old.fork("fork").ask("Just talk").answer("fine").save(&world);
    chat(&world, "new", 2, "shop/tests")
        .ask("Add tax")
        .edit("../cart.py", "c", "d")
        .edit("cart.py", "x", "y")
        .save(&world);
    let failed = chat(&world, "failed", 3, "shop").ask("Try").try_edit(&file, "q", "r", Err("String not found"));
    failed.try_edit(&file, "d", "e", Err(refusal)).save(&world);

    // The file has been deleted, along with its folder.
    assert_eq!(blamed(&world, "shop/cart.py"), ["new: Add tax", "old: Add a total", "old: Round it"]);
    let edit = json!({
        "id": "claude::new", "turn": 2, "time": "2026-12-02T10:00:01Z", "prompt": "Add tax", "path": file, "change": "edit",
        "patch": "-c\n+d\n",
    });
    assert_eq!(world.rows(&["blame", &file, "--limit", "1"])[0]["edits"], json!([edit]));
    assert!(world.stdout(&["blame", "-p", &file]).contains("+1 −1  Add tax\n    -c\n    +d\n"));
    assert_eq!(world.rows(&["blame", &file, "--until", "2026-12-01"]).len(), 1);
    let said = world.run(&["blame", "cart.py"]).stderr;
    assert!(said.contains("shell commands") && said.contains("~/shop/cart.py\n  ~/shop/tests/cart.py"), "{said}");
}

#[test]
fn a_line_leads_to_its_writer_though_it_has_moved() {
    let world = World::new();
    chat(&world, "first", 1, "").ask("Add a total").edit("cart.py", "pass", "total = 0\nreturn total").save(&world);
    chat(&world, "second", 2, "").ask("Add tax").edit("cart.py", "total = 0", "tax = 1\ntotal = 0").save(&world);
    let text = "# By hand\r\ntax = 1\r\ntotal = 0\r\nreturn total\r\n";
    let utf16 = Vec::from_iter("\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
    for bytes in [text.as_bytes(), &utf16] {
        world.write("cart.py", bytes);
        let lines = ["cart.py:1", "cart.py:2", "./cart.py:3:7"].map(|place| blamed(&world, place).join(""));
        assert_eq!(lines, ["", "second: Add tax", "first: Add a total"]);
    }
    for (place, status, message) in
        [("cart.py:9", 1, "has 4 lines"), ("gone.py:1", 1, "does not exist"), (".", 2, "is a folder")]
    {
        let outcome = world.run(&["blame", place]);
        assert!(outcome.status == status && outcome.stderr.contains(message), "{outcome:?}");
    }
}

#[test]
fn the_work_trees_of_a_repository_have_one_history() {
    let world = World::new();
    for name in ["feature", "deleted"] {
        world.write(
            format!("shop/.git/worktrees/{name}/gitdir"),
            format!("{}\n", world.path(name).join(".git").display()),
        );
    }
    world.write("feature/.git", format!("gitdir: {}\n", world.path("shop/.git/worktrees/feature").display()));
    fs::create_dir_all(world.path("blog/.git")).unwrap();
    world.link("link", world.path("shop"));
    let folders = ["shop", "feature", "deleted", "shop/.claude/worktrees/gone", "link", "blog", "shop/old"];
    for (day, folder) in (1..).zip(folders) {
        chat(&world, &format!("s{day}"), day, folder).ask(folder).edit("src/cart.py", "a", "b").save(&world);
    }
    let expected = ["s5: link", "s4: shop/.claude/worktrees/gone", "s3: deleted", "s2: feature", "s1: shop"];
    for place in ["shop/src/cart.py", "feature/src/cart.py", "link/src/cart.py"] {
        assert_eq!(blamed(&world, place), expected, "{place}");
    }
}

#[test]
fn a_sub_agents_edit_goes_back_to_what_the_person_asked() {
    let world = World::new();
    let parent = chat(&world, "parent", 1, "").ask("Tidy up").answer("on it");
    parent.at("2026-12-03T10:00:00Z").ask("Later").save(&world);
    chat(&world, "helper", 2, "").ask("a task").edit("cart.py", "a", "b").save_under("parent", &world);
    assert_eq!(blamed(&world, "cart.py"), ["parent: Tidy up"]);
}

#[test]
fn a_renamed_file_keeps_its_history() {
    let world = World::new();
    chat(&world, "before", 1, "").ask("Write it").edit("old.py", "a", "b").save(&world);
    chat(&world, "after", 9, "").ask("Another file").edit("old.py", "x", "y").save(&world);
    let patch = "*** Begin Patch\n*** Update File: old.py\n*** Move to: new.py\n@@\n-b\n+c\n*** End Patch";
    let id = "01a20000-0000-4000-8000-000000000001";
    let records = [
        ("session_meta", json!({"id": id, "cwd": world.home()})),
        ("event_msg", json!({"type": "user_message", "message": "Rename it"})),
        ("response_item", json!({"type": "custom_tool_call", "name": "apply_patch", "call_id": "c", "input": patch})),
        ("response_item", json!({"type": "custom_tool_call_output", "call_id": "c", "output": "Success."})),
    ];
    let line = |(kind, payload)| {
        format!("{}\n", json!({"timestamp": "2026-12-05T10:00:00Z", "type": kind, "payload": payload}))
    };
    world.write(
        format!(".codex/sessions/2026/12/05/rollout-2026-12-05T10-00-00-{id}.jsonl"),
        records.map(line).concat(),
    );
    assert_eq!(blamed(&world, "new.py"), [format!("{id}: Rename it"), "before: Write it".to_owned()]);
    assert_eq!(blamed(&world, "old.py").len(), 3);
}

#[test]
fn every_edit_in_the_captures_is_blamed() {
    let (world, mut agents) = (World::with_fixtures(), std::collections::BTreeSet::new());
    for session in world.sessions() {
        let transcript = world.json(&["show", session["id"].as_str().unwrap()]);
        let turns = transcript["turns"].as_array().unwrap().iter().filter(|turn| turn["inherited"] == false);
        let calls = turns.flat_map(|turn| turn["blocks"].as_array().unwrap()).filter(|block| block["status"] == "done");
        let Some(path) = calls.filter_map(|call| call["view"]["files"][0]["path"].as_str()).next() else { continue };
        if session["relation"].is_null() && agents.insert(session["agent"].to_string()) {
            let path = std::path::Path::new(session["cwd"].as_str().unwrap()).join(path);
            let rows = world.rows(&["blame", path.to_str().unwrap()]);
            let own = rows.iter().find(|row| row["id"] == session["id"]).unwrap_or_else(|| panic!("{session}"));
            assert!(own["edits"][0]["prompt"].is_string(), "{own}");
        }
    }
    // A script of Codex's whose edit worked, and whose next step failed.
    assert!(blamed(&world, "/home/dev/work/shop/cart.py").iter().any(|edit| edit.starts_with("01a2acd1-5502")));
    assert!(agents.len() >= 8, "{agents:?}");
}
