//! The forms of the review page. Each names the version of the item that the reviewer saw.

use std::num::ParseIntError;

use axum::response::Response;
use chartgate_core::{Decision, Verdict};
use chartgate_gateway::{Action, Error, Item, ItemState, Review};
use chartgate_server::{Problem, Result};

use super::within;
use crate::parts::editor;
use crate::visit::{Visit, malformed, redirect};

/// An item as it was shown, written `ENTRY.VERSION`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seen {
    pub entry: u64,
    version: Option<u64>,
}

pub fn decide(visit: &Visit<'_>) -> Result<Response> {
    let (gateway, caller, items) = (visit.gateway, &visit.caller, visit.fields.each::<Seen>("entry")?);
    let first = items.first().ok_or_else(|| Problem::invalid("nothing is ticked; tick the items to decide"))?.entry;
    let action = match visit.fields.get("action") {
        Some("approve") => Action::Approve,
        Some("reject") => Action::Reject,
        Some("page") => Action::TakePage,
        Some("correct") if items.len() == 1 => {
            let item = gateway.reviews().item(caller, first)?.item;
            let held = item.held().ok_or_else(|| malformed("action"))?;
            Action::Correct(Box::new(editor::typed(&held.write, &visit.fields)?))
        }
        None if visit.fields.has("withdraw") => Action::Withdraw(visit.fields.one("withdraw")?),
        _ => return Err(malformed("action")),
    };
    let reason = visit.fields.get("reason").map(str::to_owned);
    let review =
        |seen: &Seen| (Review { entry: seen.entry, action: action.clone(), reason: reason.clone() }, seen.version);
    let (mut decided, mut failures) = (Vec::new(), Vec::new());
    for (seen, outcome) in
        items.iter().zip(gateway.reviews().decide_all(caller, &Vec::from_iter(items.iter().map(review)))?)
    {
        match outcome.and_then(taken) {
            Ok(decision) => decided.push(Seen::after(&gateway.reviews().item(caller, seen.entry)?.item, &decision)),
            Err(error) => failures.push(error),
        }
    }
    let (here, left) = (within(visit, "/review"), failures.len());
    match failures.into_iter().next().filter(|_| decided.is_empty()) {
        Some(Error::Stale(_)) if !gateway.reviews().item(caller, first)?.item.is_open() => {
            redirect(here.with("item", first).with("late", 1))
        }
        Some(error) => Err(error.into()),
        None => redirect(
            here.each("near", visit.fields.get("near"))
                .each("decided", decided)
                .each("left", (left > 0).then_some(left)),
        ),
    }
}

pub fn undo(visit: &Visit<'_>) -> Result<Response> {
    let items: Vec<Seen> = visit.fields.each("entry")?;
    // Every one is tried, and the latest first, since a later decision may rest on an earlier.
    let undo = |seen: &Seen| visit.gateway.reviews().undo(&visit.caller, seen.entry, seen.version);
    let outcomes: Vec<_> = items.iter().rev().map(undo).collect();
    outcomes.into_iter().collect::<Result<(), _>>()?;
    redirect(within(visit, "/review").each("item", items.first().map(|seen| seen.entry)))
}

/// A `hold` means that the checks still refuse it.
fn taken(decision: Decision) -> Result<Decision, Error> {
    if decision.verdict != Verdict::Hold {
        return Ok(decision);
    }
    let messages: Vec<_> =
        decision.findings.iter().filter(|finding| finding.blocks()).map(|finding| &*finding.message).collect();
    Err(Error::invalid(messages.join("; ")))
}

impl Seen {
    pub fn of(item: &Item) -> Self {
        Self { entry: item.entry, version: item.version }
    }

    /// If another decision has already replaced this one, its own entry stands in, as a version that is out of date.
    fn after(item: &Item, decision: &Decision) -> Self {
        let stands = matches!(item.state, ItemState::Decided { entry, .. } if entry == decision.entry);
        Self { entry: item.entry, version: if stands { item.version } else { Some(decision.entry) } }
    }
}

impl std::str::FromStr for Seen {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (entry, version) = text.split_once('.').map_or((text, None), |(entry, version)| (entry, Some(version)));
        Ok(Self { entry: entry.parse()?, version: version.map(str::parse).transpose()? })
    }
}

impl std::fmt::Display for Seen {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.entry)?;
        self.version.map_or(Ok(()), |version| write!(out, ".{version}"))
    }
}
