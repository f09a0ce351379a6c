//! Request bodies, read within their own limit and the server's budget.

use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use chartgate_core::Write;
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::OwnedSemaphorePermit;

use crate::timeouts::Stalled;
use crate::{App, Problem, Result, limits};

pub(crate) const JSON: &str = "application/json";

/// A whole body. It holds its share of the server's memory until it is dropped.
pub struct Buffered {
    pub bytes: Vec<u8>,
    share: Option<OwnedSemaphorePermit>,
}

/// A JSON body, in either direction.
pub struct Json<T>(pub T);

/// A JSON response with the status 201.
pub(crate) struct Created<T>(pub T);

impl App {
    pub async fn read_body(&self, body: Body, bytes_max: usize) -> Result<Buffered> {
        let too_large = || {
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than {bytes_max} bytes; split it"))
        };
        if body.size_hint().lower() > bytes_max as u64 {
            return Err(too_large());
        }
        let mut buffered = Buffered { bytes: Vec::new(), share: None };
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(interrupted)?;
            let size = buffered.bytes.len() + chunk.len();
            if size > bytes_max {
                return Err(too_large());
            } else if size > limits::SMALL_BODY_BYTES {
                // Taken as bytes arrive, so that announcing a large body reserves nothing.
                let more = self.share(chunk.len())?;
                match &mut buffered.share {
                    Some(share) => share.merge(more),
                    None => buffered.share = Some(more),
                }
            }
            buffered.bytes.extend_from_slice(&chunk);
        }
        Ok(buffered)
    }

    /// A response's body that counts against the budget until its client has read it.
    pub fn budgeted(&self, bytes: Vec<u8>) -> Result<Bytes> {
        Ok(Bytes::from_owner(Buffered { share: Some(self.share(bytes.len())?), bytes }))
    }

    fn share(&self, bytes: usize) -> Result<OwnedSemaphorePermit> {
        let share = Arc::clone(&self.0.body_budget).try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
        share.map_err(|_| Problem::busy("large requests"))
    }
}

impl AsRef<[u8]> for Buffered {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The request's media type in lower case, without parameters; empty if it states none. A compressed body is refused.
pub fn media_type(headers: &HeaderMap) -> Result<String> {
    if headers.get(CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send the body without a `Content-Encoding`"));
    }
    let stated = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    Ok(stated.unwrap_or_default().trim().to_ascii_lowercase())
}

impl<T: DeserializeOwned> FromRequest<App> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        if !matches!(media_type(request.headers())?.as_str(), JSON | "") {
            return Err(unsupported(JSON));
        }
        let body = app.read_body(request.into_body(), limits::JSON_BYTES_MAX).await?;
        serde_json::from_slice(without_bom(&body.bytes)).map(Self).map_err(|error| {
            let status = if error.is_data() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::BAD_REQUEST };
            Problem::new(status, format!("the body is not the JSON that this route takes: {error}"))
        })
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        let mut json = Vec::with_capacity(256);
        match serde_json::to_writer(&mut json, &self.0) {
            Ok(()) => typed(JSON, json),
            Err(error) => Problem::internal(error).into_response(),
        }
    }
}

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

/// 400 for what is not JSON, 422 for JSON that is not a write.
pub(crate) fn parse_write(json: &[u8]) -> Result<Write> {
    let json = without_bom(json);
    Write::from_json(json).map_err(|malformed| match serde_json::from_slice::<IgnoredAny>(json) {
        Ok(_) => malformed.into(),
        Err(_) => Problem::new(StatusCode::BAD_REQUEST, malformed.0),
    })
}

pub(crate) fn typed(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

pub(crate) fn unsupported(wanted: &str) -> Problem {
    Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("set `Content-Type` to {wanted}"))
}

pub(crate) fn interrupted(error: axum::Error) -> Problem {
    if std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source())
        .any(|error| error.is::<Stalled>())
    {
        Problem::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly; send it again")
    } else {
        Problem::new(StatusCode::BAD_REQUEST, "the body was cut short; send it again")
    }
}

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
