//! The policy, recall, and what the store turned away.

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use chartgate_core::{DocumentId, Permission, Policy};
use chartgate_gateway::{Recall, RecallOutcome, Rejected};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Limit, Route};
use crate::body::without_bom;
use crate::{App, Bearer, Json, Problem, Result, limits};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/policy", policy, "The policy in force").gives("Policy"),
        Route::put("/v1/policy", load_policy, "Load a policy").takes_as("application/toml", "string").gives("Policy"),
        Route::post("/v1/recalls", recall, "Preview or carry out a recall").takes("Recall").gives("Recalled"),
        Route::get("/v1/rejected", rejected, "Rejected writes, newest first").limited().gives("RejectedWrites"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recalling {
    source: Option<String>,
    since: Option<Timestamp>,
    document: Option<DocumentId>,
    extractor: Option<String>,
    #[serde(default)]
    apply: bool,
}

#[derive(Serialize)]
struct RecallAnswer {
    applied: bool,
    #[serde(flatten)]
    recalled: RecallOutcome,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RejectedQuery {
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize)]
struct RejectedWrites {
    rejected: Vec<Rejected>,
}

async fn policy(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<Value>> {
    if !caller.may(Permission::Audit) || caller.namespace.is_some() {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "only an admin or a reviewer with no namespace may see the policy",
        ));
    }
    Ok(describe(&*app.call(|gateway| gateway.settings().policy()).await?))
}

async fn load_policy(State(app): State<App>, Bearer(caller): Bearer, body: Body) -> Result<Json<Value>> {
    let body = app.read_body(body, limits::JSON_BYTES_MAX).await?;
    let text = str::from_utf8(without_bom(&body.bytes));
    let text = text.map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "the policy must be UTF-8"))?.to_owned();
    Ok(describe(&*app.call(move |gateway| gateway.settings().load_policy(&caller, &text)).await?))
}

fn describe(policy: &Policy) -> Json<Value> {
    Json(json!({ "digest": policy.digest(), "text": policy.text() }))
}

async fn recall(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(asked): Json<Recalling>,
) -> Result<Json<RecallAnswer>> {
    let recall = match (asked.source, asked.since, asked.document, asked.extractor) {
        (Some(name), since, None, None) => Recall::Source { name, since },
        (None, None, Some(document), None) => Recall::Document(document),
        (None, None, None, Some(extractor)) => Recall::Extractor(extractor),
        _ => {
            return Err(Problem::invalid(
                "name one of `source`, `document` and `extractor`; `since` goes with `source`",
            ));
        }
    };
    let recalled = app.call(move |gateway| gateway.removals().recall(&caller, &recall, asked.apply)).await?;
    Ok(Json(RecallAnswer { applied: asked.apply, recalled }))
}

async fn rejected(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(query): Query<RejectedQuery>,
) -> Result<Json<RejectedWrites>> {
    Ok(Json(RejectedWrites {
        rejected: app.call(move |gateway| gateway.writes().rejected(&caller, query.limit.0)).await?,
    }))
}
