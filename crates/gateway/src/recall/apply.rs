//! Carrying out a recall's plan. Each change looks at its record again, since the plan was made on a snapshot.

use chartgate_core::{Caller, Decision, DocumentId, Fact, Verdict, codes};
use chartgate_store::{EntryId, Scope, StoreError};

use super::plan::{Change, Plan, Sweep, rests_on};
use super::withdrawal::offered;
use super::{Recall, RecallEffect, Recalled};
use crate::documents::Filing;
use crate::prefetch::prefetch;
use crate::review::{Item, ItemState, Proposer};
use crate::steps::ITEMS_PER_STEP;
use crate::storage::{Event, Record, Space};
use crate::work::Work;
use crate::{Error, Gateway, Result};

/// A second plan is nearly always empty. It is not when a write came between the first and its changes.
const ROUNDS_MAX: usize = 8;

impl Gateway {
    pub(super) fn sweep(
        &self,
        caller: &Caller,
        sweep: Sweep<'_>,
        scopes: &[Scope],
        commit: bool,
        recalled: &mut Recalled,
    ) -> Result<()> {
        for scopes in scopes.chunks(ITEMS_PER_STEP) {
            let mut scopes = scopes.to_vec();
            for _ in 0..ROUNDS_MAX {
                let mut plan = Plan::default();
                self.read(caller, |view, _| {
                    scopes.iter().try_for_each(|scope| match sweep.plan(view, *scope, &mut plan) {
                        Err(Error::Store(StoreError::Erased(_))) => Ok(()),
                        outcome => outcome,
                    })
                })?;
                if commit {
                    let prepare = |work: &mut Work<'_>, changes: &[(Scope, Change)]| {
                        work.txn.lock(&Vec::from_iter(changes.iter().map(|(scope, _)| *scope)))?;
                        if self.is_serial() { Ok(()) } else { work.expect_changes(sweep, changes) }
                    };
                    self.in_steps(caller, true, &plan.changes, prepare, |work, (scope, change)| {
                        work.apply(*scope, caller, sweep, change)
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

impl Work<'_> {
    /// One patient's part of a recall, all in this transaction.
    pub fn recall(&mut self, scope: Scope, caller: &Caller, recall: &Recall) -> Result<()> {
        let (sweep, mut plan) = (Sweep { recall, until: None }, Plan::default());
        sweep.plan(self.txn, scope, &mut plan)?;
        plan.changes.iter().try_for_each(|(_, change)| self.apply(scope, caller, sweep, change))
    }

    /// Fetches together what these changes will look up one by one.
    fn expect_changes(&mut self, sweep: Sweep<'_>, changes: &[(Scope, Change)]) -> Result<()> {
        let facts = changes.iter().filter_map(|(scope, change)| match change {
            Change::Fact(id) => Some((*scope, *id)),
            _ => None,
        });
        prefetch(self.txn, &Vec::from_iter(facts.clone().map(|(scope, id)| Space::Versions.tag(scope, id, 0))))?;
        self.txn.prefetch_entries(&Vec::from_iter(facts.clone().map(|(_, id)| id)))?;
        let (findings, mut offers) = ([codes::RECALLED.says(sweep.recall.describe())], Vec::new());
        for (scope, id) in facts {
            if let Some(fact) = Fact::get(self.txn, id)?.filter(|fact| fact.record.is_current()) {
                offers.push(offered(&fact.record).key(&findings, &mut self.index(scope))?);
            }
        }
        Ok(self.txn.prefetch(&offers)?)
    }

    fn apply(&mut self, scope: Scope, caller: &Caller, sweep: Sweep<'_>, change: &Change) -> Result<()> {
        let reason = sweep.recall.describe();
        let event = Event { reason: Some(reason.clone()), ..self.event("recall", caller) };
        match change {
            Change::Fact(id) => {
                let Some(fact) = Fact::get(self.txn, *id)?.map(|found| found.record) else { return Ok(()) };
                if let (Recall::Source { name, .. }, Some(revision)) = (sweep.recall, sweep.retraction(&fact)) {
                    self.revise(scope, &event, &revision, &[])?;
                    let finding = codes::RESTORE.says(format!("{name} had taken it back, and was recalled"));
                    return self.offer(scope, &fact, vec![finding], &event).map(drop);
                }
                let findings = vec![codes::RECALLED.says(reason)];
                self.withdraw(scope, &fact, &|support| sweep.covers(support), findings, &event).map(drop)
            }
            Change::Derived(id, premises) => {
                let Some(fact) = Fact::get(self.txn, *id)?.map(|found| found.record) else { return Ok(()) };
                let finding = codes::RECALLED.says(format!("it was derived from a fact that fell when {reason}"));
                self.withdraw(scope, &fact, &|support| rests_on(support, premises), vec![finding], &event).map(drop)
            }
            Change::Held(id) => self.close_recalled(*id, reason, &event),
            Change::Document { id, is_last } => {
                self.mark_recalled(*id, &reason, &event)?;
                if *is_last { self.rebuild_identity(scope, caller, &event) } else { Ok(()) }
            }
        }
    }

    fn close_recalled(&mut self, id: EntryId, reason: String, cause: &Event) -> Result<()> {
        let Some(item) = Item::get(self.txn, id)? else { return Ok(()) };
        if matches!(item.record.state, ItemState::Open | ItemState::Moot) {
            let entry = self.txn.next_id()?;
            let decision =
                Decision { verdict: Verdict::Reject, ..Decision::held(entry, vec![codes::RECALLED.says(reason)]) };
            let findings = [item.record.findings.as_slice(), &decision.findings].concat();
            let event = Event { about: Some(id), decision: Some(decision), ..cause.then("recheck") };
            self.update(
                &item,
                &event,
                &Item { state: ItemState::Rechecked { entry }, findings, ..item.record.clone() },
            )?;
        }
        Ok(())
    }

    fn mark_recalled(&mut self, id: DocumentId, reason: &str, event: &Event) -> Result<()> {
        let Some(old) = Filing::get(self.txn, id.0)?.filter(|old| !old.record.document.recalled) else { return Ok(()) };
        let (document, mut filing) = (&old.record.document, old.record.clone());
        filing.document.recalled = true;
        self.update(&old, &event.clone().on(document).choosing("recall-document").regarding(id), &filing)?;
        // Its rows wait for nobody now. If it is accepted again, they are decided afresh.
        for item in Item::within(self.txn, Space::OpenRows.group(old.scope, id.0))? {
            if item.record.held().is_some_and(|held| held.proposer == Proposer::Reader) {
                self.close_item(&item, codes::DOCUMENT_RECALLED.says(reason), &event.then("recheck").on(document))?;
            }
        }
        Ok(())
    }
}

impl Recalled {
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
