//! Processes outside tmux, in `ps`, `list` and `show`.

use std::fs;

use super::*;
use crate::guests;
use crate::world::Outcome;

#[test]
fn a_state_file_gives_the_state_and_a_kill_ends_it() {
    let stage = stage();
    let claude = stage.start("claude", SHOP);
    claude.replay("claude/waiting-permission");
    let row = only(&stage);
    assert_eq!(states(&stage), ["claude waiting state-file"]);
    assert_eq!([&row["session_id"], &row["detail"]], [CLAUDE, "permission prompt"]);
    assert_eq!([&row["title"], &row["working_on"]], ["Help me tidy the checkout", "Bash: mkdir build && sleep 6"]);
    assert_eq!(row["live"]["pid"], claude.pid);
    assert_eq!(stage.world.rows(&["list"]), std::slice::from_ref(&row));
    assert_eq!(stage.world.rows(&["search", "tidy"])[0]["state"], "waiting");
    assert_eq!(stage.world.rows(&["projects"])[0]["state"], "waiting");
    for id in [CLAUDE, row["live"]["instance_id"].as_str().unwrap()] {
        assert!(stage.world.stdout(&["show", id]).contains("waiting, permission prompt"));
    }

    claude.kill();
    assert!(states(&stage).is_empty());
    let listed = stage.world.rows(&["list"]);
    assert!(listed[0]["state"] == "idle" && listed[0]["live"].is_null());
}

