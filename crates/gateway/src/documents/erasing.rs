//! Erasing one document from a record that goes on.
//!
//! It is first recalled, which takes what rested on it out of the record. Then every entry that holds or quotes any of
//! it is dropped or rewritten. A record's latest version is changed by an ordinary update before that, since the index
//! follows only those.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::{Caller, Document, DocumentId, Fact, FactId, Finding, Permission, Role, Support};
use chartgate_evidence::identity::same_name;
use chartgate_store::{Entry, EntryId, Scope, View};

use super::Filing;
use crate::access::require;
use crate::hiding::quoted_facts;
use crate::merging::{Merge, standing_merges};
use crate::patients::Profile;
use crate::review::{Item, Subject, require_version};
use crate::storage::{Body, Event, FETCHED_TOGETHER, Record, RecordKind, Space, Stored, encode, event_of};
use crate::work::Work;
use crate::{Error, Gateway, Recall, Result};

const IN_PLACE_OF_A_QUOTE: &str = "this concerned a document that has been erased";

/// What has to go from one patient's entries.
#[derive(Default)]
struct Traces {
    /// Each fact that ever cited the document, as it is afterwards.
    facts: BTreeMap<FactId, Fact>,
    /// Those that rested on nothing else.
    blanked: BTreeSet<FactId>,
    /// The document and the review items and notes that go with it.
    records: BTreeSet<EntryId>,
    /// The names and birth dates on it that are not the patient's.
    strangers: Vec<String>,
}

impl Gateway {
    /// Erases a document, and what rests only on it. `seen` is the version that the reviewer saw.
    pub fn erase_document(&self, caller: &Caller, id: DocumentId, seen: Option<EntryId>) -> Result<()> {
        require_custody(caller)?;
        self.write(caller, |work| {
            let filing = work.filing_to_remove(caller, id, seen)?;
            work.prepare_erasure(filing.scope)?;
            work.note_erased_document(caller, &filing.record, None)?;
            work.erase_document(caller, &filing, "erase-document")
        })?;
        self.forget_cache();
        Ok(())
    }
}

pub(super) fn require_custody(caller: &Caller) -> Result<()> {
    require(caller, if caller.role == Role::Admin { Permission::Manage } else { Permission::Review })?;
    let refusal = || Error::forbidden("a credential that is bound to one patient may not move or erase a document");
    caller.patient.is_none().then_some(()).ok_or_else(refusal)
}

impl Work<'_> {
    pub(super) fn filing_to_remove(
        &mut self,
        caller: &Caller,
        id: DocumentId,
        seen: Option<EntryId>,
    ) -> Result<Stored<Filing>> {
        self.txn.lock(&[Scope::SYSTEM])?;
        let number = Filing::number(self.txn, id)?;
        let filing = self.fetch::<Filing>(caller, number, "document")?;
        require_version(self.txn, "document", filing.entry, seen).map(|()| filing)
    }

    /// With the copies that merges have left in other records.
    pub(crate) fn erase_document(
        &mut self,
        caller: &Caller,
        filing: &Stored<Filing>,
        choice: &'static str,
    ) -> Result<()> {
        for Stored { scope, record, .. } in [filing.clone()].into_iter().chain(self.copies_left_by_merges(filing)?) {
            self.txn.lock(&[scope])?;
            self.erase_copy(caller, scope, &record.document, choice)?;
        }
        Ok(())
    }

    fn erase_copy(&mut self, caller: &Caller, scope: Scope, document: &Document, choice: &'static str) -> Result<()> {
        let event = Event { document: Some(document.id), ..self.event("erase", caller) };
        let fate = if choice == "move-document" { "moved to another patient" } else { "erased" };
        let cause = Event { reason: Some(format!("{} was {fate}", document.id)), ..self.event("erase", caller) };
        let goes = |support: &Support| support.document() == Some(document.id);
        for Stored { record: fact, .. } in Fact::within(self.txn, Space::Rows.group(scope, document.id.0))? {
            if fact.is_current() && !fact.supports().iter().all(goes) {
                self.withdraw(scope, &fact, &goes, Vec::new(), &cause)?;
            }
        }
        self.recall(scope, caller, &Recall::Document(document.id))?;
        let mut traces = Traces { records: [document.id.0].into(), ..Traces::default() };
        self.erase_facts(scope, document.id, &mut traces, &event)?;
        let forwarded = self.forwarded(scope, traces.facts.keys().copied())?;
        self.erase_items(scope, document.id, &mut traces, &event)?;
        let premises = traces.blanked.iter().copied().chain([document.id.0]).collect();
        traces.records.extend(self.notes_resting_on(scope, &premises)?);
        let profile = self.profile(scope)?;
        // Who a merged patient is, is kept in the record that they went to.
        let merge = standing_merges(self.txn)?.into_iter().find(|merge| merge.record.absorbed == scope);
        let known = self.profile(merge.map_or(scope, |merge| merge.scope))?;
        for person in &document.reading.identity.people {
            let patient = &known.record.patient;
            traces
                .strangers
                .extend(person.name.clone().filter(|name| !patient.names.iter().any(|own| same_name(own, name))));
            traces
                .strangers
                .extend(person.born.iter().filter(|day| !patient.born.contains(day)).map(ToString::to_string));
        }

        self.rewrite_entries(
            scope,
            &traces.records,
            &event.choosing(choice).regarding(document.id),
            |view, entry, body| traces.remove_from(view, entry, body, document.id, &profile.record),
        )?;
        self.delete_forwarded_if_gone(scope, forwarded)
    }

    fn erase_facts(&mut self, scope: Scope, document: DocumentId, traces: &mut Traces, cause: &Event) -> Result<()> {
        let mut citing = BTreeSet::new();
        for ids in Space::Log.all(scope).entries(self.txn)?.chunks(FETCHED_TOGETHER) {
            let versions = Fact::at_each(self.txn, ids.iter().copied())?;
            citing.extend(versions.iter().filter(|version| version.record.cites(document)).map(|version| version.id));
        }
        for id in citing {
            let Some(Stored { record: fact, .. }) = Fact::get(self.txn, id)? else { continue };
            let revision = fact.after_erasing(document);
            if fact.cites(document) {
                self.revise(scope, &Event { about: Some(id), ..cause.then("withdraw") }, &revision, &[])?;
            }
            let is_blank = fact.supports().iter().all(|support| support.document() == Some(document));
            traces.blanked.extend(is_blank.then_some(id));
            traces.facts.insert(id, revision.fact().clone());
        }
        Ok(())
    }

    fn erase_items(&mut self, scope: Scope, document: DocumentId, traces: &mut Traces, cause: &Event) -> Result<()> {
        let mut ids = BTreeSet::new();
        for entries in Space::Log.group(scope, 0).entries(self.txn)?.chunks(FETCHED_TOGETHER) {
            ids.extend(Item::at_each(self.txn, entries.iter().copied())?.iter().map(|version| version.id));
        }
        for id in ids {
            let Some(item) = Item::get(self.txn, id)? else { continue };
            let goes = match &item.record.subject {
                Subject::Write(held) => held.document == Some(document),
                Subject::Conflict(opened) => opened.pair().any(|fact| traces.blanked.contains(&fact)),
                Subject::Identity(_) => false,
            };
            let mut next = item.record.clone();
            if goes {
                traces.records.insert(id);
            } else if next.held().is_some() && traces.unquote(&mut next.findings) {
                self.update(&item, &cause.then("recheck"), &next)?;
            }
        }
        Ok(())
    }
}

impl Traces {
    fn remove_from(
        &self,
        view: &mut View,
        entry: &Entry,
        body: &mut Body,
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
