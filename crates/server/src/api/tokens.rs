//! Issuing, minting, listing and revoking credentials.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use chartgate_core::Role;
use chartgate_gateway::{Grant, Issued, SIGN_IN_LIFETIME};
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Route;
use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/tokens", list, "Every credential, without its token").gives("Credentials"),
        Route::post("/v1/tokens", issue, "Issue a token").takes("Grant").creates("Issued"),
        Route::post("/v1/tokens/mint", mint, "Mint a short-lived untrusted token for one patient")
            .takes("Minting")
            .creates("Issued"),
        Route::delete("/v1/tokens/{credential}", revoke, "Revoke a credential, and the tokens that it minted"),
        Route::post("/v1/sign-in-links", sign_in_link, "A link that signs a reviewer in to the pages, once")
            .takes("SignIn")
            .creates("SignInLink"),
        Route::get("/v1/whoami", whoami, "The caller's own credential").gives("Caller"),
    ]
}

/// A misspelt `patient` must not give an unbound token, so unknown fields are refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Granting {
    source: String,
    role: Role,
    patient: Option<String>,
    namespace: Option<String>,
    seconds: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Minting {
    agent: String,
    patient: String,
    seconds: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SigningIn {
    reviewer: String,
    patient: Option<String>,
    namespace: Option<String>,
}

async fn list(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<Value>> {
    Ok(Json(json!({ "credentials": app.call(move |gateway| gateway.credentials().list(&caller)).await? })))
}

async fn issue(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(Granting { source, role, patient, namespace, seconds }): Json<Granting>,
) -> Result<(StatusCode, Json<Issued>)> {
    let grant = Grant { source, role, patient, namespace, lifetime: seconds.map(SignedDuration::from_secs) };
    Ok((StatusCode::CREATED, Json(app.call(move |gateway| gateway.issue(&caller, &grant)).await?)))
}

async fn mint(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(Minting { agent, patient, seconds }): Json<Minting>,
) -> Result<(StatusCode, Json<Issued>)> {
    let lifetime = seconds.map(SignedDuration::from_secs);
    Ok((
        StatusCode::CREATED,
        Json(app.call(move |gateway| gateway.credentials().mint(&caller, &agent, &patient, lifetime)).await?),
    ))
}

async fn sign_in_link(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(SigningIn { reviewer, patient, namespace }): Json<SigningIn>,
) -> Result<(StatusCode, Json<Value>)> {
    let grant = Grant { patient, namespace, ..Grant::new(reviewer, Role::Reviewer) };
    let code =
        app.call(move |gateway| gateway.credentials().sign_in_code(&caller, Some(&grant), SIGN_IN_LIFETIME)).await?;
    let link = crate::sign_in_link(app.0.pages_origin.get().map_or("", String::as_str), &code.token);
    Ok((StatusCode::CREATED, Json(json!({ "link": link, "expires": code.caller.expires }))))
}

async fn revoke(State(app): State<App>, Bearer(caller): Bearer, Path(credential): Path<u64>) -> Result<StatusCode> {
    app.call(move |gateway| gateway.credentials().revoke(&caller, credential)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn whoami(Bearer(caller): Bearer) -> Json<Value> {
    Json(json!(caller))
}
