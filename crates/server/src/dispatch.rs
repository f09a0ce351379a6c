//! What happens around every request: its id, its log line, its counters, and errors in one format.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use axum::Router;
use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONNECTION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use tower_service::Service;

use crate::log::REQUESTS;
use crate::metrics::RequestLabels;
use crate::problem::Cause;
use crate::{App, Problem, api, limits};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Ids count up from a random start, so that gateways do not share any.
/// A client's own id is ignored: it could name a patient.
static NEXT_ID: LazyLock<AtomicU64> = LazyLock::new(|| RandomState::new().hash_one(()).into());

/// Sends each request to its route.
pub(crate) struct Dispatcher {
    pub app: App,
    router: Router,
}

impl Dispatcher {
    pub fn new(app: App, router: Router<App>) -> Self {
        Self { router: router.layer(from_fn(record_route)).with_state(app.clone()), app }
    }

    pub async fn handle(&self, request: Request) -> Response {
        let (started, method) = (Instant::now(), known_method(request.method()));
        let has_body = !request.body().is_end_stream();
        // The busiest route skips the router, whose layers allocate several times for each request.
        let is_write = method == "POST" && request.uri().path() == api::WRITES;
        let mut response = if is_write {
            api::post_writes(&self.app, request).await.into_response()
        } else {
            Box::pin(self.route(request)).await
        };
        let id = format!("{:016x}", NEXT_ID.fetch_add(1, Relaxed));
        let route = match response.extensions().get::<MatchedPath>() {
            Some(template) => Cow::Owned(template.as_str().to_owned()),
            None => Cow::Borrowed(if is_write { api::WRITES } else { "(unknown)" }),
        };
        let (status, took) = (response.status().as_u16(), started.elapsed());
        let micros = u64::try_from(took.as_micros()).unwrap_or(u64::MAX);
        let cause = response.extensions().get().map(|Cause(cause)| cause.as_str());
        if status >= 500 {
            tracing::error!(target: REQUESTS, request = id, method, route = &*route, status, micros, cause);
        } else {
            tracing::info!(target: REQUESTS, request = id, method, route = &*route, status, micros, cause);
        }
        self.app.0.metrics.answered(RequestLabels { route, method, status }, took);
        // A refusal may leave the body unread, which ends the connection. Say so, or the client would use it again.
        let closes = has_body && status >= 400;
        let headers = response.headers_mut();
        if closes {
            headers.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        if let Ok(id) = id.try_into() {
            headers.insert(REQUEST_ID, id);
        }
        response
    }

    /// The router's own refusals, which are bare or plain text, become problem documents.
    async fn route(&self, request: Request) -> Response {
        let Ok(response) = self.router.clone().call(request).await;
        let is_plain =
            response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain"));
        if !response.status().is_client_error() || !is_plain {
            return response;
        }
        let (mut parts, body) = response.into_parts();
        let text = axum::body::to_bytes(body, limits::JSON_BYTES_MAX).await.unwrap_or_default();
        let detail = match parts.status {
            StatusCode::NOT_FOUND if text.is_empty() => "there is no such route; /v1/openapi.json lists them".into(),
            StatusCode::METHOD_NOT_ALLOWED => "this route takes other methods; `Allow` lists them".into(),
            _ => String::from_utf8_lossy(&text).into_owned(),
        };
        let mut problem = Problem::new(parts.status, detail).into_response();
        problem.headers_mut().extend(parts.headers.remove(ALLOW).map(|methods| (ALLOW, methods)));
        problem.extensions_mut().extend(parts.extensions);
        problem
    }
}

async fn record_route(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = next.run(request).await;
    if let Some(route) = route {
        response.extensions_mut().insert(route);
    }
    response
}

/// A client can send any word as a method, so only the known ones are logged.
fn known_method(method: &Method) -> &'static str {
    ["POST", "GET", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"]
        .into_iter()
        .find(|known| method == known)
        .unwrap_or("OTHER")
}
