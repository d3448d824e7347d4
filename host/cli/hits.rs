//! Sessions that were found, each above the places that it was found by.

use crate::model::session::Session;
use crate::model::text::counted;
use crate::query::History;
use crate::query::search::Match;
use crate::render::styled::{BOLD, DIM, Line, PLAIN, RED, agent_style};
use crate::render::words;

/// How many matches of a session are shown.
pub const MATCHES: usize = 3;

/// A blank line, and one that names the session.
pub fn heading(session: &Session, history: &History) -> Vec<Line> {
    let age = session.updated_at.map(|time| words::age(time, history.env.now())).unwrap_or_default();
    let heading = Line::new(PLAIN, history.short_id(session))
        .add(agent_style(&session.agent), format!("  {}", session.agent))
        .add(DIM, format!("  {age}  {}  ", words::machine_and_project(session)))
        .add(BOLD, words::title(session));
    vec![Line::default(), heading]
}

/// The start of a line about a turn of `id`, which is the session or one of its sub-agents.
pub fn place(session: &Session, id: &str, turn: usize, history: &History) -> Line {
    let subagent = (id != session.id).then(|| history.indexed(id)).flatten();
    let subagent = subagent.map(|subagent| format!("sub-agent {} ", history.short_id(&subagent))).unwrap_or_default();
    Line::new(DIM, format!("  {subagent}#{turn} "))
}

pub fn with_matches(session: &Session, matches: &[Match], history: &History) -> Vec<Line> {
    let mut lines = heading(session, history);
    for found in matches.iter().take(MATCHES) {
        let start = place(session, &found.id, found.turn, history).add(DIM, format!("{:8} ", found.kind.label()));
        lines.push(highlight(start, found));
    }
    let more = matches.len().saturating_sub(MATCHES);
    lines.extend((more > 0).then(|| Line::new(DIM, format!("  and {}", counted(more, "more place")))));
    lines
}

fn highlight(mut line: Line, Match { excerpt, ranges, .. }: &Match) -> Line {
    let mut done = 0;
    for &(start, end) in ranges {
        line = line.add(PLAIN, &excerpt[done..start]).add(RED.bold(), &excerpt[start..end]);
        done = end;
    }
    line.add(PLAIN, &excerpt[done..])
}
