//! `agents status`

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::model::live::State;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::query::{LimitRow, LimitsRequest, Request, RunningRequest};
use crate::render::{gauges, live, words};

/// What a template can name besides the session's facts.
const COUNTED: [State; 3] = [State::Waiting, State::Working, State::Ready];

#[derive(clap::Args)]
pub struct Args {
    /// A folder of the project [default: the current folder]
    path: Option<PathBuf>,
    /// Choose among the sessions of all projects, by urgency first
    #[arg(long, conflicts_with = "path")]
    all: bool,
    /// The line to print, with names in braces
    #[arg(long, value_name = "TEMPLATE", default_value = "{agent} {status}{guess}", value_parser = parse, long_help = help())]
    format: Template,
    /// Keep the session's text from being taken for markup or commands by the program that shows it
    #[arg(long, value_name = "FOR")]
    escape: Option<Escape>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Escape {
    /// For a status line: `#` is doubled
    Tmux,
    /// For a shell that expands its prompt: dollar signs, backticks, backslashes, `%` and `!` become spaces
    Prompt,
}

#[derive(Clone)]
struct Template(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Text(String),
    Name(&'static str),
}

pub fn run(Args { path, all, format, escape }: Args, context: &mut Context) -> Result<()> {
    context.gives_notices = false;
    let (folder, everywhere, now) = (path.unwrap_or_default(), RunningRequest::default(), context.env.now());
    let (sessions, limits) = context.read(&everywhere.needs(&context.env), |history| {
        let sessions = if all { everywhere.answer(history)? } else { history.running_in_project(&folder) };
        Ok((sessions, LimitsRequest::default().answer(history)?))
    })?;
    let order = &context.host()?.settings.config.agent_order;
    let rank = |session: &Session| order.iter().position(|agent| *agent == session.agent).unwrap_or(order.len());
    let primary = sessions.iter().min_by_key(|session| {
        (all.then_some(session.state), rank(session), session.state, std::cmp::Reverse(session.updated_at))
    });
    if context.json {
        return Ok(context.console.json(&primary)?);
    }
    Ok(context.console.lines(
        primary.map(|primary| format.fill(|name| value(name, primary, &sessions, &limits, now), escape).into()),
    )?)
}

impl Template {
    fn fill(&self, value: impl Fn(&str) -> String, escape: Option<Escape>) -> String {
        let piece = |piece: &Piece| match (piece, escape) {
            (Piece::Text(text), _) => text.clone(),
            (Piece::Name(name), None) => value(name),
            (Piece::Name(name), Some(Escape::Tmux)) => value(name).replace('#', "##"),
            (Piece::Name(name), Some(Escape::Prompt)) => value(name).replace(['$', '`', '\\', '%', '!'], " "),
        };
        self.0.iter().map(piece).collect::<String>().trim_end().to_owned()
    }
}

fn value(name: &str, primary: &Session, all: &[Session], limits: &[LimitRow], now: Time) -> String {
    if let Some(&state) = COUNTED.iter().find(|state| state.name() == name) {
        return all.iter().filter(|session| session.state == state).count().to_string();
    }
    let since = primary.live.as_ref().and_then(|live| live.since);
    let limits = limits.iter().filter(|row| row.agent == primary.agent).map(|row| &row.limit);
    match name {
        "limit" => {
            limits.filter_map(|limit| limit.used_percent).reduce(f64::max).map(gauges::percent).unwrap_or_default()
        }
        "limits" => Vec::from_iter(limits.filter_map(gauges::reading)).join(" "),
        "for" => since.map(|since| words::age(since, now)).unwrap_or_default(),
        "status" => live::state_word(primary).to_owned(),
        _ => live::fact(primary, name),
    }
}

fn names() -> Vec<&'static str> {
    live::FACTS.into_iter().chain(["limit", "limits", "status", "for"]).chain(COUNTED.map(State::name)).collect()
}

fn help() -> String {
    format!(
        "The line to print, with names in braces: {}. `guess` is `?` or nothing, `limit` is the fullest of its agent's `limits`, `status` is `failed` after a failed \
         turn and otherwise the state, `for` is the time in this state, and the last three count the sessions in each state. Write {{{{ and }}}} for a brace",
        names().join(", ")
    )
}

fn parse(mut text: &str) -> Result<Template, String> {
    let mut pieces = Vec::new();
    while let Some(at) = text.find(['{', '}']) {
        let (before, brace, rest) = (&text[..at], &text[at..=at], &text[at + 1..]);
        pieces.push(Piece::Text(before.to_owned()));
        if let Some(rest) = rest.strip_prefix(brace) {
            pieces.push(Piece::Text(brace.to_owned()));
            text = rest;
            continue;
        }
        let closed = rest.split_once('}').filter(|_| brace == "{");
        let (name, rest) = closed.ok_or_else(|| format!("a `{brace}` stands alone; write it twice to print it"))?;
        let known = names().into_iter().find(|known| *known == name);
        pieces.push(Piece::Name(known.ok_or_else(|| format!("`{name}` is not one of {}", names().join(", ")))?));
        text = rest;
    }
    pieces.push(Piece::Text(text.to_owned()));
    Ok(Template(pieces))
}
