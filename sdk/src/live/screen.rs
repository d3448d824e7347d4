//! Reading a terminal agent's screen: its conversation above, its input box and status bar below.

use super::status::one_line;
use super::{Status, dialog};

/// How many lines with text the input box and status bar may take, and how many above them tell of the last turn.
const REACH: usize = 14;

const PROMPT_MARKS: [char; 3] = ['❯', '›', '>'];
const REPLY_MARKS: [char; 4] = ['●', '⏺', '•', '✦'];
const SIDES: [char; 2] = ['│', '┃'];
const ERROR_STARTS: &[&str] =
    &["error:", "api error", "failed:", "fatal:", "panic:", "litellm.", "ran into this error:"];
const INTERRUPTIONS: &[&str] =
    &["interrupted", "conversation interrupted", "request cancelled", "operation cancelled", "operation aborted"];

/// What a pane shows.
pub struct Screen<'a> {
    rows: Vec<&'a str>,
    /// The rows that have text, without indentation or the sides of boxes.
    lines: Vec<&'a str>,
    /// The row of each line.
    row_of: Vec<usize>,
    /// The line at which the input box starts.
    bar: Option<usize>,
    dialog: Option<Status>,
}

impl<'a> Screen<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let rows: Vec<_> = text.lines().map(str::trim_end).collect();
        let inner = |row: &&'a str| row.trim_matches(|c: char| c.is_whitespace() || SIDES.contains(&c));
        let (row_of, lines): (_, Vec<_>) = rows.iter().map(inner).enumerate().filter(|(_, it)| !it.is_empty()).unzip();
        let dialog = dialog::find(&lines);
        let mut screen = Self { rows, lines, row_of, bar: None, dialog };
        screen.bar = screen.dialog.is_none().then(|| screen.find_bar()).flatten();
        screen
    }

    /// The lines that have text, top first, without indentation or the sides of boxes.
    pub fn lines(&self) -> &[&'a str] {
        &self.lines
    }

    /// Says that what looks like an input box and a status bar is neither.
    pub fn rule_out_status_bar(&mut self) {
        self.bar = None;
    }

    /// As [`busy`](Self::busy), and otherwise ready, if there is an input box.
    pub fn status(&self, working: &[&str]) -> Option<Status> {
        self.busy(working).or(self.bar.map(|_| Status::ready()))
    }

    /// Waiting at a numbered menu; working if there is a progress line, or the status bar has one of the lower-case
    /// phrases in `working`.
    pub fn busy(&self, working: &[&str]) -> Option<Status> {
        let has_phrase = |line: &str| working.iter().any(|phrase| line.to_lowercase().contains(phrase));
        // A reply may quote a phrase, but does not give it a spinner or put it in the brackets that end a line.
        let is_progress = |line: &str| match line.rsplit_once('(') {
            Some((_, hint)) if has_phrase(hint) => !line.starts_with(char::is_alphanumeric),
            _ => line.starts_with(is_spinner) && has_phrase(line) || is_activity(line),
        };
        let bar = &self.lines[self.bar.unwrap_or(self.lines.len())..];
        let in_bar = bar.iter().any(|line| !is_prompt(line) && has_phrase(line));
        let is_working = in_bar
            || self.in_edge().is_some()
            || self.latest().iter().any(|line| is_progress(line) && !is_start_up(line));
        self.dialog.clone().or(is_working.then(Status::working))
    }

    /// What the progress line says, without its spinner and timing.
    pub(super) fn activity(&self) -> Option<String> {
        let is_timed = |line: &str| line.split_once(" (").is_some_and(|(_, hint)| hint.to_lowercase().contains("esc "));
        let is_progress = |line: &&str| line.starts_with(is_spinner) || is_activity(line) || is_timed(line);
        let line = self.in_edge().or_else(|| self.latest().iter().copied().rfind(is_progress))?;
        let text = line.trim_start_matches(|c: char| !c.is_alphanumeric());
        one_line(["…", "...", " (", "  "].iter().fold(text, |text, end| text.split(end).next().unwrap_or(text)))
    }

    /// An error that nothing has followed.
    pub(super) fn error(&self) -> Option<String> {
        let lines = self.latest();
        let start = lines.iter().rposition(|line| is_error(line))?;
        let wrapped =
            lines[start + 1..].iter().take_while(|line| line.starts_with(|c: char| c.is_lowercase() || c == '{'));
        let text = lines[start..=start].iter().chain(wrapped).copied().collect::<Vec<_>>().join(" ");
        one_line(text.trim_start_matches(|c: char| !c.is_ascii_graphic()))
    }

    /// How the turn ended whose prompt is in view, unless it was done: that leaves no mark.
    pub(super) fn ending(&self) -> Option<Status> {
        self.lines[..self.bar.unwrap_or(self.lines.len())].iter().find(|line| is_prompt(line))?;
        self.last_mark()
    }

    /// The same where it is known that there has been a turn.
    pub(super) fn last_mark(&self) -> Option<Status> {
        let last = self.latest().iter().rfind(|line| !is_prompt(line) && (is_error(line) || is_interruption(line)))?;
        if is_interruption(last) { Some(Status::interrupted()) } else { Some(Status::failed(&self.error()?)) }
    }

    /// Which of `texts` starts lowest on the screen, however its lines are wrapped.
    pub(super) fn lowest<'t>(&self, texts: &'t [String]) -> Option<&'t String> {
        let packed = |text: &str| text.split_whitespace().collect::<String>();
        let shown = packed(&self.lines.concat());
        let found = texts.iter().filter_map(|text| Some((shown.rfind(&packed(text))?, text)));
        found.max_by_key(|(place, text)| (*place, text.len())).map(|(_, text)| text)
    }

    /// A progress line that is drawn into the top edge of the input box.
    fn in_edge(&self) -> Option<&'a str> {
        let text = self.lines[self.bar?].strip_prefix("── ")?.trim_end_matches(['─', ' ']);
        text.starts_with(is_spinner).then_some(text)
    }

    pub(super) fn has_dialog(&self) -> bool {
        self.dialog.is_some()
    }

    pub(super) fn has_input_box(&self) -> bool {
        self.bar.is_some()
    }

    pub(super) fn input_mode(&self) -> Option<String> {
        let bar = &self.lines[self.bar?..];
        let shows = |mode: &&str| {
            let marks = [format!("-- {} --", mode.to_uppercase()), format!("[{}]", mode.to_uppercase())];
            bar.iter().any(|line| marks.iter().any(|mark| line.contains(mark)))
        };
        ["insert", "normal"].into_iter().find(shows).map(str::to_owned)
    }

    pub(super) fn without_status_bar(&self) -> String {
        let rows = &self.rows[..self.bar.map_or(self.rows.len(), |bar| self.row_of[bar])];
        let is_blank = |c: char| c.is_whitespace() || SIDES.contains(&c);
        rows.join("\n").trim_end_matches(is_blank).trim_start_matches('\n').to_owned()
    }

    /// The end of the conversation, from the start of the last prompt or reply.
    fn latest(&self) -> &[&'a str] {
        let end = self.bar.unwrap_or(self.lines.len());
        let lines = &self.lines[end.saturating_sub(REACH)..end];
        &lines[lines.iter().rposition(|line| starts_message(line)).unwrap_or(0)..]
    }

    fn find_bar(&self) -> Option<usize> {
        let (lines, count) = (&self.lines, self.lines.len());
        let last = |from: usize, to: usize, is_it: &dyn Fn(&str) -> bool| (from..to).rev().find(|&at| is_it(lines[at]));
        let bottom = count.saturating_sub(REACH);
        let under_edge = || {
            let prompt = last(bottom, count, &is_prompt)?;
            last(prompt.saturating_sub(2), prompt, &is_top_edge).or((count - prompt <= 3).then_some(prompt))
        };
        let in_box = || {
            let end = last(count.saturating_sub(3), count, &|line| line.starts_with('╰'))?;
            last(bottom, end, &|line| line.starts_with('╭'))
        };
        let between_rules = || {
            let end = last(bottom, count, &is_top_edge)?;
            last(end.saturating_sub(2), end, &is_top_edge)
        };
        let beside_line = || {
            let end = last(bottom, count, &|line| line.starts_with('╹'))?;
            let is_beside = |row: &&&str| row.trim_start().starts_with(SIDES);
            let top = self.row_of[end] - self.rows[..self.row_of[end]].iter().rev().take_while(is_beside).count();
            self.row_of.iter().position(|&row| row >= top)
        };
        beside_line().or_else(under_edge).or_else(in_box).or_else(between_rules)
    }
}

