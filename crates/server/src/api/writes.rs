//! `POST /v1/writes`: one write, a stream of them, or signed envelopes.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chartgate_core::{Caller, Write};
use chartgate_gateway::Submission;
use serde::de::IgnoredAny;

use super::Route;
use super::bulk::{self, Format, NDJSON};
use crate::body::{JSON, unsupported, without_bom};
use crate::{App, Json, Problem, Result, auth, limits, media_type};

pub(crate) const WRITES: &str = "/v1/writes";
const JOSE: &str = "application/jose";

pub(super) fn routes() -> Vec<Route> {
    let handler = async |State(app): State<App>, request: Request| post_writes(&app, request).await;
    vec![
        Route::post(WRITES, handler, "Decide one write, or one write or signed envelope on each line")
            .takes("Write")
            .takes_as(NDJSON, "Write")
            .takes_as(JOSE, "string")
            .gives("Decision")
            .gives_as(NDJSON, "Decision/LineError"),
    ]
}

pub(crate) async fn post_writes(app: &App, request: Request) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let token = auth::token(&parts.headers)?;
    let media_type = media_type(&parts.headers);
    if let (Ok(JSON), Some(caller)) = (media_type.as_deref(), app.gateway().credentials().cached_caller(token)) {
        // The gateway checks the token again as it decides. Any other answer to a lapsed token must be 401 too.
        return match one(app, caller, body).await {
            Err(problem) if problem.status.is_client_error() => {
                Box::pin(app.authenticate(token)).await.and(Err(problem))
            }
            answer => answer,
        };
    }
    Box::pin(async {
        let caller = app.authenticate(token).await?;
        match media_type?.as_str() {
            JSON | "" => one(app, caller, body).await,
            NDJSON | "application/ndjson" | "application/jsonl" => {
                bulk::answer(app, caller, Format::Writes, body).await
            }
            JOSE => bulk::answer(app, caller, Format::Envelopes, body).await,
            _ => Err(unsupported(&format!("{JSON} for one write, {NDJSON} for many, or {JOSE} for envelopes"))),
        }
    })
    .await
}

/// 400 for what is not JSON, 422 for JSON that is not a write.
pub(super) fn parse(json: &[u8]) -> Result<Write> {
    let json = without_bom(json);
    Write::from_json(json).map_err(|malformed| match serde_json::from_slice::<IgnoredAny>(json) {
        Ok(_) => malformed.into(),
        Err(_) => Problem::new(StatusCode::BAD_REQUEST, malformed.0),
    })
}

async fn one(app: &App, caller: Arc<Caller>, body: Body) -> Result<Response> {
    let body = app.read_body(body, limits::JSON_BYTES_MAX).await?;
    let decision = app.submit(vec![Submission { caller, write: parse(&body.bytes)? }]).await?.pop();
    Ok(Json(decision.ok_or_else(|| Problem::internal("the writer gave no decision"))??).into_response())
}
