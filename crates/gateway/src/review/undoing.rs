//! Taking a reviewer's decision back. The decision and its undoing both stay in the ledger.

use chartgate_core::{Basis, Caller, Candidate, Fact, FactId, Outcome, Permission, Role, Support, Verdict};
use chartgate_store::{EntryId, Scope};

use super::actions::changed_since;
use super::{Item, ItemState, OpenedConflict, Proposer, Subject, require_version, sees_item};
use crate::access::require;
use crate::documents::Filing;
use crate::recall::Ordered;
use crate::storage::{Event, Record, Stored, event_of};
use crate::work::Work;
use crate::{Error, Gateway, Result};

impl Gateway {
    /// Takes back the decision on an item and puts it in the queue again.
    pub fn undo(&self, caller: &Caller, entry: EntryId) -> Result<()> {
        self.undo_as_seen(caller, entry, None)
    }

    /// As [`Self::undo`], unless the item has changed since this version of it.
    pub fn undo_as_seen(&self, caller: &Caller, entry: EntryId, seen: Option<EntryId>) -> Result<()> {
        require(caller, Permission::Review)?;
        self.write(caller, |work| {
            let item = work.fetch::<Item>(caller, entry, "review item")?;
            if !sees_item(work.txn, caller, &item)? {
                return Err(Error::NotFound("review item"));
            }
            require_version(work.txn, "item", item.entry, seen)?;
            work.undo(caller, &item)
        })
    }

    /// Takes back what a reviewer last did to a fact outside the queue: entering, correcting or withdrawing it.
    pub fn undo_fact(&self, caller: &Caller, id: FactId, seen: Option<EntryId>) -> Result<()> {
        require(caller, Permission::Review)?;
        self.write(caller, |work| {
            let stored = work.fetch::<Fact>(caller, id, "fact")?;
            require_version(work.txn, "fact", stored.entry, seen)?;
            let last = work.txn.entry(stored.entry)?.as_ref().map(event_of).transpose()?.flatten();
            if !last.is_some_and(|last| last.can_be_undone_on_fact()) {
                return Err(Error::Stale("the last change to this fact was not a reviewer's own entry".into()));
            }
            let event = Event { about: Some(id), ..work.event("undo", caller) }
                .choosing("undo-fact")
                .regarding(stored.record.content());
            work.log(stored.scope, &event, &[])?;
            match stored.record.is_current() {
                true => work.take_back(stored.scope, &stored.record, stored.entry, &event),
                false => work.bring_back(&stored, &event),
            }
        })
    }
}

impl Event {
    /// Whether [`Gateway::undo_fact`] takes it back, while it is the fact's last change.
    pub fn can_be_undone_on_fact(&self) -> bool {
        matches!(&*self.action, "enter" | "confirm") && matches!(self.role, Role::Reviewer | Role::Operator)
    }
}

