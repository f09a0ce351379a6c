//! Routes for whoever runs the server.

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use chartgate_core::Permission;
use prometheus_client::encoding::prometheus_text;
use serde_json::{Value, json};

use super::{Route, openapi};
use crate::body::typed;
use crate::{App, Bearer, Json, Problem, Result};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/healthz", ready, "200 while the store takes writes, and 503 while it does not")
            .gives("Health")
            .open(),
        Route::get("/livez", live, "200 while the process answers").gives("Health").open(),
        Route::get("/metrics", metrics, "Prometheus metrics").gives_as("text/plain", "string"),
        Route::get("/v1/openapi.json", openapi::description, "This description").gives("object"),
    ]
}

async fn ready(State(app): State<App>) -> Result<Json<Value>> {
    app.call(|gateway| gateway.store().ready()).await.map_err(|mut problem| {
        problem.status = StatusCode::SERVICE_UNAVAILABLE;
        problem
    })?;
    Ok(Json(json!({ "status": "ready" })))
}

async fn live() -> Json<Value> {
    Json(json!({ "status": "live" }))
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
