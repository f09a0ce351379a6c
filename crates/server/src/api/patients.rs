//! Patients, and who they are.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, post_with, put_with};
use axum::extract::{Path, Query, State};
use axum::response::NoContent;
use chartgate_core::{Person, Sex};
use chartgate_gateway::{Entity, Error, IdentityChange, PatientSummary, RecheckOutcome};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::params::Limit;
use crate::{App, Bearer, Json, Result};

const PATIENT: &str = "/v1/patients/{patient}";

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/patients", get_with(list, |op| op.summary("The patients whom the caller reaches")))
        .api_route(PATIENT, get_with(one, |op| op.summary("One patient's identity")))
        .api_route(PATIENT, put_with(register, |op| op.summary("Make a patient, or fill in what is not known of one")))
        .api_route(PATIENT, delete_with(erase, |op| op.summary("Erase a patient for good")))
        .api_route(
            "/v1/patients/{patient}/identity",
            post_with(identity, |op| op.summary("Change a patient's identity, and check again")),
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct ListQuery {
    /// The `next` of the page before.
    #[schemars(with = "Option<String>")]
    cursor: Option<usize>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Registration {
    name: Option<String>,
    #[schemars(with = "Option<chartgate_evidence::schema::Date>")]
    born: Option<Date>,
    sex: Option<Sex>,
}

#[derive(Serialize, JsonSchema)]
struct Patients {
    patients: Vec<PatientSummary>,
    next: Option<String>,
}

async fn list(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Query(query): Query<ListQuery>,
) -> Result<Json<Patients>> {
    let (skip, Limit(limit)) = (query.cursor.unwrap_or(0), query.limit);
    let mut patients = app.call(move |gateway| gateway.patients().list(&caller, skip, limit + 1)).await?;
    let next = (patients.len() > limit).then(|| (skip + limit).to_string());
    patients.truncate(limit);
    Ok(Json(Patients { patients, next }))
}

async fn one(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
) -> Result<Json<PatientSummary>> {
    app.call(move |gateway| gateway.patients().get(&caller, &patient)?.ok_or(Error::NotFound(Entity::Patient)))
        .await
        .map(Json)
}

async fn register(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Json(Registration { name, born, sex }): Json<Registration>,
) -> Result<NoContent> {
    let person = Person { name, born: Vec::from_iter(born), sex, ..Person::default() };
    app.call(move |gateway| gateway.patients().register(&caller, &patient, &person)).await?;
    Ok(NoContent)
}

async fn erase(State(app): State<App>, Bearer(caller): Bearer, Path(patient): Path<String>) -> Result<NoContent> {
    app.call(move |gateway| gateway.removals().erase_patient(&caller, &patient)).await?;
    Ok(NoContent)
}

async fn identity(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Json(change): Json<IdentityChange>,
) -> Result<Json<RecheckOutcome>> {
    app.call(move |gateway| gateway.patients().change_identity(&caller, &patient, &change)).await.map(Json)
}