/// A line of the input box, or a prompt that was sent.
pub(super) fn is_prompt(line: &str) -> bool {
    line.strip_prefix(PROMPT_MARKS).is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
}

pub(super) fn starts_message(line: &str) -> bool {
    is_prompt(line) || line.starts_with(REPLY_MARKS)
}

/// A rule, or the top of a box.
pub(super) fn is_top_edge(line: &str) -> bool {
    ["────", "╭─", "▔▔▔▔", "▄▄▄▄"].iter().any(|start| line.starts_with(start))
        || line.starts_with("── ") && line.ends_with("────")
}

fn is_spinner(c: char) -> bool {
    ('\u{2801}'..='\u{28ff}').contains(&c) || "✻✽✶✢✳".contains(c)
}

/// A spinner and words that trail off, as in `✶ Thinking…`. Some frames of a spinner are also bullets of lists.
fn is_activity(line: &str) -> bool {
    let Some((mark, text)) = line.split_once(' ') else { return false };
    let trails_off = |text: &str| text.contains('…') || text.contains("...");
    match mark {
        "·" | "*" => text.split(' ').next().is_some_and(|word| word.ends_with('…')),
        _ => mark.chars().count() == 1 && mark.starts_with(is_spinner) && trails_off(text),
    }
}

/// A progress line that tells of the agent's own start, and of no turn.
fn is_start_up(line: &str) -> bool {
    let text = line.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    ["booting mcp server", "starting mcp server", "connecting to mcp server"].iter().any(|it| text.starts_with(it))
}

fn is_interruption(line: &str) -> bool {
    let text = line.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    INTERRUPTIONS.iter().any(|start| text.starts_with(start))
}

fn is_error(line: &str) -> bool {
    let text = line.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let is_marked = line.starts_with(['✕', '✗']) || line.starts_with("■ ") && !text.contains("interrupted");
    is_marked || ERROR_STARTS.iter().any(|start| text.starts_with(start))
}
