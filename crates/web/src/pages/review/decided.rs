//! Decisions that stand, each with a way to take it back.

use chartgate_core::Verdict;
use chartgate_gateway::{Item, ItemState, Subject};
use chartgate_server::Result;
use maud::{Markup, html};

use super::deciding::Seen;
use super::within;
use crate::link::Link;
use crate::parts::{Tone, key, notice};
use crate::visit::Visit;
use crate::words;

/// What became of an item that is no longer open.
pub fn closed(visit: &Visit<'_>, item: &Item) -> Result<Markup> {
    let late = html! {
        @if visit.fields.has("late") { strong { "Someone was quicker, so your decision was not applied. " } }
    };
    let content = match &item.state {
        ItemState::Open => return Ok(html! {}),
        ItemState::Moot => html! { span { (late) "It is already settled, so this needs no decision." } },
        ItemState::Rechecked { .. } => {
            html! { span { (late) "It was checked again after its document was settled, and needs no decision." } }
        }
        ItemState::Decided { fact, .. } => html! {
            span {
                (late) (account(visit, item)?)
                @if let Some(fact) = fact { " " a href=(Link::why(*fact)) { "See the fact" } }
            }
            (undo_button(visit, item))
        },
    };
    Ok(notice(Tone::Plain, content))
}

/// A list of decided conflicts.
pub fn decisions(visit: &Visit<'_>, items: &[Item]) -> Result<Markup> {
    Ok(html! {
        ul.rows {
            @for item in items {
                li {
                    div {
                        a.name href=(Link::item(item.entry)) { (words::sentence(&item.describe())) }
                        small { (account(visit, item)?) }
                    }
                    (undo_button(visit, item))
                }
            }
        }
    })
}

/// Says what was just decided, and offers to take it back while it stands.
pub fn last_decision(visit: &Visit<'_>) -> Result<Markup> {
    let decided: Vec<Seen> = visit.fields.each("decided")?;
    let Some(first) = decided.first() else { return Ok(html! {}) };
    let item = visit.gateway.reviews().item(&visit.caller, first.entry)?.item;
    let Some(verb) = verb(&item).filter(|_| Seen::of(&item) == *first) else { return Ok(html! {}) };
    let left = visit.fields.parsed("left")?.unwrap_or(0_usize);
    let content = html! {
        span role="status" {
            (verb) " "
            @match (decided.len(), item.held()) {
                (1, Some(held)) => (held.write.content.name()),
                (1, None) => (object(visit, &item)?),
                (several, _) => (words::count(several, "item")),
            }
            @if left > 0 { "; " (left) " could not be, and must be decided singly" }
        }
        button data-key="u" { "Undo " (key("U")) }
    };
    Ok(visit.form(within(visit, "/review/undo").each("entry", decided), "toast", content))
}

fn undo_button(visit: &Visit<'_>, item: &Item) -> Markup {
    visit.form(within(visit, "/review/undo").with("entry", Seen::of(item)), "", html! { button { "Undo" } })
}

/// Who did what, when and why.
fn account(visit: &Visit<'_>, item: &Item) -> Result<Markup> {
    let ItemState::Decided { by, at, reason, .. } = &item.state else { return Ok(html! {}) };
    Ok(html! {
        (by) " " (verb(item).unwrap_or_default().to_lowercase()) " " (object(visit, item)?) " on " (words::moment(*at))
        @if let Some(reason) = reason { ": " (reason) } @else { "." }
    })
}

fn verb(item: &Item) -> Option<&'static str> {
    let ItemState::Decided { verdict, overridden, corrected, .. } = item.state else { return None };
    Some(match (&item.subject, verdict) {
        (Subject::Conflict(_), Verdict::Reject) => "Withdrew",
        (Subject::Conflict(_), _) => "Kept",
        (_, Verdict::Reject) => "Rejected",
        (Subject::Identity(_), _) => "Confirmed",
        _ if overridden => "Overrode",
        _ if corrected => "Corrected",
        _ => "Approved",
    })
}

fn object(visit: &Visit<'_>, item: &Item) -> Result<String> {
    Ok(match (&item.subject, &item.state) {
        (Subject::Conflict(_), ItemState::Decided { fact: Some(fact), .. }) => {
            let withdrawn = visit.gateway.reviews().contents(&visit.caller, &[*fact])?.remove(fact);
            withdrawn.map_or_else(|| "one side".into(), |content| content.to_string())
        }
        (Subject::Conflict(opened), _) if opened.conflict.against.is_some() => "both".into(),
        (Subject::Identity(_), _) => "the name".into(),
        _ => "this".into(),
    })
}
