//! Withdrawing facts. One that loses its last support leaves the record, and is offered to a reviewer.

use std::collections::BTreeSet;

use chartgate_core::{
    Basis, Caller, CitedRow, Decision, DocumentId, Fact, FactId, Finding, Role, State, Support, Write, codes,
};
use chartgate_store::{EntryId, Scope};

use super::context::DecisionContext;
use super::hold::hold;
use super::revise::revise;
use crate::records::{Filing, HeldWrite, Item, ItemState, Proposer, every_merge, scope_of};
use crate::storage::{AuditAction, AuditChoice, Event, Record, Space, Span, Stored, event_at};
use crate::txn::WriteTxn;
use crate::{Entity, Error, Result};

/// Drops a fact's supports on one row. Returns the entry, and whether that took the fact out of the record.
pub(crate) fn withdraw_row(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    fact: &Fact,
    on_row: &Support,
    reason: &str,
    cause: &Event,
) -> Result<(EntryId, bool)> {
    let event = |id| Event { about: Some(id), reason: Some(reason.to_owned()), ..cause.then(AuditAction::Withdraw) };
    let revision = fact.without_row(on_row, reason).ok_or(Error::NotFound(Entity::Fact))?;
    let entry = revise(txn, scope, &event(fact.id()), &revision)?;
    if !revision.fact().is_current() {
        withdraw_derived(txn, scope, fact.id(), cause)?;
        // The row's own earlier readings are no better than this one.
        offer_replaced(txn, scope, fact, &|support| support.shares_row(on_row), cause)?;
        return Ok((entry, true));
    }
    // An earlier reading that this fact superseded would now be the row's latest, and keep the row retired.
    let place = on_row.document().zip(on_row.row()).map(|(id, row)| Space::Rows.tag(scope, id.0, row.key.0));
    for earlier in place.map(|tag| Fact::within(txn.store, Span::of(tag))).transpose()?.unwrap_or_default() {
        let is_misreading = *earlier.record.state() == State::Superseded { by: fact.id() };
        if let Some(revision) = earlier.record.without_row(on_row, reason).filter(|_| is_misreading) {
            revise(txn, scope, &event(earlier.id), &revision)?;
        }
    }
    Ok((entry, false))
}

/// What was worked out from a fact leaves the record with it, and waits for a reviewer.
pub(crate) fn withdraw_derived(txn: &mut WriteTxn<'_>, scope: Scope, premise: FactId, cause: &Event) -> Result<()> {
    let mut fallen = vec![premise];
    while let Some(premise) = fallen.pop() {
        // What was derived from an earlier version stayed only because this one bore it out.
        let earlier = Fact::get_in(txn.store, scope, premise)?.and_then(|fact| fact.record.replaces());
        let earlier = Fact::get_in(txn.store, scope, earlier)?;
        fallen.extend(earlier.filter(|earlier| !earlier.record.is_current()).map(|earlier| earlier.id));
        let finding = codes::PREMISE_RETIRED
            .says(format!("it was derived from fact {premise}, which was withdrawn or corrected"));
        let rests_on_it = |support: &Support| support.write.derived_from.contains(&premise);
        for derived in Fact::within(txn.store, Space::Premises.group(scope, premise))? {
            if !withdraw_supports(txn, scope, &derived.record, &rests_on_it, vec![finding.clone()], cause)?.is_empty() {
                fallen.push(derived.id);
            }
        }
    }
    Ok(())
}

/// Once a withdrawn fact is back, what it had superseded is no longer offered in its place.
pub(crate) fn close_offers_after(txn: &mut WriteTxn<'_>, scope: Scope, fact: &Fact, cause: &Event) -> Result<()> {
    if fact.replaces().is_none() {
        return Ok(());
    }
    let offer = restore_finding(fact);
    for item in Item::within(txn.store, Space::Queue.all(scope))? {
        if item.record.findings.contains(&offer) {
            txn.set_state(&item, &cause.then(AuditAction::Settle), ItemState::Moot)?;
        }
    }
    Ok(())
}

/// Drops some of a fact's supports. If it was current and has none left, it goes to the review queue, and so does
/// what it had superseded; those holds are returned.
pub(crate) fn withdraw_supports(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    fact: &Fact,
    fallen: &dyn Fn(&Support) -> bool,
    findings: Vec<Finding>,
    cause: &Event,
) -> Result<Vec<Decision>> {
    let reason = findings.first().map_or("", |finding| finding.message.as_str());
    let Some(revision) = fact.without(fallen, reason) else { return Ok(Vec::new()) };
    let event = cause.then(AuditAction::Withdraw).about(fact.id());
    let event = if revision.fact().is_current() { event.choosing(AuditChoice::LoseSupport) } else { event };
    revise(txn, scope, &event, &revision)?;
    if !fact.is_current() || revision.fact().is_current() {
        return Ok(Vec::new());
    }
    let hold = offer_for_review(txn, scope, fact, findings, cause)?;
    Ok([hold].into_iter().chain(offer_replaced(txn, scope, fact, &|_| false, cause)?).collect())
}

