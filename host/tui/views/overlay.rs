//! The boxes that open over the rest: the keys, the warnings and the pickers.

use std::collections::BTreeSet;

use ratatui::Frame;
use ratatui::layout::Constraint::Length;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Clear};

use super::bars;
use super::paint::{self, highlighted, spread, wrapped};
use crate::render::styled::{BOLD, DIM, Line, PLAIN, YELLOW, wrapping};
use crate::tui::keys::HELP;
use crate::tui::picker::{Facet, Picker};
use crate::tui::reply::Reply;
use crate::tui::state::{Dashboard, Overlay, Page};

const WIDTH: u16 = 64;
const WARNINGS_WIDTH: u16 = 110;
const PICKER_HEIGHT: usize = 14;

pub fn draw(frame: &mut Frame, area: Rect, dashboard: &mut Dashboard) {
    let (page, top) = match &mut dashboard.overlay {
        None => return,
        Some(Overlay::Reply(reply)) => return asked(frame, area, reply),
        Some(Overlay::Picker(picker)) => return choices(frame, area, picker),
        &mut Some(Overlay::Page(page, top)) => (page, top),
    };
    let wide = area.width.min(WARNINGS_WIDTH);
    let (title, width, lines) = match page {
        Page::Keys => ("Keys", WIDTH, keys()),
        Page::Warnings => ("Warnings", wide, warnings(&dashboard.warnings(), wide.into())),
    };
    let inside = open(frame, area, title, width, lines.len());
    let top = top.min(lines.len().saturating_sub(inside.height.into()));
    dashboard.overlay = Some(Overlay::Page(page, top));
    paint::lines(frame, inside, lines.into_iter().skip(top));
}

/// Draws an empty box for so many `lines`, and gives its inside.
fn open(frame: &mut Frame, area: Rect, title: &str, width: u16, lines: usize) -> Rect {
    let area = area.centered(Length(width), Length((lines + 2).min(area.height.into()) as u16));
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(Style::new().cyan());
    let block = block.title(format!(" {title} "));
    frame.render_widget(Clear, area);
    frame.render_widget(&block, area);
    block.inner(area)
}

/// The whole question with its command, or the prompt so far.
fn asked(frame: &mut Frame, area: Rect, reply: &mut Reply) {
    let (width, live) = (area.width.min(WARNINGS_WIDTH), &reply.live);
    let room = usize::from(width).saturating_sub(4).max(1);
    let rows = |style, text: &str| {
        let lines = text
            .split('\n')
            .flat_map(|line| textwrap::wrap(line, wrapping(room)).into_iter().map(String::from).collect::<Vec<_>>());
        Vec::from_iter(lines.map(|line| Line::new(style, format!(" {}", line.replace('\t', " ")))))
    };
    let (title, lines) = match &reply.text {
        Some(text) => ("Send to", rows(PLAIN, &format!("{text}▏"))),
        None => {
            let dialog = live.dialog.as_deref().or(live.screen.as_deref()).unwrap_or_default();
            let choices = (1..).zip(&live.choices).map(|(number, choice)| format!("{number}. {choice}"));
            let unlisted = choices.filter(|choice| !dialog.contains(choice)).flat_map(|choice| rows(YELLOW, &choice));
            ("Answer", rows(PLAIN, dialog).into_iter().chain(unlisted).collect())
        }
    };
    let hidden = lines.len().saturating_sub(area.height.saturating_sub(2).into());
    reply.top = if reply.text.is_some() { hidden } else { reply.top.min(hidden) };
    let more = if reply.top < hidden { "↓ more · " } else { "" };
    let inside = open(frame, area, &format!("{more}{title}: {}", reply.title), width, lines.len());
    paint::lines(frame, inside, lines.into_iter().skip(reply.top));
}

fn keys() -> Vec<Line> {
    HELP.iter().map(|(key, action)| Line::new(BOLD, format!(" {key:11}")).add(PLAIN, *action)).collect()
}

fn warnings(warnings: &BTreeSet<&String>, width: usize) -> Vec<Line> {
    if warnings.is_empty() {
        return vec![Line::new(DIM, " There are none.")];
    }
    let line = |(number, text)| Line::new(YELLOW, if number == 0 { " ! " } else { "   " }).add(PLAIN, text);
    warnings
        .iter()
        .flat_map(|warning| wrapped(warning, width.saturating_sub(6)).into_iter().enumerate().map(line))
        .collect()
}

fn choices(frame: &mut Frame, area: Rect, picker: &Picker) {
    let inside = match picker.facet {
        Facet::File => {
            open(frame, area, "Files changed: who else changed one?", area.width.min(WARNINGS_WIDTH), PICKER_HEIGHT)
        }
        Facet::Successor => open(frame, area, "Hand this session to", WIDTH, PICKER_HEIGHT),
        facet => open(frame, area, &format!("Keep one {}", facet.name()), WIDTH, PICKER_HEIGHT),
    };
    let width = usize::from(inside.width);
    let (field, cursor) = bars::field(&picker.query, "Type to narrow", width);
    let top = picker.selected.saturating_sub(usize::from(inside.height).saturating_sub(2));
    let rows = picker.matching().into_iter().enumerate().skip(top).map(|(place, choice)| {
        let label = highlighted(format!("   {}", choice.label).into(), &picker.query);
        let row = spread(
            label,
            " ",
            Line::new(
                DIM,
                if picker.facet == Facet::Successor { String::new() } else { format!(" {} ", choice.count) },
            ),
            width,
        );
        if place == picker.selected { paint::selected(row) } else { row }
    });
    paint::lines(frame, inside, std::iter::once(field).chain(rows));
    frame.set_cursor_position((inside.x + cursor, inside.y));
}
