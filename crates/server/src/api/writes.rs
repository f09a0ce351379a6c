//! `POST /v1/writes`: one write, a stream of them, or signed envelopes.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use chartgate_core::{Caller, Decision, Write};
use chartgate_gateway::Submission;

use super::bulk::{self, Format, LineOutcome, NDJSON};
use super::description::RawBodies;
use crate::body::{JSON, parse_write, unsupported};
use crate::{App, Bearer, Json, Problem, Result, auth, limits, media_type};

pub(crate) const WRITES: &str = "/v1/writes";
const JOSE: &str = "application/jose";

pub(super) fn routes() -> ApiRouter<App> {
    // For the OpenAPI document. `Dispatcher::handle` calls `post_writes` directly.
    let handler = async |State(app): State<App>, request: Request| post_writes(&app, request).await;
    ApiRouter::new().api_route(
        WRITES,
        post_with(handler, |op| {
            op.summary("Decide one write, or one write or signed envelope on each line")
                .input::<(Bearer, Json<Write>)>()
                .gives::<Decision>(JSON)
                .takes::<Write>(NDJSON)
                .takes::<String>(JOSE)
                .gives::<LineOutcome>(NDJSON)
        }),
    )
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

async fn one(app: &App, caller: Arc<Caller>, body: Body) -> Result<Response> {
    let body = app.read_body(body, limits::JSON_BYTES_MAX).await?;
    let decision = app.submit(vec![Submission { caller, write: parse_write(&body.bytes)? }]).await?.pop();
    Ok(Json(decision.ok_or_else(|| Problem::internal("the writer gave no decision"))??).into_response())
}
