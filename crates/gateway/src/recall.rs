//! Undoing a source, a document or an extractor that went bad.

use std::collections::BTreeSet;

use chartgate_core::{
    Basis, Caller, Content, Decision, Document, DocumentId, Fact, FactId, Finding, GivenReply, Permission, Role, State,
    Support, Write, codes,
};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::access::require;
use crate::commit::Commit;
use crate::documents::Filing;
use crate::merging::all_merges;
use crate::prefetch::prefetch;
use crate::review::{HeldWrite, Item, Proposer};
use crate::storage::{Event, FETCHED_TOGETHER, Index, Open, Record, RecordKind, Space, Span};
use crate::work::Work;
use crate::{Gateway, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recall {
    Source {
        name: String,
        since: Option<Timestamp>,
    },
    Document(DocumentId),
    /// A model's or a program's name, or a version of the built-in reader.
    Extractor(String),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Recalled {
    pub credentials: usize,
    pub documents: Vec<DocumentId>,
    pub facts: Vec<RecalledFact>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RecalledFact {
    pub patient: String,
    pub fact: FactId,
    pub effect: RecallEffect,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RecallEffect {
    /// It rested on nothing else, and now waits for a reviewer.
    Withdrawn,
    /// It was worked out from a withdrawn fact.
    Derived,
    /// It has other support.
    Stays,
    /// The recalled source had taken it back; a reviewer decides whether it returns.
    Offered,
}

/// A recall that reaches every patient, kept so that a restore can repeat it.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ordered {
    recall: Recall,
    /// When it was first made, by which a backup knows that it has it.
    at: Timestamp,
}

impl Record for Ordered {
    const KIND: RecordKind = RecordKind::Recall;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(vec![Space::Recalls.tag(Scope::SYSTEM, 0, id)])
    }
}

impl Open for Ordered {}

impl Ordered {
    pub fn has_covered(&self, support: &Support) -> bool {
        support.at <= self.at && self.recall.covers(support)
    }

    pub fn has_covered_document(&self, document: &Document) -> bool {
        document.filed_at <= self.at && self.recall.covers_document(document)
    }

    pub fn has_covered_reply(&self, given: &GivenReply) -> bool {
        matches!(&self.recall, Recall::Source { name, since }
            if *name == given.by && given.at <= self.at && since.is_none_or(|since| given.at >= since))
    }

    /// Oldest first.
    pub fn all(view: &mut View) -> Result<Vec<Self>> {
        Ok(Self::within(view, Space::Recalls.all(Scope::SYSTEM))?.into_iter().map(|found| found.record).collect())
    }
}

impl Recall {
    fn covers(&self, support: &Support) -> bool {
        match self {
            Self::Source { name, since } => support.rests_on(name) && since.is_none_or(|since| support.at >= since),
            Self::Document(id) => support.document() == Some(*id),
            Self::Extractor(name) => {
                let read_by = support.page.as_ref().is_some_and(|page| page.reader == *name);
                support.basis == Basis::Document
                    && (read_by || support.extractor().is_some_and(|extractor| extractor.name == *name))
            }
        }
    }

    fn covers_document(&self, document: &Document) -> bool {
        match self {
            Self::Source { name, since } => {
                document.filed_by.source == *name && since.is_none_or(|since| document.filed_at >= since)
            }
            Self::Document(id) => document.id == *id,
            Self::Extractor(_) => false,
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Source { name, .. } => format!("the source {name} was recalled"),
            Self::Document(id) => format!("{id} was recalled"),
            Self::Extractor(name) => format!("the extractor {name} was recalled"),
        }
    }
}

impl Gateway {
    /// With `commit` false, it only tells what would happen. If it is cut short, running it again finishes it.
    pub fn recall(&self, caller: &Caller, recall: &Recall, commit: bool) -> Result<Recalled> {
        if let Recall::Document(id) = recall {
            require(caller, if caller.role == Role::Admin { Permission::Administer } else { Permission::Review })?;
            return self.write_if(commit, caller, |work| {
                let number = Filing::number(work.txn, *id)?;
                let filing = work.fetch::<Filing>(caller, number, "document")?;
                let mut recalled = work.recall(filing.scope, caller, &Recall::Document(DocumentId(number)))?;
                // A fact that could not move with the document still cites it under its earlier number.
                let earlier = filing.record.moved_from.map(|id| Filing::get(work.txn, id.0)).transpose()?.flatten();
                if let Some(earlier) = earlier {
                    work.txn.lock(&[earlier.scope])?;
                    let recall = Recall::Document(earlier.record.document.id);
                    recalled.facts.extend(work.recall(earlier.scope, caller, &recall)?.facts);
                }
                Ok(recalled)
            });
        }
        require(caller, Permission::Administer)?;
        self.carry_out(caller, &Ordered { recall: recall.clone(), at: Timestamp::now() }, commit)
    }

    pub(crate) fn carry_out(&self, caller: &Caller, ordered: &Ordered, commit: bool) -> Result<Recalled> {
        let recall = &ordered.recall;
        // First, so that the source adds nothing behind the sweep.
        let (credentials, mark) = self.write_if(commit, caller, |work| {
            let mark = match recall {
                Recall::Source { name, since } => Some(crate::providers::recall_mark(work.txn, name, *since)?),
                _ => None,
            };
            let event = Event { reason: Some(recall.describe()), ..work.event("recall", caller) };
            work.txn.lock(&[Scope::SYSTEM])?;
            let entry = work.insert(Scope::SYSTEM, &event, ordered, mark.as_slice())?;
            if let Recall::Source { name, since } = recall {
                work.forget_replies_of(caller, name, *since)?;
            }
            let revoked = if let Recall::Source { name, .. } = recall { work.revoke_source(caller, name)? } else { 0 };
            Ok((revoked, mark.map(|mark| (mark, entry))))
        })?;
        let mut all = Recalled { credentials, ..Recalled::default() };
        // The sweep goes on even if the recall has just revoked the caller's own credential.
        let sweeper = Caller { credential: None, ..caller.clone() };
        let sweep = |work: &mut Work<'_>, scope| {
            mark.map(|mark| work.repeat_mark(scope, caller, mark)).transpose()?;
            work.recall(scope, caller, recall)
        };
        loop {
            let merges = self.store.read(all_merges)?;
            for one in self.for_each_patient(&sweeper, commit, sweep)? {
                all.documents.extend(one.documents);
                all.facts.extend(one.facts);
            }
            // A merge can carry facts from ahead of the sweep to behind it.
            if !commit || self.store.read(all_merges)? == merges {
                break;
            }
        }
        if commit && matches!(recall, Recall::Source { .. }) {
            self.drop_replies(&sweeper, ordered)?;
        }
        Ok(all)
    }

    /// Reads again the documents that a recalled reviewer answered, so that they ask again.
    fn drop_replies(&self, caller: &Caller, ordered: &Ordered) -> Result<()> {
        let answered = self.for_each_patient(caller, true, |work, scope| {
            let mut filings = Filing::within(work.txn, Space::Documents.all(scope))?;
            filings.retain(|filing| filing.record.document.replies.values().any(|it| ordered.has_covered_reply(it)));
            Ok(Vec::from_iter(filings.iter().map(|filing| filing.id)))
        })?;
        self.read_all_again(caller, &answered.concat(), true).map(drop)
    }
}

impl Work<'_> {
    /// A recall's mark hides the entries below it. On PostgreSQL, a patient's earlier entries can have higher ids.
    fn repeat_mark(&mut self, scope: Scope, caller: &Caller, (mark, entry): (Tag, EntryId)) -> Result<()> {
        if Span::of(Space::Log.tag(scope, 0, 0)).last(self.txn, 1)?.iter().any(|(_, last)| *last > entry) {
            self.log(scope, &self.event("recall", caller), &[mark])?;
        }
        Ok(())
    }

    pub fn recall(&mut self, scope: Scope, caller: &Caller, recall: &Recall) -> Result<Recalled> {
        let reason = recall.describe();
        let event = Event { reason: Some(reason.clone()), ..self.event("recall", caller) };
        let mut recalled = Recalled { documents: self.recall_documents(scope, recall, &event)?, ..Recalled::default() };
        let mut note = |fact: &Fact, effect| {
            recalled.facts.push(RecalledFact {
                patient: fact.write().patient.clone(),
                fact: fact.id(),
                effect,
                content: fact.content().clone(),
            });
        };
        let (mut fallen, mut derived) = (BTreeSet::new(), Vec::new());
        // Oldest first, so that an old version has fallen before its successor looks for one to offer.
        let admitted = Span::of(Space::Log.tag(scope, 1, 0)).entries(self.txn)?;
        for (at, &id) in admitted.iter().enumerate() {
            if at % FETCHED_TOGETHER == 0 {
                self.expect_recall(scope, &admitted[at..admitted.len().min(at + FETCHED_TOGETHER)], recall)?;
            }
            let Some(fact) = Fact::get(self.txn, id)?.map(|found| found.record) else { continue };
            if let Recall::Source { name, .. } = recall
                && let Some(revision) = fact.retraction_recalled(name)
                && !fact.supports().iter().all(|support| recall.covers(support))
            {
                self.revise(scope, &event, &revision, &[])?;
                self.offer(
                    scope,
                    &fact,
                    vec![codes::RESTORE.says(format!("{name} had taken it back, and was recalled"))],
                    &event,
                )?;
                note(&fact, RecallEffect::Offered);
            } else if fact.supports().iter().any(|support| recall.covers(support)) {
                self.withdraw(
                    scope,
                    &fact,
                    &|support| recall.covers(support),
                    vec![codes::RECALLED.says(&reason)],
                    &event,
                )?;
                let falls = fact.supports().iter().all(|support| recall.covers(support));
                fallen.extend(falls.then_some(id));
                if fact.is_current() {
                    note(&fact, if falls { RecallEffect::Withdrawn } else { RecallEffect::Stays });
                }
            }
            derived.extend(fact.supports().iter().any(|support| !support.write.derived_from.is_empty()).then_some(id));
        }
        // A later support can rest on a later fact, so go round until nothing more falls.
        let mut before = 0;
        while before < fallen.len() {
            before = fallen.len();
            for id in &derived {
                let Some(fact) = Fact::get(self.txn, *id)?.map(|found| found.record).filter(|_| !fallen.contains(id))
                else {
                    continue;
                };
                let undermined =
                    |support: &Support| support.write.derived_from.iter().any(|premise| fallen.contains(premise));
                let finding = codes::RECALLED.says(format!("it was derived from a fact that fell when {reason}"));
                if !self.withdraw(scope, &fact, &undermined, vec![finding], &event)?.is_empty() {
                    note(&fact, RecallEffect::Derived);
                }
                if fact.supports().iter().all(undermined) {
                    fallen.insert(*id);
                }
            }
        }
        if !recalled.documents.is_empty() {
            self.rebuild_identity(scope, caller, &event)?;
        }
        Ok(recalled)
    }

    /// Fetches together what recalling these facts will look up one by one.
    fn expect_recall(&mut self, scope: Scope, ids: &[FactId], recall: &Recall) -> Result<()> {
        let versions: Vec<_> = ids.iter().map(|id| Space::Versions.tag(scope, *id, 0)).collect();
        prefetch(self.txn, &versions)?;
        self.txn.prefetch_entries(ids)?;
        let (findings, mut offers) = ([codes::RECALLED.says(recall.describe())], Vec::new());
        for id in ids {
            let fact = Fact::get(self.txn, *id)?.map(|found| found.record);
            if let Some(fact) = fact.filter(|fact| fact.is_current() && recall.covers(fact.primary())) {
                offers.push(offered(&fact).key(&findings, &mut self.index(scope))?);
            }
        }
        Ok(self.txn.prefetch(&offers)?)
    }

    fn recall_documents(&mut self, scope: Scope, recall: &Recall, event: &Event) -> Result<Vec<DocumentId>> {
        let mut ids = Vec::new();
        for old in Filing::within(self.txn, Space::Documents.all(scope))? {
            let document = &old.record.document;
            if recall.covers_document(document) && !document.recalled {
                let mut filing = old.record.clone();
                filing.document.recalled = true;
                self.update(&old, &event.clone().on(document).choosing("recall-document"), &filing)?;
                ids.push(document.id);
                // Its rows wait for nobody now. If it is accepted again, they are decided afresh.
                for item in Item::within(self.txn, Space::OpenRows.group(scope, document.id.0))? {
                    if item.record.held().is_some_and(|held| held.proposer == Proposer::Reader) {
                        self.close_item(
                            &item,
                            codes::DOCUMENT_RECALLED.says(recall.describe()),
                            &event.then("recheck").on(document),
                        )?;
                    }
                }
            }
        }
        Ok(ids)
    }

    /// Drops some of a fact's supports. If it was current and has none left, it goes to the review queue, and so does
    /// what it had superseded; those holds are returned.
    pub fn withdraw(
        &mut self,
        scope: Scope,
        fact: &Fact,
        fallen: &dyn Fn(&Support) -> bool,
        findings: Vec<Finding>,
        cause: &Event,
    ) -> Result<Vec<Decision>> {
        let reason = findings.first().map_or("", |finding| finding.message.as_str());
        let Some(revision) = fact.without(fallen, reason) else { return Ok(Vec::new()) };
        self.revise(scope, &Event { about: Some(fact.id()), ..cause.then("withdraw") }, &revision, &[])?;
        if !fact.is_current() || revision.fact().is_current() {
            return Ok(Vec::new());
        }
        let hold = self.offer(scope, fact, findings, cause)?;
        Ok([hold].into_iter().chain(self.offer_replaced(scope, fact, &|_| false, cause)?).collect())
    }

    /// Puts what a withdrawn fact had superseded before a reviewer, passing over versions that have wholly `fallen`.
    pub fn offer_replaced(
        &mut self,
        scope: Scope,
        fact: &Fact,
        fallen: &dyn Fn(&Support) -> bool,
        cause: &Event,
    ) -> Result<Option<Decision>> {
        let mut earlier = fact.replaces();
        while let Some(found) = earlier.map(|id| Fact::get_in(self.txn, scope, id)).transpose()?.flatten() {
            earlier = found.record.replaces();
            if matches!(found.record.state(), State::Superseded { .. }) && !found.record.supports().iter().all(fallen) {
                return self.offer(scope, &found.record, vec![restore_finding(fact)], cause).map(Some);
            }
        }
        Ok(None)
    }

    /// Puts a fact that is no longer current before a reviewer, whose approval admits it afresh.
    pub fn offer(&mut self, scope: Scope, fact: &Fact, findings: Vec<Finding>, cause: &Event) -> Result<Decision> {
        let held = offered(fact);
        let sender = held.sender.clone();
        let event = Event { about: Some(fact.id()), ..cause.then("offer") };
        self.hold(
            Commit { scope, event, marks: Vec::new(), sender: &sender, proposer: Proposer::Record },
            held,
            findings,
            false,
        )
    }
}

pub(crate) fn restore_finding(withdrawn: &Fact) -> Finding {
    codes::RESTORE.says(format!("fact {} had superseded it, and was withdrawn", withdrawn.id()))
}

fn offered(fact: &Fact) -> HeldWrite {
    let support = fact.primary();
    let sender = Caller::new(&support.source, if support.by_model { Role::Untrusted } else { Role::Authoritative });
    HeldWrite {
        document: support.document(),
        row: support.row().cloned(),
        about_row: true,
        against: vec![fact.id()],
        ..HeldWrite::new(Write { replaces: None, ..support.write.clone() }, &sender, Proposer::Record)
    }
}
