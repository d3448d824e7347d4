//! The pages, one to a file. Each works without its script, which keeps it current and adds keys.

mod blame;
mod chart;
mod controls;
mod layout;
mod listing;
mod live;
mod present;
mod projects;
mod search;
mod session;
mod timeline;
mod usage;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::response::Html;
use axum::routing::{MethodRouter, get};
use maud::html;

use super::failure::Failure;
use super::parameters::{Parameters, Segments};
use crate::query::pool::Pool;
use crate::query::{Filter, History, Needs, Project};
use crate::render::words;
use layout::{Kind, Page};

pub fn routes() -> Router<Arc<Pool>> {
    Router::new()
        .route("/", page(live::page))
        .route("/projects", page(projects::page))
        .route("/projects/{project}", page_of(timeline::of_project, in_project))
        .route("/sessions", page(timeline::of_all))
        .route("/sessions/{id}", page_of(session::page, Needs::session))
        .route("/sessions/{id}/present", page_of(present::page, Needs::session))
        .route("/search", page(search::exact))
        .route("/recall", page(search::ranked))
        .route("/blame", page(blame::page))
        .route("/usage", page(usage::page))
}

pub fn failure(failure: &Failure) -> Html<String> {
    let title = failure.status.canonical_reason().unwrap_or("Error");
    let content = html! { h1 { (title) } p.empty { (failure.message) } };
    Page::new(Kind::Failure, title, content).render(&[])
}

fn page(make: fn(&History, &Parameters) -> Result<Page>) -> MethodRouter<Arc<Pool>> {
    get(async move |State::<Arc<Pool>>(pool), parameters: Parameters| {
        // All agents, so that a page can offer those that are not chosen.
        let filter = Filter { project: parameters.text("project").map(Into::into), ..Filter::default() };
        let needs = Needs { folder: filter.folder(&pool.settings.env), ..Needs::everything() };
        render(pool, needs, move |history| make(history, &parameters)).await
    })
}

/// A page about the one thing that its path names.
fn page_of(make: fn(&History, &str, &Parameters) -> Result<Page>, needs: fn(&str) -> Needs) -> MethodRouter<Arc<Pool>> {
    get(move |State(pool), Segments::<String>(name), parameters: Parameters| {
        render(pool, needs(&name), move |history| make(history, &name, &parameters))
    })
}

fn in_project(encoded_path: &str) -> Needs {
    Needs { folder: Project::decode(encoded_path).ok().flatten(), ..Needs::everything() }
}

async fn render(
    pool: Arc<Pool>,
    needs: Needs,
    make: impl Fn(&History) -> Result<Page> + Send + 'static,
) -> Result<Html<String>, Failure> {
    let answer = pool.clone().read(needs, make).await?;
    let warnings = answer.warnings.iter().map(|warning| words::warning(warning, &pool.settings.env));
    Ok(answer.result?.render(&Vec::from_iter(warnings)))
}
