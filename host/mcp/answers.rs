//! Each tool's request, and its answer in few words.

use std::fmt::Write;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::page::Page;
use super::transcript;
use crate::config::Environment;
use crate::model::session::Session;
use crate::model::text::{abridged, counted, one_line};
use crate::query::blame::{BlameRequest, Blamed};
use crate::query::recall::RecallRequest;
use crate::query::search::{Hit, SearchRequest};
use crate::query::usage::{UsageRequest, UsageRow};
use crate::query::{History, ListRequest, Needs, Request, ShowRequest};
use crate::redact::Redacted;
use crate::refresh::Silent;
use crate::render::{live, words};

/// How many sessions are given where no limit is: of those found, and of those listed.
const FOUND: usize = 8;
const LISTED: usize = 20;

const MATCHES: usize = 3;

/// How many characters of a prompt and of a patch stand with an edit.
const EDIT: (usize, usize) = (300, 600);

const TO_READ: &str = "To read one, call `show` with its id and a turn.";

/// As [`Tool::check`](super::tools::Tool::check) passed them.
pub struct Arguments(pub Map<String, Value>);

/// What must be refreshed, and the question to ask then.
pub type Prepared = (Needs, Box<dyn Fn(&History) -> Result<Page> + Send>);

impl Arguments {
    fn number(&self, name: &str) -> Option<usize> {
        Some(self.0.get(name)?.as_u64()? as usize)
    }

    /// The request, for one more than the page; and the page's offset and limit.
    fn paged<R: DeserializeOwned>(mut self, usual: usize) -> Result<(R, (usize, usize))> {
        let (offset, limit) = (self.number("offset").unwrap_or(0), self.number("limit").unwrap_or(usual));
        self.0.insert("limit".to_owned(), (offset + limit + 1).into());
        // Nothing else has been left unchecked.
        Ok((serde_json::from_value(self.0.into()).context("`since` is wrong")?, (offset, limit)))
    }
}

fn prepared(needs: Needs, question: impl Fn(&History) -> Result<Page> + Send + 'static) -> Result<Prepared> {
    Ok((needs, Box::new(question)))
}

pub fn recall(arguments: Arguments, env: &Environment) -> Result<Prepared> {
    let (request, range): (RecallRequest, _) = arguments.paged(FOUND)?;
    prepared(request.needs(env), move |history| {
        let hits = request.answer(history)?.into_iter().map(|it| Hit { session: it.session, matches: it.matches });
        let items = hits.skip(range.0).map(|hit| found(&Redacted::new(hit), history.env)).collect();
        Ok(Page::of_list(items, range, "No session has any of those words. Try others.", TO_READ))
    })
}

pub fn search(arguments: Arguments, env: &Environment) -> Result<Prepared> {
    let (request, range): (SearchRequest, _) = arguments.paged(FOUND)?;
    let request = SearchRequest { is_screened: true, ..request };
    prepared(request.needs(env), move |history| {
        let items =
            request.answer(history)?.into_iter().skip(range.0).map(|hit| found(&Redacted::new(hit), history.env));
        Ok(Page::of_list(items.collect(), range, "No session contains that. `recall` needs no exact words.", TO_READ))
    })
}

pub fn list(arguments: Arguments, env: &Environment) -> Result<Prepared> {
    let (request, range): (ListRequest, _) = arguments.paged(LISTED)?;
    prepared(request.needs(env), move |history| {
        let items =
            request.answer(history)?.into_iter().skip(range.0).map(|it| heading(&Redacted::new(it), history.env));
        Ok(Page::of_list(items.collect(), range, "There is no such session.", TO_READ))
    })
}

pub fn ps(arguments: Arguments, env: &Environment) -> Result<Prepared> {
    use crate::model::live::State::{Ready, Waiting, Working};
    let (request, range): (ListRequest, _) = arguments.paged(LISTED)?;
    let request = ListRequest { states: vec![Waiting, Working, Ready], ..request };
    prepared(Needs { history: false, ..request.needs(env) }, move |history| {
        let describe = |session: Redacted<Session>| {
            let doing = live::doing(&session).map(|doing| format!("  {}\n", abridged(&doing, 300)));
            heading(&session, history.env) + &doing.unwrap_or_default()
        };
        let items = request.answer(history)?.into_iter().skip(range.0).map(Redacted::new).map(describe);
        Ok(Page::of_list(items.collect(), range, "No agent is running.", TO_READ))
    })
}

