//! Two records of one person made one, and parted again.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::extract::{Path, State};
use chartgate_gateway::MergeOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/patients/{patient}/merge", post_with(merge, |op| op.summary("Merge this patient into another")))
        .api_route("/v1/patients/{patient}/unmerge", post_with(unmerge, |op| op.summary("Undo this patient's merge")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Merge {
    into: String,
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Unmerge {
    reason: String,
}

async fn merge(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Json(merge): Json<Merge>,
) -> Result<Json<MergeOutcome>> {
    app.call(move |gateway| gateway.patients().merge(&caller, &patient, &merge.into, &merge.reason)).await.map(Json)
}

async fn unmerge(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Json(unmerge): Json<Unmerge>,
) -> Result<Json<MergeOutcome>> {
    app.call(move |gateway| gateway.patients().unmerge(&caller, &patient, &unmerge.reason)).await.map(Json)
}
