//! Runs a page for a request, once its session and its form's token are checked.

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};
use chartgate_gateway::Gateway;
use chartgate_server::{App, Problem, Result, limits};

use crate::parts::shell;
use crate::visit::{Fields, Visit};
use crate::{Site, session};

/// An upload's body is the file, so its form comes in this header, where no proxy logs it.
const FORM_HEADER: &str = "x-form";

pub type Page = fn(&Visit<'_>) -> Result<Response>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    Page,
    Action,
    /// It reads or draws a document, or a whole record.
    SlowPage,
    SlowAction,
    Upload,
}

pub fn page(page: Page) -> MethodRouter<App> {
    route(Weight::Page, page)
}

pub fn action(page: Page) -> MethodRouter<App> {
    route(Weight::Action, page)
}

pub fn route(weight: Weight, page: Page) -> MethodRouter<App> {
    let method = if weight.changes() { MethodFilter::POST } else { MethodFilter::GET };
    on(method, move |State(app): State<App>, Extension(site): Extension<Site>, request: Request| async move {
        answer(app, site, request, weight, page).await.unwrap_or_else(shell::failure)
    })
}

async fn answer(app: App, site: Site, request: Request, weight: Weight, page: Page) -> Result<Response> {
    let (request, body) = request.into_parts();
    let secret = session::secret(app.gateway(), &site, &request.headers)?.to_owned();
    let token = session::form_token(&secret);
    // Before the body, so that a stranger cannot make the server hold one.
    let caller = app.call(move |gateway| gateway.credentials().session(&secret)).await?;
    let is_upload = weight == Weight::Upload;
    let body = app.read_body(body, if is_upload { limits::DOCUMENT_BYTES_MAX } else { limits::JSON_BYTES_MAX }).await?;
    let form =
        if is_upload { request.headers.get(FORM_HEADER).map_or(&[][..], HeaderValue::as_bytes) } else { body.as_ref() };
    let fields = Fields::parse([form, request.uri.query().unwrap_or_default().as_bytes()]);
    let sent = fields.get("token").unwrap_or_default();
    if weight.changes() && aws_lc_rs::constant_time::verify_slices_are_equal(sent.as_bytes(), token.as_bytes()).is_err()
    {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "the form is not from this session; reload the page and try again",
        ));
    }
    let job =
        move |gateway: &Gateway| page(&Visit { gateway, site: &site, caller, fields, body: body.as_ref(), token });
    if matches!(weight, Weight::Page | Weight::Action) { app.call(job).await } else { app.call_slow(job).await }
}

impl Weight {
    fn changes(self) -> bool {
        !matches!(self, Self::Page | Self::SlowPage)
    }
}
