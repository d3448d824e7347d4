//! The first and the last line.

use ratatui::Frame;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::paint::{self, join, spread};
use crate::model::live::State;
use crate::model::project;
use crate::model::text::{counted, one_line};
use crate::render::styled::{BOLD, CYAN, DIM, Line, PLAIN, RED, YELLOW, state_style};
use crate::render::{gauges, live};
use crate::tui::picker::Facet;
use crate::tui::query::Query;
use crate::tui::state::{Dashboard, Overlay};

/// How many columns the search keeps, however much there is to say beside it.
const FIELD_WIDTH: usize = 18;

/// The search, the filters, and how many agents are in each state.
pub fn prompt(frame: &mut Frame, area: Rect, dashboard: &Dashboard) {
    let (list, width) = (&dashboard.list, usize::from(area.width));
    let [project, file] = [&list.filters.project, &list.filters.file].map(|path| path.as_deref().map(project::name));
    let filters = [list.is_exact.then_some("exact"), project, list.filters.agent.as_deref(), file];
    let filters = filters.into_iter().flatten().map(|name| {
        Line::from(" ").add(CYAN.invert(), format!(" {} ", Line::from(one_line(name)).cut(20).paint(false)))
    });
    let states = [State::Waiting, State::Working, State::Ready].into_iter().filter_map(|state| {
        let count = list.live.iter().filter(|entry| live::state_word(&entry.session) == state.name()).count();
        (count > 0).then(|| Line::new(state_style(state), format!("  {count} {}", state.name())))
    });
    let failed = list.live.iter().filter(|entry| live::has_failed(&entry.session)).count();
    let failed = (failed > 0).then(|| Line::new(RED.bold(), format!("  {failed} failed")));
    let limits =
        Some(gauges::summary(&dashboard.limits)).filter(|line| line.width() > 0).map(|line| join(["  ".into(), line]));
    let right =
        fitting(filters.chain(states).chain(failed).chain(limits), width.saturating_sub(FIELD_WIDTH)).add(PLAIN, " ");
    let (left, cursor) = field(&list.query, "Type to search", width.saturating_sub(right.width()));
    paint::lines(frame, area, [spread(left, " ", right, width)]);
    if dashboard.overlay.is_none() {
        frame.set_cursor_position((area.x + cursor, area.y));
    }
}

/// As much of the end of what was typed as fits, and the column of the cursor.
pub fn field(query: &Query, placeholder: &str, width: usize) -> (Line, u16) {
    let (prompt, text) = (Line::new(CYAN.bold(), " ❯ "), query.text());
    let mut ends = text.char_indices().map(|(start, _)| &text[start..]);
    let line = prompt.clone().add(BOLD, ends.find(|end| prompt.width() + end.width() < width).unwrap_or_default());
    let cursor = line.width() as u16;
    (line.add(DIM, if text.is_empty() { placeholder } else { "" }), cursor)
}

/// A message or the keys, and what is going on.
pub fn footer(frame: &mut Frame, area: Rect, dashboard: &Dashboard) {
    if let Some(message) = &dashboard.message {
        return say(frame, area, message);
    }
    let activity = match dashboard.loading {
        _ if dashboard.is_resuming => " resuming… ".to_owned(),
        Some(0) => " reading… ".to_owned(),
        Some(percent) => format!(" reading {percent}% "),
        None if let Some(percent) = dashboard.indexing.filter(|_| dashboard.is_searching()) => {
            format!(" indexing {percent}% ")
        }
        None if dashboard.is_searching() => " searching… ".to_owned(),
        None => String::new(),
    };
    let warnings = match dashboard.warnings().len() {
        0 => String::new(),
        count => format!(" ! {} ", counted(count, "warning")),
    };
    let (right, width) = (Line::new(CYAN, activity).add(YELLOW, warnings), usize::from(area.width));
    let hint = |(key, action): (&str, &str)| Line::new(BOLD, format!(" {key}")).add(DIM, format!(" {action} "));
    let left = fitting(hints(dashboard).into_iter().map(hint), width.saturating_sub(right.width()));
    paint::lines(frame, area, [spread(left, " ", right, width)]);
}

/// A message is never cut: it grows upwards over the preview.
fn say(frame: &mut Frame, last_line: Rect, message: &str) {
    let lines = paint::wrapped(message, last_line.width.saturating_sub(2).into());
    let top = last_line.bottom().saturating_sub(lines.len() as u16);
    let area = Rect { y: top, height: last_line.bottom() - top, ..last_line };
    frame.render_widget(ratatui::widgets::Clear, area);
    paint::lines(frame, area, lines.iter().map(|line| Line::new(YELLOW.bold(), format!(" {line}"))));
}

/// The most useful first.
fn hints(dashboard: &Dashboard) -> Vec<(&'static str, &'static str)> {
    let live = dashboard.list.selected_session().and_then(|session| session.live.as_ref());
    let enter = ("enter", if live.is_some_and(|live| live.pane.is_some()) { "go to pane" } else { "resume" });
    let is_blank = dashboard.list.query.text().is_empty();
    let help = (if is_blank { "?" } else { "F1" }, "keys");
    let jump = ("←→", if dashboard.preview.document.hits.is_empty() { "prompts" } else { "hits" });
    let escape = ("esc", if is_blank && dashboard.list.filters == Default::default() { "quit" } else { "clear" });
    match &dashboard.overlay {
        Some(Overlay::Picker(picker)) if picker.facet == Facet::Successor => vec![("enter", "start"), ("esc", "close")],
        Some(Overlay::Picker(picker)) => {
            vec![("enter", "keep"), ("tab", picker.facet.other().name()), ("esc", "close")]
        }
        Some(Overlay::Reply(reply)) if reply.text.is_some() => {
            vec![("enter", "send"), ("^J", "new line"), ("esc", "close")]
        }
        Some(Overlay::Reply(_)) => vec![("1-9", "answer"), ("↑↓", "scroll"), ("esc", "close")],
        Some(Overlay::Page(..)) => vec![("esc", "close"), ("↑↓", "scroll")],
        None => {
            let files = (!dashboard.preview.document.files.is_empty()).then_some(("^F", "files"));
            let exact = ("^E", if dashboard.list.is_exact { "best first" } else { "exact" });
            let (read, project, agent) = (("tab", "read"), ("^P", "project"), ("^A", "agent"));
            let (first, last): (&[_], &[_]) = match (dashboard.is_reading, is_blank) {
                (true, _) => (&[("tab", "back"), ("↑↓", "scroll"), jump], &[("^O", "unfold")]),
                (false, true) => (&[read, project, agent], &[escape]),
                (false, false) => (&[read, exact, jump, escape], &[project, agent]),
            };
            let reply = live
                .filter(|live| live.controls.is_in_front)
                .map(|live| ("^R", if live.question_id.is_some() { "answer" } else { "send" }));
            [&[enter, help], reply.as_slice(), first, files.as_slice(), last].concat()
        }
    }
}

/// The leading parts that fit whole.
fn fitting(parts: impl Iterator<Item = Line>, mut room: usize) -> Line {
    join(parts.map_while(|part| {
        room = room.checked_sub(part.width())?;
        Some(part)
    }))
}
