//! Taking back what a row had put in the record or in the queue.

use chartgate_core::{Decision, Fact, FactId, Finding, State, Support, Verdict, codes};
use chartgate_store::{EntryId, Scope};

use crate::recall::restore_finding;
use crate::review::{Item, ItemState};
use crate::storage::{Event, Record, Space, Span, Stored};
use crate::work::Work;
use crate::{Error, Result};

impl Work<'_> {
    /// Drops a fact's supports on one row. Returns the entry, and whether that took the fact out of the record.
    pub(super) fn withdraw_row(
        &mut self,
        scope: Scope,
        fact: &Fact,
        on_row: &Support,
        reason: &str,
        cause: &Event,
    ) -> Result<(EntryId, bool)> {
        let event = |id| Event { about: Some(id), reason: Some(reason.to_owned()), ..cause.then("withdraw") };
        let revision = fact.without_row(on_row, reason).ok_or(Error::NotFound("fact"))?;
        let entry = self.revise(scope, &event(fact.id()), &revision, &[])?;
        if !revision.fact().is_current() {
            self.withdraw_derived(scope, fact.id(), cause)?;
            // The row's own earlier readings are no better than this one.
            self.offer_replaced(scope, fact, &|support| support.shares_row(on_row), cause)?;
            return Ok((entry, true));
        }
        // An earlier reading that this fact superseded would now be the row's latest, and keep the row retired.
        let place = on_row.document().zip(on_row.row()).map(|(id, row)| Space::Rows.tag(scope, id.0, row.key.0));
        for earlier in place.map(|tag| Fact::within(self.txn, Span::of(tag))).transpose()?.unwrap_or_default() {
            let is_misreading = *earlier.record.state() == State::Superseded { by: fact.id() };
            if let Some(revision) = earlier.record.without_row(on_row, reason).filter(|_| is_misreading) {
                self.revise(scope, &event(earlier.id), &revision, &[])?;
            }
        }
        Ok((entry, false))
    }

    /// What was worked out from a fact leaves the record with it, and waits for a reviewer.
    pub fn withdraw_derived(&mut self, scope: Scope, premise: FactId, cause: &Event) -> Result<()> {
        let mut fallen = vec![premise];
        while let Some(premise) = fallen.pop() {
            // What was derived from an earlier version stayed only because this one bore it out.
            let earlier = Fact::get_in(self.txn, scope, premise)?.and_then(|fact| fact.record.replaces());
            let earlier = earlier.map(|id| Fact::get_in(self.txn, scope, id)).transpose()?.flatten();
            fallen.extend(earlier.filter(|earlier| !earlier.record.is_current()).map(|earlier| earlier.id));
            let finding = codes::PREMISE_RETIRED
                .says(format!("it was derived from fact {premise}, which was withdrawn or corrected"));
            let rests_on_it = |support: &Support| support.write.derived_from.contains(&premise);
            for derived in Fact::within(self.txn, Space::Premises.group(scope, premise))? {
                if !self.withdraw(scope, &derived.record, &rests_on_it, vec![finding.clone()], cause)?.is_empty() {
                    fallen.push(derived.id);
                }
            }
        }
        Ok(())
    }

    /// Once a withdrawn fact is back, what it had superseded is no longer offered in its place.
    pub(super) fn close_offers_after(&mut self, scope: Scope, fact: &Fact, cause: &Event) -> Result<()> {
        if fact.replaces().is_none() {
            return Ok(());
        }
        let offer = restore_finding(fact);
        for item in Item::within(self.txn, Space::Queue.all(scope))? {
            if item.record.findings.contains(&offer) {
                self.update(&item, &cause.then("settle"), &Item { state: ItemState::Moot, ..item.record.clone() })?;
            }
        }
        Ok(())
    }

    /// Takes an item whose row is gone out of the queue. That is no rejection of the row, which may come back.
    pub fn close_item(&mut self, item: &Stored<Item>, why: Finding, cause: &Event) -> Result<Option<Decision>> {
        let Some(latest) = Item::get(self.txn, item.id)?.filter(|latest| latest.record.is_open()) else {
            return Ok(None);
        };
        let entry = self.txn.next_id()?;
        let decision = Decision { verdict: Verdict::Reject, ..Decision::held(entry, vec![why]) };
        let event = Event { about: Some(item.id), decision: Some(decision.clone()), ..cause.clone() };
        self.update(&latest, &event, &Item { state: ItemState::Rechecked { entry }, ..latest.record.clone() })?;
        Ok(Some(decision))
    }
}
