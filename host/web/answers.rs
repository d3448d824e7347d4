//! The routes that type into agents. They exist only under `--allow-answers`, and the guard asks more of a POST.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;

use super::failure::Failure;
use super::parameters::Segments;
use crate::query::pool::Pool;
use crate::query::{AnswerRequest, Host, QueryError, Typed};

type Body<T> = Result<Json<T>, JsonRejection>;
type Outcome = Result<Json<Typed>, Failure>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Prompt {
    text: String,
}

pub fn routes() -> Router<Arc<Pool>> {
    Router::new().route("/api/sessions/{id}/answer", post(answer)).route("/api/sessions/{id}/send", post(send))
}

async fn answer(State(pool): State<Arc<Pool>>, Segments(id): Segments<String>, body: Body<AnswerRequest>) -> Outcome {
    let request = read(body)?;
    if request.question_id.is_none() {
        return Err(Failure::new(StatusCode::BAD_REQUEST, "send the `question_id` of the question that was shown"));
    }
    act(pool, move |host| host.answer(&id, &request)).await
}

async fn send(State(pool): State<Arc<Pool>>, Segments(id): Segments<String>, body: Body<Prompt>) -> Outcome {
    let Prompt { text } = read(body)?;
    act(pool, move |host| host.send(&id, &text)).await
}

fn read<T>(body: Body<T>) -> Result<T, Failure> {
    body.map(|Json(body)| body).map_err(|rejection| Failure::new(StatusCode::BAD_REQUEST, rejection.body_text()))
}

async fn act(pool: Arc<Pool>, action: impl FnOnce(&mut Host) -> Result<Typed> + Send + 'static) -> Outcome {
    pool.with_host(action).await?.map(Json).map_err(|error| match error.is::<QueryError>() {
        true => error.into(),
        false => Failure::new(StatusCode::CONFLICT, format!("{error:#}")),
    })
}
