//! Arranging styled lines, and putting them on a frame.

use anstyle::{Effects, Style};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use crate::model::text::one_line;
use crate::render::styled::{CYAN, DIM, Line, PLAIN, YELLOW, wrapping};
use crate::tui::query::Query;

/// Inverted, so that it shows without colour too.
const HIT: Style = YELLOW.invert();

/// Draws as many lines as fit, each cut to fit.
pub fn lines(frame: &mut Frame, area: Rect, lines: impl IntoIterator<Item = Line>) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        let pieces = line.cut(area.width.into()).0.into_iter();
        let spans = pieces.map(|(style, text)| ratatui::text::Span::styled(text, convert(style)));
        frame.render_widget(ratatui::text::Line::from_iter(spans), row);
    }
}

pub fn join(parts: impl IntoIterator<Item = Line>) -> Line {
    Line(parts.into_iter().flat_map(|part| part.0).collect())
}

/// A line cut or padded to `width`.
pub fn cell(line: Line, width: usize) -> Line {
    spread(line, " ", Line::default(), width)
}

/// `left` and `right` at the two ends of `width`. It is `left` that is cut.
pub fn spread(left: Line, filler: &str, right: Line, width: usize) -> Line {
    let room = width.saturating_sub(right.width());
    let left = left.cut(room);
    let gap = filler.repeat(room.saturating_sub(left.width()));
    join([left.add(DIM, gap), right])
}

/// A rule across `width`, with a name at its left and a note at its right.
pub fn rule(name: Line, note: &str, width: usize) -> Line {
    let note = Line::new(DIM, if note.is_empty() { "─".to_owned() } else { format!(" {note} ─") });
    let name = name.cut(width.saturating_sub(note.width() + 4));
    spread(join([Line::new(DIM, "─ "), name]).add(PLAIN, " "), "─", note, width)
}

/// Any text as one paragraph of lines that fit `width`.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    textwrap::wrap(&one_line(text), wrapping(width.max(1))).into_iter().map(String::from).collect()
}

/// The line with the words of the query marked.
pub fn highlighted(line: Line, query: &Query) -> Line {
    let mut marked = Line::default();
    for (style, text) in line.0 {
        let mut done = 0;
        for place in query.places(&text) {
            marked = marked.add(style, &text[done..place.start]).add(HIT, &text[place.clone()]);
            done = place.end;
        }
        marked = marked.add(style, &text[done..]);
    }
    marked
}

/// The line as a bar of one colour, in which only hits stand out.
pub fn selected(line: Line) -> Line {
    let restyle = |style| if style == HIT { HIT.bold().underline() } else { CYAN.invert() };
    Line(line.0.into_iter().map(|(style, text)| (restyle(style), text)).collect())
}

fn convert(style: Style) -> ratatui::style::Style {
    let effects = [
        (Effects::BOLD, Modifier::BOLD),
        (Effects::DIMMED, Modifier::DIM),
        (Effects::ITALIC, Modifier::ITALIC),
        (Effects::UNDERLINE, Modifier::UNDERLINED),
        (Effects::INVERT, Modifier::REVERSED),
    ];
    let modifiers = effects.into_iter().filter(|(effect, _)| style.get_effects().contains(*effect));
    let color = match style.get_fg_color() {
        Some(anstyle::Color::Ansi(color)) => Color::Indexed(anstyle::Ansi256Color::from_ansi(color).0),
        _ => Color::Reset,
    };
    ratatui::style::Style::new().fg(color).add_modifier(modifiers.map(|(_, modifier)| modifier).collect())
}
