//! `agents search`

use anyhow::Result;

use super::console::say;
use super::filters::Filters;
use super::{Context, missing};
use crate::model::text::counted;
use crate::model::time::Time;
use crate::query::search::{Hit, Match, Pattern};
use crate::query::{Filter, Host};
use crate::render::styled::{BOLD, DIM, Line, PLAIN, RED, agent_style};
use crate::render::words;

/// How many sessions are shown on a terminal, where the user set no limit.
const SESSIONS: usize = 20;

/// How many matches of each are shown.
const MATCHES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The words that must all occur, in any case
    #[arg(required = true)]
    text: Vec<String>,
    /// Take the text as one regular expression
    #[arg(long)]
    regex: bool,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let pattern = Pattern::new(&args.text.join(" "), args.regex)?;
    let filter = args.filters.resolve(&context.env);
    let (console, json) = (context.console, context.json);
    let stops_early = console.is_terminal && !json && filter.limit.is_none();
    let host = context.host()?;
    let hits =
        host.search(&pattern, &Filter { limit: filter.limit.or(stops_early.then_some(SESSIONS + 1)), ..filter })?;
    let shown = if stops_early { hits.len().min(SESSIONS) } else { hits.len() };
    if json {
        console.json(&hits)?;
    } else {
        let lines = hits[..shown].iter().flat_map(|hit| describe(hit, host)).skip(1);
        console.lines(lines.map(|line| line.cut(console.width)))?;
    }
    if hits.len() > shown {
        say("\n… and more; --limit N searches further back");
    }
    if hits.is_empty() { missing::explain_nothing(context, "No session contains that.") } else { Ok(()) }
}

fn describe(Hit { session, matches }: &Hit, host: &Host) -> Vec<Line> {
    let age = session.updated_at.map(|time| words::age(time, Time::now())).unwrap_or_default();
    let heading = Line::new(PLAIN, host.short_id(session))
        .add(agent_style(&session.agent), format!("  {}", session.agent))
        .add(DIM, format!("  {age}  {}  ", words::project_name(session)))
        .add(BOLD, words::title(session));
    let mut lines = vec![Line::default(), heading];
    for found in matches.iter().take(MATCHES) {
        let subagent = (found.id != session.id).then(|| host.indexed(&found.id)).flatten();
        let place = subagent.map(|subagent| format!("sub-agent {} ", host.short_id(&subagent))).unwrap_or_default();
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
