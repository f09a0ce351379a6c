//! Erasing one document from a record that goes on.
//!
//! It is first recalled, which takes what rested on it out of the record. Then every entry that holds or quotes any of
//! it is dropped or rewritten. A record's latest version is changed by an ordinary update before that, since the index
//! follows only those.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::{Caller, Document, DocumentId, Fact, FactId, Finding, Permission, Role, Support};
use chartgate_store::{Entry, EntryId, Scope, View};

use super::Removals;
use super::journal::note_erased_document;
use super::recall::recall_in_record;
use super::rewrite::{prepare_erasure, rewrite_entries};
use crate::access::{quoted_facts, require};
use crate::pipeline::{revise, withdraw_supports};
use crate::records::{
    Filing, Item, Merge, Profile, Recall, Subject, VerbatimRecord, active_merges, every_merge, has_name,
};
use crate::services::agents::notes_resting_on;
use crate::services::outbox::{delete_forwarded_if_gone, forwarded};
use crate::storage::{AuditAction, AuditChoice, Event, RawBody, Record, RecordKind, Space, Stored, encode, event_of};
use crate::txn::{WriteTxn, require_version};
use crate::{Entity, Forbidden, Result};

const IN_PLACE_OF_A_QUOTE: &str = "this concerned a document that has been erased";

/// What has to go from one patient's entries.
#[derive(Default)]
struct DocumentTraces {
    /// Each fact that ever cited the document, as it is afterwards.
    facts: BTreeMap<FactId, Fact>,
    /// Those that rested on nothing else.
    blanked: BTreeSet<FactId>,
    /// The document and the review items and notes that go with it.
    records: BTreeSet<EntryId>,
    /// The names and birth dates on it that are not the patient's.
    strangers: Vec<String>,
}

impl Removals<'_> {
    /// Erases a document, and what rests only on it. `seen` is the version that the reviewer saw.
    pub fn erase_document(&self, caller: &Caller, id: DocumentId, seen: Option<EntryId>) -> Result<()> {
        require_may_remove(caller)?;
        self.backend.write(caller, |txn| {
            let filing = filing_to_remove(txn, caller, id, seen)?;
            prepare_erasure(txn, filing.scope)?;
            note_erased_document(txn, caller, &filing.record, None)?;
            erase_filing(txn, caller, &filing, AuditChoice::EraseDocument)
        })?;
        self.backend.forget_cache();
        Ok(())
    }
}

impl DocumentTraces {
    fn remove_from(
        &self,
        view: &mut View,
        entry: &Entry,
        body: &mut RawBody,
        document: DocumentId,
        profile: &Profile,
    ) -> Result<()> {
        let Some(mut event) = event_of(entry)? else { return Ok(()) };
        let is_gone = |id: &EntryId| self.records.contains(id) || self.blanked.contains(id);
        let decided = event.decision.as_ref().and_then(|decision| decision.fact);
        let mut is_about_it = event.document == Some(document) || event.about.iter().chain(&decided).any(is_gone);
        if let Some(version) = Fact::at(view, entry.id)?.filter(|version| version.record.cites(document)) {
            // An early version may have had no other support.
            let has_other = version.record.supports().iter().any(|support| support.document() != Some(document));
            let own = version.record.after_erasing(document);
            body.record = Some(encode(self.facts.get(&version.id).filter(|_| !has_other).unwrap_or(own.fact()))?);
        } else if let Some(mut version) = Item::at(view, entry.id)?.filter(|version| version.record.held().is_some()) {
            if self.unquote(&mut version.record.findings) {
                body.record = Some(encode(&version.record)?);
            }
        } else if let Some(mut version) = Merge::at(view, entry.id)? {
            if version.record.forget(&self.strangers) {
                body.record = Some(encode(&version.record)?);
            }
        } else if entry.action == RecordKind::Patient as u8 {
            let names = |text: &str| self.strangers.iter().any(|stranger| text.contains(stranger));
            is_about_it |= event.subject.as_deref().is_some_and(names);
            if let Some(Stored { record: earlier, .. }) = Profile::at(view, entry.id)? {
                let (patient, stays) = (&earlier.patient, |text: &String| !self.strangers.contains(text));
                let is_own = patient.names.iter().all(stays) && patient.born.iter().all(|day| stays(&day.to_string()));
                let mut next = if is_own { earlier } else { profile.clone() };
                if next.from_documents.retain_names(stays) || !is_own {
                    body.record = Some(encode(&next)?);
                }
            }
        }
        let (subject, findings) = (&mut event.subject, event.decision.as_mut().map(|decision| &mut decision.findings));
        let mut is_changed = subject.take_if(|subject| self.is_quoted_in(subject)).is_some();
        is_changed |= findings.is_some_and(|findings| self.unquote(findings));
        if is_about_it {
            (event.write, event.document_digest) = (None, None);
            event.drop_words();
        }
        if is_about_it || is_changed {
            body.event = encode(&event)?;
        }
        Ok(())
    }

