//! Search, best first or by the exact words, where each match leads to its turn.

use std::collections::BTreeSet;

use anyhow::Result;
use maud::{Markup, html};

use super::layout::{Kind, Page};
use super::listing;
use crate::model::text::counted;
use crate::query::recall::{self, RecallRequest};
use crate::query::search::{Hit, Match, SearchRequest};
use crate::query::{History, Request};
use crate::web::parameters::{Parameters, cut};
use crate::web::{address, parts};

const HITS: usize = 20;

/// How many different texts a link has picked out.
const MARKS: usize = 12;

const KINDS: [(&str, &str); 6] = [
    ("title", "In titles"),
    ("prompt", "In prompts"),
    ("reply", "In replies"),
    ("thinking", "In thinking"),
    ("tool_input", "In tool input"),
    ("tool_output", "In tool output"),
];

const FIELDS: [(&str, &str, &str); 3] = [
    ("project", "Project", "A project's name, or a folder"),
    ("since", "Since", "Such as monday, 3d or 2026-12-25"),
    ("until", "Until", "Such as yesterday or 2026-12"),
];

/// The other matches of a session are folded.
const MATCHES_SHOWN: usize = 3;

pub fn ranked(history: &History, parameters: &Parameters) -> Result<Page> {
    let (text, range) = (parameters.text("q").unwrap_or_default(), parameters.range(HITS)?);
    let results = match recall::check(text).map_err(Into::into).and_then(|()| parameters.request::<RecallRequest>()) {
        _ if text.trim().is_empty() => {
            html! { p.empty { "Describe a session in your own words. The best answers come first." } }
        }
        Err(mistake) => html! { pre.error role="alert" { (mistake) } },
        Ok(mut request) => {
            request.filter.limit = Some(range.end.saturating_add(1));
            let hits = request.answer(history)?.into_iter().map(|it| Hit { session: it.session, matches: it.matches });
            let nothing = html! { "No session has any of those words. " a href=(other_way("/search", parameters)) { "Search for the exact text" } };
            results(history, parameters, hits.collect(), ["← Better", "More →"], nothing)?
        }
    };
    Ok(page(history, parameters, false, results))
}

pub fn exact(history: &History, parameters: &Parameters) -> Result<Page> {
    let (text, range) = (parameters.text("q").unwrap_or_default(), parameters.range(HITS)?);
    let request = parameters.request().map(|request| SearchRequest { has_quotes: true, ..request });
    let results = match request.and_then(|request| Ok((request.pattern()?, request))) {
        _ if text.trim().is_empty() => {
            html! { p.empty { "Find the sessions that hold all of your words, in titles, prompts, replies and tool calls. Quotes keep words together." } }
        }
        Err(mistake) => html! { pre.error role="alert" { (mistake) } },
        Ok((_, mut request)) => {
            request.filter.limit = Some(range.end.saturating_add(1));
            let nothing = html! { "No session contains that. " a href=(other_way("/recall", parameters)) { "Recall it without the exact words" } };
            results(history, parameters, request.answer(history)?, listing::BY_AGE, nothing)?
        }
    };
    Ok(page(history, parameters, true, results))
}

fn page(history: &History, parameters: &Parameters, is_exact: bool, results: Markup) -> Page {
    let text = parameters.text("q").unwrap_or_default();
    let content = html! { h1 { "Search" } (form(history, parameters, text, is_exact)) div #results { (results) } };
    Page::new(Kind::Search, if text.is_empty() { "Search" } else { text }, content)
}

fn other_way(path: &str, parameters: &Parameters) -> String {
    format!("{path}{}", parameters.with("regex", ""))
}

fn form(history: &History, parameters: &Parameters, text: &str, is_exact: bool) -> Markup {
    let (action, other, label) =
        if is_exact { ("/search", "/recall", "Best first") } else { ("/recall", "/search", "Exact words") };
    let is_regex = parameters.flag("regex").unwrap_or(false);
    html! {
        form.search action=(action) role="search" {
            input #query type="search" name="q" value=(text) aria-label="Words to find" autocomplete="off" autofocus[text.is_empty()];
            button { "Search" }
            button #other formaction=(other) title="Shift+Enter" { (label) }
            div.facts {
                select name="agent" aria-label="Agent" {
                    option value="" { "All agents" }
                    @for id in history.agents_with_sessions() {
                        option value=(id) selected[parameters.text("agent") == Some(&id)] { (history.agent_name(&id)) }
                    }
                }
                @if is_exact {
                    select name="in" aria-label="Kind of text" {
                        option value="" { "Anywhere" }
                        @for (kind, name) in KINDS { option value=(kind) selected[parameters.text("in") == Some(kind)] { (name) } }
                    }
                    label { input type="checkbox" name="regex" value="true" checked[is_regex]; "Regular expression" }
                }
                @for (name, label, example) in FIELDS {
                    label title=(example) { (label) input type="text" name=(name) value=[parameters.text(name)]; }
                }
                @for name in ["machine", "branch", "exact"] {
                    @if let Some(value) = parameters.text(name) {
                        label {
                            input type="checkbox" name=(name) value=(value) checked;
                            @if name == "exact" { "Not the projects below it" } @else { "Only the " (name) " " (value) }
                        }
                    }
                }
            }
        }
    }
}

/// `hits` are all up to this page's, and one more if there is one.
fn results(
    history: &History,
    parameters: &Parameters,
    hits: Vec<Hit>,
    ways: [&str; 2],
    nothing: Markup,
) -> Result<Markup> {
    let range = parameters.range(HITS)?;
    let has_more = hits.len() > range.end;
    Ok(html! {
        @if hits.is_empty() { p.empty { (nothing) } }
        @for Hit { session, matches } in cut(hits, &range) {
            @let (shown, folded) = matches.split_at(matches.len().min(MATCHES_SHOWN));
            @let marks = marks(&matches);
            section.rows.hit {
                (listing::row(&session, true, parts::age, history.env))
                @for found in shown { (excerpt(found, &session.id, &marks)) }
                @if !folded.is_empty() {
                    details.fold.aside {
                        summary { (counted(folded.len(), "more place")) }
                        @for found in folded { (excerpt(found, &session.id, &marks)) }
                    }
                }
            }
        }
        (listing::paging_by(parameters, &range, has_more, ways))
    })
}

/// Each text that matched anywhere in a session, to be picked out in whichever turn is opened.
fn marks(matches: &[Match]) -> BTreeSet<String> {
    let texts = matches
        .iter()
        .flat_map(|found| found.ranges.iter().map(|&(start, end)| found.excerpt[start..end].to_lowercase()));
    let mut marks = BTreeSet::new();
    texts.for_each(|text| marks.extend((marks.len() < MARKS).then_some(text)));
    marks
}

fn excerpt(found: &Match, parent_id: &str, marks: &BTreeSet<String>) -> Markup {
    let Match { excerpt, ranges, .. } = found;
    let gaps = [0].into_iter().chain(ranges.iter().map(|&(_, end)| end));
    html! {
        a.match href=(address::turn(&found.id, found.turn, marks.iter().map(String::as_str))) {
            span.place { @if found.id != parent_id { "sub-agent " } "#" (found.turn) " " (found.kind.label()) }
            span {
                @for (gap, &(start, end)) in gaps.zip(ranges) { (excerpt[gap..start]) mark { (excerpt[start..end]) } }
                (excerpt[ranges.last().map_or(0, |&(_, end)| end)..])
            }
        }
    }
}