pub fn show(arguments: Arguments, _: &Environment) -> Result<Prepared> {
    let id = arguments.0.get("id").and_then(Value::as_str).unwrap_or_default().trim().to_owned();
    let [turn, limit, offset] = ["turn", "limit", "offset"].map(|name| arguments.number(name));
    prepared(Needs::session(&id), move |history| {
        let transcript = Redacted::new(ShowRequest { id: id.clone() }.answer(history)?);
        transcript::page(
            &transcript,
            heading(&transcript.session, history.env),
            turn.unwrap_or(1).max(1),
            limit,
            offset.unwrap_or(0),
        )
    })
}

pub fn blame(arguments: Arguments, env: &Environment) -> Result<Prepared> {
    let (mut request, (offset, _)): (BlameRequest, _) = arguments.paged(0)?;
    request.filter.limit = None;
    if request.line.is_none() {
        let place = request.file.to_string_lossy().into_owned();
        request = request.at(&place, env);
    }
    prepared(request.needs(env), move |history| {
        let (blame, mut items) = (request.answer_with(history, &Silent)?, Vec::new());
        let nothing = words::no_blame(&request, &blame, history.env);
        for blamed in blame.sessions.into_iter().map(Redacted::<Blamed>::new) {
            for (place, edit) in blamed.edits.iter().rev().enumerate() {
                let mut item = if place == 0 || items.len() == offset {
                    heading(&blamed.session, history.env)
                } else {
                    String::new()
                };
                let prompt = one_line(edit.prompt.as_deref().unwrap_or_default());
                writeln!(
                    item,
                    "  {}, asked: {}",
                    turn_of(&blamed.session, &edit.id, edit.turn),
                    abridged(&prompt, EDIT.0)
                )?;
                items.push(
                    item + &abridged(&edit.patch, EDIT.1)
                        .lines()
                        .map(|line| format!("    {line}\n"))
                        .collect::<String>(),
                );
            }
        }
        Ok(Page::of_list(items.into_iter().skip(offset).collect(), (offset, usize::MAX), &nothing, TO_READ))
    })
}

pub fn usage(arguments: Arguments, env: &Environment) -> Result<Prepared> {
    let (mut request, (offset, _)): (UsageRequest, _) = arguments.paged(0)?;
    request.filter.limit = None;
    prepared(request.needs(env), move |history| {
        let mut report = request.answer(history)?;
        if request.keys()[0].is_period() {
            report.rows.reverse();
        }
        let describe = |row: &UsageRow| {
            let (usage, key) = (&row.usage, one_line(&row.key));
            let counts = format!(
                "{} in, {} out, {} cache read, {} cache write",
                usage.input, usage.output, usage.cache_read, usage.cache_write
            );
            format!("{}: {}; {counts}\n", abridged(&key, 300), words::cost(row))
        };
        let items = report.rows.iter().skip(offset).map(describe).collect();
        Ok(Page::of_list(items, (offset, usize::MAX), "There is no usage.", &describe(&report.total)))
    })
}

/// The session must have been redacted.
fn heading(session: &Session, env: &Environment) -> String {
    let facts = [
        session.updated_at.map(|time| words::moment(time, &env.zone())),
        Some(words::project_name(session)),
        session.git_branch.clone(),
        Some(counted(session.prompts as usize, "prompt")),
        session.live.is_some().then(|| live::state(session).paint(false)),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    format!("{} ({}): {}\n", session.id, abridged(&facts, 200), abridged(words::title(session), 140))
}

fn found(hit: &Redacted<Hit>, env: &Environment) -> String {
    let lines = hit.matches.iter().take(MATCHES).map(|found| {
        format!("  {} {}: {}\n", turn_of(&hit.session, &found.id, found.turn), found.kind.label(), found.excerpt)
    });
    heading(&hit.session, env) + &lines.collect::<String>()
}

fn turn_of(session: &Session, id: &str, turn: usize) -> String {
    if id == session.id { format!("turn {turn}") } else { format!("sub-agent {id} turn {turn}") }
}