    /// True if any of them quoted a fact that is now blank.
    fn unquote(&self, findings: &mut [Finding]) -> bool {
        let quoting = findings.iter_mut().filter(|finding| self.is_quoted_in(&finding.message));
        quoting.map(|finding| IN_PLACE_OF_A_QUOTE.clone_into(&mut finding.message)).count() > 0
    }

    fn is_quoted_in(&self, message: &str) -> bool {
        quoted_facts(message).any(|id| self.blanked.contains(&id))
    }
}

pub(super) fn require_may_remove(caller: &Caller) -> Result<()> {
    require(caller, if caller.role == Role::Admin { Permission::Manage } else { Permission::Review })?;
    caller.patient.is_none().then_some(()).ok_or(Forbidden::BoundRemoval.into())
}

pub(super) fn filing_to_remove(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    id: DocumentId,
    seen: Option<EntryId>,
) -> Result<Stored<Filing>> {
    txn.store.lock(&[Scope::SYSTEM])?;
    let number = Filing::number(txn.store, id)?;
    let filing = txn.fetch::<Filing>(caller, number, Entity::Document)?;
    require_version(txn.store, "document", filing.entry, seen).map(|()| filing)
}

/// With the copies that merges have left in other records.
pub(crate) fn erase_filing(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    filing: &Stored<Filing>,
    choice: AuditChoice,
) -> Result<()> {
    for Stored { scope, record, .. } in [filing.clone()].into_iter().chain(copies_left_by_merges(txn, filing)?) {
        txn.store.lock(&[scope])?;
        erase_copy(txn, caller, scope, &record.document, choice)?;
    }
    Ok(())
}

fn erase_copy(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    scope: Scope,
    document: &Document,
    choice: AuditChoice,
) -> Result<()> {
    let event = Event { document: Some(document.id), ..txn.event(AuditAction::Erase, caller) };
    let fate = if choice == AuditChoice::MoveDocument { "moved to another patient" } else { "erased" };
    let cause = txn.event(AuditAction::Erase, caller).because(format!("{} was {fate}", document.id));
    let goes = |support: &Support| support.document() == Some(document.id);
    for Stored { record: fact, .. } in Fact::within(txn.store, Space::Rows.group(scope, document.id.0))? {
        if fact.is_current() && !fact.supports().iter().all(goes) {
            withdraw_supports(txn, scope, &fact, &goes, Vec::new(), &cause)?;
        }
    }
    recall_in_record(txn, scope, caller, &Recall::Document(document.id))?;
    let mut traces = DocumentTraces { records: [document.id.0].into(), ..DocumentTraces::default() };
    erase_facts(txn, scope, document.id, &mut traces, &event)?;
    let forwarded = forwarded(txn, scope, traces.facts.keys().copied())?;
    erase_items(txn, scope, document.id, &mut traces, &event)?;
    let premises = traces.blanked.iter().copied().chain([document.id.0]).collect();
    traces.records.extend(notes_resting_on(txn, scope, &premises)?);
    traces.records.extend(VerbatimRecord::describing(txn.store, scope, document.id.0)?.map(|it| it.id));
    let profile = txn.profile(scope)?;
    // Who a merged patient is, is kept in the record that they went to.
    let merge = active_merges(txn.store)?.into_iter().find(|merge| merge.record.absorbed == scope);
    let known = txn.profile(merge.map_or(scope, |merge| merge.scope))?;
    for person in &document.reading.identity.people {
        let patient = &known.record.patient;
        traces.strangers.extend(person.name.clone().filter(|name| !has_name(&patient.names, name)));
        traces.strangers.extend(person.born.iter().filter(|day| !patient.born.contains(day)).map(ToString::to_string));
    }

    let event = event.choosing(choice).regarding(document.id);
    rewrite_entries(txn, scope, &traces.records, &event, |view, entry, body| {
        traces.remove_from(view, entry, body, document.id, &profile.record)
    })?;
    delete_forwarded_if_gone(txn, scope, forwarded)
}

