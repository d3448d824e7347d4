//! The sessions of one project, or of all, in one line of time across agents.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::civil::Date;
use maud::{Markup, html};

use super::layout::{Kind, Page};
use super::listing;
use crate::model::project;
use crate::model::session::Session;
use crate::model::text::counted;
use crate::query::{History, ListRequest, Project, Request};
use crate::web::parameters::{Parameters, cut};
use crate::web::{address, parts};

const ROWS: usize = 100;

pub fn of_all(history: &History, parameters: &Parameters) -> Result<Page> {
    let content = html! {
        h1 { "Sessions" }
        (timeline(history, parameters, true, |request| request.answer(history))?)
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
            @let only_here = address::query([("project", path.as_str())]);
            p.lead.facts {
                span { (history.env.abbreviate(path)) }
                a href={ "/search" (only_here) } { "Search here" }
                a href={ "/usage" (only_here) } { "Usage" }
            }
        }
        (timeline(history, parameters, false, |request| request.answer_in(path.as_deref(), history))?)
    };
    Ok(Page::new(Kind::Projects, name, content))
}

fn timeline(
    history: &History,
    parameters: &Parameters,
    shows_projects: bool,
    list: impl FnOnce(&ListRequest) -> Result<Vec<Session>>,
) -> Result<Markup> {
    let (mut request, range) = (parameters.request::<ListRequest>()?, parameters.range(ROWS)?);
    // The other agents are listed too, so that they can be offered.
    let chosen = std::mem::take(&mut request.filter.agents);
    let mut sessions = list(&request)?;
    let agents: BTreeSet<_> = sessions.iter().map(|session| session.agent.clone()).collect();
    sessions.retain(|session| chosen.is_empty() || chosen.contains(&session.agent));

    let (total, zone) = (sessions.len(), history.env.zone());
    let day = |session: &Session| session.updated_at.map(|time| time.local(&zone).date());
    let options = agents.iter().map(|id| (id.as_str(), listing::agent(history, id)));
    Ok(html! {
        div.toolbar {
            (listing::choices(parameters, "agent", [("", html! { "All agents" })].into_iter().chain(options)))
        }
        @if total == 0 { (listing::nothing_found()) }
        @for of_day in cut(sessions, &range).chunk_by(|a, b| day(a) == day(b)) {
            h2.section { (day_name(day(&of_day[0]), history.env.now().local(&zone).date())) }
            div.rows { @for session in of_day { (listing::row(session, shows_projects, parts::clock, history.env)) } }
        }
        (listing::paging(parameters, &range, total > range.end))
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
