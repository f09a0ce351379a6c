//! From a bearer token to a caller.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use chartgate_core::Caller;

use crate::{App, Problem, Result};

/// The caller whose token the request carries, checked against the store just now.
pub struct Bearer(pub Arc<Caller>);

impl FromRequestParts<App> for Bearer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        app.authenticate(token(&parts.headers)?).await.map(Self)
    }
}

/// The address at which the pages take a sign-in code.
pub fn sign_in_link(origin: impl std::fmt::Display, code: &str) -> String {
    format!("{origin}/sign-in?code={code}")
}

pub fn token(headers: &HeaderMap) -> Result<&str> {
    let credential = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    match credential {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "send `Authorization: Bearer TOKEN`, with a token from `chartgate token issue`",
        )),
    }
}
