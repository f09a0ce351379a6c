//! Query parameters and headers that several routes take.

use std::convert::Infallible;

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use schemars::JsonSchema;
use serde::Deserialize;

use super::description::add_header;
use crate::{App, limits};

const PASSWORD: &str = "Document-Password";

/// At most this many; the default and the most is 1,000.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(from = "usize")]
#[schemars(inline)]
pub(super) struct Limit(pub usize);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct LimitQuery {
    #[serde(default)]
    pub limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct VersionQuery {
    /// The version that the reviewer saw. If there is a later one, nothing happens.
    pub version: Option<u64>,
}

/// The password of an encrypted PDF.
pub(super) struct Password(pub Option<String>);

impl From<usize> for Limit {
    fn from(asked: usize) -> Self {
        Self(asked.clamp(1, limits::PAGE_MAX))
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(limits::PAGE_MAX)
    }
}

impl FromRequestParts<App> for Password {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Infallible> {
        Ok(Self(parts.headers.get(PASSWORD).map(|password| String::from_utf8_lossy(password.as_bytes()).into_owned())))
    }
}

impl OperationInput for Password {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        add_header(context, operation, PASSWORD, "Opens an encrypted PDF.");
    }
}
