//! What a recall changes in one patient's record. This only reads.

use std::collections::BTreeSet;

use chartgate_core::{Document, DocumentId, Fact, FactId, Revision, Support};
use chartgate_store::{EntryId, Scope, View};
use jiff::Timestamp;

use super::outcome::{RecallEffect, RecalledFact};
use crate::Result;
use crate::records::{Filing, Item, Recall};
use crate::storage::{FETCHED_TOGETHER, Record, Space, Span, prefetch_records};

#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub recall: &'a Recall,
    /// For a recall that is finished later: its source may have been trusted again since.
    pub until: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub changes: Vec<(Scope, Change)>,
    pub facts: Vec<RecalledFact>,
}

pub(super) enum Change {
    /// Drops the fact's recalled supports, or offers it if the source had taken it back.
    Fact(FactId),
    /// Drops the supports that rest on these fallen facts.
    Derived(FactId, Vec<FactId>),
    Held(EntryId),
    /// They come last, so that a document is never shown as recalled while its facts stand.
    Document {
        id: DocumentId,
        is_last: bool,
    },
}

impl Sweep<'_> {
    pub fn covers(&self, support: &Support) -> bool {
        self.was_by(support.at) && self.recall.covers(support)
    }

    /// The fact's next version, if the recalled source had taken it back and it has other support.
    pub fn retraction(&self, fact: &Fact) -> Option<Revision> {
        let Recall::Source { name, .. } = self.recall else { return None };
        fact.retraction_recalled(name).filter(|_| !fact.supports().iter().all(|support| self.covers(support)))
    }

    pub fn plan(&self, view: &mut View, scope: Scope, plan: &mut Plan) -> Result<()> {
        let (mut fallen, mut derived) = (BTreeSet::new(), Vec::new());
        // Oldest first, so that an old version has fallen before its successor looks for one to offer.
        for ids in Span::facts(scope).entries(view)?.chunks(FETCHED_TOGETHER) {
            prefetch_records(view, scope, ids)?;
            for &id in ids {
                let Some(mut fact) = Fact::get(view, id)?.map(|found| found.record) else { continue };
                if fact.supports().iter().all(|support| self.covers(support)) {
                    fallen.insert(id);
                }
                if self.retraction(&fact).is_some() {
                    plan.add(scope, Change::Fact(id), &fact, Some(RecallEffect::Offered));
                } else if let Some(next) = fact.without(|support| self.covers(support), "") {
                    let effect = if fallen.contains(&id) { RecallEffect::Withdrawn } else { RecallEffect::Stays };
                    plan.add(scope, Change::Fact(id), &fact, fact.is_current().then_some(effect));
                    fact = next.fact().clone();
                }
                let is_derived = fact.supports().iter().any(|support| !support.write.derived_from.is_empty());
                derived.extend(is_derived.then_some(fact));
            }
        }
        plan.add_derived(scope, derived, fallen);
        self.plan_held(view, scope, plan)?;
        let filings = Filing::all(view, scope)?;
        let documents = filings.iter().map(|filing| &filing.record.document).filter(|it| self.covers_document(it));
        let ids = Vec::from_iter(documents.map(|document| document.id));
        plan.changes
            .extend(ids.iter().map(|id| (scope, Change::Document { id: *id, is_last: ids.last() == Some(id) })));
        Ok(())
    }

    fn plan_held(&self, view: &mut View, scope: Scope, plan: &mut Plan) -> Result<()> {
        // A held write whose row is settled is in no queue, and can still be approved.
        let mut entries = BTreeSet::from_iter(Space::Queue.all(scope).entries(view)?);
        entries.extend(Space::HeldWrites.all(scope).entries(view)?);
        for entries in Vec::from_iter(entries).chunks(FETCHED_TOGETHER) {
            let mut items = Item::at_each(view, entries.iter().copied())?;
            items.retain(|item| self.was_by(item.record.at) && self.recall.covers_item(&item.record));
            plan.changes.extend(items.iter().map(|item| (scope, Change::Held(item.id))));
        }
        Ok(())
    }

    fn covers_document(&self, document: &Document) -> bool {
        !document.recalled && self.was_by(document.filed_at) && self.recall.covers_document(document)
    }

    fn was_by(&self, at: Timestamp) -> bool {
        self.until.is_none_or(|until| at <= until)
    }
}

impl Plan {
    fn add(&mut self, scope: Scope, change: Change, fact: &Fact, effect: Option<RecallEffect>) {
        self.changes.push((scope, change));
        self.facts.extend(effect.map(|effect| RecalledFact {
            patient: fact.write().patient.clone(),
            fact: fact.id(),
            effect,
            content: fact.content().clone(),
            scope,
        }));
    }

    fn add_derived(&mut self, scope: Scope, mut derived: Vec<Fact>, mut fallen: BTreeSet<FactId>) {
        // A later support can rest on a later fact, so go round until nothing more falls.
        let mut before = 0;
        while before < fallen.len() {
            before = fallen.len();
            derived.retain(|fact| !fallen.contains(&fact.id()));
            for fact in &mut derived {
                let premises = fact.supports().iter().flat_map(|support| &support.write.derived_from);
                let premises = Vec::from_iter(premises.copied().filter(|premise| fallen.contains(premise)));
                let falls = fact.supports().iter().all(|support| rests_on(support, &premises));
                fallen.extend(falls.then_some(fact.id()));
                let Some(next) = fact.without(|support| rests_on(support, &premises), "") else { continue };
                let effect = (falls && fact.is_current()).then_some(RecallEffect::Derived);
                self.add(scope, Change::Derived(fact.id(), premises), fact, effect);
                *fact = next.fact().clone();
            }
        }
    }
}

pub(super) fn rests_on(support: &Support, premises: &[FactId]) -> bool {
    support.write.derived_from.iter().any(|premise| premises.contains(premise))
}
