//! The sessions, under the names of their sections.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::paint::{self, cell, highlighted, join, rule, spread};
use crate::model::live::State;
use crate::model::session::Session;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::render::styled::{BOLD, DIM, Line, PLAIN, RED, YELLOW, agent_style};
use crate::render::{live, words};
use crate::tui::list::{Hit, List, Section};
use crate::tui::state::Dashboard;

/// Under this many columns, a row leaves out its agent and project.
const ROOMY: usize = 50;

/// Under this many columns, a row's state is told by its mark alone.
const SPACIOUS: usize = 58;

const AGENT_WIDTH: usize = 8;

pub fn draw(frame: &mut Frame, area: Rect, dashboard: &mut Dashboard) {
    if area.is_empty() {
        return;
    }
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    dashboard.list_height = height;
    if dashboard.list.rows.is_empty() {
        let lines = paint::wrapped(why_empty(dashboard), width.saturating_sub(4));
        let lines = lines.iter().map(|line| Line::new(DIM, format!("   {line}")));
        return paint::lines(frame, area, std::iter::once(Line::new(DIM, "─".repeat(width))).chain(lines));
    }
    scroll(&mut dashboard.list, height);
    let (list, now) = (&dashboard.list, dashboard.env.now());
    let lines = (list.top..list.rows.len()).flat_map(|place| {
        let section = list.rows[place].section;
        let starts_section = height > 1 && (place == list.top || list.rows[place - 1].section != section);
        let summary = summary(list, list.session(list.rows[place]), width, now);
        let summary = if place == list.selected { paint::selected(summary) } else { summary };
        [starts_section.then(|| heading(list, section, width)), Some(summary), detail(list, place, width)]
    });
    paint::lines(frame, area, lines.flatten());
}

fn why_empty(dashboard: &Dashboard) -> &'static str {
    if dashboard.loading.is_some() {
        "Reading sessions…"
    } else if dashboard.list.sessions().next().is_none() {
        "No sessions yet. Start an agent and it appears here; `agents doctor` says where they are looked for."
    } else if dashboard.is_searching() {
        "Searching…"
    } else if dashboard.list.is_exact && !dashboard.list.query.is_empty() {
        "No sessions match. Ctrl E finds sessions without the exact words, as `agents recall` does."
    } else if !dashboard.list.query.is_empty() {
        "No sessions match. Ctrl E searches for punctuation and parts of words."
    } else {
        "No sessions match."
    }
}

/// Moves the window as little as brings the selected row into view, and leaves no room unused at the end.
fn scroll(list: &mut List, height: usize) {
    let top_to_show = |last: usize| {
        let mut used = 1;
        let fits = |&place: &usize| {
            let ends_section = place < last && list.rows[place].section != list.rows[place + 1].section;
            used += 1 + usize::from(detail(list, place, 0).is_some()) + usize::from(ends_section);
            used <= height
        };
        (0..=last).rev().take_while(fits).last().unwrap_or(last)
    };
    list.top = list.top.min(top_to_show(list.rows.len() - 1)).clamp(top_to_show(list.selected), list.selected);
}

fn heading(list: &List, section: Section, width: usize) -> Line {
    let name = match section {
        Section::Live => "Live",
        Section::History if list.query.is_empty() => "History",
        Section::History => "In the title or project",
        Section::Content if list.filters.file.is_some() => "Changed the file",
        Section::Content => "In the conversation",
    };
    let count = list.rows.partition_point(|row| row.section <= section)
        - list.rows.partition_point(|row| row.section < section);
    let more = if list.has_more && section == Section::Content { "+" } else { "" };
    rule(Line::new(BOLD, name), &format!("{count}{more}"), width)
}

fn summary(list: &List, session: &Session, width: usize, now: Time) -> Line {
    let (state, style) = (session.state, live::style(session));
    let mark = match state {
        State::Waiting => " ◆ ",
        State::Working => " ● ",
        State::Ready if live::has_failed(session) => " ✕ ",
        State::Ready if session.unseen => " ✓ ",
        State::Ready => " ○ ",
        State::Idle => "   ",
    };
    let mut left = Line::new(style, mark);
    if width >= ROOMY {
        let agent = cell(Line::new(agent_style(&session.agent), &session.agent), AGENT_WIDTH);
        let project = words::machine_and_project(session);
        let project = cell(highlighted(Line::new(DIM, project), &list.query), (width / 6).min(20));
        left = join([left, agent, " ".into(), project, " ".into()]);
    }
    let title = Line::new(if session.title.is_some() { PLAIN } else { DIM }, words::title(session)).cut(width);
    let labels = words::bracketed_labels(session);
    let since = session.live.as_ref().and_then(|live| live.since).or(session.updated_at);
    let age = since.map(|time| words::age(time, now)).unwrap_or_default();
    let state = (state != State::Idle && width >= SPACIOUS).then(|| join([" ".into(), live::state(session)]));
    let branch = session
        .git_branch
        .as_ref()
        .filter(|_| state.is_some())
        .map(|it| Line::new(DIM, format!(" {it}")).cut(width / 6));
    let right = join([branch.unwrap_or_default(), state.unwrap_or_default()]).add(DIM, format!(" {age:>4} "));
    spread(
        join([
            left,
            highlighted(
                title,
                if list.is_exact || list.query.is_in(&words::title(session).to_lowercase()) {
                    &list.query
                } else {
                    list.marks(session)
                },
            ),
        ])
        .add(DIM, labels),
        " ",
        right,
        width,
    )
}

/// The line under a row: what it asks, where it was found, or what it is doing.
fn detail(list: &List, place: usize, width: usize) -> Option<Line> {
    let row = list.rows[place];
    let (session, margin) = (list.session(row), Line::new(DIM, "   └ "));
    let (live, doing) = (session.live.as_ref(), session.working_on.as_deref());
    let hit = list.hits.get(&session.id).filter(|_| row.needs_hit);
    let line = match (session.state, hit) {
        (State::Waiting, _) => {
            let asked = live.and_then(|live| live.question.as_deref()).or(session.detail.as_deref());
            let doing = doing.map(|doing| format!("  {}", one_line(doing))).unwrap_or_default();
            Line::new(YELLOW, one_line(asked.unwrap_or("needs you"))).add(PLAIN, doing)
        }
        (_, Some(hit)) => highlighted(Line::new(DIM, around_hit(hit, width / 4)), &hit.marks),
        _ => Line::new(if live?.error.is_some() { RED } else { DIM }, live::doing(session)?),
    };
    Some(join([margin, line]))
}

/// An excerpt with at most `before` characters ahead of its first hit.
fn around_hit(Hit { excerpt, marks, .. }: &Hit, before: usize) -> String {
    let hit = marks.places(excerpt).next().map_or(0, |place| place.start);
    match excerpt[..hit].char_indices().nth_back(before) {
        Some((start, _)) if start > 0 => format!("…{}", &excerpt[start..]),
        _ => excerpt.to_owned(),
    }
}