/// Puts what a withdrawn fact had superseded before a reviewer, passing over versions that have wholly `fallen`.
fn offer_replaced(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    fact: &Fact,
    fallen: &dyn Fn(&Support) -> bool,
    cause: &Event,
) -> Result<Option<Decision>> {
    // What it superseded before a merge is behind the fact that it was carried from.
    let (mut later, mut seen) = (vec![(scope, fact.clone())], BTreeSet::from([fact.id()]));
    while let Some((place, version)) = later.pop() {
        let originals = originals_of(txn, &version)?.into_iter().filter(|it| seen.insert(it.id));
        later.extend(originals.map(|it| (it.scope, it.record)));
        let earlier = Fact::get_in(txn.store, place, version.replaces())?;
        let Some(earlier) = earlier.map(|it| it.record).filter(|it| seen.insert(it.id())) else { continue };
        if matches!(earlier.state(), State::Superseded { .. })
            && !earlier.supports().iter().all(fallen)
            && (place == scope || home_of(txn, place, &earlier)?.0 == scope)
        {
            return offer_for_review(txn, place, &earlier, vec![restore_finding(fact)], cause).map(Some);
        }
        later.push((place, earlier));
    }
    Ok(None)
}

/// Puts a fact that is no longer current before a reviewer of its patient's present record.
pub(crate) fn offer_for_review(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    fact: &Fact,
    findings: Vec<Finding>,
    cause: &Event,
) -> Result<Decision> {
    let mut held = as_held_write(fact);
    let (left, (scope, document)) = (scope, home_of(txn, scope, fact)?);
    if scope != left {
        txn.store.lock(&[scope])?;
        (held.against, held.write.derived_from) = (Vec::new(), Vec::new());
    }
    if document != held.document {
        (held.document, held.write.document) = (document, document.map(|id| id.to_string()));
    }
    // An answer may have changed its document's date since it left the record.
    if let Some(document) = held.document.filter(|_| !fact.is_current())
        && let Some(evidence) = txn.evidence(scope, document)?
    {
        held.take_date(&evidence);
    }
    let sender = held.sender.clone();
    let event = cause.then(AuditAction::Offer).about(fact.id());
    hold(txn, DecisionContext::new(scope, event, &sender, Proposer::Record), held, findings, false)
}

fn restore_finding(withdrawn: &Fact) -> Finding {
    codes::RESTORE.says(format!("fact {} had superseded it, and was withdrawn", withdrawn.id()))
}

pub(crate) fn as_held_write(fact: &Fact) -> HeldWrite {
    let support = fact.primary();
    let sender = Caller::new(&support.source, if support.by_model { Role::Untrusted } else { Role::Authoritative });
    HeldWrite {
        document: support.document(),
        row: support
            .row()
            .map(|row| CitedRow { follows_date: row.follows_date || support.basis == Basis::Document, ..row.clone() }),
        about_row: true,
        against: vec![fact.id()],
        ..HeldWrite::new(Write { replaces: None, ..support.write.clone() }, &sender, Proposer::Record)
    }
}

/// The record that has a fact's patient now, and its document's number there.
fn home_of(txn: &mut WriteTxn<'_>, scope: Scope, fact: &Fact) -> Result<(Scope, Option<DocumentId>)> {
    if let Some(document) = fact.primary().document() {
        let latest = Filing::latest(txn.store, document)?;
        return Ok(latest.map_or((scope, Some(document)), |it| (it.scope, Some(DocumentId(it.id)))));
    }
    let patient = &fact.write().patient;
    let has_left = !txn.profile(scope)?.record.patient.identifiers.contains(patient)
        && every_merge(txn.store)?.iter().any(|merge| merge.record.has_absorbed(patient));
    Ok((if has_left { scope_of(txn.store, patient)?.unwrap_or(scope) } else { scope }, None))
}

/// The facts that this one was carried from.
fn originals_of(txn: &mut WriteTxn<'_>, fact: &Fact) -> Result<Vec<Stored<Fact>>> {
    let mut originals = Vec::new();
    for support in fact.supports() {
        let event = event_at(txn.store, support.entry)?;
        if let Some(id) = event.filter(|event| event.action == AuditAction::Carry).and_then(|event| event.about) {
            originals.extend(Fact::get(txn.store, id)?);
        }
    }
    Ok(originals)
}
