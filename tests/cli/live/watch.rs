use std::fs;

use super::*;
use crate::stage::{Feed, eventually};

#[test]
fn every_change_is_a_line_even_in_a_root_that_was_missing() {
    let stage = stage();
    let _pi = stage.start("pi", "work/blog");
    let feed = Feed::of(stage.world.command(&["watch", "--json"]));
    let first = feed.next();
    assert!(first["agent"] == "pi" && first["previous_state"].is_null());

    let claude = stage.start("claude", SHOP);
    let started = feed.next();
    assert_eq!([&started["agent"], &started["previous_state"], &started["state"]], ["claude", "idle", "ready"]);
    claude.replay("claude/waiting-permission");
    feed.until(|line| line["state"] == "waiting" && line["session_id"] == CLAUDE);

    claude.replay("claude/cleared");
    let ended = feed.until(|line| line["state"] == "idle");
    assert!(ended["session_id"] == CLAUDE && ended["live"].is_null());
    feed.until(|line| line["state"] == "ready" && line["session_id"] == CLEARED);

    claude.kill();
    let killed = feed.until(|line| line["state"] == "idle");
    assert!(killed["session_id"] == CLEARED && killed["instance_id"] == started["instance_id"]);
}

#[test]
fn changes_are_still_seen_where_no_folder_can_be_watched() {
    let stage = stage();
    // A user namespace has a limit of its own. Some systems give none to an ordinary user.
    let without_watches = |arguments: &[&str]| {
        let mut command = stage.world.program("unshare");
        let script = r#"echo 0 > /proc/sys/user/max_inotify_watches && exec "$@""#;
        command.args(["--user", "--map-root-user", "sh", "-c", script, "sh"]).args(arguments);
        command
    };
    if !without_watches(&["true"]).output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped, for want of user namespaces");
    }
    let claude = stage.start("claude", SHOP);
    claude.replay("claude/working");
    let mut command = without_watches(&[env!("CARGO_BIN_EXE_agents"), "watch", "--json", "-v"]);
    command.stderr(fs::File::create(stage.world.path("trace")).unwrap());
    let feed = Feed::of(command);
    assert_eq!(feed.next()["state"], "working");
    claude.replay("claude/waiting-permission");
    feed.until(|line| line["state"] == "waiting");
    assert!(fs::read_to_string(stage.world.path("trace")).unwrap().contains("cannot be watched"));
}

#[test]
fn a_change_on_the_screen_alone_is_seen() {
    let stage = stage();
    let claude = stage.start_in_tmux("claude", SHOP);
    let feed = Feed::of(stage.world.command(&["watch", "--json"]));
    assert_eq!(feed.next()["state"], "ready");
    claude.show(&crate::stage::scene("claude/waiting-permission")["panes"][0]);
    assert_eq!(feed.next()["live"]["question"], "Do you want to proceed?");
}

#[test]
fn the_command_hears_of_waiting_and_finishing_and_gets_text_as_text() {
    let stage = stage();
    let claude = stage.start("claude", SHOP);
    let set = |status: &str| {
        let (cwd, ticks) = (stage.world.path("$(touch ran)"), claude.start_ticks());
        let mut state =
            serde_json::json!({"sessionId": CLAUDE, "procStart": ticks, "status": status, "waitingFor": cwd});
        state["startedAt"] = jiff::Timestamp::now().as_millisecond().into();
        let written = stage.world.write(".claude/next", state.to_string());
        fs::create_dir_all(stage.world.path(".claude/sessions")).unwrap();
        fs::rename(written, stage.world.path(format!(".claude/sessions/{}.json", claude.pid))).unwrap();
    };
    set("waiting");
    let notify = r#"echo "$AGENTS_EVENT $AGENTS_AGENT $AGENTS_PROJECT_NAME ${AGENTS_DETAIL##*/}" >> heard; echo noise"#;
    let mut command = stage.world.command(&["watch", "--json", "--notify", notify]);
    command.stderr(std::process::Stdio::null());
    let feed = Feed::of(command);
    assert_eq!(feed.next()["state"], "waiting");
    for (status, state) in [("busy", "working"), ("waiting", "waiting"), ("busy", "working"), ("idle", "ready")] {
        set(status);
        assert_eq!(feed.next()["state"], state);
    }
    let heard = eventually(|| fs::read_to_string(stage.world.path("heard")).ok().filter(|it| it.lines().count() > 1));
    assert_eq!(heard, "waiting claude shop $(touch ran)\nfinished claude shop \n");
    assert!(!stage.world.path("ran").exists());
}
