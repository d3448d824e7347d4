//! The JSON API. A route gives what its command gives under `--json`.

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Serialize;

use super::failure::Failure;
use super::parameters::{Parameters, Segments, cut};
use super::pool::Pool;
use crate::model::transcript::Transcript;
use crate::query::search::Pattern;
use crate::query::usage::By;
use crate::query::{Filter, Host, Mistake, Project};

const PAGING: &[&str] = &["offset", "limit"];
const FILTERS: &[&str] = &["agent", "since", "until"];
const PROJECT: &[&str] = &["project"];
const LISTING: &[&str] = &["state", "subagents"];

type Answer = Result<Response, Failure>;
type Hosts = State<Arc<Pool>>;

pub fn routes() -> Router<Arc<Pool>> {
    Router::new()
        .route("/api/projects", get(projects))
        .route("/api/projects/{project}/sessions", get(sessions_of_project))
        .route("/api/projects/{project}/sessions/{id}", get(session_of_project))
        .route("/api/sessions", get(sessions))
        .route("/api/sessions/{id}", get(session))
        .route("/api/search", get(search))
        .route("/api/usage", get(usage))
        .route("/api/live", get(live))
}

async fn projects(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[FILTERS, PROJECT, PAGING])?;
    rows(hosts, parameters, Host::projects).await
}

async fn sessions(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[FILTERS, PROJECT, LISTING, PAGING])?;
    rows(hosts, parameters, Host::sessions).await
}

async fn sessions_of_project(hosts: Hosts, Segments(project): Segments<String>, parameters: Parameters) -> Answer {
    parameters.allow(&[FILTERS, LISTING, PAGING])?;
    let path = Project::decode(&project)?;
    rows(hosts, parameters, move |host, filter| host.project_sessions(path.as_deref(), filter)).await
}

async fn session(hosts: Hosts, Segments(id): Segments<String>, parameters: Parameters) -> Answer {
    answer(hosts, move |host| transcript(host, &id, &parameters)).await
}

async fn session_of_project(
    hosts: Hosts,
    Segments((project, id)): Segments<(String, String)>,
    parameters: Parameters,
) -> Answer {
    let path = Project::decode(&project)?;
    answer(hosts, move |host| match transcript(host, &id, &parameters)? {
        found if found.session.is_of_project(path.as_deref()) => Ok(found),
        found => Err(Mistake::NotFound(format!("{} is not in this project", found.session.id)).into()),
    })
    .await
}

async fn search(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["q", "regex"], FILTERS, PROJECT, PAGING])?;
    let (text, is_regex) = (parameters.text("q").unwrap_or_default().to_owned(), parameters.flag("regex")?);
    rows(hosts, parameters, move |host, filter| host.search(&Pattern::new(&text, is_regex)?, filter)).await
}

async fn usage(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["by", "limit"], FILTERS, PROJECT])?;
    let by: By = parameters.choices("by")?.pop().unwrap_or_default();
    rows(hosts, parameters, move |host, filter| Ok(host.usage(by, filter)?.rows)).await
}

async fn live(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["agent", "state"], PROJECT, PAGING])?;
    rows(hosts, parameters, Host::running).await
}

fn transcript(host: &mut Host, id: &str, parameters: &Parameters) -> Result<Transcript> {
    parameters.allow(&[PAGING])?;
    let range = parameters.range(usize::MAX)?;
    let Transcript { session, turns } = host.transcript(id)?;
    Ok(Transcript { session, turns: cut(turns, &range) })
}

async fn rows<T: Serialize>(
    hosts: Hosts,
    parameters: Parameters,
    question: impl FnOnce(&mut Host, &Filter) -> Result<Vec<T>> + Send + 'static,
) -> Answer {
    let range = parameters.range(usize::MAX)?;
    let limit = (range.end < usize::MAX).then_some(range.end);
    let filter = Filter { limit, ..parameters.filter(&hosts.settings.env)? };
    answer(hosts, move |host| Ok(cut(question(host, &filter)?, &range))).await
}

async fn answer<T: Serialize>(
    State(pool): Hosts,
    question: impl FnOnce(&mut Host) -> Result<T> + Send + 'static,
) -> Answer {
    let body = pool.ask(move |host| Ok(serde_json::to_vec(&question(host)?)?)).await?;
    Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
}
