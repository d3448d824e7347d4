//! Projects, merged across agents.

use anyhow::Result;
use maud::html;

use super::layout::{Kind, Page};
use super::listing;
use crate::model::text::counted;
use crate::query::{History, ProjectsRequest, Request};
use crate::web::parameters::Parameters;
use crate::web::{address, parts};

pub fn page(history: &History, parameters: &Parameters) -> Result<Page> {
    let projects = parameters.request::<ProjectsRequest>()?.answer(history)?;
    let env = history.env;
    let sessions = projects.iter().map(|project| project.sessions).sum();
    let content = html! {
        h1 { "Projects" }
        p.lead { (counted(sessions, "session")) " in " (counted(projects.len(), "project")) }
        @if projects.is_empty() { (listing::nothing_found(history)) }
        div.rows {
            @for project in &projects {
                a.row href=(address::project(project.path.as_deref())) {
                    span.title {
                        span.text { (project.name) }
                        @if let Some(path) = &project.path { span.path { (env.abbreviate(path)) } }
                        (parts::state(project.state))
                    }
                    span.when { @if let Some(time) = project.updated_at { (parts::age(time, env)) } }
                    span.facts {
                        span { (counted(project.sessions, "session")) }
                        span.minor { (parts::tokens(&project.usage)) }
                        @for id in &project.agents { (listing::agent(history, id)) }
                    }
                }
            }
        }
    };
    Ok(Page::new(Kind::Projects, "Projects", content))
}
