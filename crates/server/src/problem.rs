//! Errors as RFC 9457 problem documents.

use std::borrow::Cow;

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use chartgate_core::Malformed;
use chartgate_gateway::{Error, StoreError};
use chartgate_reader::ReadError;

pub(crate) const PROBLEM_JSON: &str = "application/problem+json";

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    pub status: StatusCode,
    /// For the caller. It may repeat what they sent, so it is never logged.
    pub detail: Cow<'static, str>,
    /// For the log: a failure of the store or the machine, which carries no patient data.
    cause: Option<Cause>,
    retry_after_seconds: u32,
}

/// An error, as in RFC 9457.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "Problem")]
pub(crate) struct ProblemDocument<'a> {
    r#type: &'a str,
    title: &'a str,
    status: u16,
    detail: &'a str,
}

/// Travels to the request's log line in the response's extensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cause(pub String);

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { status, detail: detail.into(), cause: None, retry_after_seconds: 1 }
    }

    /// 422: well formed, but not something that can be done.
    pub fn invalid(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    /// 500. The cause goes to the log and not to the caller, so it must carry no patient data.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log has the cause under this request's id")
            .caused_by(cause)
    }

    pub(crate) fn busy(what: &str) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, format!("too many {what} are under way; try again shortly"))
    }

    /// Gives `response` this problem's status and headers, for errors in another format, such as HTML or FHIR.
    pub fn apply_to(self, mut response: Response) -> Response {
        *response.status_mut() = self.status;
        let header = match self.status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some((RETRY_AFTER, self.retry_after_seconds.into()))
            }
            _ => None,
        };
        response.headers_mut().extend(header);
        if let Some(cause) = self.cause {
            response.extensions_mut().insert(cause);
        }
        response
    }

    /// What the log may say of it.
    pub fn cause(&self) -> Option<&str> {
        self.cause.as_ref().map(|cause| cause.0.as_str())
    }

    /// The cause goes to the log, so it must carry no patient data.
    pub fn caused_by(self, cause: impl std::fmt::Display) -> Self {
        Self { cause: Some(Cause(cause.to_string())), ..self }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (title, status) = (self.status.canonical_reason().unwrap_or_default(), self.status.as_u16());
        let body = serde_json::json!(ProblemDocument { r#type: "about:blank", title, status, detail: &self.detail });
        self.apply_to(([(CONTENT_TYPE, PROBLEM_JSON)], body.to_string()).into_response())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Unauthenticated => StatusCode::UNAUTHORIZED,
            Error::Forbidden(_) => StatusCode::FORBIDDEN,
            Error::NotFound(_) | Error::Unreadable(ReadError::NoSuchPage(_)) => StatusCode::NOT_FOUND,
            Error::Stale(_) | Error::Store(StoreError::Erased(_)) => StatusCode::CONFLICT,
            Error::Unreadable(ReadError::TooLarge | ReadError::TooManyPages | ReadError::ImageTooLarge) => {
                StatusCode::PAYLOAD_TOO_LARGE
            }
            Error::Unreadable(ReadError::Unsupported(_)) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Error::Unreadable(ReadError::Process(_)) => return Self::internal(error),
            Error::Invalid(_) | Error::Policy(_) | Error::Unreadable(_) | Error::Store(StoreError::Invalid(_)) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Error::OverAllowance { renewed_in, .. } => {
                let retry_after_seconds = u32::try_from(renewed_in.as_secs() + 1).unwrap_or(u32::MAX);
                return Self { retry_after_seconds, ..Self::new(StatusCode::TOO_MANY_REQUESTS, error.to_string()) };
            }
            Error::Store(failure) => return Self::from_store(failure),
        };
        Self::new(status, error.to_string())
    }
}

impl Problem {
    /// The store's own words can name hosts and paths, so only the log gets them.
    fn from_store(failure: &StoreError) -> Self {
        let detail = match failure {
            StoreError::Unconfirmed(_) => "this may or may not have been stored; send the same request again",
            StoreError::NotScrubbed => {
                "the change is stored, but an old key is not wiped until `chartgate verify` is run"
            }
            StoreError::DiskFull => "the store's disk is full, and nothing was stored",
            _ if failure.is_temporary() => "the store is unavailable, and nothing was stored; try again shortly",
            _ => return Self::internal(failure),
        };
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail).caused_by(failure)
    }
}

impl From<Malformed> for Problem {
    fn from(malformed: Malformed) -> Self {
        Self::invalid(malformed.0)
    }
}