impl Work<'_> {
    fn undo(&mut self, caller: &Caller, item: &Stored<Item>) -> Result<()> {
        let ItemState::Decided { verdict, entry: decided, fact, .. } = item.record.state else {
            return Err(Error::Stale("no reviewer's decision stands on this item".into()));
        };
        self.require_unmoved(item)?;
        let (scope, document) = (item.scope, item.record.held().and_then(|held| held.document));
        let event =
            Event { about: Some(item.id), document, ..self.event("undo", caller) }.regarding(item.record.describe());
        let fact = fact.map(|id| Fact::get_in(self.txn, scope, id)).transpose()?.flatten();
        match (&item.record.subject, fact) {
            (Subject::Conflict(_), None) if verdict == Verdict::Reject => {
                return Err(Error::Stale("its fact was withdrawn; enter it again if it is true".into()));
            }
            (Subject::Conflict(opened), withdrawn) => return self.undo_conflict(item, opened, withdrawn, &event),
            (Subject::Write(_), Some(fact)) if fact.record.is_current() => {
                self.take_back(scope, &fact.record, decided, &event)?;
            }
            (Subject::Write(_), Some(fact)) => return Err(changed_since(self.txn, "item's fact", fact.entry)),
            (Subject::Identity(held), _) if verdict == Verdict::Admit => {
                self.unconfirm(scope, held, decided, caller, &event)?
            }
            (Subject::Write(_) | Subject::Identity(_), _) => {}
        }
        self.update(item, &event, &Item { state: ItemState::Open, ..item.record.clone() })?;
        // While it was decided, the row did not follow what was said of its document.
        let is_row = item.record.held().is_some_and(|held| held.proposer == Proposer::Reader);
        let filing = document.filter(|_| is_row).map(|id| Filing::get(self.txn, id.0)).transpose()?.flatten();
        if let Some(filing) = filing.filter(|filing| filing.entry > item.id && !filing.record.document.recalled) {
            self.revisit(scope, filing.record.document.id, caller)?;
        }
        Ok(())
    }

    /// The item opens again for whatever is left of its conflict, and takes over from a later item for the same pair.
    pub(super) fn undo_conflict(
        &mut self,
        item: &Stored<Item>,
        opened: &OpenedConflict,
        withdrawn: Option<Stored<Fact>>,
        event: &Event,
    ) -> Result<()> {
        let mut opened = opened.clone();
        if let Some((later, theirs)) = self.open_item(item.scope, &opened.conflict)? {
            opened.conflict.during = opened.conflict.during.hull(theirs.conflict.during);
            self.update(&later, &event.then("settle"), &Item { state: ItemState::Moot, ..later.record.clone() })?;
        }
        let subject = Subject::Conflict(opened);
        self.update(item, event, &Item { subject, state: ItemState::Open, ..item.record.clone() })?;
        withdrawn.map(|fact| self.bring_back(&fact, event)).transpose()?;
        let Some(reopened) = Item::get(self.txn, item.id)? else { return Ok(()) };
        let mut has_both = true;
        for id in reopened.record.conflict().into_iter().flat_map(OpenedConflict::pair) {
            has_both &= self.current_fact(item.scope, id)?.is_some();
        }
        if has_both { Ok(()) } else { self.refresh_conflict(&reopened, event) }
    }

    /// Removes the support that one entry gave a fact, and brings back what the fact had superseded if it falls.
    fn take_back(&mut self, scope: Scope, fact: &Fact, entry: EntryId, cause: &Event) -> Result<()> {
        let reason = "a reviewer undid the decision that admitted it";
        let Some(revision) = fact.without_decision(entry, reason) else { return Ok(()) };
        let event = |action, id| Event { about: Some(id), reason: Some(reason.into()), ..cause.then(action) };
        self.revise(scope, &event("withdraw", fact.id()), &revision, &[])?;
        if revision.fact().is_current() {
            return Ok(());
        }
        let earlier = fact.replaces().map(|id| Fact::get_in(self.txn, scope, id)).transpose()?.flatten();
        if let Some(back) = earlier.and_then(|earlier| earlier.record.reinstated_after(revision.fact())) {
            self.revise(scope, &Event { reason: None, ..event("reinstate", back.fact().id()) }, &back, &[])?;
        }
        self.withdraw_derived(scope, fact.id(), cause)
    }

    /// Undoes a withdrawal. A recall passes over withdrawn facts, so each support is checked here.
    fn bring_back(&mut self, withdrawn: &Stored<Fact>, cause: &Event) -> Result<()> {
        let (scope, fact) = (withdrawn.scope, &withdrawn.record);
        if !fact.is_taken_back() {
            return Err(changed_since(self.txn, "fact", withdrawn.entry));
        }
        let mut standing = Vec::new();
        for support in fact.supports() {
            standing.extend(self.still_stands(scope, support)?.then_some(support.entry));
        }
        let revision = fact.restored(|support| standing.contains(&support.entry));
        let revision = revision
            .ok_or_else(|| Error::Stale("what it rested on has been recalled, moved or changed since".into()))?;
        let mut support = revision.fact().primary().clone();
        support.write.replaces = None;
        if !matches!(self.decide(scope, Candidate::carried(support))?, Outcome::Admit(trial) if trial.only_adds()) {
            return Err(Error::Stale("the record has gained this fact again, or another version of it".into()));
        }
        self.revise(scope, &Event { about: Some(fact.id()), ..cause.then("reinstate") }, &revision, &[]).map(drop)
    }

    fn still_stands(&mut self, scope: Scope, support: &Support) -> Result<bool> {
        if Ordered::over(self.txn, scope)?.iter().any(|ordered| ordered.has_covered(support)) {
            return Ok(false);
        }
        let Some(document) = support.document() else {
            return Ok(self.profile(scope)?.record.patient.identifiers.contains(&support.write.patient));
        };
        let Some(evidence) = self.evidence(scope, document)?.filter(|it| it.document().obstacles().is_empty()) else {
            return Ok(false);
        };
        // An answer about the document may have changed how its row reads.
        let context = self.settings.context(self.now);
        let row = support.row().and_then(|cited| evidence.find_cited(cited));
        let again = row.and_then(|row| match support.basis {
            Basis::Review => Candidate::reviewed_again(support, &evidence, row, context),
            _ => Candidate::reread(support, &evidence, row, context),
        });
        Ok(again.map_or(support.basis == Basis::Review, |again| again.support().reads_as(support)))
    }
}
