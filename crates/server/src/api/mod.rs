//! The routes. The OpenAPI document is made from their handlers, so the two cannot differ.

mod administration;
mod agents;
mod bulk;
mod checking;
mod description;
mod documents;
mod facts;
mod hl7;
mod ledger;
mod merges;
mod operation;
mod params;
mod patients;
mod questions;
mod reminders;
mod reviews;
mod spool;
mod tokens;
mod writes;

use aide::axum::ApiRouter;
use axum::Router;

pub(crate) use hl7::receive as receive_hl7;
pub(crate) use writes::{WRITES, post_writes};

use crate::App;

pub(crate) fn router() -> Router<App> {
    description::describe(routes)
}

/// Each group has the tag that the document lists it under.
fn routes() -> ApiRouter<App> {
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
    groups
        .into_iter()
        .fold(ApiRouter::new(), |all, (tag, group)| all.merge(group.with_path_items(|item| item.tag(tag))))
}
