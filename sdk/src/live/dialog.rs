//! Finding a numbered menu that the user must answer, as opposed to a numbered list in a reply or a prompt.

use super::Status;
use super::screen::{is_prompt, is_top_edge, starts_message};

const CURSORS: [char; 5] = ['❯', '›', '>', '●', '‣'];
const CHECK_BOXES: [&str; 4] = ["[ ] ", "[x] ", "[✔] ", "[✓] "];

#[rustfmt::skip]
const KEY_HINTS: &[&str] = &[
    "enter to select", "enter to confirm", "enter to submit", "space to toggle",
    "enter select", "enter confirm", "enter submit", "enter toggle", "esc dismiss",
];

/// How many lines may lie below the last choice, or between two choices.
const GAP: usize = 6;

/// How many lines above the choices the question may be.
const QUESTION_REACH: usize = 24;

struct Choice<'a> {
    number: usize,
    label: &'a str,
    has_cursor: bool,
}

pub(super) fn find(lines: &[&str]) -> Option<Status> {
    let before = |end: usize| (end.saturating_sub(GAP + 1)..end).rev().find_map(|at| Some((at, choice(lines[at])?)));
    let (last, bottom) = before(lines.len())?;
    let (mut first, mut choices) = (last, vec![bottom]);
    while choices[0].number > 1 {
        let (at, above) = before(first).filter(|(_, above)| above.number + 1 == choices[0].number)?;
        first = at;
        choices.insert(0, above);
    }
    let below = &lines[last + 1..];
    let has_hint = below.iter().any(|line| is_legend(line));
    let question = question(&lines[..first]);
    let is_asked = question.ends_with('?') && choices.iter().any(|choice| choice.has_cursor);
    if choices.len() < 2 || below.iter().any(|line| is_prompt(line)) || !has_hint && !is_asked {
        return None;
    }
    let is_approval = ["Yes", "Allow"].iter().any(|start| choices[0].label.starts_with(start));
    let status = if is_approval { Status::needs_permission() } else { Status::needs_input() };
    let without_cursors = lines[first..=last].iter().map(|line| line.trim_start_matches(CURSORS).trim_start());
    let shown = Vec::from_iter(lines[top(&lines[..first], &question)..first].iter().copied().chain(without_cursors));
    // Where several can be chosen, a digit only ticks a box.
    let is_single = !lines[first..=last].iter().any(|line| CHECK_BOXES.iter().any(|mark| line.contains(mark)));
    let key = |choice: &Choice| if is_single && choice.number < 10 { choice.number.to_string() } else { String::new() };
    Some(
        status
            .question(&question, choices.iter().map(|choice| choice.label))
            .answered_by(&shown, choices.iter().map(key)),
    )
}

/// Where a dialog starts: below its edge if it has one, since a command may stand above the question, and else at that.
fn top(above: &[&str], question: &str) -> usize {
    let edge = above.iter().rposition(|line| is_top_edge(line)).map(|edge| edge + 1);
    let edge =
        edge.filter(|&start| above.get(start).is_some_and(|line| !starts_message(line) && !line.starts_with(">_")));
    edge.or_else(|| above.iter().rposition(|line| line.len() > 3 && question.starts_with(line))).unwrap_or(0)
}

/// A line that says which keys do what.
fn is_legend(line: &str) -> bool {
    let line = line.to_lowercase();
    KEY_HINTS.iter().any(|hint| line.contains(hint))
}

fn choice(line: &str) -> Option<Choice<'_>> {
    let (number, label) = line.trim_start_matches(CURSORS).trim_start().split_once(['.', ')'])?;
    // A description follows its label after a gap.
    let label = label.strip_prefix(' ')?.trim_start().split("  ").next()?;
    let label = CHECK_BOXES.iter().find_map(|mark| label.strip_prefix(mark)).unwrap_or(label);
    Some(Choice { number: number.parse::<u8>().ok()?.into(), label, has_cursor: line.starts_with(CURSORS) })
}

/// The nearest question in the dialog, or else its nearest heading.
fn question(above: &[&str]) -> String {
    let above = &above[above.len().saturating_sub(QUESTION_REACH)..];
    let is_outside = |line: &str| is_top_edge(line) || starts_message(line) || is_legend(line) && !line.ends_with('?');
    let start = above.iter().rposition(|line| is_outside(line)).map_or(0, |edge| edge + 1);
    let dialog = &above[start..];
    let is_field = |line: &str| line.split(' ').next().is_some_and(|word| word.ends_with(':') || word == "$");
    let asking = dialog.iter().rposition(|line| line.ends_with('?') && !is_field(line));
    // A row of tabs is no heading.
    let heading = dialog.iter().rposition(|line| !line.ends_with('.'));
    let heading = heading.filter(|&at| !dialog[at].contains(" · ") && !dialog[at].contains("  "));
    let Some(end) = asking.or(heading) else {
        return dialog.last().copied().unwrap_or_default().to_owned();
    };
    let wrapped = dialog[1..end + 1].iter().rev().take_while(|line| line.starts_with(char::is_lowercase)).count();
    dialog[end - wrapped..=end].join(" ")
}
