//! Values that a reviewer enters, corrects or confirms.

use std::sync::Arc;

use chartgate_core::{
    Caller, Candidate, Decision, Fact, FactId, Finding, Outcome, PagePlace, Permission, Proposal, Status, Write,
};
use chartgate_store::Scope;

use super::Reviews;
use crate::access::{require, require_patient};
use crate::pipeline::{DecisionContext, admit, cited_document, evaluate};
use crate::records::{HeldWrite, Proposer};
use crate::storage::{AuditAction, AuditChoice, Event, Record};
use crate::txn::{WriteTxn, changed_since};
use crate::validate::checked_reason;
use crate::{Entity, Error, Invalid, Result, Stale};

/// Where the values came from.
#[derive(Clone, Copy, Default)]
pub(super) struct ValueOrigin<'a> {
    pub held: Option<&'a HeldWrite>,
    /// On the cited document, where the reader has no row.
    pub place: Option<PagePlace>,
    pub is_typed: bool,
}

impl Reviews<'_> {
    /// Records values on a reviewer's own word, such as a row that the reader missed. One that cites a document and
    /// that the page does not bear out needs a reason, and is recorded as an override.
    ///
    /// A result with a `place` on the cited document, and no date, takes the document's date.
    pub fn enter(
        &self,
        caller: &Caller,
        write: &Write,
        place: Option<PagePlace>,
        reason: Option<&str>,
    ) -> Result<Decision> {
        require(caller, Permission::Review)?;
        require_patient(caller, &write.patient)?;
        write.validate()?;
        self.backend.write(caller, |txn| {
            let write = Write { patient: caller.qualify(&write.patient).into_owned(), ..write.clone() };
            let scope = txn.scope_for(&write.patient, caller, true)?;
            let event =
                Event { reason: checked_reason(reason)?.map(str::to_owned), ..txn.event(AuditAction::Enter, caller) };
            let origin = ValueOrigin { held: None, place, is_typed: write.status() != Status::EnteredInError };
            Ok(admit_reviewed(txn, scope, caller, write, origin, event)?.map_err(Invalid::Refused)?)
        })
    }

    /// A reviewer has compared a fact with its scan, which lifts it from `display` to every purpose that it meets.
    pub fn confirm(&self, caller: &Caller, fact: FactId) -> Result<Decision> {
        require(caller, Permission::Review)?;
        self.backend.write(caller, |txn| {
            let stored = txn.fetch::<Fact>(caller, fact, Entity::Fact)?;
            if !stored.record.is_current() || !stored.record.primary().is_unconfirmed_scan() {
                return Err(Stale::NotAwaitingConfirmation.into());
            }
            let event = txn.event(AuditAction::Confirm, caller).about(fact).because("compared with the scan");
            let write = Write { id: None, ..stored.record.write().clone() };
            let admitted = admit_reviewed(txn, stored.scope, caller, write, ValueOrigin::default(), event)?;
            Ok(admitted.map_err(Invalid::Refused)?)
        })
    }
}

/// Admits values on a reviewer's word, or gives the findings that still stand and changes nothing.
pub(super) fn admit_reviewed(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    reviewer: &Caller,
    write: Write,
    origin: ValueOrigin<'_>,
    mut event: Event,
) -> Result<Result<Decision, Vec<Finding>>> {
    let (id, replaces) = (write.id.clone(), write.replaces.is_some());
    event.write = Some(write.digest());
    let candidate = reviewed_candidate(txn, scope, reviewer, write, origin, &mut event)?;
    let support = candidate.support();
    if origin.is_typed && support.is_mistyped() {
        let name = support.write.content.name();
        return Err(Invalid::NotANumber { test: name.to_owned() }.into());
    }
    let is_typed_from_page = support.place_by_hand().is_some();
    event = match () {
        () if support.write.status() == Status::EnteredInError => event.choosing(AuditChoice::WithdrawFact),
        () if support.overridden.is_some() && !is_typed_from_page => event.choosing(AuditChoice::Override),
        () if replaces && origin.held.is_none() => event.choosing(AuditChoice::Correct),
        () => event,
    }
    .regarding(&support.write.content);
    match evaluate(txn, scope, candidate)? {
        Outcome::Admit(admitted) => {
            admit(txn, DecisionContext::new(scope, event, reviewer, Proposer::Sender), admitted, id).map(Ok)
        }
        Outcome::Refuse(refused) => Ok(Err(refused.findings)),
    }
}

fn reviewed_candidate(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    reviewer: &Caller,
    mut write: Write,
    ValueOrigin { held, place, .. }: ValueOrigin<'_>,
    event: &mut Event,
) -> Result<Candidate> {
    let evidence = cited_document(txn, scope, &write)?;
    match &evidence {
        Some(evidence) => *event = event.clone().on(evidence.document()),
        None if write.document.is_some() => return Err(Error::NotFound(Entity::Document)),
        None => {}
    }
    let replaced = Fact::get_in(txn.store, scope, write.replaces)?;
    if let Some(replaced) = replaced.as_ref().filter(|found| held.is_none() && !found.record.is_current()) {
        return Err(changed_since(txn.store, "fact", replaced.entry));
    }
    let earlier = replaced.as_ref().map(|found| found.record.primary());
    event.about = event.about.or(write.replaces);
    let (typed, earlier_values) = (write.content.lab().cloned(), earlier.and_then(|it| it.write.content.lab()));
    earlier_values.into_iter().for_each(|earlier| write.drop_outdated_flag(earlier));

    let (settings, reason) = (Arc::clone(&txn.settings), event.reason.as_deref());
    let context = settings.context(txn.now);
    if let Some(place) = place
        && !(typed.is_some() && evidence.as_ref().is_some_and(|evidence| place.is_on(evidence)))
    {
        return Err(Invalid::Place.into());
    }
    if let Some(at) = evidence.as_deref().zip(place.or_else(|| earlier?.place_by_hand())) {
        return Ok(Candidate::entered_by_hand(write, reviewer, reason, at, context));
    }
    let proposal = held.map(|held| Proposal {
        sender: &held.sender,
        by_reader: held.proposer == Proposer::Reader,
        row: held.row.as_ref().filter(|_| held.proposer != Proposer::Sender).map(|row| row.key),
    });
    let mut candidate = Candidate::approved(write, reviewer, proposal, reason, evidence.as_deref(), context);
    if let Some((typed, earlier)) = typed.as_ref().zip(earlier_values) {
        candidate.keep_cleared(typed, earlier, reason);
    }
    Ok(candidate)
}
