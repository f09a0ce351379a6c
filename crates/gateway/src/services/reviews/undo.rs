//! Taking a reviewer's decision back. The decision and its undoing both stay in the ledger.

use std::collections::BTreeSet;

use chartgate_core::{Basis, Caller, Candidate, Fact, FactId, Outcome, Permission, Support, Verdict};
use chartgate_store::{EntryId, Scope};

use super::Reviews;
use super::common::require_unmoved;
use super::identity::unconfirm;
use crate::access::{require, visible_item};
use crate::pipeline::{current_fact, evaluate, find_open_conflict, refresh_conflict, revise, withdraw_derived};
use crate::recheck::recheck_document;
use crate::records::{Filing, Item, ItemState, OpenedConflict, Proposer, RecallOrder, Subject};
use crate::storage::{AuditAction, AuditChoice, Event, Record, Space, Stored, event_at};
use crate::txn::{WriteTxn, changed_since, require_version};
use crate::{Entity, Result, Stale};

impl Reviews<'_> {
    /// Takes back the decision on an item and puts it in the queue again. `seen` is the version that the reviewer saw.
    pub fn undo(&self, caller: &Caller, entry: EntryId, seen: Option<EntryId>) -> Result<()> {
        require(caller, Permission::Review)?;
        self.backend.write(caller, |txn| {
            let item = txn.fetch::<Item>(caller, entry, Entity::ReviewItem)?;
            let item = visible_item(txn.store, caller, item)?;
            require_version(txn.store, "item", item.entry, seen)?;
            undo_decision(txn, caller, &item)
        })
    }

    /// Takes back what a reviewer last did to a fact outside the queue: entering, correcting or withdrawing it.
    pub fn undo_fact(&self, caller: &Caller, id: FactId, seen: Option<EntryId>) -> Result<()> {
        require(caller, Permission::Review)?;
        self.backend.write(caller, |txn| {
            let stored = txn.fetch::<Fact>(caller, id, Entity::Fact)?;
            require_version(txn.store, "fact", stored.entry, seen)?;
            if !event_at(txn.store, stored.entry)?.is_some_and(|last| last.can_be_undone_on_fact()) {
                return Err(Stale::NotReviewersChange.into());
            }
            let event = txn.event(AuditAction::Undo, caller).about(id).choosing(AuditChoice::UndoFact);
            let event = event.regarding(stored.record.content());
            txn.log(stored.scope, &event, &[])?;
            match stored.record.is_current() {
                true => take_back(txn, stored.scope, &stored.record, stored.entry, &event),
                false => bring_back(txn, &stored, &event),
            }
        })
    }
}

fn undo_decision(txn: &mut WriteTxn<'_>, caller: &Caller, item: &Stored<Item>) -> Result<()> {
    let ItemState::Decided { verdict, entry: decided, fact, .. } = item.record.state else {
        return Err(Stale::NoDecision.into());
    };
    require_unmoved(txn, item)?;
    let (scope, document) = (item.scope, item.record.held().and_then(|held| held.document));
    let event = Event { about: Some(item.id), document, ..txn.event(AuditAction::Undo, caller) }
        .regarding(item.record.describe());
    let fact = Fact::get_in(txn.store, scope, fact)?;
    match (&item.record.subject, fact) {
        (Subject::Conflict(_), None) if verdict == Verdict::Reject => return Err(Stale::FactWithdrawn.into()),
        (Subject::Conflict(opened), withdrawn) => return undo_conflict(txn, item, opened, withdrawn, &event),
        (Subject::Write(_), Some(fact)) if fact.record.is_current() => {
            take_back(txn, scope, &fact.record, decided, &event)?;
        }
        (Subject::Write(_), Some(fact)) => return Err(changed_since(txn.store, "item's fact", fact.entry)),
        (Subject::Identity(held), _) if verdict == Verdict::Admit => {
            unconfirm(txn, scope, held, decided, caller, &event)?
        }
        (Subject::Write(_) | Subject::Identity(_), _) => {}
    }
    txn.set_state(item, &event, ItemState::Open)?;
    // While it was decided, the row did not follow what was said of its document.
    let is_row = item.record.held().is_some_and(|held| held.proposer == Proposer::Reader);
    let filing = document.filter(|_| is_row).map(|id| Filing::get(txn.store, id.0)).transpose()?.flatten();
    if let Some(filing) = filing.filter(|filing| filing.entry > item.id && !filing.record.document.recalled) {
        recheck_document(txn, scope, filing.record.document.id, caller)?;
    }
    Ok(())
}