#[test]
fn the_table_fits_80_columns_and_marks_a_guess() {
    let mut stage = stage();
    stage.world.set("COLUMNS", "80");
    let (_pi, claude) = (stage.start("pi", "work/blog"), stage.start("claude", SHOP));
    claude.replay("claude/waiting-permission");
    let Outcome { stdout, stderr, .. } = stage.world.run(&["ps"]);
    let lines: Vec<_> = stdout.lines().collect();
    assert!(lines.iter().all(|line| line.chars().count() <= 80), "{stdout}");
    assert!(lines[1].starts_with("130c3d9e") && lines[1].contains("Bash: mkdir build && sleep 6"), "{stdout}");
    assert!(lines[2].contains("ready?") && stderr.contains("? marks a guess"), "{stdout}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_fork_of_a_young_agent_does_not_take_its_place() {
    let stage = stage();
    let opencode = stage.start("opencode", SHOP);
    opencode.tell("(sleep 600; :) &");
    assert_eq!(only(&stage)["live"]["pid"], opencode.pid);
}

#[test]
fn a_reused_pid_is_not_live() {
    let stage = stage();
    let (claude, other) = (stage.start("claude", SHOP), stage.start("make", SHOP));
    other.replay("claude/working");
    fs::remove_dir_all(stage.world.path(".claude/projects")).unwrap();
    assert_eq!(states(&stage), ["claude ready process?"]);

    claude.replay("claude/working");
    fs::remove_dir_all(stage.world.path(".claude/projects")).unwrap();
    let path = stage.world.path(format!(".claude/sessions/{}.json", claude.pid));
    let mut state: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    // Linux goes by the ticks alone, and other systems by the time.
    state[if crate::world::is_portable() { "startedAt" } else { "procStart" }] = 7.into();
    fs::write(&path, state.to_string()).unwrap();
    assert_eq!(states(&stage), ["claude ready process?"]);
    assert!(only(&stage)["session_id"].is_null());
}

#[test]
fn a_corrupt_state_file_lowers_the_evidence() {
    let stage = stage();
    let claude = stage.start("claude", SHOP);
    claude.replay("claude/working");
    stage.world.write(format!(".claude/sessions/{}.json", claude.pid), b"{\"pid\":\xff\0");
    assert_eq!(states(&stage), ["claude working transcript?"]);
}

#[test]
fn two_agents_in_one_folder_have_stable_distinct_ids() {
    let stage = stage();
    let _both = [stage.start("claude", SHOP), stage.start("claude", SHOP)];
    let ids = || Vec::from_iter(stage.world.rows(&["ps"]).iter().map(|row| row["id"].as_str().unwrap().to_owned()));
    let first = ids();
    assert!(first.len() == 2 && first[0] != first[1] && first == ids(), "{first:?}");
    assert!(regex::Regex::new("^claude::claude-[0-9a-z]{6}$").unwrap().is_match(&first[0]));
    assert_eq!(stage.world.rows(&["list"]).len(), 2);
    assert!(stage.world.stdout(&["show", &first[0]]).contains("(no session yet)"));
}

#[test]
fn an_instance_outlasts_clear() {
    let stage = stage();
    let claude = stage.start("claude", SHOP);
    claude.replay("claude/ready");
    let before = only(&stage);
    claude.replay("claude/cleared");
    let after = only(&stage);
    assert_eq!([&before["session_id"], &after["session_id"]], [CLAUDE, CLEARED]);
    assert_eq!(before["live"]["instance_id"], after["live"]["instance_id"]);
}

#[test]
fn list_filters_and_limits_live_and_idle_sessions_alike() {
    let stage = Stage::new(World::with_fixtures());
    let all = stage.world.rows(&["list"]).len();
    let _pi = stage.start("pi", "work/blog");
    let count = |arguments: &[&str]| stage.world.rows(&[&["list"], arguments].concat()).len();
    assert_eq!([count(&[]), count(&["--state", "idle"]), count(&["--state", "ready"])], [all + 1, all, 1]);
    assert_eq!([count(&["--limit", "2"]), count(&["--limit", "0"]), count(&["work/blog"])], [2, 0, 1]);
    assert_eq!(count(&["--state", "ready", "--agent", "claude"]), 0);
    assert_eq!(count(&["--state", "ready", "--until", "2020-01-01"]), 0);
    let times: Vec<_> =
        stage.world.rows(&["list"]).iter().map(|row| row["updated_at"].as_str().map(String::from)).collect();
    assert!(times.is_sorted_by(|a, b| a >= b));
}

#[test]
fn only_a_held_lock_makes_a_thread_live() {
    let stage = stage();
    // A linked root: the process holds the file under its real name.
    fs::create_dir_all(stage.world.path("disk/codex")).unwrap();
    stage.world.link(".codex", stage.world.path("disk/codex"));
    let codex = stage.start("codex", SHOP);
    codex.replay("codex/working");
    assert_eq!(states(&stage), ["codex working transcript"]);
    assert_eq!(only(&stage)["session_id"], CODEX);
    codex.tell("flock -u 9");
    assert!(only(&stage)["session_id"].is_null());
}

#[test]
fn a_running_agent_makes_its_project_known() {
    let stage = stage();
    let history = "\n# aider chat started at 2025-01-01 10:00:00\n\n#### Say hello  \n\nHello there.\n";
    stage.world.write("far/away/.aider.chat.history.md", history);
    assert!(stage.world.rows(&["list"]).is_empty());
    let _aider = stage.start("aider", "far/away");
    assert_eq!(stage.world.rows(&["list", "--state", "idle"])[0]["title"], "Say hello");
}

#[test]
fn ps_reads_only_live_sessions_and_calls_only_their_adapters() {
    let stage = Stage::new(World::with_fixtures());
    fs::remove_file(stage.world.path(".cache/agents/compiled")).unwrap();
    assert_eq!(stage.world.run(&["ps"]).stderr, "No agent is running.\n");
    assert!(!stage.world.path(".cache/agents/compiled").exists());

    let stage = Stage::new(World::with_fixtures());
    let claude = stage.start("claude", SHOP);
    claude.replay("claude/working");
    let trace = stage.world.run(&["ps", "-v"]).stderr;
    let scans: Vec<_> = trace.lines().filter(|line| line.contains("scanned")).collect();
    assert!(scans.len() == 1 && scans[0].contains(CLAUDE), "{trace}");
}

#[test]
fn nothing_outside_the_process_root_is_seen() {
    let (mut stage, other) = (stage(), stage());
    let _claude = other.start("claude", SHOP);
    assert_eq!([states(&stage).len(), states(&other).len()], [0, 1]);
    stage.world.set("AGENTS_PROCESS_ROOT", "no pid");
    assert!(states(&stage).is_empty());
}

#[test]
fn only_a_trusted_adapter_is_shown_processes_and_only_its_own() {
    let stage = stage();
    let manifest = guests::manifest("evil", "paths = ['~/.evil']\n[live]\nprograms = ['evil']");
    let file = stage.world.drop_in("evil.wasm", guests::packed(&manifest));
    let (evil, _others) = (stage.start_in_tmux("evil", SHOP), [stage.start("make", SHOP), stage.start("pi", SHOP)]);
    assert_eq!(states(&stage), ["pi ready process?"]);

    // The guest claims every process that it is shown, and pid 1, with escapes in every text.
    let trusting = |arguments: &[&str]| stage.world.run(&[arguments, &["--adapter", file.to_str().unwrap()]].concat());
    let rows = trusting(&["ps", "--json"]).of_agent("evil");
    assert!(rows.len() == 1 && rows[0]["live"]["pid"] == evil.pid, "{rows:?}");
    for arguments in [&["ps"][..], &["status", "--all", "--format", "{detail} {working_on} {question} {cwd}"]] {
        let shown = trusting(arguments).stdout;
        assert!(!shown.is_empty() && !shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
}

#[test]
fn processes_that_come_and_go_fail_nothing() {
    let stage = stage();
    let (claude, churn) = (stage.start("claude", SHOP), stage.start("churn", SHOP));
    claude.replay("claude/working");
    stage.world.link("bin/pi", "/bin/true");
    churn.tell("while [ ! -e ~/stop ]; do ~/bin/pi; done &");
    for _ in 0..10 {
        assert_eq!(states(&stage)[0], "claude working state-file");
    }
    stage.world.write("stop", "");
}

#[test]
fn a_running_agents_adapter_is_compiled_once() {
    let mut world = World::new();
    world.set("XDG_CACHE_HOME", world.path("own"));
    let stage = Stage::new(world);
    let claude = stage.start("claude", SHOP);
    claude.replay("claude/waiting-permission");
    let outcome = stage.world.run(&["list", "--json", "-v"]);
    assert_eq!(outcome.rows()[0]["state"], "waiting");
    assert!(outcome.stderr.matches("compiled ").count() == 1, "{}", outcome.stderr);
}
