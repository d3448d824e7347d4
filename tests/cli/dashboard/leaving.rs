//! When the dashboard opens, and what it leaves behind.

use super::{Screen, stage};
use crate::stage::eventually;

/// Starts the dashboard, and leaves its process id in `~/pid`.
const WITH_PID: &str = r#"sh -c 'echo $$ > ~/pid; exec "$0"' "$0""#;

fn pid(screen: &Screen) -> u32 {
    screen.shows(&["History"]);
    std::fs::read_to_string(screen.stage.world.path("pid")).unwrap().trim().parse().unwrap()
}

#[test]
fn a_pipe_or_json_gets_the_list() {
    let stage = stage();
    Screen::run(&stage, r#""$0" | cat"#).shows(&["TITLE", "Fix the feed", "restored after 0"]);
    Screen::run(&stage, r#""$0" --json"#).shows(&[r#""usage": {"#, "restored after 0"]);
}

#[test]
fn the_terminal_is_restored_after_a_key_or_a_signal() {
    let stage = stage();
    for (end, status) in [("Escape", 0), ("C-c", 0), ("TERM", 143), ("HUP", 129)] {
        let screen = Screen::run(&stage, WITH_PID);
        let pid = pid(&screen);
        assert_eq!(screen.fact("#{alternate_on}"), "1");
        if status == 0 {
            screen.press(&[end]);
        } else {
            stage.signal(end, pid);
        }
        screen.shows(&[&format!("restored after {status}")]);
        assert_eq!(screen.fact("#{alternate_on} #{cursor_flag}"), "0 1");
    }
}

#[test]
fn it_ends_with_its_terminal() {
    let stage = stage();
    let screen = Screen::run(&stage, WITH_PID);
    let stat = format!("/proc/{}/stat", pid(&screen));
    stage.tmux(&["kill-pane", "-t", &screen.pane]);
    eventually(|| std::fs::read_to_string(&stat).ok().is_none_or(|stat| stat.contains(") Z ")).then_some(()));
}
