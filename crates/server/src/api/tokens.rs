//! Issuing, minting, listing and revoking credentials.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, post_with};
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

use axum::extract::{Path, State};
use chartgate_core::{Caller, Role};
use chartgate_gateway::{CredentialInfo, Grant, Issued, SIGN_IN_LIFETIME};
use jiff::{SignedDuration, Timestamp};

use crate::body::Created;
use crate::{App, Bearer, Json, Result};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/tokens", get_with(list, |op| op.summary("Every credential, without its token")))
        .api_route("/v1/tokens", post_with(issue, |op| op.summary("Issue a token")))
        .api_route(
            "/v1/tokens/mint",
            post_with(mint, |op| op.summary("Mint a short-lived untrusted token for one patient")),
        )
        .api_route(
            "/v1/tokens/{credential}",
            delete_with(revoke, |op| op.summary("Revoke a credential, and the tokens that it minted")),
        )
        .api_route(
            "/v1/sign-in-links",
            post_with(sign_in_link, |op| op.summary("A link that signs a reviewer in to the pages, once")),
        )
        .api_route("/v1/whoami", get_with(whoami, |op| op.summary("The caller's own credential")))
}

// A misspelt `patient` must not give an unbound token, so unknown fields are refused.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Grant")]
struct TokenRequest {
    source: String,
    role: Role,
    patient: Option<String>,
    namespace: Option<String>,
    seconds: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Minting {
    agent: String,
    patient: String,
    /// The default and the most is the policy's.
    seconds: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignIn {
    /// The name that their decisions are recorded under.
    reviewer: String,
    patient: Option<String>,
    /// The caller's own, unless given.
    namespace: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Credentials {
    credentials: Vec<CredentialInfo>,
}

#[derive(Serialize, JsonSchema)]
struct SignInLink {
    link: String,
    #[schemars(with = "chartgate_evidence::schema::DateTime")]
    expires: Option<Timestamp>,
}

async fn list(State(app): State<App>, Bearer(caller): Bearer) -> Result<Json<Credentials>> {
    Ok(Json(Credentials { credentials: app.call(move |gateway| gateway.credentials().list(&caller)).await? }))
}

async fn issue(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(TokenRequest { source, role, patient, namespace, seconds }): Json<TokenRequest>,
) -> Result<Created<Issued>> {
    let grant = Grant { source, role, patient, namespace, lifetime: seconds.map(SignedDuration::from_secs) };
    Ok(Created(app.call(move |gateway| gateway.issue(&caller, &grant)).await?))
}

async fn mint(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(Minting { agent, patient, seconds }): Json<Minting>,
) -> Result<Created<Issued>> {
    let lifetime = seconds.map(SignedDuration::from_secs);
    Ok(Created(app.call(move |gateway| gateway.credentials().mint(&caller, &agent, &patient, lifetime)).await?))
}

async fn sign_in_link(
    State(app): State<App>,
    Bearer(caller): Bearer,
    Json(SignIn { reviewer, patient, namespace }): Json<SignIn>,
) -> Result<Created<SignInLink>> {
    let grant = Grant { patient, namespace, ..Grant::new(reviewer, Role::Reviewer) };
    let code =
        app.call(move |gateway| gateway.credentials().sign_in_code(&caller, Some(&grant), SIGN_IN_LIFETIME)).await?;
    let link = crate::sign_in_link(app.0.pages_origin.get().map_or("", String::as_str), &code.token);
    Ok(Created(SignInLink { link, expires: code.caller.expires }))
}

async fn revoke(State(app): State<App>, Bearer(caller): Bearer, Path(credential): Path<u64>) -> Result<NoContent> {
    app.call(move |gateway| gateway.credentials().revoke(&caller, credential)).await?;
    Ok(NoContent)
}

async fn whoami(Bearer(caller): Bearer) -> Json<Arc<Caller>> {
    Json(caller)
}
