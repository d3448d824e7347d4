//! Search, where each match leads to its turn.

use anyhow::Result;
use maud::{Markup, html};

use super::layout::{Kind, Page};
use super::listing;
use crate::model::text::counted;
use crate::query::search::{Hit, Match, Pattern, SearchRequest};
use crate::query::{History, Request};
use crate::web::parameters::{Parameters, cut};
use crate::web::{address, parts};

const HITS: usize = 20;

/// The other matches of a session are folded.
const MATCHES_SHOWN: usize = 3;

pub fn page(history: &History, parameters: &Parameters) -> Result<Page> {
    let (text, is_regex) = (parameters.text("q").unwrap_or_default(), parameters.flag("regex")?);
    let content = html! {
        h1 { "Search" }
        (form(history, parameters, text, is_regex))
        @match Pattern::new(text, is_regex) {
            _ if text.trim().is_empty() => p.empty { "Find the sessions that hold all of your words, in prompts, replies and tool calls." },
            Ok(_) => (results(history, parameters)?),
            Err(mistake) => pre.error role="alert" { (mistake) },
        }
    };
    Ok(Page::new(Kind::Search, if text.is_empty() { "Search" } else { text }, content))
}

fn form(history: &History, parameters: &Parameters, text: &str, is_regex: bool) -> Markup {
    html! {
        form.search action="/search" role="search" {
            input #query type="search" name="q" value=(text) aria-label="Words to find" autofocus[text.is_empty()];
            button { "Search" }
            div.facts {
                select name="agent" aria-label="Agent" {
                    option value="" { "All agents" }
                    @for adapter in &history.catalog.adapters {
                        option value=(adapter.id()) selected[parameters.text("agent") == Some(adapter.id())] {
                            (adapter.manifest.name)
                        }
                    }
                }
                label { input type="checkbox" name="regex" value="true" checked[is_regex]; "Regular expression" }
                @if let Some(path) = parameters.text("project") {
                    label { input type="checkbox" name="project" value=(path) checked; "Only in " (history.env.abbreviate(path)) }
                }
            }
        }
    }
}

fn results(history: &History, parameters: &Parameters) -> Result<Markup> {
    let range = parameters.range(HITS)?;
    let mut request: SearchRequest = parameters.request()?;
    request.filter.limit = Some(range.end.saturating_add(1));
    let hits = request.answer(history)?;
    let has_more = hits.len() > range.end;
    Ok(html! {
        @if hits.is_empty() { p.empty { "No session contains that." } }
        @for Hit { session, matches } in cut(hits, &range) {
            @let (shown, folded) = matches.split_at(matches.len().min(MATCHES_SHOWN));
            section.rows.hit {
                (listing::row(&session, true, parts::age, history.env))
                @for found in shown { (excerpt(found, &session.id)) }
                @if !folded.is_empty() {
                    details.fold.aside {
                        summary { (counted(folded.len(), "more place")) }
                        @for found in folded { (excerpt(found, &session.id)) }
                    }
                }
            }
        }
        (listing::paging(parameters, &range, has_more))
    })
}

fn excerpt(found: &Match, parent_id: &str) -> Markup {
    let Match { excerpt, ranges, .. } = found;
    let first = ranges.first().map_or("", |&(start, end)| &excerpt[start..end]);
    let gaps = [0].into_iter().chain(ranges.iter().map(|&(_, end)| end));
    html! {
        a.match href=(address::turn(&found.id, found.turn, first)) {
            span.place { @if found.id != parent_id { "sub-agent " } "#" (found.turn) " " (found.kind.label()) }
            span {
                @for (gap, &(start, end)) in gaps.zip(ranges) { (excerpt[gap..start]) mark { (excerpt[start..end]) } }
                (excerpt[ranges.last().map_or(0, |&(_, end)| end)..])
            }
        }
    }
}
