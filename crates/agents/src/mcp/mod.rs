//! The Model Context Protocol: tools on one patient, over streamable HTTP at `/mcp`, or relayed from standard input.
//!
//! The server keeps no session, so any gateway can answer any request. Each answer is one JSON body.

mod arguments;
mod handler;
mod relay;
mod tools;

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use axum::routing::post;
use chartgate_server::{App, Bearer, Problem, Result, limits};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use handler::Handler;
pub use relay::Relay;
use tools::Tools;

/// The route `POST /mcp`.
pub fn router() -> Router<App> {
    Router::new().route(relay::PATH, post(receive))
}

async fn receive(State(app): State<App>, Bearer(caller): Bearer, request: Request) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let header = |name| head.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    if header(ORIGIN).is_some_and(|origin| origin.split_once("://").map(|(_, host)| host) != header(HOST)) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "pages of other origins may not call MCP"));
    }
    // A model's words must never arrive with a feed's or a reviewer's authority.
    let patient = caller.patient.clone().filter(|_| caller.role.needs_patient()).ok_or_else(|| {
        let remedy = "MCP needs a token of the untrusted or curated role, which is bound to one patient";
        Problem::new(StatusCode::FORBIDDEN, remedy)
    })?;
    let message = Bytes::from_owner(app.read_body(body, limits::JSON_BYTES_MAX).await?);
    // rmcp refuses a client that leaves these out, as `curl` does. We only ever read and send JSON.
    head.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let request = Request::from_parts(head, Body::from(message.clone()));

    let tools = Arc::new(Tools { gateway: Arc::clone(app.gateway()), caller, patient });
    let failure = Arc::new(OnceLock::new());
    let handler = Handler { tools, message, failure: Arc::clone(&failure) };
    // The gateway may have any host name. Every request has a token, so DNS rebinding gains nothing.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let service =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);
    // Parsing takes many times a message's size in memory, so it runs under the limit on calls too.
    let runtime = tokio::runtime::Handle::current();
    let response = app.call(move |_| Ok::<_, Problem>(runtime.block_on(service.handle(request)))).await?;
    failure.get().cloned().map_or(Ok(response.map(Body::new)), Err)
}
