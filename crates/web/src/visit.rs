//! One request from a signed-in browser, and the routes that run a page for it.

use std::str::FromStr;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use chartgate_core::Caller;
use chartgate_gateway::{Gateway, PatientOverview};
use chartgate_server::{App, Problem, Result, limits};
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::shell;
use crate::{Site, session};

/// An upload's body is the file, so its form comes in this header, where no proxy logs it.
const FORM_HEADER: &str = "x-form";

pub struct Visit<'a> {
    pub gateway: &'a Gateway,
    pub site: &'a Site,
    pub caller: Caller,
    pub fields: Fields,
    /// The file of an upload.
    pub body: &'a [u8],
    token: String,
}

/// The query and the form, together.
pub struct Fields(Vec<(String, String)>);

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

impl Visit<'_> {
    /// The patient whom the request names.
    pub fn patient(&self) -> Result<PatientOverview> {
        Ok(self.gateway.patients().overview(&self.caller, self.fields.required("patient")?)?)
    }

    /// The patient of something that the gateway has given this caller, under whichever identifier it uses.
    pub fn patient_of(&self, identifier: &str) -> Result<PatientOverview> {
        Ok(self.gateway.patients().overview(&self.caller, self.caller.patient.as_deref().unwrap_or(identifier))?)
    }

    /// A form that changes something.
    pub fn form(&self, action: impl Into<Link>, class: &str, content: Markup) -> Markup {
        html! {
            form method="post" action=(action.into()) class=(class) autocomplete="off" {
                input type="hidden" name="token" value=(self.token);
                (content)
            }
        }
    }
}

impl Fields {
    pub fn parse<'a>(encoded: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(encoded.into_iter().flat_map(|encoded| form_urlencoded::parse(encoded).into_owned()).collect())
    }

    /// Exactly as it was sent, even if empty.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| missing(name))
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|value| value.parse().map_err(|_| malformed(name))).transpose()
    }

    pub fn one<T: FromStr>(&self, name: &str) -> Result<T> {
        self.parsed(name)?.ok_or_else(|| missing(name))
    }

    pub fn choice<'a, T>(&self, name: &str, choices: impl IntoIterator<Item = (&'a str, T)>) -> Result<Option<T>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let chosen = choices.into_iter().find(|(word, _)| *word == value).ok_or_else(|| malformed(name))?;
        Ok(Some(chosen.1))
    }

    /// Every value under a name.
    pub fn each<T: FromStr>(&self, name: &str) -> Result<Vec<T>> {
        let values = self.0.iter().filter(|(key, value)| key == name && !value.trim().is_empty());
        values.map(|(_, value)| value.trim().parse().map_err(|_| malformed(name))).collect()
    }
}

pub fn redirect(to: Link) -> Result<Response> {
    Ok(Redirect::to(to.as_str()).into_response())
}

pub fn malformed(name: &str) -> Problem {
    Problem::invalid(format!("`{name}` cannot be read; correct it and try again"))
}

fn missing(name: &str) -> Problem {
    Problem::invalid(format!("`{name}` is missing; fill it in and try again"))
}
