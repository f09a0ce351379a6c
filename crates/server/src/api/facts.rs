//! Reading facts.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::extract::{Path, Query, State};
use chartgate_core::{FactId, FactView, Kind, Purpose};
use chartgate_gateway::{FactHistory, FactQuery, FactsPage, Trend};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::params::Limit;
use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/patients/{patient}/facts",
            get_with(list, |op| op.summary("Current facts, in the order of their admission")),
        )
        .api_route(
            "/v1/patients/{patient}/trends",
            get_with(trends, |op| op.summary("One test over time, in one unit")),
        )
        .api_route("/v1/facts/{fact}", get_with(one, |op| op.summary("One current fact")))
        .api_route("/v1/facts/{fact}/why", get_with(why, |op| op.summary("A fact's supports and its whole history")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct ListQuery {
    /// What the facts are for.
    #[serde(default = "display")]
    purpose: Purpose,
    /// Only this kind.
    kind: Option<Kind>,
    /// The `next` of the page before.
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct OneQuery {
    /// What the facts are for.
    #[serde(default = "display")]
    purpose: Purpose,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct TrendQuery {
    /// A name or a LOINC code.
    test: String,
    /// The default is the latest result's.
    unit: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct Trends {
    trends: Vec<Trend>,
}

fn display() -> Purpose {
    Purpose::Display
}

async fn list(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(ListQuery { purpose, kind, cursor, limit }): Query<ListQuery>,
) -> Result<Json<FactsPage>> {
    let query = FactQuery { purpose, kind, cursor: cursor.filter(|cursor| !cursor.is_empty()), limit: limit.0 };
    app.call(move |gateway| gateway.reads().facts(&caller, &patient, &query)).await.map(Json)
}

async fn trends(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Query(TrendQuery { test, unit, limit }): Query<TrendQuery>,
) -> Result<Json<Trends>> {
    let trends =
        app.call(move |gateway| gateway.reads().trends(&caller, &patient, &test, unit.as_deref(), limit.0)).await?;
    Ok(Json(Trends { trends }))
}

async fn one(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(fact): Path<FactId>,
    Query(query): Query<OneQuery>,
) -> Result<Json<FactView>> {
    app.call(move |gateway| gateway.reads().fact(&caller, fact, query.purpose)).await.map(Json)
}

async fn why(State(app): State<App>, Bearer(caller): Bearer, Path(fact): Path<FactId>) -> Result<Json<FactHistory>> {
    app.call(move |gateway| gateway.ledger().why(&caller, fact)).await.map(Json)
}
