//! Patients, and who they are.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use chartgate_core::{Person, Sex};
use chartgate_gateway::{Entity, Error, IdentityChange, PatientSummary, RecheckOutcome};
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Limit, Route};
use crate::{App, Bearer, Json, Result};

const PATIENT: &str = "/v1/patients/{patient}";

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/patients", list, "The patients whom the caller reaches").paged().gives("Patients"),
        Route::get(PATIENT, one, "One patient's identity").gives("Patient"),
        Route::put(PATIENT, register, "Make a patient, or fill in what is not known of one").takes("Registration"),
        Route::delete(PATIENT, erase, "Erase a patient for good"),
        Route::post("/v1/patients/{patient}/identity", identity, "Change a patient's identity, and check again")
            .takes("IdentityChange")
            .gives("Revisited"),
    ]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    #[serde(default)]
    cursor: usize,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Registration {
    name: Option<String>,
    born: Option<Date>,
    sex: Option<Sex>,
}

async fn list(State(app): State<App>, Bearer(caller): Bearer, Query(query): Query<ListQuery>) -> Result<Json<Value>> {
    let (skip, Limit(limit)) = (query.cursor, query.limit);
    let mut patients = app.call(move |gateway| gateway.patients().list(&caller, skip, limit + 1)).await?;
    let next = (patients.len() > limit).then(|| (skip + limit).to_string());
    patients.truncate(limit);
    Ok(Json(json!({ "patients": patients, "next": next })))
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
) -> Result<StatusCode> {
    let person = Person { name, born: Vec::from_iter(born), sex, ..Person::default() };
    app.call(move |gateway| gateway.patients().register(&caller, &patient, &person)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn erase(State(app): State<App>, Bearer(caller): Bearer, Path(patient): Path<String>) -> Result<StatusCode> {
    app.call(move |gateway| gateway.removals().erase_patient(&caller, &patient)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn identity(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Path(patient): Path<String>,
    Json(change): Json<IdentityChange>,
) -> Result<Json<RecheckOutcome>> {
    app.call(move |gateway| gateway.patients().change_identity(&caller, &patient, &change)).await.map(Json)
}
