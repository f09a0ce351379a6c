//! An interaction's answer as an HTTP response, or as an entry of a bundle's.

use axum::body::Bytes;
use axum::http::header::{CONTENT_TYPE, ETAG, LAST_MODIFIED, LOCATION};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use chartgate_formats::fhir::{CURSOR, Object};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::json;

use crate::outcome::{FHIR_JSON, Failure, admitted};
use crate::peer::query;
use crate::request::Target;
use crate::resources::{Answer, Page, Resource, Written};
use crate::session::{Preference, Session};

pub(crate) struct Reply {
    status: StatusCode,
    pub body: Option<Object>,
    location: Option<String>,
    version: Option<(usize, Timestamp)>,
}

impl Reply {
    pub fn ok(body: Object) -> Self {
        Self { status: StatusCode::OK, body: Some(body), location: None, version: None }
    }

    pub fn of(answer: Answer, target: &Target, session: &Session) -> Self {
        match answer {
            Answer::Read(resource) => Self::versioned(resource),
            Answer::History(versions) => {
                let history = bundle("history").with("total", versions.len());
                Self::ok(history.list("entry", versions.into_iter().map(|version| past(version, &session.base))))
            }
            Answer::Page(page) => Self::ok(searchset(page, target, &session.base)),
            Answer::Written(Written { mut resource, created, findings }) => {
                let location = format!("{}/{}/_history/{}", session.base, resource.reference(), resource.version);
                resource.body = match session.preference {
                    Preference::Minimal => None,
                    Preference::Representation if resource.body.is_some() => resource.body,
                    Preference::Representation | Preference::Outcome => Some(admitted(&findings)),
                };
                let status = if created { StatusCode::CREATED } else { StatusCode::OK };
                Self { status, location: Some(location), ..Self::versioned(resource) }
            }
        }
    }

    pub fn response(self, body: Bytes) -> Response {
        let mut response = (self.status, body).into_response();
        let modified = self.version.and_then(|(_, at)| DateTimePrinter::new().timestamp_to_rfc9110_string(&at).ok());
        let headers = [(ETAG, self.etag()), (LAST_MODIFIED, modified), (LOCATION, self.location)];
        let valid = headers.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::try_from(value?).ok()?)));
        response.headers_mut().extend(valid);
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(FHIR_JSON));
        response
    }

    pub fn entry(self) -> Object {
        let response = Object::default()
            .with("status", self.status.to_string())
            .with("location", &self.location)
            .with("etag", self.etag())
            .with("lastModified", self.version.map(|(_, at)| at));
        match self.body {
            Some(body) if body.get("resourceType") == Some("OperationOutcome") => {
                Object::default().with("response", response.with("outcome", body))
            }
            body => Object::default().with("resource", body).with("response", response),
        }
    }

    fn versioned(resource: Resource) -> Self {
        let version = Some((resource.version, resource.updated));
        Self { status: StatusCode::OK, body: resource.body, location: None, version }
    }

    fn etag(&self) -> Option<String> {
        self.version.map(|(version, _)| format!("W/\"{version}\""))
    }
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self { status: failure.status(), ..Self::ok(failure.outcome()) }
    }
}

pub(crate) fn bundle(kind: &str) -> Object {
    Object::default().with("resourceType", "Bundle").with("type", kind)
}

fn searchset(page: Page, target: &Target, base: &str) -> Object {
    let link = |relation: &str, parameters: Vec<(&str, &str)>| {
        let url = format!("{base}/{}?{}", target.path.trim_end_matches("/_search"), query(&parameters));
        json!({ "relation": relation, "url": url })
    };
    let asked = || target.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let next = page
        .next
        .as_deref()
        .map(|cursor| link("next", asked().filter(|(name, _)| *name != CURSOR).chain([(CURSOR, cursor)]).collect()));
    let entry = |mode| move |resource: Resource| located(&resource, base).with("search", json!({ "mode": mode }));
    let entries = page.matches.into_iter().map(entry("match")).chain(page.included.into_iter().map(entry("include")));
    bundle("searchset")
        .with("total", page.total)
        .list("link", [link("self", asked().collect())].into_iter().chain(next))
        .list("entry", entries)
}

fn past(version: Resource, base: &str) -> Object {
    let (method, url, status) = match version.version {
        1 => ("POST", version.kind.to_owned(), StatusCode::CREATED),
        _ => ("PUT", version.reference(), StatusCode::OK),
    };
    let entry = located(&version, base).with("request", json!({ "method": method, "url": url }));
    let response = Reply { status, body: None, ..Reply::versioned(version) }.entry();
    entry.with("response", response.get::<Object>("response"))
}

fn located(resource: &Resource, base: &str) -> Object {
    Object::default().with("fullUrl", format!("{base}/{}", resource.reference())).with("resource", &resource.body)
}
