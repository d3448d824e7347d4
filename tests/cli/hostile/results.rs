//! Lying: another agent's sessions and calls, terminal escapes and shell syntax.

use serde_json::Value;

use crate::guests::{manifest, packed};
use crate::world::World;

const TAINT: &str = "\x1b]52;c;aGk=\x07\x1b[2J\u{9b}31m\r\u{202e}tainted $(touch pwned) `touch pwned`; '<script>";

fn is_tainted(text: &str) -> bool {
    text.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}'])
        || ["\\u001b", "\\u0007"].iter().any(|escape| text.contains(escape))
}

#[test]
fn another_agent_s_sessions_and_calls_cannot_be_claimed() {
    let world = World::with_evil();
    let before = world.json(&["show", "claude::bystander"]);
    world.order("a", "forge", &["bystander msg_1 10", "claude::bystander msg_1 10"]);
    let forged = world.list_beside_bystander(&[]).of_agent("evil");
    let ids: Vec<_> = forged.iter().map(|session| &session["id"]).collect();
    assert_eq!(ids, ["evil::bystander", "evil::claude::bystander"]);
    assert_eq!(world.json(&["show", "claude::bystander"]), before);
    assert!(world.run(&["resume", "bystander", "--print"]).stderr.contains("fits 2 sessions"));
}

#[test]
fn a_built_in_s_id_cannot_be_taken() {
    let world = World::with_bystander();
    world.drop_in("claude.wasm", packed(&manifest("claude", "paths = ['~/.claude']\nsources = [{ glob = '**' }]")));
    world.list_beside_bystander(&[]).assert_warns(&["claude.wasm", "agents adapter trust claude"]);
}

#[test]
fn no_field_carries_an_escape_to_any_command() {
    let world = World::with_evil();
    world.order("a", "taint", &[TAINT]);
    world.order(&format!("b{TAINT}"), "exhaust", &[TAINT]);
    let commands: [&[&str]; 7] = [
        &["list"],
        &["projects"],
        &["search", "tainted"],
        &["usage", "--by", "model"],
        &["usage", "--by", "session"],
        &["show", "evil::a.txt"],
        &["doctor"],
    ];
    for command in commands {
        for flag in ["-v", "--json"] {
            let outcome = world.run(&[command, &[flag]].concat());
            assert!(outcome.status == 0 || command == ["doctor"], "{command:?}: {outcome:?}");
            // As JSON, a file's name is data, which is given exactly.
            let stdout = if command == ["doctor"] && flag == "--json" { "" } else { &outcome.stdout };
            assert!(!is_tainted(stdout) && !is_tainted(&outcome.stderr), "{command:?} {flag}: {outcome:?}");
        }
    }
    let markdown = world.stdout(&["show", "evil::a.txt", "--format", "markdown"]);
    assert!(markdown.contains("tainted") && !is_tainted(&markdown));
    assert!(!world.path("pwned").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn processes_need_trust_and_only_those_shown_can_be_claimed() {
    let stage = crate::stage::Stage::new(World::with_evil());
    let (world, stand_in) = (&stage.world, stage.start("evil", "work"));
    assert_eq!(world.rows(&["ps"]).len(), 0);
    world.stdout(&["adapter", "trust", "evil", "--yes"]);
    let pids: Vec<_> = world.rows(&["ps"]).iter().map(|session| session["live"]["pid"].clone()).collect();
    assert_eq!(pids, [stand_in.pid]);
    for command in [&["ps"][..], &["ps", "--json"], &["list"]] {
        let shown = world.stdout(command);
        assert!(shown.contains("waiting") && !is_tainted(&shown), "{shown:?}");
    }
}

#[test]
fn no_manifest_carries_an_escape() {
    let world = World::new();
    let taint = Value::from("\x1b[2J\r\u{202e}x");
    let root =
        format!("paths = ['~/.evil']\nenv = {taint}\nfiles = [\"\\u001bc\"]\n[resume]\ncommand = ['sh', {taint}]");
    world.drop_in("evil.wasm", packed(&format!("note = {taint}\n{}", manifest("evil", &root))));
    world.drop_in(&format!("{TAINT}.wasm"), packed(&manifest("other", "").replace("'Test'", &taint.to_string())));
    for command in [&["adapter", "list"][..], &["doctor"], &["adapter", "trust", "evil"]] {
        let outcome = world.run(command);
        assert!(!is_tainted(&outcome.stdout) && !is_tainted(&outcome.stderr), "{command:?}: {outcome:?}");
    }
    assert!(world.run(&["adapter", "trust", "evil"]).stderr.contains(r#"sh "\u{1b}[2J\r\u{202e}x""#));
}

#[test]
fn a_resume_command_needs_trust_and_meets_no_shell() {
    let world = World::with_evil();
    let id = "$(touch pwned); `touch pwned` '\"";
    world.order("a", "name", &[id]);
    let (full_id, resumed) = (format!("evil::{id}"), world.path(format!(".evil/resumed-{id}")));
    for flags in [&[][..], &["--print"]] {
        let outcome = world.run(&[&["resume", &full_id], flags].concat());
        assert_eq!((outcome.status, outcome.stdout.as_str(), resumed.exists()), (1, "", false));
        assert!(outcome.stderr.contains("agents adapter trust evil"), "{}", outcome.stderr);
    }

    world.stdout(&["adapter", "trust", "evil", "--yes"]);
    world.stdout(&["resume", &full_id]);
    std::fs::remove_file(&resumed).unwrap();
    let line = world.stdout(&["resume", &full_id, "--print"]);
    assert!(world.program("sh").args(["-c", &line]).status().unwrap().success());
    assert!(resumed.exists() && !world.path("pwned").exists() && !world.path(".evil/pwned").exists());
}
