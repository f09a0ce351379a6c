//! Carrying out a recall's plan. Each change looks at its record again, since the plan was made on a snapshot.

use chartgate_core::{Caller, Decision, DocumentId, Fact, Verdict, codes};
use chartgate_store::{EntryId, Scope, StoreError};

use super::outcome::{RecallEffect, RecallOutcome};
use super::plan::{Change, Plan, Sweep, rests_on};
use crate::pipeline::{as_held_write, close_item, offer_for_review, revise, withdraw_supports};
use crate::recheck::rebuild_identity;
use crate::records::{Filing, Item, ItemState, Proposer, Recall};
use crate::services::removals::Removals;
use crate::storage::{AuditAction, AuditChoice, Event, Record, Space};
use crate::txn::{ITEMS_PER_STEP, WriteTxn, prefetch};
use crate::{Error, Result};

/// A second plan is nearly always empty. It is not when a write came between the first and its changes.
const ROUNDS_MAX: usize = 8;

impl Removals<'_> {
    pub(super) fn sweep(
        &self,
        caller: &Caller,
        sweep: Sweep<'_>,
        scopes: &[Scope],
        commit: bool,
        recalled: &mut RecallOutcome,
    ) -> Result<()> {
        for scopes in scopes.chunks(ITEMS_PER_STEP) {
            let mut scopes = scopes.to_vec();
            for _ in 0..ROUNDS_MAX {
                let mut plan = Plan::default();
                self.backend.read(caller, |view, _| {
                    scopes.iter().try_for_each(|scope| match sweep.plan(view, *scope, &mut plan) {
                        Err(Error::Store(StoreError::Erased(_))) => Ok(()),
                        outcome => outcome,
                    })
                })?;
                if commit {
                    let prepare = |txn: &mut WriteTxn<'_>, changes: &[(Scope, Change)]| {
                        txn.store.lock(&Vec::from_iter(changes.iter().map(|(scope, _)| *scope)))?;
                        if self.backend.store.is_serial() { Ok(()) } else { prefetch_changes(txn, sweep, changes) }
                    };
                    self.backend.in_steps(caller, &plan.changes, prepare, |txn, (scope, change)| {
                        apply_change(txn, *scope, caller, sweep, change)
                    })?;
                }
                scopes = plan.changes.iter().map(|(scope, _)| *scope).filter(|_| commit).collect();
                scopes.dedup();
                recalled.absorb(plan);
                if scopes.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }
}

impl RecallOutcome {
    fn absorb(&mut self, plan: Plan) {
        for (_, change) in plan.changes {
            match change {
                Change::Held(_) => self.counts.closed += 1,
                Change::Document { id, .. } => self.documents.push(id),
                Change::Fact(_) | Change::Derived(..) => {}
            }
        }
        for fact in plan.facts {
            *match fact.effect {
                RecallEffect::Withdrawn => &mut self.counts.withdrawn,
                RecallEffect::Derived => &mut self.counts.derived,
                RecallEffect::Stays => &mut self.counts.stays,
                RecallEffect::Offered => &mut self.counts.offered,
            } += 1;
            self.facts.push(fact);
        }
    }
}

/// One patient's part of a recall, all in this transaction.
pub(crate) fn recall_in_record(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller, recall: &Recall) -> Result<()> {
    let (sweep, mut plan) = (Sweep { recall, until: None }, Plan::default());
    sweep.plan(txn.store, scope, &mut plan)?;
    plan.changes.iter().try_for_each(|(_, change)| apply_change(txn, scope, caller, sweep, change))
}

