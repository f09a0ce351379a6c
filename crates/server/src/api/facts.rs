//! Reading facts.

use axum::extract::{Path, Query, State};
use chartgate_core::{FactId, FactView, Kind, Purpose};
use chartgate_gateway::{FactHistory, FactQuery, FactsPage, Trend};
use serde::{Deserialize, Serialize};

use super::{Limit, Route};
use crate::{App, Bearer, Json, Result};

const PURPOSE: &str = "What the facts are for; the default is `display`";

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/patients/{patient}/facts", list, "Current facts, in the order of their admission")
            .query("purpose", "Purpose?", PURPOSE)
            .query("kind", "Kind?", "Only this kind")
            .paged()
            .gives("Facts"),
        Route::get("/v1/patients/{patient}/trends", trends, "One test over time, in one unit")
            .query("test", "string", "A name or a LOINC code")
            .query("unit", "string?", "The default is the latest result's")
            .limited()
            .gives("Trends"),
        Route::get("/v1/facts/{fact}", one, "One current fact").query("purpose", "Purpose?", PURPOSE).gives("Fact"),
        Route::get("/v1/facts/{fact}/why", why, "A fact's supports and its whole history").gives("Why"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    #[serde(default = "display")]
    purpose: Purpose,
    kind: Option<Kind>,
    cursor: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OneQuery {
    #[serde(default = "display")]
    purpose: Purpose,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TrendQuery {
    test: String,
    unit: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize)]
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
