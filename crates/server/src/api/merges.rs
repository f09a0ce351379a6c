//! Two records of one person made one, and parted again.

use axum::extract::{Path, State};
use chartgate_gateway::MergeOutcome;
use serde::Deserialize;

use super::Route;
use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/v1/patients/{patient}/merge", merge, "Merge this patient into another")
            .takes("Merge")
            .gives("Moved"),
        Route::post("/v1/patients/{patient}/unmerge", unmerge, "Undo this patient's merge")
            .takes("Unmerge")
            .gives("Moved"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Merge {
    into: String,
    reason: String,
}

#[derive(Deserialize)]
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
