//! Telling a run's input, Aider's notices and the model's replies apart.
//!
//! Nothing is escaped, so a model can write `####` and `>` too. The evidence is that Aider ends its own lines with two
//! spaces, that a reply has a blank line on each side, and that an input has one more before it.

use crate::inputs::Input;

const MARK: &str = "  ";

pub enum Entry {
    Input(String),
    Notice(String),
    Reply(String),
}

/// What is left of the two spaces, which each run shows by itself.
#[derive(Clone, Copy, PartialEq)]
enum Marks {
    Whole,
    /// An editor has trimmed the ends of lines.
    Trimmed,
    /// A Markdown formatter has left them only within quotes, and one blank line between any two blocks.
    Formatted,
}

struct Splitter<'a> {
    inputs: &'a [Input],
    marks: Marks,
    entries: Vec<Entry>,
    /// The blank lines since the last one with text.
    blanks: usize,
    /// The last notice has several lines, and has not reached its mark.
    is_notice_open: bool,
}

/// `is_ended` is false where the last line has no newline.
pub fn split(lines: &[String], is_ended: bool, inputs: &[Input]) -> Vec<Entry> {
    let marks = Marks::of(lines, is_ended);
    let has_marks = marks == Marks::Whole;
    let is_unfinished = |last: &String| !is_ended && has_marks && last.starts_with(['#', '>']) && !last.ends_with(MARK);
    let lines = &lines[..lines.len() - usize::from(lines.last().is_some_and(is_unfinished))];
    let mut splitter = Splitter { inputs, marks, entries: Vec::new(), blanks: 0, is_notice_open: false };
    lines.iter().for_each(|line| splitter.line(line));
    splitter.entries
}

impl Marks {
    fn of(lines: &[String], is_ended: bool) -> Self {
        let is_marked = |line: &String| line.ends_with(MARK);
        let ended = &lines[..lines.len().saturating_sub(usize::from(!is_ended))];
        let mut headings = ended.iter().filter(|line| after(line, "####").is_some()).peekable();
        if lines.iter().any(|line| line.starts_with("> Aider v") && !is_marked(line)) || !lines.iter().any(is_marked) {
            Self::Trimmed
        } else if headings.peek().is_some() && !headings.any(is_marked) {
            Self::Formatted
        } else {
            Self::Whole
        }
    }
}

impl Splitter<'_> {
    fn line(&mut self, line: &str) {
        if line.trim().is_empty() {
            self.blanks += 1;
            return;
        }
        let is_marked = line.ends_with(MARK) || self.marks != Marks::Whole;
        let input = after(line, "####").filter(|text| is_marked && self.is_input(text));
        let notice = after(line, ">").filter(|text| self.is_notice(text, is_marked));
        let gap = "\n".repeat(self.blanks + 1);
        // A formatter sets the lines of one input apart. A command may get no answer, so it is always whole.
        let (blanks, is_formatted) = (self.blanks, self.marks == Marks::Formatted);
        let goes_on = |text: &str| blanks == 0 || (is_formatted && !text.starts_with(['/', '!']) && text != "<blank>");
        match (self.entries.last_mut(), input, notice) {
            (Some(Entry::Input(text)), Some(more), _) if goes_on(text) => text.extend(["\n", more]),
            // It also draws the second line of a notice into the quote.
            (Some(Entry::Notice(text)), _, Some(cost)) if is_formatted && cost.starts_with("Cost: ") => {
                text.extend([" ", cost]);
            }
            // The command line of `aider -m` can hold anything, but a real input follows a blank line.
            (Some(Entry::Notice(text)), ..) if self.is_notice_open && (input.is_none() || self.blanks == 0) => {
                text.extend([&gap, line.trim_end()]);
            }
            (_, Some(text), _) => self.entries.push(Entry::Input(text.to_owned())),
            (_, _, Some(text)) => self.entries.push(Entry::Notice(text.to_owned())),
            (Some(Entry::Notice(text)), ..) if self.blanks == 0 => text.extend([&gap, line.trim_end()]),
            (Some(Entry::Reply(text)), ..) => text.extend([&gap, line]),
            _ => self.entries.push(Entry::Reply(line.to_owned())),
        }
        self.is_notice_open = !is_marked && matches!(self.entries.last(), Some(Entry::Notice(_)));
        self.blanks = 0;
    }

    fn is_in_reply(&self) -> bool {
        matches!(self.entries.last(), Some(Entry::Reply(_)))
    }

    /// Some models end a heading with two spaces, so within a reply the input history must agree, if there is one.
    fn is_input(&self, text: &str) -> bool {
        let is_doubtful = self.is_in_reply() && self.blanks < 2;
        let was_typed = || match self.inputs {
            [] => self.marks != Marks::Trimmed,
            inputs => inputs.iter().any(|input| input.opens_with(text)),
        };
        !is_doubtful || (self.blanks == 1 && was_typed())
    }

    fn is_notice(&self, text: &str, is_marked: bool) -> bool {
        let is_known = ["Tokens: ", "Applied edit to ", "litellm.", "^C "].iter().any(|start| text.starts_with(start));
        let is_aiders = is_known || (is_marked && self.marks != Marks::Trimmed);
        match self.entries.last() {
            Some(Entry::Reply(_)) => self.blanks > 0 && is_aiders,
            Some(_) => self.blanks == 0 || is_aiders,
            None => true,
        }
    }
}

/// The text of a line that starts with `prefix` and a space.
fn after<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let rest = line.strip_prefix(prefix)?.trim_end();
    rest.strip_prefix(' ').or(rest.is_empty().then_some(""))
}
