//! The selected session: its facts, its transcript, and what it asks.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::paint::{self, highlighted, join, rule, wrapped};
use crate::model::live::State;
use crate::model::session::Session;
use crate::model::text::{counted, one_line};
use crate::render::styled::{CYAN, DIM, Line, PLAIN, RED, YELLOW, agent_style};
use crate::render::{gauges, words};
use crate::tui::list::is_fresh;
use crate::tui::preview::Preview;
use crate::tui::state::Dashboard;

/// From this many lines on, the facts take two.
const TALL: u16 = 16;

pub fn draw(frame: &mut Frame, area: Rect, dashboard: &mut Dashboard) {
    let width = usize::from(area.width);
    dashboard.preview.width = width.saturating_sub(2);
    let Some(session) = dashboard.list.selected_session().filter(|_| !area.is_empty()) else {
        return paint::lines(frame, area, [Line::new(DIM, "─".repeat(width))]);
    };
    let facts = facts(session, dashboard, area.height >= TALL);
    let question = question(session, width, usize::from(area.height / 3));
    let asking = question.len() as u16;
    let [top, middle, bottom] = Layout::vertical([Length(1 + facts.len() as u16), Fill(1), Length(asking)]).areas(area);
    dashboard.preview.height = middle.height.into();

    let (preview, wanted) = (&dashboard.preview, dashboard.wanted_reading());
    let shown = preview.reading.as_ref().filter(|shown| wanted.is_some_and(|wanted| wanted.id == shown.id));
    let note = shown.map(|shown| position(preview, shown.id != session.id)).unwrap_or_default();
    let title = rule(Line::new(CYAN.bold(), words::title(session)), &note, width);
    paint::lines(frame, top, std::iter::once(title).chain(facts));
    let lines = match (shown, &preview.error) {
        (Some(_), Some(error)) => {
            wrapped(error, preview.width).iter().map(|line| Line::new(RED, format!(" {line}"))).collect()
        }
        (Some(_), None) if !preview.document.lines.is_empty() => transcript(dashboard),
        _ => screen(session, preview.height),
    };
    paint::lines(frame, middle, lines);
    paint::lines(frame, bottom, question);
}

fn facts(session: &Session, dashboard: &Dashboard, has_room: bool) -> Vec<Line> {
    let listed = |facts: &[Option<String>]| facts.iter().flatten().map(|fact| format!(" · {fact}")).collect::<String>();
    let place = [
        session.machine.clone(),
        session.cwd.as_ref().map(|cwd| dashboard.env.abbreviate(cwd)),
        session.git_branch.clone(),
    ];
    let size = format!("{} · {} tokens", counted(session.prompts as usize, "prompt"), words::tokens(&session.usage));
    let size = size
        + &listed(&[
            words::whole_cost(&session.cost),
            session.context.map(|context| format!("context {}", gauges::context(context))),
        ]);
    let agent = Line::new(agent_style(&session.agent), format!(" {}", session.agent_name)).add(DIM, listed(&place));
    if !has_room {
        return vec![agent.add(DIM, listed(&[Some(size)]))];
    }
    let runs = session.live.as_ref().map(|live| match &live.pane {
        Some(pane) => format!("pane {pane}"),
        None => format!("pid {}", live.pid),
    });
    let when = session.updated_at.map(|time| words::moment(time, &dashboard.env.zone()));
    let more = listed(&[runs.or(when), session.model.clone()]);
    vec![agent, Line::new(DIM, format!(" {size}{more}"))]
}

fn position(preview: &Preview, is_subagent: bool) -> String {
    let (hits, lines) = (&preview.document.hits, preview.document.lines.len());
    let place = match preview.mark {
        Some(mark) if !hits.is_empty() => {
            format!("hit {}/{}", hits.partition_point(|&hit| hit <= mark).max(1), hits.len())
        }
        _ if preview.top() + preview.height >= lines => return if is_subagent { "sub-agent" } else { "" }.to_owned(),
        _ => format!("{}%", (preview.top() + preview.height) * 100 / lines),
    };
    if is_subagent { format!("sub-agent, {place}") } else { place }
}

fn transcript(Dashboard { preview, .. }: &Dashboard) -> Vec<Line> {
    let in_view = preview.document.lines.iter().enumerate().skip(preview.top()).take(preview.height);
    let line = |(number, line): (usize, &Line)| {
        let gutter = Line::new(YELLOW, if preview.mark == Some(number) { "▌" } else { " " });
        let is_hit = preview.document.hits.binary_search(&number).is_ok();
        let marks = preview.reading.as_ref().map(|reading| &reading.query).filter(|_| is_hit);
        join([gutter, marks.map_or(line.clone(), |marks| highlighted(line.clone(), marks))])
    };
    in_view.map(line).collect()
}

/// The end of the pane's screen, for an agent that has said nothing yet.
fn screen(session: &Session, height: usize) -> Vec<Line> {
    let screen = session.live.as_ref().and_then(|live| live.screen.as_deref()).filter(|_| is_fresh(session));
    let lines: Vec<_> = screen.unwrap_or_default().trim_end().lines().collect();
    lines[lines.len().saturating_sub(height)..].iter().map(|line| Line::new(DIM, format!(" {line}"))).collect()
}

/// What a waiting agent asks, and the answers that it offers: on a line each if they fit `height`, else on one.
fn question(session: &Session, width: usize, height: usize) -> Vec<Line> {
    let Some(live) = session.live.as_ref().filter(|_| session.state == State::Waiting) else { return Vec::new() };
    let asked = live.question.iter().flat_map(|question| wrapped(question, width.saturating_sub(4)));
    let mut lines: Vec<_> = asked.take(height.saturating_sub(1)).map(|line| Line::new(YELLOW.bold(), line)).collect();
    let choice = |(number, choice): (usize, &String)| {
        Line::new(YELLOW, format!("{}. ", number + 1)).add(PLAIN, one_line(choice))
    };
    let choices: Vec<_> = live.choices.iter().enumerate().map(choice).collect();
    if lines.len() + choices.len() <= height {
        lines.extend(choices);
    } else {
        let total = |longest: usize| choices.iter().map(|choice| choice.width().min(longest) + 2).sum::<usize>();
        let longest = (0..width).rev().find(|&longest| total(longest) + 3 <= width).unwrap_or(0);
        lines.push(join(choices.iter().map(|choice| choice.clone().cut(longest).add(PLAIN, "  "))));
    }
    lines.into_iter().map(|line| join([Line::new(YELLOW, " ┃ "), line])).collect()
}
