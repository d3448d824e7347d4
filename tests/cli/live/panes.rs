//! Agents in tmux.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::stage::scene;

#[test]
fn each_agent_is_read_from_its_own_pane() {
    let stage = stage();
    let scenes = [("gemini", "gemini/working"), ("claude", "claude/waiting-permission"), ("codex", "codex/ready")];
    let [gemini, claude, codex] = scenes.map(|(program, scene)| {
        let stand_in = stage.start_in_tmux(program, SHOP);
        stand_in.replay(scene);
        stand_in
    });
    assert_eq!(
        states(&stage),
        ["claude waiting state-file", "codex ready title", "gemini working title"],
        "the second is unseen"
    );
    let rows = stage.world.rows(&["ps"]);
    for (row, stand_in) in rows.iter().zip([claude, codex, gemini]) {
        assert_eq!(row["live"]["pane"].as_str(), stand_in.pane.as_deref());
        assert_eq!(row["live"]["tmux_socket"].as_str(), stage.world.tmux_socket().to_str());
    }
    assert_eq!([&rows[0]["live"]["question"], &rows[0]["live"]["choices"][3]], ["Do you want to proceed?", "No"]);
}

#[test]
fn a_screen_identifies_a_program_of_another_name_as_a_guess() {
    let stage = stage();
    let remote = stage.start_in_tmux("ssh", SHOP);
    assert!(states(&stage).is_empty());
    remote.show(&scene("claude/waiting-permission")["panes"][0]);
    assert_eq!(states(&stage), ["claude waiting screen?"]);
    assert_eq!(only(&stage)["live"]["pid"], remote.pid);
}

#[test]
fn a_screen_that_is_left_over_or_only_viewed_is_no_agent() {
    let stage = stage();
    let _others = ["bash", "less", "nvim", "make"].map(|program| {
        let stand_in = stage.start_in_tmux(program, SHOP);
        stand_in.show(&scene("claude/waiting-permission")["panes"][0]);
        if program == "make" {
            stand_in.tell("stty icanon < /dev/tty");
        }
        stand_in
    });
    assert!(states(&stage).is_empty());
}

#[test]
fn the_screen_belongs_to_the_outer_of_two_agents() {
    let stage = stage();
    let claude = stage.start_in_tmux("claude", SHOP);
    claude.show(&scene("claude/waiting-permission")["panes"][0]);
    stage.world.link("bin/pi", "/bin/sleep");
    claude.tell("~/bin/pi 600 &");
    crate::stage::eventually(|| (states(&stage).len() == 2).then_some(()));
    assert_eq!(states(&stage), ["claude waiting screen", "pi ready process?"]);
}

#[test]
fn every_server_of_the_user_is_found_and_equal_pane_ids_are_kept_apart() {
    let mut stage = stage();
    stage.world.set("AGENTS_TMUX_SOCKET", "");
    stage.world.set("TMUX_TMPDIR", stage.world.home());
    stage.world.set("TMUX", format!("{},1,0", stage.world.tmux_socket().display()));
    let first = stage.start_in_tmux("claude", SHOP);
    first.show(&scene("claude/waiting-permission")["panes"][0]);
    // The first server moves to the folder of sockets, beside one that is stale, and a second takes its place.
    let folder = format!("tmux-{}", rustix::process::getuid().as_raw());
    stage.world.write(format!("{folder}/default"), "");
    fs::rename(stage.world.tmux_socket(), stage.world.path(format!("{folder}/work"))).unwrap();
    let second = stage.start_in_tmux("claude", "work/blog");
    second.show(&scene("claude/ready")["panes"][0]);
    let rows = stage.world.rows(&["ps"]);
    assert_eq!([&rows[0]["state"], &rows[1]["state"]], ["waiting", "ready"]);
    assert_eq!([&rows[0]["live"]["pane"], &rows[1]["live"]["pane"]], ["%0", "%0"]);
    assert!(rows[0]["live"]["tmux_socket"].as_str().unwrap().ends_with("/work"));
}

#[test]
fn a_missing_or_hung_tmux_costs_only_the_screen() {
    let stage = stage();
    let claude = stage.start_in_tmux("claude", SHOP);
    claude.replay("claude/waiting-permission");
    let without = crate::world::Outcome::of(stage.world.command(&["ps", "--json"]).env("PATH", "/nowhere"));
    stage.signal("STOP", stage.tmux(&["display-message", "-p", "#{pid}"]).parse().unwrap());
    let hung = stage.world.run(&["ps", "--json"]);
    for outcome in [&without, &hung] {
        assert_eq!(outcome.status, 0);
        assert!(outcome.rows()[0]["state"] == "waiting" && outcome.rows()[0]["live"]["pane"].is_null());
    }
    assert!(without.stderr.is_empty() && hung.warnings()[0].contains("tmux does not answer"), "{hung:?}");
}

#[test]
fn tmux_is_asked_twice_however_many_agents_are_in_it_and_else_never() {
    let stage = stage();
    let spy = stage.world.write("bin/tmux", "#!/bin/sh\necho >> ~/calls\nPATH=${PATH#*:} exec tmux \"$@\"\n");
    fs::set_permissions(&spy, fs::Permissions::from_mode(0o755)).unwrap();
    let calls = || {
        let path = format!("{}:/usr/local/bin:/usr/bin:/bin", stage.world.path("bin").display());
        let log = stage.world.write("calls", "");
        assert!(stage.world.command(&["ps"]).env("PATH", path).output().unwrap().status.success());
        fs::read(log).unwrap().len()
    };
    let _elsewhere = [stage.start("claude", SHOP), stage.start_in_tmux("bash", SHOP)];
    assert_eq!(calls(), 0);
    let _inside = ["claude", "claude", "pi"].map(|program| stage.start_in_tmux(program, SHOP));
    assert_eq!(calls(), 2);
}
