//! The review queue: a list, and beside it one item or one group.

mod deciding;
mod group;
mod item;
mod queue;

use axum::response::Response;
use chartgate_core::Verdict;
use chartgate_gateway::ItemState;
use chartgate_server::Result;
use maud::{Markup, html};

pub use deciding::{decide, undo};

use super::questions;
use crate::link::Link;
use crate::parts::shell::{self, Section};
use crate::parts::{empty, key};
use crate::visit::Visit;
use crate::words;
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
        (last_decision(visit)?)
    };
    shell::page(visit, Section::Review, "Review", content)
}

/// An address that keeps to the same part of the same queue.
fn within(visit: &Visit<'_>, path: &'static str) -> Link {
    Link::to(path).each("patient", visit.fields.get("patient")).each("cursor", visit.fields.get("cursor"))
}

fn verb(state: &ItemState) -> Option<&'static str> {
    match state {
        ItemState::Decided { verdict: Verdict::Reject, .. } => Some("Rejected"),
        ItemState::Decided { overridden: true, .. } => Some("Overrode"),
        ItemState::Decided { corrected: true, .. } => Some("Corrected"),
        ItemState::Decided { .. } => Some("Approved"),
        ItemState::Open | ItemState::Moot | ItemState::Rechecked { .. } => None,
    }
}

/// Says what was just decided, and offers to take it back.
fn last_decision(visit: &Visit<'_>) -> Result<Markup> {
    let decided: Vec<u64> = visit.fields.each("decided")?;
    let Some(first) = decided.first() else { return Ok(html! {}) };
    let item = visit.gateway.item(&visit.caller, *first)?.item;
    let Some(verb) = verb(&item.state) else { return Ok(html! {}) };
    let left = visit.fields.parsed("left")?.unwrap_or(0_usize);
    let content = html! {
        span role="status" {
            (verb) " "
            @match (decided.len(), item.held()) {
                (1, Some(held)) => (held.write.content.name()),
                (1, None) => "the item",
                (several, _) => (words::count(several, "item")),
            }
            @if left > 0 { "; " (left) " could not be, and must be decided singly" }
        }
        button data-key="u" { "Undo " (key("U")) }
    };
    Ok(visit.form(within(visit, "/review/undo").each("entry", decided), "toast", content))
}
