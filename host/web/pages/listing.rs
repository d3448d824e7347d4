//! What the pages that list things share: a session's row, choices, and the way to further rows.

use std::ops::Range;

use maud::{Markup, html};

use crate::config::Environment;
use crate::model::session::Session;
use crate::model::text::counted;
use crate::model::time::Time;
use crate::query::History;
use crate::render::words;
use crate::web::parameters::Parameters;
use crate::web::{address, parts};

pub fn row(
    session: &Session,
    shows_project: bool,
    when: fn(Time, &Environment) -> Markup,
    env: &Environment,
) -> Markup {
    html! {
        a.row href=(address::session(&session.id)) {
            span.title { span.text { (words::title(session)) } (parts::status(session)) }
            span.when { @if let Some(time) = session.updated_at { (when(time, env)) } }
            span.facts {
                (parts::agent(&session.agent, &session.agent_name))
                @if shows_project && session.project.is_some() { span { (words::project_name(session)) } }
                @if let Some(branch) = &session.git_branch { span.minor { "on " (branch) } }
                span { (counted(session.prompts as usize, "prompt")) }
                span.minor { (parts::tokens(&session.usage)) }
                (parts::badges(session))
            }
        }
    }
}

/// An agent by its id.
pub fn agent(history: &History, id: &str) -> Markup {
    parts::agent(id, &history.agent_name(id))
}

/// Links that set the parameter `name` to each value, where the empty one removes it.
pub fn choices<'a>(
    parameters: &Parameters,
    name: &str,
    options: impl IntoIterator<Item = (&'a str, Markup)>,
) -> Markup {
    html! {
        nav.options aria-label=(name) {
            @for (value, label) in options {
                @let is_current = parameters.text(name).unwrap_or_default() == value;
                a href=(parameters.with(name, value)) aria-current=[is_current.then_some("true")] { (label) }
            }
        }
    }
}

/// Links to the rows before and after `shown`.
pub fn paging(parameters: &Parameters, shown: &Range<usize>, has_more: bool) -> Markup {
    paging_by(parameters, shown, has_more, BY_AGE)
}

pub const BY_AGE: [&str; 2] = ["← Newer", "Older →"];

/// The same, with other words on the links.
pub fn paging_by(parameters: &Parameters, shown: &Range<usize>, has_more: bool, [back, on]: [&str; 2]) -> Markup {
    let from = |offset: usize| parameters.with("offset", &offset.to_string());
    html! {
        nav.paging aria-label="More" {
            @if shown.start > 0 { a.button rel="prev" href=(from(shown.start.saturating_sub(shown.len()))) { (back) } }
            @if has_more { a.button rel="next" href=(from(shown.end)) { (on) } }
        }
    }
}

pub fn nothing_found() -> Markup {
    html! { p.empty { "No sessions here. " code { "agents doctor" } " says where it looked." } }
}
