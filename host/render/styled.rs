//! Lines of coloured text, before they meet a terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::live::State;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const BLUE: Style = AnsiColor::Blue.on_default();
const MAGENTA: Style = AnsiColor::Magenta.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Pieces of text, none of which holds a newline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(pub Vec<(Style, String)>);

impl Line {
    pub fn new(style: Style, text: impl Into<String>) -> Self {
        Self::default().add(style, text)
    }

    #[allow(clippy::should_implement_trait, reason = "it takes a style too")]
    pub fn add(mut self, style: Style, text: impl Into<String>) -> Self {
        self.0.push((style, text.into()));
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    /// The line, ending in `…` if it had to be cut to fit.
    pub fn cut(mut self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let mut room = width;
        let last = self.0.iter_mut().position(|(_, text)| {
            let end = text.char_indices().find(|(_, c)| {
                room = room.saturating_sub(c.width().unwrap_or(0));
                room == 0
            });
            end.map(|(end, _)| text.replace_range(end.., if width == 0 { "" } else { "…" })).is_some()
        });
        self.0.truncate(last.map_or(usize::MAX, |last| last + 1));
        self
    }

    /// The text, with escapes for its styles if `color`.
    pub fn paint(&self, color: bool) -> String {
        let piece =
            |(style, text): &(Style, String)| if color { format!("{style}{text}{style:#}") } else { text.clone() };
        self.0.iter().map(piece).collect()
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::new(PLAIN, text)
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        Self::new(PLAIN, text)
    }
}

pub fn state_style(state: State) -> Style {
    match state {
        State::Waiting => YELLOW.bold(),
        State::Working => BLUE,
        State::Ready => GREEN,
        State::Idle => DIM,
    }
}

/// A colour that stays with an agent.
pub fn agent_style(agent: &str) -> Style {
    const STYLES: [Style; 5] = [CYAN, MAGENTA, BLUE, GREEN, YELLOW];
    STYLES[agent.bytes().map(usize::from).sum::<usize>() % STYLES.len()]
}

/// Wrapping that prefers spaces to hyphens and slashes, so that paths and flags can be copied whole.
pub fn wrapping(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// `text` after `head`, wrapped to `width` in lines that all start in one column. No word is broken.
pub fn paragraph(head: Line, style: Style, text: &str, width: usize) -> Vec<Line> {
    const NARROWEST: usize = 30;
    let indent = head.width();
    let pieces = textwrap::wrap(text, wrapping(width.saturating_sub(indent).max(NARROWEST)).break_words(false));
    let heads = std::iter::once(head).chain(std::iter::repeat_with(|| " ".repeat(indent).into()));
    heads.zip(pieces).map(|(head, piece)| head.add(style, piece)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paragraph_hangs_from_its_head_and_keeps_paths_whole() {
        let path = "/a/very/long-path/that/is/wider/than/the/room";
        let lines = |width| paragraph("note: ".into(), PLAIN, &format!("see {path} for more"), width);
        let text = |width| lines(width).iter().map(|line| line.paint(false)).collect::<Vec<_>>().join("\n");
        assert_eq!(text(40), format!("note: see\n      {path}\n      for more"));
        assert_eq!(text(usize::MAX), format!("note: see {path} for more"));
    }

    #[test]
    fn a_cut_line_fits_whatever_its_characters() {
        let line = Line::from("ab日本").add(DIM, "語 end");
        assert_eq!(line.clone().cut(5).paint(false), "ab日…");
        assert!((0..15).all(|width| line.clone().cut(width).width() <= width));
    }
}
