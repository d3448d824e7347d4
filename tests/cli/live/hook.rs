use std::fs::File;
use std::process::Stdio;

use serde_json::json;

use super::*;
use crate::world::Outcome;

fn hook(world: &World, arguments: &[&str], input: &str) -> Outcome {
    let input = File::open(world.write("input", input)).unwrap();
    Outcome::of(world.command(&[&["hook"], arguments].concat()).stdin(input))
}

#[test]
fn a_hook_shows_an_approval_outside_tmux_however_busy_other_sessions_are() {
    let stage = stage();
    let codex = stage.start("codex", SHOP);
    codex.replay("codex/working");
    let event = |session, name| {
        let (input, output) = (json!({"command": "rm -r build"}), "x".repeat(200_000));
        json!({"session_id": session, "hook_event_name": name, "tool_name": "Bash", "tool_input": input, "out": vec![output; 6]})
    };
    let outcome = hook(&stage.world, &["codex"], &event(CODEX, "PermissionRequest").to_string());
    assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (0, "", ""));
    for _ in 0..20 {
        hook(&stage.world, &["codex"], &event("other", "PostToolUse").to_string());
    }
    assert_eq!(states(&stage), ["codex waiting hook"]);
    assert_eq!(only(&stage)["working_on"], "Bash: rm -r build");
    let files = stage.world.path(".local/state/agents/hooks/codex").read_dir().unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 90_000);
}

#[test]
fn a_hook_never_fails_its_agent() {
    let world = World::new();
    world.write(".config/agents/config.toml", "not toml");
    assert_eq!(hook(&world, &["codex"], r#"{"prompt": "cut at \ud83d"}"#).stderr, "");
    let cases: [(&[&str], _, _); 6] = [
        (&["codex"], "{", "no JSON"),
        (&["codex"], "[]", "no JSON object"),
        (&["../codex"], "{}", "lower-case letters"),
        (&[], "{}", "required"),
        (&["codex", "--what"], "{}", "unexpected argument"),
        (&["claude"], "{}", "not recorded"),
    ];
    world.write(".local/state/agents/hooks/claude", "a file in the way");
    for (arguments, input, cause) in cases {
        let outcome = hook(&world, arguments, input);
        assert!(outcome.status == 0 && outcome.stdout.is_empty() && outcome.stderr.contains(cause), "{outcome:?}");
    }
    assert_eq!(world.run(&["search", "hook", "--what"]).status, 2);

    let mut endless = world.command(&["hook", "codex"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _open = endless.stdin.take();
    assert!(endless.wait().unwrap().success());
}

#[test]
fn the_settings_are_printed_and_not_written() {
    let world = World::new();
    let outcome = world.run(&["hook", "codex", "--print"]);
    let settings: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let command = settings["hooks"]["PermissionRequest"][0]["hooks"][0]["command"].as_str().unwrap();
    assert!(command.ends_with(" hook codex") && outcome.stderr.contains("~/.codex/hooks.json"), "{outcome:?}");
    assert!(!world.path(".codex").exists());
    assert!(world.run(&["hook", "pi", "--print"]).stderr.contains("pi has no hooks"));
}
