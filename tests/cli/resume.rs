//! `agents resume`, with stand-ins for the agents' programs. Live sessions are in `dashboard::panes`.

use std::fs;

use serde_json::json;

use crate::chat::Chat;
use crate::world::{Outcome, World};

/// A folder that only correct quoting survives.
const FOLDER: &str = "it's $(a) `shop` é";

/// A world in which `claude` only says how it was started.
pub fn world_with_claude() -> World {
    let mut world = World::new();
    let script = r#"printf 'claude in <%s> with root <%s>:' "$(pwd)" "${CLAUDE_CONFIG_DIR-unset}"; printf ' <%s>' "$@"; echo; exit 7"#;
    // A file that this process wrote could still be open in another test's child, and could then not be run.
    let install = r#"mkdir bin && printf '#!/bin/sh\n%s\n' "$0" > bin/claude && chmod +x bin/claude"#;
    assert!(world.program("sh").args(["-c", install, script]).status().unwrap().success());
    world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
    world
}

/// An empty session in a folder of the home, which is made.
pub fn chat_in(world: &World, id: &str, folder: &str) -> Chat {
    fs::create_dir_all(world.path(folder)).unwrap();
    Chat::new(id).within(world.path(folder).to_str().unwrap())
}

#[track_caller]
fn refusal(world: &World, arguments: &[&str]) -> String {
    let outcome = world.run(arguments);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""), "{}", outcome.stderr);
    world.as_captured(&outcome.stderr)
}

#[test]
fn it_becomes_the_agent_in_the_folder_where_the_session_started() {
    let world = world_with_claude();
    chat_in(&world, "abc-1;x", FOLDER).talk().within("/elsewhere").talk().save(&world);
    let started = format!("claude in </home/dev/{FOLDER}> with root <unset>: <--resume> <abc-1;x>\n");
    let outcome = world.run(&["resume", "abc"]);
    assert_eq!((outcome.status, world.as_captured(&outcome.stdout), outcome.stderr), (7, started.clone(), "".into()));

    let line = world.stdout(&["resume", "abc", "--print"]);
    assert_eq!(world.as_captured(&Outcome::of(world.program("sh").args(["-c", &line])).stdout), started);
    let expected = json!({
        "id": "claude::abc-1;x", "program": "claude", "arguments": ["--resume", "abc-1;x"],
        "cwd": world.path(FOLDER), "env": {}, "line": line.trim_end(),
    });
    assert_eq!(world.json(&["resume", "abc"]), expected);
}

#[test]
fn each_root_gets_the_variable_that_leads_to_it() {
    let mut world = world_with_claude();
    world.write(".config/agents/config.toml", "roots.claude = ['~/.claude', '~/second root']\n");
    chat_in(&world, "first", "app").talk().save(&world);
    world.write("second root/projects/app/second.jsonl", chat_in(&world, "second", "app").talk().text());
    for _ in ["with the variable unset", "with it set to the second"] {
        for (id, root) in [("first", "<unset>"), ("second", "</home/dev/second root>")] {
            let line = world.stdout(&["resume", id, "--print"]);
            for outcome in [world.run(&["resume", id]), Outcome::of(world.program("sh").args(["-c", &line]))] {
                assert!(world.as_captured(&outcome.stdout).contains(root), "{outcome:?}");
            }
        }
        world.set("CLAUDE_CONFIG_DIR", world.path("second root"));
    }
}

#[test]
fn a_root_that_no_variable_leads_to_is_warned_of() {
    let world = World::new();
    for root in ["other/.gemini", "copy"] {
        world.copy(crate::world::checkout().join("fixtures/home/.gemini"), root);
    }
    let other = world.json(&["resume", "965bac47", "--dir", "gemini=other/.gemini"]);
    assert_eq!(other["env"], json!({"GEMINI_CLI_HOME": world.path("other")}));
    let copy = world.run(&["resume", "965bac47", "--print", "--dir", "gemini=copy"]);
    assert!(copy.stderr.contains("~/copy: Gemini CLI cannot be told to look here"), "{copy:?}");
}

#[test]
fn a_subagent_resumes_its_parent_and_a_fork_itself() {
    let world = World::with_fixtures();
    let sessions = world.sessions();
    for (relation, resumed) in [("subagent", "parent_id"), ("fork", "id")] {
        let session = sessions.iter().find(|it| it["agent"] == "codex" && it["relation"] == relation).unwrap();
        assert_eq!(world.json(&["resume", session["id"].as_str().unwrap()])["id"], session[resumed]);
    }
}

#[test]
fn an_id_never_acts_as_a_flag() {
    let world = world_with_claude();
    chat_in(&world, "--dangerously-skip-permissions", "app").talk().save(&world);
    let id = "claude::--dangerously-skip-permissions";
    for arguments in [&["resume", id][..], &["resume", id, "--print"]] {
        assert!(refusal(&world, arguments).contains("would take its id for a flag"));
    }
}

#[test]
fn a_missing_folder_or_program_is_named() {
    let mut world = world_with_claude();
    chat_in(&world, "abc", "app").talk().save(&world);
    world.set("PATH", world.path("nothing"));
    assert_eq!(refusal(&world, &["resume", "abc"]), "error: `claude` is not installed, or not on PATH\n");
    fs::remove_dir(world.path("app")).unwrap();
    let missing = "the session's folder, ~/app, does not exist; create it to resume there";
    assert_eq!(refusal(&world, &["resume", "abc"]), format!("error: {missing}\n"));
    let printed = world.run(&["resume", "abc", "--print"]);
    assert_eq!((printed.status, printed.warnings()), (0, vec![missing]));
}
