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
                (parts::machine(session))
                @if shows_project && session.project.is_some() { span { (words::project_name(session)) } }
                @if let Some(branch) = &session.git_branch { span.minor { "on " (branch) } }
                span { (counted(session.prompts as usize, "prompt")) }
                span.minor { (parts::tokens(&session.usage)) }
                (parts::cost(&session.cost))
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

/// For a home with no session at all, also where they are looked for and what to do.
pub fn nothing_found(history: &History) -> Markup {
    html! {
        @if history.agents_with_sessions().is_empty() {
            section #first-steps {
                p.lead { "There are no sessions yet. Start an agent in a terminal, and it appears here by itself." }
                ul {
                    li { "Is its data in an unusual place? Run " code { "agents serve --dir AGENT=PATH" } ". " code { "agents doctor" } " says what was found." }
                    li { "Do your agents run on another machine? Run " code { "agents remote add NAME ssh://HOST" } " and then " code { "agents sync" } "." }
                }
                details.fold.aside {
                    summary { "Where it looks" }
                    dl.relatives {
                        @for adapter in &history.catalog.adapters {
                            dt { (adapter.manifest.name) }
                            dd { (words::places(adapter, history.env).join(", ")) }
                        }
                    }
                }
            }
        } @else {
            p.empty { "No sessions match." }
        }
    }
}

/// Links to some usual spans of time, and to the one that is chosen if it is another.
pub fn spans(parameters: &Parameters) -> Markup {
    const SPANS: [(&str, &str); 5] =
        [("today", "Today"), ("7d", "7 days"), ("30d", "30 days"), ("90d", "90 days"), ("", "All time")];
    let other = parameters.text("since").filter(|since| SPANS.iter().all(|(usual, _)| usual != since));
    let usual = SPANS.map(|(value, label)| (value, html! { (label) }));
    choices(parameters, "since", other.map(|since| (since, html! { "Since " (since) })).into_iter().chain(usual))
}