/// The item opens again for whatever is left of its conflict, and takes over from a later item for the same pair.
fn undo_conflict(
    txn: &mut WriteTxn<'_>,
    item: &Stored<Item>,
    opened: &OpenedConflict,
    withdrawn: Option<Stored<Fact>>,
    event: &Event,
) -> Result<()> {
    let mut opened = opened.clone();
    if let Some((later, theirs)) = find_open_conflict(txn, item.scope, &opened.conflict)? {
        opened.conflict.during = opened.conflict.during.hull(theirs.conflict.during);
        txn.set_state(&later, &event.then(AuditAction::Settle), ItemState::Moot)?;
    }
    let subject = Subject::Conflict(opened);
    txn.update(item, event, &Item { subject, state: ItemState::Open, ..item.record.clone() })?;
    withdrawn.map(|fact| bring_back(txn, &fact, event)).transpose()?;
    let Some(reopened) = Item::get(txn.store, item.id)? else { return Ok(()) };
    let mut has_both = true;
    for id in reopened.record.conflict().into_iter().flat_map(OpenedConflict::pair) {
        has_both &= current_fact(txn, item.scope, id)?.is_some();
    }
    if has_both { Ok(()) } else { refresh_conflict(txn, &reopened, event) }
}

/// Removes the support that one entry gave a fact, and brings back what the fact had superseded if it falls.
fn take_back(txn: &mut WriteTxn<'_>, scope: Scope, fact: &Fact, entry: EntryId, cause: &Event) -> Result<()> {
    let reason = "a reviewer undid the decision that admitted it";
    let Some(revision) = fact.without_decision(entry, reason) else { return Ok(()) };
    let event = |action, id| Event { about: Some(id), reason: Some(reason.into()), ..cause.then(action) };
    revise(txn, scope, &event(AuditAction::Withdraw, fact.id()), &revision)?;
    if revision.fact().is_current() {
        return Ok(());
    }
    let earlier = Fact::get_in(txn.store, scope, fact.replaces())?;
    if let Some(back) = earlier.and_then(|earlier| earlier.record.reinstated_after(revision.fact())) {
        revise(txn, scope, &Event { reason: None, ..event(AuditAction::Reinstate, back.fact().id()) }, &back)?;
    }
    withdraw_derived(txn, scope, fact.id(), cause)
}

/// Undoes a withdrawal. A recall passes over withdrawn facts, so each support is checked here.
fn bring_back(txn: &mut WriteTxn<'_>, withdrawn: &Stored<Fact>, cause: &Event) -> Result<()> {
    let (scope, fact) = (withdrawn.scope, &withdrawn.record);
    if !fact.is_taken_back() {
        return Err(changed_since(txn.store, "fact", withdrawn.entry));
    }
    let mut standing = Vec::new();
    for support in fact.supports() {
        standing.extend(still_stands(txn, scope, support)?.then_some(support.entry));
    }
    let revision = fact.restored(|support| standing.contains(&support.entry));
    let revision = revision.ok_or(Stale::SupportGone)?;
    let mut support = revision.fact().primary().clone();
    support.write.replaces = None;
    if !matches!(evaluate(txn, scope, Candidate::from_stored(support))?, Outcome::Admit(trial) if trial.only_adds()) {
        return Err(Stale::FactRecordedAgain.into());
    }
    revise(txn, scope, &cause.then(AuditAction::Reinstate).about(fact.id()), &revision).map(drop)
}

fn still_stands(txn: &mut WriteTxn<'_>, scope: Scope, support: &Support) -> Result<bool> {
    if RecallOrder::over(txn.store, scope)?.iter().any(|ordered| ordered.has_covered(support)) {
        return Ok(false);
    }
    let Some(document) = support.document() else {
        return Ok(txn.profile(scope)?.record.patient.identifiers.contains(&support.write.patient));
    };
    let Some(evidence) = txn.evidence(scope, document)?.filter(|it| it.document().blocking_findings().is_empty())
    else {
        return Ok(false);
    };
    // An answer about the document may have changed how its row reads.
    let context = txn.context();
    let row = support.row().and_then(|cited| evidence.find_cited(cited));
    let again = row.and_then(|row| match support.basis {
        Basis::Review => Candidate::reviewed_and_reread(support, &evidence, row, context),
        _ => Candidate::reread(support, &evidence, row, context),
    });
    Ok(again.map_or(support.basis == Basis::Review, |again| again.support().reads_as(support)))
}

/// Opens again the conflicts that a recalled reviewer had accepted.
pub(crate) fn reopen_accepted(txn: &mut WriteTxn<'_>, scope: Scope, recall: &RecallOrder, cause: &Event) -> Result<()> {
    let entries = BTreeSet::from_iter(Space::DecidedConflicts.all(scope).entries(txn.store)?);
    for item in Item::at_each(txn.store, entries)? {
        if let ItemState::Decided { verdict: Verdict::Admit, by, at, .. } = &item.record.state
            && recall.has_covered_decision(by, *at)
            && let Some(opened) = item.record.conflict()
        {
            let event = cause.then(AuditAction::Reopen).about(item.id).regarding(item.record.describe());
            undo_conflict(txn, &item, opened, None, &event)?;
        }
    }
    Ok(())
}
