//! Routes for whoever runs the server.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chartgate_core::Permission;
use prometheus_client::encoding::prometheus_text;
use schemars::JsonSchema;
use serde::Serialize;

use super::description::{DOCUMENT, Object, RawBodies};
use crate::body::{JSON, typed};
use crate::{App, Bearer, Json, Problem, Result};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/healthz",
            get_with(ready, |op| op.summary("200 while the store takes writes, and 503 while it does not")),
        )
        .api_route("/livez", get_with(live, |op| op.summary("200 while the process answers")))
        .api_route("/metrics", get_with(metrics, |op| op.summary("Prometheus metrics").gives::<String>("text/plain")))
        .api_route("/v1/openapi.json", get_with(description, |op| op.summary("This description").gives::<Object>(JSON)))
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Health {
    Ready,
    Live,
}

async fn ready(State(app): State<App>) -> Result<Json<Health>> {
    app.call(|gateway| gateway.store().ready()).await.map_err(|mut problem| {
        problem.status = StatusCode::SERVICE_UNAVAILABLE;
        problem
    })?;
    Ok(Json(Health::Ready))
}

async fn live() -> Json<Health> {
    Json(Health::Live)
}

async fn metrics(State(app): State<App>, Bearer(caller): Bearer) -> Result<Response> {
    if !caller.may(Permission::Audit) || !caller.is_unconfined() {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "metrics need an admin or a reviewer with no namespace and no patient",
        ));
    }
    let mut text = String::new();
    prometheus_text::encode(&mut text, &app.0.metrics.registry).map_err(Problem::internal)?;
    Ok(typed(prometheus_text::CONTENT_TYPE, text))
}

async fn description(_: Bearer) -> Response {
    Json(DOCUMENT.get()).into_response()
}
