//! Projects, merged across agents.

use anyhow::Result;
use maud::html;

use super::layout::{Kind, Page};
use super::listing;
use crate::model::text::counted;
use crate::query::Host;
use crate::web::parameters::Parameters;
use crate::web::{address, parts};

pub fn page(host: &mut Host, parameters: &Parameters) -> Result<Page> {
    let projects = host.projects(&parameters.filter(&host.settings.env)?)?;
    let (env, zone) = (&host.settings.env, host.settings.env.zone());
    let sessions = projects.iter().map(|project| project.sessions).sum();
    let content = html! {
        h1 { "Projects" }
        p.lead { (counted(sessions, "session")) " in " (counted(projects.len(), "project")) }
        @if projects.is_empty() { (listing::nothing_found()) }
        div.rows {
            @for project in &projects {
                a.row href=(address::project(project.path.as_deref())) {
                    span.title {
                        span.text { (project.name) }
                        @if let Some(path) = &project.path { span.path { (env.abbreviate(path)) } }
                        (parts::state(project.state))
                    }
                    span.when { @if let Some(time) = project.updated_at { (parts::age(time, &zone)) } }
                    span.facts {
                        span { (counted(project.sessions, "session")) }
                        span.minor { (parts::tokens(&project.usage)) }
                        @for id in &project.agents { (listing::agent(host, id)) }
                    }
                }
            }
        }
    };
    Ok(Page::new(Kind::Projects, "Projects", content))
}
