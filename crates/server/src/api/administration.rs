//! The policy, recall, and what the store turned away.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with, put_with};
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use chartgate_core::{DocumentId, Permission, Policy};
use chartgate_gateway::{Recall, RecallOutcome, Rejected};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::description::RawBodies;
use super::params::LimitQuery;
use crate::body::without_bom;
use crate::{App, Bearer, Json, Problem, Result, limits};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/policy", get_with(policy, |op| op.summary("The policy in force")))
        .api_route(
            "/v1/policy",
            put_with(load_policy, |op| op.summary("Load a policy").takes::<String>("application/toml")),
        )
        .api_route("/v1/recalls", post_with(recall, |op| op.summary("Preview or carry out a recall")))
        .api_route("/v1/rejected", get_with(rejected, |op| op.summary("Rejected writes, newest first")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Recall")]
struct RecallRequest {
    source: Option<String>,
    #[schemars(with = "Option<chartgate_evidence::schema::DateTime>")]
    since: Option<Timestamp>,
    document: Option<DocumentId>,
    extractor: Option<String>,
    /// Without it, nothing changes.
    #[serde(default)]
    apply: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Recalled")]
struct RecallAnswer {
    applied: bool,
    #[serde(flatten)]
    recalled: RecallOutcome,
}

#[derive(Serialize, JsonSchema)]
struct RejectedWrites {
    rejected: Vec<Rejected>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Policy")]
struct PolicyText {
    digest: String,
    text: String,
}

async fn policy(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<PolicyText>> {
    if !caller.may(Permission::Audit) || caller.namespace.is_some() {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "only an admin or a reviewer with no namespace may see the policy",
        ));
    }
    Ok(describe(&*app.call(|gateway| gateway.settings().policy()).await?))
}

async fn load_policy(State(app): State<App>, Bearer(caller): Bearer, body: Body) -> Result<Json<PolicyText>> {
    let body = app.read_body(body, limits::JSON_BYTES_MAX).await?;
    let text = str::from_utf8(without_bom(&body.bytes));
    let text = text.map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "the policy must be UTF-8"))?.to_owned();
    Ok(describe(&*app.call(move |gateway| gateway.settings().load_policy(&caller, &text)).await?))
}

fn describe(policy: &Policy) -> Json<PolicyText> {
    Json(PolicyText { digest: policy.digest().to_string(), text: policy.text().to_owned() })
}

async fn recall(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(asked): Json<RecallRequest>,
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
    Query(query): Query<LimitQuery>,
) -> Result<Json<RejectedWrites>> {
    Ok(Json(RejectedWrites {
        rejected: app.call(move |gateway| gateway.writes().rejected(&caller, query.limit.0)).await?,
    }))
}
