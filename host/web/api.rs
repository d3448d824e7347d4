//! The JSON API. A route gives what its command gives under `--json`.

use std::sync::Arc;

use crate::render::brief::brief;
use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Serialize;
use serde_json::json;

use super::failure::Failure;
use super::parameters::{Parameters, Segments, cut};
use crate::model::transcript::Transcript;
use crate::query::blame::BlameRequest;
use crate::query::pool::Pool;
use crate::query::recall::{self, RecallRequest};
use crate::query::search::SearchRequest;
use crate::query::usage::UsageRequest;
use crate::query::{
    History, LimitsRequest, ListRequest, Needs, Project, ProjectsRequest, QueryError, Request, RunningRequest,
};

const PAGING: &[&str] = &["offset", "limit"];
const FILTERS: &[&str] = &["agent", "machine", "branch", "since", "until"];
const PROJECT: &[&str] = &["project"];
const LISTING: &[&str] = &["state", "subagents", "sort"];

type Answer = Result<Response, Failure>;
type Hosts = State<Arc<Pool>>;

pub fn routes() -> Router<Arc<Pool>> {
    Router::new()
        .route("/api/projects", get(projects))
        .route("/api/projects/{project}/sessions", get(sessions_of_project))
        .route("/api/projects/{project}/sessions/{id}", get(session_of_project))
        .route("/api/sessions", get(sessions))
        .route("/api/sessions/{id}", get(session))
        .route("/api/sessions/{id}/handoff", get(handoff))
        .route("/api/search", get(search))
        .route("/api/recall", get(recall))
        .route("/api/blame", get(blame))
        .route("/api/usage", get(usage))
        .route("/api/limits", get(limits))
        .route("/api/live", get(live))
}

async fn projects(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[FILTERS, PROJECT, PAGING])?;
    rows(hosts, parameters.request::<ProjectsRequest>()?, &parameters).await
}

async fn sessions(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[FILTERS, PROJECT, LISTING, PAGING])?;
    let mut request: ListRequest = parameters.request()?;
    request.filter.limit = Some(parameters.range(usize::MAX)?.end);
    rows(hosts, request, &parameters).await
}

async fn sessions_of_project(hosts: Hosts, Segments(project): Segments<String>, parameters: Parameters) -> Answer {
    parameters.allow(&[FILTERS, LISTING, PAGING])?;
    let (path, mut request) = (Project::decode(&project)?, parameters.request::<ListRequest>()?);
    // Whether there is such a project does not depend on the agents that are asked for.
    let needs = Needs { folder: path.clone(), ..Needs::everything() };
    let range = parameters.range(usize::MAX)?;
    request.filter.limit = Some(range.end);
    answer(hosts, needs, move |history| {
        Ok(cut(request.clone().within(path.as_deref(), history)?.answer(history)?, &range))
    })
    .await
}

async fn session(hosts: Hosts, Segments(id): Segments<String>, parameters: Parameters) -> Answer {
    answer(hosts, Needs::session(&id), move |history| transcript(history, &id, &parameters)).await
}

async fn handoff(hosts: Hosts, Segments(id): Segments<String>, parameters: Parameters) -> Answer {
    parameters.allow(&[])?;
    answer(hosts, Needs::session(&id), move |history| {
        Ok(json!({"brief": brief(&history.handoff(&id)?, &history.env.zone())}))
    })
    .await
}

async fn session_of_project(
    hosts: Hosts,
    Segments((project, id)): Segments<(String, String)>,
    parameters: Parameters,
) -> Answer {
    let path = Project::decode(&project)?;
    answer(hosts, Needs::session(&id), move |history| match transcript(history, &id, &parameters)? {
        found if found.session.is_of_project(path.as_deref()) => Ok(found),
        found => Err(QueryError::NotFound(format!("{} is not in this project", found.session.id)).into()),
    })
    .await
}

async fn search(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["q", "regex", "phrase", "in"], FILTERS, PROJECT, PAGING])?;
    let mut request: SearchRequest = parameters.request()?;
    request.filter.limit = Some(parameters.range(usize::MAX)?.end);
    rows(hosts, request, &parameters).await
}

async fn recall(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["q"], FILTERS, PROJECT, PAGING])?;
    let (mut request, range): (RecallRequest, _) = (parameters.request()?, parameters.range(recall::USUAL_LIMIT)?);
    request.filter.limit = Some(range.end);
    rows(hosts, request, &parameters).await
}

async fn blame(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["file", "line"], FILTERS, PROJECT, PAGING])?;
    rows(hosts, parameters.request::<BlameRequest>()?, &parameters).await
}

async fn usage(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["by", "limit"], FILTERS, PROJECT])?;
    let mut request: UsageRequest = parameters.request()?;
    request.filter.limit = parameters.number("limit")?;
    let needs = request.needs(&hosts.settings.env);
    answer(hosts, needs, move |history| Ok(request.answer(history)?.rows)).await
}

async fn limits(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["agent"], PAGING])?;
    rows(hosts, parameters.request::<LimitsRequest>()?, &parameters).await
}

async fn live(hosts: Hosts, parameters: Parameters) -> Answer {
    parameters.allow(&[&["agent", "machine", "branch", "state"], PROJECT, PAGING])?;
    rows(hosts, parameters.request::<RunningRequest>()?, &parameters).await
}

fn transcript(history: &History, id: &str, parameters: &Parameters) -> Result<Transcript> {
    parameters.allow(&[PAGING])?;
    let range = parameters.range(usize::MAX)?;
    let (session, pages) = history.pages(id)?;
    Ok(Transcript { session, turns: pages.turns.iter().take(range.end).skip(range.start).cloned().collect() })
}

/// The page of a request's answer that `offset` and `limit` ask for.
async fn rows<T: Serialize>(
    hosts: Hosts,
    request: impl Request<Answer = Vec<T>> + Send + 'static,
    parameters: &Parameters,
) -> Answer {
    let (needs, range) = (request.needs(&hosts.settings.env), parameters.range(usize::MAX)?);
    answer(hosts, needs, move |history| Ok(cut(request.answer(history)?, &range))).await
}

async fn answer<T: Serialize>(
    State(pool): Hosts,
    needs: Needs,
    question: impl Fn(&History) -> Result<T> + Send + 'static,
) -> Answer {
    let answer = pool.clone().read(needs, move |history| Ok(serde_json::to_vec(&question(history)?)?)).await?;
    pool.report(answer.warnings);
    Ok(([(CONTENT_TYPE, "application/json")], answer.result?).into_response())
}
