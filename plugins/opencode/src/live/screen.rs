//! What OpenCode draws: its start page, its sidebar and its permission dialog.

use agents_sdk::live::{Pane, Screen, Status};

const PERMISSION: &str = "Permission required";

/// The sidebar is only drawn beside a conversation that is at least this many columns wide.
const LEAST_WIDTH: usize = 60;

/// Its hint goes as soon as something is typed, and its logo stays.
pub fn is_start_page(pane: &Pane) -> bool {
    pane.title == "OpenCode" && ["Ask anything", "█▀▀█ █▀▀█ █▀▀█"].iter().any(|mark| pane.screen.contains(mark))
}

/// In a wide terminal, each row goes on into a sidebar, whose last line starts with the program's name.
pub fn remove_sidebar(screen: &mut String) {
    let start = |row: &str| Some(row[..row.find("• OpenCode ")?].chars().map(width).sum::<usize>());
    let Some(edge) = screen.lines().rev().take(4).find_map(start).filter(|&edge| edge >= LEAST_WIDTH) else { return };
    let mut kept = String::new();
    for row in screen.lines() {
        let mut column = 0;
        kept.extend(row.chars().take_while(|&c| {
            column += width(c);
            column <= edge
        }));
        kept.push('\n');
    }
    *screen = kept;
}

/// The columns that a character takes: two for East Asian scripts and emoji. A full table would double the component.
fn width(c: char) -> usize {
    match c {
        '\u{2e80}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff60}' | '\u{1f300}'.. => 2,
        _ => 1,
    }
}

pub fn status(screen: &mut Screen) -> Option<Status> {
    let lines = screen.lines();
    let mut bottom = lines.len().saturating_sub(3)..lines.len();
    let Some(buttons) = bottom.rfind(|&at| lines[at].starts_with("Allow once")) else {
        return screen.status(&["esc interrupt", "esc again to interrupt"]);
    };
    let mut choices: Vec<_> = lines[buttons].split("  ").map(str::trim).filter(|choice| !choice.is_empty()).collect();
    choices.truncate(choices.iter().position(|&choice| choice == "Reject").map_or(choices.len(), |last| last + 1));
    let heading = lines[..buttons].iter().rposition(|line| line.contains(PERMISSION));
    let body = heading.map_or(&[][..], |heading| &lines[heading + 1..buttons]);
    // A title, such as `# Shell command`, is all that there is until the call's arguments are drawn.
    let subject = body.iter().find(|line| !line.starts_with('#')).or(body.first());
    let subject = subject.map(|line| line.trim_start_matches(['→', '←', '#', ' ']));
    let question = subject.map_or(PERMISSION.into(), |subject| format!("{PERMISSION}: {subject}"));
    // The cursor is told only by its colour. Wherever it is, Enter allows no more than once, and Escape rejects.
    let keys = choices.iter().map(|&choice| {
        [("Allow once", "Enter"), ("Reject", "Escape")].iter().find(|it| it.0 == choice).map_or("", |it| it.1)
    });
    let status = Status::needs_permission()
        .answered_by(&lines[heading.unwrap_or(0)..buttons], keys)
        .question(&question, choices);
    screen.rule_out_status_bar();
    Some(if matches!(subject, None | Some("Shell command")) { status.unsettled() } else { status })
}
