//! The forms of the review page.

use axum::response::Response;
use chartgate_core::{Decision, Verdict};
use chartgate_gateway::{Action, Error, Review};
use chartgate_server::{Problem, Result};

use super::within;
use crate::parts::editor;
use crate::visit::{Visit, malformed, redirect};

pub fn decide(visit: &Visit<'_>) -> Result<Response> {
    let entries: Vec<u64> = visit.fields.each("entry")?;
    let first = *entries.first().ok_or_else(|| Problem::invalid("nothing is ticked; tick the items to decide"))?;
    let action = match visit.fields.required("action")? {
        "approve" => Action::Approve,
        "reject" => Action::Reject,
        "page" => Action::TakePage,
        "correct" if entries.len() == 1 => {
            let item = visit.gateway.item(&visit.caller, first)?.item;
            let held = item.held().ok_or_else(|| malformed("action"))?;
            Action::Correct(Box::new(editor::typed(&held.write, &visit.fields)?))
        }
        _ => return Err(malformed("action")),
    };
    let reason = visit.fields.get("reason").map(str::to_owned);
    let reviews: Vec<_> =
        entries.iter().map(|&entry| Review { entry, action: action.clone(), reason: reason.clone() }).collect();
    let (mut decided, mut failures) = (Vec::new(), Vec::new());
    for (entry, outcome) in entries.iter().zip(visit.gateway.review_all(&visit.caller, &reviews)?) {
        match outcome.and_then(taken) {
            Ok(()) => decided.push(entry),
            Err(error) => failures.push(error),
        }
    }
    let (here, left) = (within(visit, "/review"), failures.len());
    match failures.into_iter().next().filter(|_| decided.is_empty()) {
        Some(Error::Stale(_)) => redirect(here.with("item", first).with("late", 1)),
        Some(error) => Err(error.into()),
        None => redirect(
            here.each("near", visit.fields.get("near"))
                .each("decided", decided)
                .each("left", (left > 0).then_some(left)),
        ),
    }
}

pub fn undo(visit: &Visit<'_>) -> Result<Response> {
    let entries: Vec<u64> = visit.fields.each("entry")?;
    // Every one is tried, and the latest first, since a later decision may rest on an earlier.
    let outcomes: Vec<_> = entries.iter().rev().map(|entry| visit.gateway.undo(&visit.caller, *entry)).collect();
    outcomes.into_iter().collect::<Result<(), _>>()?;
    redirect(within(visit, "/review").each("item", entries.first()))
}

/// A `hold` means that the checks still refuse it.
fn taken(decision: Decision) -> Result<(), Error> {
    if decision.verdict != Verdict::Hold {
        return Ok(());
    }
    let messages: Vec<_> =
        decision.findings.iter().filter(|finding| finding.blocks()).map(|finding| &*finding.message).collect();
    Err(Error::Invalid(messages.join("; ")))
}
