//! The review queue: a list, and beside it one item or one group.

mod decided;
mod deciding;
mod group;
mod item;
mod queue;

use axum::response::Response;
use chartgate_server::Result;
use maud::html;

pub use decided::decisions;
pub use deciding::{decide, undo};

use super::questions;
use crate::link::Link;
use crate::parts::empty;
use crate::parts::shell::{self, Section};
use crate::visit::Visit;
use queue::Queue;

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let queue = Queue::load(visit)?;
    // `near` is where the reviewer was heading; another decision may have closed it since.
    let near = visit.fields.parsed("near")?.filter(|entry| queue.group_of(*entry).is_some());
    let entry = visit.fields.parsed("item")?.or(near).or(queue.first());
    let content = html! {
        (questions::outcome(visit)?)
        @match entry {
            Some(entry) => div.review {
                (queue.list(visit, entry)?)
                @match queue.group_of(entry).filter(|_| visit.fields.has("group")) {
                    Some(group) => (group::show(visit, &queue, group)?),
                    None => (item::show(visit, &queue, entry)?),
                }
            },
            None => {
                h1.unseen { "Review" }
                (empty("Nothing is waiting", html! {
                    p { "Whatever a page does not prove, and whatever conflicts with the record, will appear here." }
                    @match visit.fields.get("patient") {
                        Some(patient) => a.button.primary href=(Link::of("/results", patient)) { "See the results" },
                        None => a.button href="/" { "Go to the patients" },
                    }
                }))
            }
        }
        @if visit.caller.patient.is_none() { p.muted.footnote { a href="/replies" { "Remembered replies" } } }
        (decided::last_decision(visit)?)
    };
    shell::page(visit, Section::Review, "Review", content)
}

/// An address that keeps to the same part of the same queue.
fn within(visit: &Visit<'_>, path: &'static str) -> Link {
    Link::to(path).each("patient", visit.fields.get("patient")).each("cursor", visit.fields.get("cursor"))
}
