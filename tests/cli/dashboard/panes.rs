//! Live sessions: where they stand in the list, and how the dashboard and `agents resume` get to them.

use super::{Screen, stage};
use crate::stage::{Stage, StandIn, eventually};

const SHOP: &str = "work/shop";
const WAITING: &str = "130c3d9e";

/// A waiting Claude Code in a window that is not the current one of its tmux session.
fn hidden_claude(stage: &Stage) -> (StandIn<'_>, String) {
    let claude = stage.start_in_tmux("claude", SHOP);
    claude.replay("claude/waiting-permission");
    let pane = claude.pane.clone().unwrap();
    let window = stage.tmux(&["display-message", "-p", "-t", &pane, "#{window_id}"]);
    stage.tmux(&["new-window", "-a", "-t", &window, "read wait"]);
    (claude, pane)
}

#[track_caller]
fn client_shows(stage: &Stage, pane: &str) {
    eventually(|| (stage.tmux(&["list-clients", "-F", "#{pane_id}"]) == pane).then_some(()));
}

#[test]
fn the_waiting_come_first_and_enter_goes_to_the_pane() {
    let stage = stage();
    let codex = stage.start_in_tmux("codex", SHOP);
    codex.replay("codex/working");
    let (claude, pane) = hidden_claude(&stage);
    let screen = Screen::dashboard(&stage);
    screen.shows(&[
        "Live",
        "claude",
        "waiting",
        "Do you want to proceed?",
        "codex",
        "working",
        "History",
        "1. Yes",
        "4. No",
    ]);
    let socket = stage.world.tmux_socket();
    let _client = Screen::run(&stage, &format!("TMUX= tmux -S '{}' attach -t {}", socket.display(), screen.pane));
    client_shows(&stage, &screen.pane);
    screen.press(&["Enter"]);
    client_shows(&stage, &pane);
    claude.kill();
    screen.shows(&["Live", "codex", "History", "Help me tidy the checkout"]);
}

#[test]
fn in_a_popup_it_closes_on_going_to_the_pane() {
    let stage = stage();
    let (_claude, pane) = hidden_claude(&stage);
    let client =
        Screen::run(&stage, &format!("TMUX= tmux -S '{}' new-session sh", stage.world.tmux_socket().display()));
    eventually(|| Some(stage.tmux(&["list-clients"])).filter(|clients| !clients.is_empty()));
    stage.tmux(&[
        "bind-key",
        "-n",
        "F5",
        "display-popup",
        "-E",
        "-w",
        "90%",
        "-h",
        "90%",
        &format!("'{}'", super::AGENTS),
    ]);
    client.press(&["F5"]).shows(&["1 waiting", "go to pane"]);
    client.press(&["Enter"]).until(|text| !text.contains("go to pane"));
    client_shows(&stage, &pane);
}

#[test]
fn resume_attaches_from_outside_and_only_selects_without_a_terminal() {
    let stage = stage();
    let (_claude, pane) = hidden_claude(&stage);
    let is_current = || stage.tmux(&["display-message", "-p", "-t", &pane, "#{window_active}"]) == "1";
    assert!(!is_current());
    let outcome = stage.world.run(&["resume", WAITING]);
    assert_eq!((outcome.status, outcome.stdout.as_str(), is_current()), (0, "", true));
    assert_eq!(outcome.stderr, format!("The session is running in the tmux pane {pane}, which is now selected.\n"));
    let _outside = Screen::run(&stage, &format!(r#"env -u TMUX -u TMUX_PANE "$0" resume {WAITING}"#));
    client_shows(&stage, &pane);
}

#[test]
fn a_session_that_runs_outside_tmux_is_not_started_twice() {
    let stage = stage();
    let claude = stage.start("claude", SHOP);
    claude.replay("claude/waiting-permission");
    let outcome = stage.world.run(&["resume", WAITING]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
    assert!(outcome.stderr.contains(&format!("Claude Code is process {} in ~/work/shop", claude.pid)), "{outcome:?}");
    claude.kill();
    assert_eq!(stage.world.run(&["resume", WAITING]).status, 7);
}

#[test]
fn a_failed_turn_is_marked() {
    let stage = stage();
    let mut turns = crate::live::outcome::Turns::new(&stage);
    turns.ask("Go");
    turns.fail();
    Screen::dashboard(&stage).shows(&["1 failed", "✕ claude", "└ API Error: 529 <Overloaded>"]);
}

#[test]
fn a_question_is_answered_with_its_command_in_view() {
    let stage = stage();
    let claude = stage.listening("claude/waiting-permission");
    let screen = Screen::dashboard(&stage);
    screen.shows(&["Live", "waiting"]);
    screen.press(&["C-r"]).shows(&["Answer:", "Bash command", "Do you want to proceed?", "4. No"]);
    screen.press(&["4"]).shows(&["Answered: No"]);
    assert_eq!(claude.typed(), "4");
}
