//! Everything under `/fhir`.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{HOST, IF_MATCH};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use chartgate_gateway::Gateway;
use chartgate_server::{App, Problem, bearer_token, limits, media_type};

use crate::outcome::{FHIR_JSON, Failure, Result};
use crate::provider::Provider;
use crate::reply::Reply;
use crate::request::{RawRequest, Target};
use crate::session::{Preference, Session};

/// A document of the largest size, in Base64.
const BODY_BYTES_MAX: usize = limits::DOCUMENT_BYTES_MAX / 3 * 4 + limits::JSON_BYTES_MAX;
/// A body that may hold a document or many resources takes its turn with the readings.
const QUICK_BODY_BYTES: usize = 16 << 10;

/// `is_secure` is whether clients see HTTPS.
pub fn router(provider: Provider, is_secure: bool) -> Router<App> {
    let handler = any(move |State(app): State<App>, request: Request| async move {
        answer(app, provider, is_secure, request).await.into_response()
    });
    ["/fhir", "/fhir/", "/fhir/{*rest}"].into_iter().fold(Router::new(), |all, path| all.route(path, handler.clone()))
}

async fn answer(app: App, provider: Provider, is_secure: bool, request: Request) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let token = bearer_token(&parts.headers)?.to_owned();
    let access = app.call(move |_| provider.access(&token)).await?;
    let base = format!("{}://{}/fhir", if is_secure { "https" } else { "http" }, host(&parts.headers)?);
    let prefer = header(&parts.headers, "prefer").unwrap_or_default().to_ascii_lowercase();
    let (preference, is_strict) = (Preference::of(&prefer), prefer.contains("handling=strict"));
    let session = Arc::new(Session { access, base, preference, is_strict });

    let is_form = parts.uri.path().ends_with("/_search");
    let has_body = matches!(parts.method, Method::POST | Method::PUT);
    if has_body && !is_form && !matches!(&*media_type(&parts.headers)?, FHIR_JSON | "application/json" | "") {
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("send JSON, as {FHIR_JSON}")).into());
    }
    let body =
        app.read_body(body, if has_body && !is_form { BODY_BYTES_MAX } else { limits::HEADER_BYTES_MAX }).await?;
    let is_quick = body.bytes.len() <= QUICK_BODY_BYTES;
    let job = move |gateway: &Gateway| {
        let reply =
            str::from_utf8(&body.bytes).map_err(|_| Failure::malformed("the body is not UTF-8")).and_then(|text| {
                let url = parts.uri.path_and_query().map_or("", |url| url.as_str());
                let raw = RawRequest {
                    method: parts.method.as_str(),
                    url: url.trim_start_matches("/fhir"),
                    body: text.trim_start_matches('\u{feff}'),
                    if_match: header(&parts.headers, IF_MATCH.as_str()),
                    if_none_exist: header(&parts.headers, "if-none-exist"),
                };
                dispatch(gateway, &session, &raw)
            });
        Ok::<_, Problem>(reply.map(|reply| (reply.body.as_ref().map(ToString::to_string), reply)))
    };
    let (text, reply) = if is_quick { app.call(job).await } else { app.call_slow(job).await }??;
    // A write's answer is never refused for want of memory: the write has been made.
    let bytes = text.unwrap_or_default().into_bytes();
    let is_budgeted = !has_body && bytes.len() > limits::JSON_BYTES_MAX;
    Ok(reply.response(if is_budgeted { app.budgeted(bytes)? } else { bytes.into() }))
}

fn dispatch(gateway: &Gateway, session: &Session, raw: &RawRequest<'_>) -> Result<Reply> {
    let target = Target::of(raw)?;
    match (raw.method, target.path.as_str()) {
        ("GET" | "HEAD", "metadata") => Ok(Reply::ok(crate::capability::statement(&session.base))),
        ("POST", "") => crate::bundle::process(gateway, session, raw.body),
        _ => crate::bundle::single(gateway, session, &target, raw.interaction(&target, &session.base)?),
    }
}

fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

fn host(headers: &HeaderMap) -> Result<Authority> {
    let host = headers.get(HOST).and_then(|host| host.as_bytes().try_into().ok());
    host.ok_or_else(|| Failure::malformed("the request has no valid `Host`"))
}
