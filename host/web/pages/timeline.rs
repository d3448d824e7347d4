//! The sessions of one project, or of all, in one line of time across agents.

use anyhow::Result;
use jiff::civil::Date;
use maud::{Markup, html};

use super::layout::{Kind, Page};
use super::listing;
use crate::model::project;
use crate::model::session::Session;
use crate::model::text::counted;
use crate::query::{History, ListRequest, Order, Project, Request};
use crate::web::parameters::{Parameters, cut};
use crate::web::parts;

const ROWS: usize = 100;

pub fn of_all(history: &History, parameters: &Parameters) -> Result<Page> {
    let content = html! {
        h1 { "Sessions" }
        (timeline(history, parameters, true, parameters.request()?)?)
    };
    Ok(Page::new(Kind::Sessions, "Sessions", content))
}

pub fn of_project(history: &History, encoded_path: &str, parameters: &Parameters) -> Result<Page> {
    let path = Project::decode(encoded_path)?;
    let name = project::label(path.as_deref());
    let content = html! {
        nav.trail aria-label="Breadcrumbs" { a href="/projects" { "Projects" } }
        h1 { (name) }
        @if let Some(path) = &path {
            @let only_here = parameters.filters(&[("project", path), ("exact", "true")]);
            p.lead.facts {
                span { (history.env.abbreviate(path)) }
                a href={ "/search" (only_here) } { "Search here" }
                a href={ "/usage" (only_here) } { "Usage" }
            }
        }
        (timeline(history, parameters, false, parameters.request::<ListRequest>()?.within(path.as_deref(), history)?)?)
    };
    Ok(Page::new(Kind::Projects, name, content))
}

fn timeline(
    history: &History,
    parameters: &Parameters,
    shows_projects: bool,
    mut request: ListRequest,
) -> Result<Markup> {
    let (range, chosen) = (parameters.range(ROWS)?, std::mem::take(&mut request.filter.agents));
    // The other agents are counted too, so that they can be offered.
    let agents = request.tally(history)?;
    let total: usize =
        agents.iter().filter(|(id, _)| chosen.is_empty() || chosen.contains(id)).map(|(_, count)| count).sum();
    (request.filter.agents, request.filter.limit) = (chosen, Some(range.end));
    let (sessions, zone) =
        (if total == 0 { Vec::new() } else { cut(request.answer(history)?, &range) }, history.env.zone());

    let day = |session: &Session| session.updated_at.map(|time| time.local(&zone).date());
    let options = agents.keys().map(|id| (id.as_str(), listing::agent(history, id)));
    Ok(html! {
        div.toolbar {
            (listing::choices(parameters, "agent", [("", html! { "All agents" })].into_iter().chain(options)))
            (listing::spans(parameters))
            (listing::choices(parameters, "sort", [("", html! { "Newest" }), ("cost", html! { "Costliest" })]))
        }
        @if total == 0 { (listing::nothing_found(history)) }
        @if request.sort == Order::Updated {
            @for of_day in sessions.chunk_by(|a, b| day(a) == day(b)) {
                h2.section { (day_name(day(&of_day[0]), history.env.now().local(&zone).date())) }
                div.rows { @for session in of_day { (listing::row(session, shows_projects, parts::clock, history.env)) } }
            }
        } @else if !sessions.is_empty() {
            div.rows { @for session in &sessions { (listing::row(session, shows_projects, parts::age, history.env)) } }
        }
        (listing::paging_by(parameters, &range, total > range.end, if request.sort == Order::Cost { ["← Costlier", "Cheaper →"] } else { listing::BY_AGE }))
        p.note {
            (counted(total, "session")) " · "
            @if request.subagents {
                a href=(parameters.with("subagents", "")) { "Hide sub-agents" }
            } @else {
                a href=(parameters.with("subagents", "true")) { "Show sub-agents" }
            }
        }
    })
}

fn day_name(day: Option<Date>, today: Date) -> String {
    match day {
        None => "Undated".to_owned(),
        Some(day) if day == today => "Today".to_owned(),
        Some(day) if today.yesterday().ok() == Some(day) => "Yesterday".to_owned(),
        Some(day) if day.year() == today.year() => day.strftime("%A, %-d %B").to_string(),
        Some(day) => day.strftime("%-d %B %Y").to_string(),
    }
}
