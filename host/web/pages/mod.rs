//! The pages, one to a file. Each works without its script, which keeps it current and adds keys.

mod chart;
mod layout;
mod listing;
mod live;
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
use super::pool::Pool;
use crate::query::Host;
use crate::render::words;
use layout::{Kind, Page};

pub fn routes() -> Router<Arc<Pool>> {
    Router::new()
        .route("/", page(live::page))
        .route("/projects", page(projects::page))
        .route("/projects/{project}", page_of(timeline::of_project))
        .route("/sessions", page(timeline::of_all))
        .route("/sessions/{id}", page_of(session::page))
        .route("/search", page(search::page))
        .route("/usage", page(usage::page))
}

pub fn failure(failure: &Failure) -> Html<String> {
    let title = failure.status.canonical_reason().unwrap_or("Error");
    let content = html! { h1 { (title) } p.empty { (failure.message) } };
    Page::new(Kind::Failure, title, content).render(&[])
}

fn page(make: fn(&mut Host, &Parameters) -> Result<Page>) -> MethodRouter<Arc<Pool>> {
    get(move |State(pool), parameters: Parameters| render(pool, move |host| make(host, &parameters)))
}

/// A page about the one thing that its path names.
fn page_of(make: fn(&mut Host, &str, &Parameters) -> Result<Page>) -> MethodRouter<Arc<Pool>> {
    get(move |State(pool), Segments::<String>(name), parameters: Parameters| {
        render(pool, move |host| make(host, &name, &parameters))
    })
}

async fn render(
    pool: Arc<Pool>,
    make: impl FnOnce(&mut Host) -> Result<Page> + Send + 'static,
) -> Result<Html<String>, Failure> {
    let work = move |host: &mut Host| {
        let (page, warnings) = (make(host)?, host.take_warnings());
        Ok(page.render(&warnings.iter().map(|warning| words::warning(warning, &host.settings.env)).collect::<Vec<_>>()))
    };
    Ok(pool.ask(work).await?)
}