/// Fetches together what these changes will look up one by one.
fn prefetch_changes(txn: &mut WriteTxn<'_>, sweep: Sweep<'_>, changes: &[(Scope, Change)]) -> Result<()> {
    let facts = changes.iter().filter_map(|(scope, change)| match change {
        Change::Fact(id) => Some((*scope, *id)),
        _ => None,
    });
    prefetch(txn.store, &Vec::from_iter(facts.clone().map(|(scope, id)| Space::Versions.tag(scope, id, 0))))?;
    txn.store.prefetch_entries(&Vec::from_iter(facts.clone().map(|(_, id)| id)))?;
    let (findings, mut offers) = ([codes::RECALLED.says(sweep.recall.describe())], Vec::new());
    for (scope, id) in facts {
        if let Some(fact) = Fact::get(txn.store, id)?.filter(|fact| fact.record.is_current()) {
            offers.push(as_held_write(&fact.record).key(&findings, &mut txn.index(scope))?);
        }
    }
    Ok(txn.store.prefetch(&offers)?)
}

fn apply_change(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    caller: &Caller,
    sweep: Sweep<'_>,
    change: &Change,
) -> Result<()> {
    let reason = sweep.recall.describe();
    let event = txn.event(AuditAction::Recall, caller).because(reason.clone());
    match change {
        Change::Fact(id) => {
            let Some(fact) = Fact::get(txn.store, *id)?.map(|found| found.record) else { return Ok(()) };
            if let (Recall::Source { name, .. }, Some(revision)) = (sweep.recall, sweep.retraction(&fact)) {
                revise(txn, scope, &event, &revision)?;
                let finding = codes::RESTORE.says(format!("{name} had taken it back, and was recalled"));
                return offer_for_review(txn, scope, &fact, vec![finding], &event).map(drop);
            }
            let findings = vec![codes::RECALLED.says(reason)];
            withdraw_supports(txn, scope, &fact, &|support| sweep.covers(support), findings, &event).map(drop)
        }
        Change::Derived(id, premises) => {
            let Some(fact) = Fact::get(txn.store, *id)?.map(|found| found.record) else { return Ok(()) };
            let finding = codes::RECALLED.says(format!("it was derived from a fact that fell when {reason}"));
            withdraw_supports(txn, scope, &fact, &|support| rests_on(support, premises), vec![finding], &event)
                .map(drop)
        }
        Change::Held(id) => close_recalled(txn, *id, reason, &event),
        Change::Document { id, is_last } => {
            mark_recalled(txn, *id, &reason, &event)?;
            if *is_last { rebuild_identity(txn, scope, caller, &event) } else { Ok(()) }
        }
    }
}

fn close_recalled(txn: &mut WriteTxn<'_>, id: EntryId, reason: String, cause: &Event) -> Result<()> {
    let Some(item) = Item::get(txn.store, id)? else { return Ok(()) };
    if matches!(item.record.state, ItemState::Open | ItemState::Moot) {
        let entry = txn.store.next_id()?;
        let decision =
            Decision { verdict: Verdict::Reject, ..Decision::held(entry, vec![codes::RECALLED.says(reason)]) };
        let findings = [item.record.findings.as_slice(), &decision.findings].concat();
        let event = Event { about: Some(id), decision: Some(decision), ..cause.then(AuditAction::Recheck) };
        txn.update(&item, &event, &Item { state: ItemState::Rechecked { entry }, findings, ..item.record.clone() })?;
    }
    Ok(())
}

fn mark_recalled(txn: &mut WriteTxn<'_>, id: DocumentId, reason: &str, event: &Event) -> Result<()> {
    let Some(old) = Filing::get(txn.store, id.0)?.filter(|old| !old.record.document.recalled) else { return Ok(()) };
    let (document, mut filing) = (&old.record.document, old.record.clone());
    filing.document.recalled = true;
    txn.update(&old, &event.clone().on(document).choosing(AuditChoice::RecallDocument).regarding(id), &filing)?;
    // Its rows wait for nobody now. If it is accepted again, they are decided afresh.
    for item in Item::within(txn.store, Space::OpenRows.group(old.scope, id.0))? {
        if item.record.held().is_some_and(|held| held.proposer == Proposer::Reader) {
            let event = event.then(AuditAction::Recheck).on(document);
            close_item(txn, &item, codes::DOCUMENT_RECALLED.says(reason), &event)?;
        }
    }
    Ok(())
}
