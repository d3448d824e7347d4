//! The sessions that changed a file, where each edit leads to its turn.

use anyhow::Result;
use maud::{Markup, html};

use super::layout::{Kind, Page};
use super::listing;
use crate::model::project;
use crate::model::text::{first_chars, one_line};
use crate::query::blame::{BlameRequest, Blamed, BlamedEdit};
use crate::query::{History, QueryError};
use crate::refresh::Silent;
use crate::render::words;
use crate::web::parameters::{Parameters, cut};
use crate::web::transcript::diff;
use crate::web::{address, parts};

const SESSIONS: usize = 20;

/// How much of a prompt stands beside its edit.
const PROMPT_CHARS: usize = 300;

pub fn page(history: &History, parameters: &Parameters) -> Result<Page> {
    let (request, env): (BlameRequest, _) = (parameters.request()?, history.env);
    let (path, is_named) = (request.path(env), parameters.text("file").is_some());
    let results = match is_named.then(|| results(history, parameters, &request)) {
        None => html! { p.empty { "Name a file, to see which sessions changed it." } },
        Some(Err(error)) if error.is::<QueryError>() => html! { p.empty role="alert" { (error) } },
        Some(results) => results?,
    };
    let title =
        if is_named { format!("Who changed {}", project::name(&path)) } else { "Who changed a file".to_owned() };
    let content = html! {
        h1 { (title) }
        form.search action="/blame" {
            input type="search" name="file" value=[is_named.then(|| env.abbreviate(&path))] aria-label="File" placeholder="File";
            input type="number" name="line" min="1" value=[request.line] aria-label="Line" placeholder="Line";
            button { "Blame" }
        }
        (results)
    };
    Ok(Page::new(Kind::Blame, &title, content))
}

fn results(history: &History, parameters: &Parameters, request: &BlameRequest) -> Result<Markup> {
    let (blame, range) = (request.answer_with(history, &Silent)?, parameters.range(SESSIONS)?);
    let has_more = blame.sessions.len() > range.end;
    Ok(html! {
        @if blame.sessions.is_empty() {
            p.empty {
                (words::no_blame(request, &blame, history.env))
                @for path in blame.namesakes.iter().take(words::NAMESAKES).filter(|_| !blame.was_changed) {
                    br; a href=(address::blame(path)) { (history.env.abbreviate(path)) }
                }
            }
        }
        @for Blamed { session, edits } in cut(blame.sessions, &range) {
            section.rows.hit {
                (listing::row(&session, true, parts::age, history.env))
                @for edit in &edits { (describe(edit, &session.id, request.line.is_some())) }
            }
        }
        (listing::paging(parameters, &range, has_more))
    })
}

fn describe(edit: &BlamedEdit, parent_id: &str, is_open: bool) -> Markup {
    html! {
        a.match href=(address::turn(&edit.id, edit.turn, [])) {
            span.place { @if edit.id != parent_id { "sub-agent " } "#" (edit.turn) }
            span { (first_chars(one_line(edit.prompt.as_deref().unwrap_or_default()), PROMPT_CHARS)) }
        }
        details.fold.tool.edit open[is_open] {
            summary { (diff::tally([edit.patch.as_str()].into_iter())) span.gist { (edit.path) } }
            div.inside { (diff::patch(&edit.patch)) }
        }
    }
}
