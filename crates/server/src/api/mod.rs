//! The routes. One table gives both the router and the OpenAPI description, so neither can miss a route.

mod administration;
mod agents;
mod bulk;
mod checking;
mod documents;
mod facts;
mod hl7;
mod ledger;
mod merges;
mod openapi;
mod operation;
mod patients;
mod questions;
mod reminders;
mod reviews;
mod route;
mod spool;
mod tokens;
mod writes;

use axum::Router;
use serde::Deserialize;

pub(crate) use hl7::receive as receive_hl7;
pub(crate) use writes::{WRITES, post_writes};

use crate::{App, limits};
use route::Route;

pub(crate) fn router() -> Router<App> {
    routes().fold(Router::new(), |router, (_, route)| router.route(route.path, route.handler))
}

/// Each with the heading that the description lists it under.
fn routes() -> impl Iterator<Item = (&'static str, Route)> {
    let groups = [
        ("writes", writes::routes()),
        ("writes", hl7::routes()),
        ("documents", documents::routes()),
        ("documents", questions::routes()),
        ("documents", checking::routes()),
        ("agents", agents::routes()),
        ("facts", facts::routes()),
        ("reminders", reminders::routes()),
        ("patients", patients::routes()),
        ("patients", merges::routes()),
        ("reviews", reviews::routes()),
        ("tokens", tokens::routes()),
        ("administration", administration::routes()),
        ("ledger", ledger::routes()),
        ("operation", operation::routes()),
    ];
    groups.into_iter().flat_map(|(heading, routes)| routes.into_iter().map(move |route| (heading, route)))
}

/// How many items a list gives. More than a page is a page.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "usize")]
struct Limit(usize);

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