fn erase_facts(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    document: DocumentId,
    traces: &mut DocumentTraces,
    cause: &Event,
) -> Result<()> {
    for id in Fact::ids_where(txn.store, scope, |version| version.record.cites(document))? {
        let Some(Stored { record: fact, .. }) = Fact::get(txn.store, id)? else { continue };
        let revision = fact.after_erasing(document);
        if fact.cites(document) {
            revise(txn, scope, &cause.then(AuditAction::Withdraw).about(id), &revision)?;
        }
        let is_blank = fact.supports().iter().all(|support| support.document() == Some(document));
        traces.blanked.extend(is_blank.then_some(id));
        traces.facts.insert(id, revision.fact().clone());
    }
    Ok(())
}

fn erase_items(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    document: DocumentId,
    traces: &mut DocumentTraces,
    cause: &Event,
) -> Result<()> {
    for id in Item::ids_where(txn.store, scope, |_| true)? {
        let Some(item) = Item::get(txn.store, id)? else { continue };
        let goes = match &item.record.subject {
            Subject::Write(held) => held.document == Some(document),
            Subject::Conflict(opened) => opened.pair().any(|fact| traces.blanked.contains(&fact)),
            Subject::Identity(_) => false,
        };
        let mut next = item.record.clone();
        if goes {
            traces.records.insert(id);
        } else if next.held().is_some() && traces.unquote(&mut next.findings) {
            txn.update(&item, &cause.then(AuditAction::Recheck), &next)?;
        }
    }
    Ok(())
}

/// What is left of a document in the records that it has been moved out of.
fn copies_left_by_merges(txn: &mut WriteTxn<'_>, filing: &Stored<Filing>) -> Result<Vec<Stored<Filing>>> {
    let merges = every_merge(txn.store)?;
    let absorbed = merges.iter().filter(|merge| merge.scope == filing.scope).map(|merge| merge.record.absorbed);
    let owners = BTreeSet::from_iter(absorbed.chain([filing.scope]));
    let keepers = merges.iter().filter(|merge| owners.contains(&merge.record.absorbed)).map(|merge| merge.scope);
    let (own, mut copies) = (&filing.record.document, Vec::new());
    for scope in BTreeSet::from_iter(keepers.chain(owners.iter().copied())).into_iter().filter(|it| *it != filing.scope)
    {
        txn.store.lock(&[scope])?;
        let is_copy = |other: &Document| (&other.digest, other.filed_at) == (&own.digest, own.filed_at);
        for id in Filing::ids_where(txn.store, scope, |version| is_copy(&version.record.document))? {
            copies.extend(Filing::get(txn.store, id)?.filter(|latest| latest.record.moved_to.is_some()));
        }
    }
    Ok(copies)
}
