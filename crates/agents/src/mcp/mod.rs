//! The Model Context Protocol: tools on one patient, over streamable HTTP at `/mcp`, or relayed from standard input.
//!
//! The server keeps no session, since each request carries the token, and it answers each with one JSON body.

mod protocol;
mod relay;
mod tools;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use chartgate_server::{App, Bearer, Json, Problem, Result, limits};

pub use relay::Relay;

const PATH: &str = "/mcp";

pub fn router() -> Router<App> {
    Router::new().route(PATH, post(receive))
}

async fn receive(State(app): State<App>, Bearer(caller): Bearer, headers: HeaderMap, body: Body) -> Result<Response> {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    if header(ORIGIN).is_some_and(|origin| origin.split_once("://").map(|(_, host)| host) != header(HOST)) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "pages of other origins may not call MCP"));
    }
    // A model's words must never arrive with a feed's or a reviewer's authority.
    let patient = caller.patient.clone().filter(|_| caller.role.needs_patient()).ok_or_else(|| {
        let remedy = "MCP needs a token of the untrusted or curated role, which is bound to one patient";
        Problem::new(StatusCode::FORBIDDEN, remedy)
    })?;
    let body = app.read_body(body, limits::JSON_BYTES_MAX).await?;
    let answer = app.call(move |gateway| {
        protocol::answer(&tools::Tools { gateway, caller: &caller, patient: &patient }, &body.bytes)
    });
    Ok(match answer.await? {
        Some(answer) if answer["id"].is_null() => (StatusCode::BAD_REQUEST, Json(answer)).into_response(),
        Some(answer) => Json(answer).into_response(),
        None => StatusCode::ACCEPTED.into_response(),
    })
}
