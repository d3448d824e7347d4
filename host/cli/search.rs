//! `agents search`

use anyhow::Result;

use super::console::say;
use super::{Context, missing};
use crate::model::text::counted;
use crate::query::History;
use crate::query::search::{Hit, Match, Pattern, SearchRequest};
use crate::render::styled::{BOLD, DIM, Line, PLAIN, RED, agent_style};
use crate::render::words;

/// How many sessions are shown on a terminal, where the user set no limit.
const SESSIONS: usize = 20;

/// How many matches of each are shown.
const MATCHES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The words that must all occur, in any case
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    #[command(flatten)]
    request: SearchRequest,
}

pub fn run(Args { words, mut request }: Args, context: &mut Context) -> Result<()> {
    let (console, json) = (context.console, context.json);
    let stops_early = console.is_terminal && !json && request.filter.limit.is_none();
    (request.text, request.filter.limit) =
        (words.join(" "), request.filter.limit.or(stops_early.then_some(SESSIONS + 1)));
    // A mistake is told before a first scan, and not after it.
    Pattern::new(&request.text, request.regex)?;
    let hits = context.ask(&request)?;
    let shown = if stops_early { hits.len().min(SESSIONS) } else { hits.len() };
    if json {
        console.json(&hits)?;
    } else {
        let lines =
            context.describe(|history| Vec::from_iter(hits[..shown].iter().flat_map(|hit| describe(hit, history))))?;
        console.lines(lines.into_iter().skip(1).map(|line| line.cut(console.width)))?;
    }
    if hits.len() > shown {
        say("\n… and more; --limit N searches further back");
    }
    if hits.is_empty() { missing::explain_nothing(context, "No session contains that.") } else { Ok(()) }
}

fn describe(Hit { session, matches }: &Hit, history: &History) -> Vec<Line> {
    let age = session.updated_at.map(|time| words::age(time, history.env.now())).unwrap_or_default();
    let heading = Line::new(PLAIN, history.short_id(session))
        .add(agent_style(&session.agent), format!("  {}", session.agent))
        .add(DIM, format!("  {age}  {}  ", words::project_name(session)))
        .add(BOLD, words::title(session));
    let mut lines = vec![Line::default(), heading];
    for found in matches.iter().take(MATCHES) {
        let subagent = (found.id != session.id).then(|| history.indexed(&found.id)).flatten();
        let place = subagent.map(|subagent| format!("sub-agent {} ", history.short_id(&subagent))).unwrap_or_default();
        lines.push(highlight(Line::new(DIM, format!("  {place}#{} {:8} ", found.turn, found.kind.label())), found));
    }
    lines.extend(
        (matches.len() > MATCHES)
            .then(|| Line::new(DIM, format!("  and {}", counted(matches.len() - MATCHES, "more place")))),
    );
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
