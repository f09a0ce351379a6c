//! Erasing a person from the record that they were once merged into.
//!
//! Undoing a merge withdraws their facts from it, but its history still holds them. Their facts there are left blank,
//! so that whoever was given one can be told to drop it. Their other records are dropped whole.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::{Caller, Fact, FactId, Finding, Support};
use chartgate_store::{Entry, EntryId, Scope, View};
use serde_json::Value;

use super::rewrite::rewrite_entries;
use crate::Result;
use crate::pipeline::revise;
use crate::recheck::rebuild_identity;
use crate::records::{Item, Merge, Profile, every_merge};
use crate::services::outbox::{SentResource, delete_forwarded_if_gone, forwarded};
use crate::storage::{AuditAction, Event, RawBody, Record, RecordKind, Stored, each_entry, encode, event_of};
use crate::txn::WriteTxn;

const REASON: &str = "it was another patient's, who has been erased";
const UNQUOTED: &str = "this was compared with the record of a patient who has been erased";

/// What is theirs in the other record.
#[derive(Default)]
struct PatientTraces {
    identifiers: Vec<String>,
    names: Vec<String>,
    /// The identifier of the patient whose record it is.
    keeper: String,
    /// From the entry of the first merge to the time of the last undoing.
    merged_from: EntryId,
    merged_until_micros: i64,
    /// Given for the merges and their undoing, and copied into every entry that those made.
    reasons: Vec<String>,
    /// Documents, review items, notes and the like, with all their versions.
    records: BTreeSet<EntryId>,
    /// Each fact that they ever supported, as it is afterwards.
    facts: BTreeMap<FactId, Fact>,
    /// Those that are left blank.
    blanked: BTreeSet<FactId>,
    /// The keeper's review items that spoke of them, as they are afterwards.
    items: BTreeMap<EntryId, Item>,
}

impl PatientTraces {
    fn is_named(&self, identifier: &str) -> bool {
        self.identifiers.iter().any(|theirs| theirs == identifier)
    }

    fn has(&self, support: &Support) -> bool {
        self.is_named(&support.write.patient) || support.document().is_some_and(|id| self.records.contains(&id.0))
    }

    fn supports(&self, fact: &Fact) -> bool {
        fact.supports().iter().any(|support| self.has(support))
    }

    fn owns(&self, item: &Item) -> bool {
        let document = item.held().and_then(|held| held.document);
        self.is_named(&item.patient) || document.is_some_and(|id| self.records.contains(&id.0))
    }

    /// Whether one of their facts is a party to it.
    fn is_in(&self, item: &Item) -> bool {
        let rivals = item.held().into_iter().flat_map(|held| held.against.iter().copied());
        let mut facts = item.conflict().into_iter().flat_map(|opened| opened.pair()).chain(rivals);
        facts.any(|fact| self.blanked.contains(&fact))
    }

    /// Goes by the JSON, so that a new kind of record is found too. Documents come before what refers to them.
    fn find_record(&mut self, entry: &Entry, body: RawBody) -> Result<()> {
        let shared = [RecordKind::Fact, RecordKind::ReviewItem, RecordKind::Patient, RecordKind::Merge];
        let Some(record) = body.record.filter(|_| entry.id > self.merged_from) else { return Ok(()) };
        if shared.iter().any(|kind| *kind as u8 == entry.action) {
            return Ok(());
        }
        let record: Value = serde_json::from_str(record.get()).unwrap_or_default();
        let document = event_of(entry)?.and_then(|event| event.document).filter(|_| body.id.is_none()).map(|id| id.0);
        let mut documents = document.into_iter().chain(record["describes"].as_u64());
        if self.is_patient_of(&record) || documents.any(|id| self.records.contains(&id)) {
            self.records.insert(body.id.unwrap_or(entry.id));
        }
        Ok(())
    }

    /// Whether a record is for them, or by a credential that is bound to them.
    fn is_patient_of(&self, value: &Value) -> bool {
        let Value::Object(fields) = value else { return false };
        let text = |name| fields.get(name).and_then(Value::as_str);
        let caller = Caller { namespace: text("namespace").map(str::to_owned), ..Caller::operator() };
        text("patient").is_some_and(|patient| self.is_named(&caller.qualify(patient)))
            || fields.values().any(|inner| self.is_patient_of(inner))
    }

    fn remove_from(&self, view: &mut View, entry: &Entry, body: &mut RawBody, profile: &Stored<Profile>) -> Result<()> {
        let id = body.id.unwrap_or(entry.id);
        let Some(mut event) = event_of(entry)?.filter(|_| entry.id > self.merged_from) else { return Ok(()) };
        let mentions = |text: &str| self.identifiers.iter().chain(&self.names).any(|it| text.contains(it.as_str()));
        let record = if let Some(version) = Fact::at(view, entry.id)?.filter(|it| self.supports(&it.record)) {
            // An early version may have had no other support.
            let has_other = !version.record.supports().iter().all(|support| self.has(support));
            let own = version.record.after_erasing_supports(|support| self.has(support), &self.keeper, REASON);
            Some(encode(self.facts.get(&id).filter(|_| !has_other).unwrap_or(own.fact()))?)
        } else if id == profile.id && body.record.as_ref().is_some_and(|record| mentions(record.get())) {
            Some(encode(&profile.record)?)
        } else {
            self.items.get(&id).map(encode).transpose()?
        };
        let decided = event.decision.iter().flat_map(|decision| decision.fact.into_iter().chain([decision.entry]));
        let mut concerns = decided.chain(event.about).chain(event.document.map(|id| id.0));
        let is_about_them =
            record.is_some() || concerns.any(|id| self.records.contains(&id) || self.blanked.contains(&id));
        if is_about_them {
            (event.reason, event.write, event.document_digest) = (None, None, None);
            event.decision.iter_mut().for_each(|decision| decision.id = None);
        } else if entry.at_micros > self.merged_until_micros {
            return Ok(());
        }
        // While the two were one, any message could quote either.
        let clear = |finding: &mut Finding| finding.message.clear();
        event.decision.iter_mut().flat_map(|decision| &mut decision.findings).for_each(clear);
        event.reason.take_if(|reason| self.reasons.contains(reason));
        event.subject = None;
        (body.event, body.record) = (encode(&event)?, record.or(body.record.take()));
        Ok(())
    }
}

/// The first release erased only a patient's own record.
pub(crate) fn finish_erasures(txn: &mut WriteTxn<'_>, caller: &Caller) -> Result<()> {
    for patient in BTreeSet::from_iter(every_merge(txn.store)?.iter().map(|merge| merge.record.absorbed)) {
        if txn.store.is_erased(patient)? {
            erase_merged_copies(txn, patient, caller)?;
        }
    }
    Ok(())
}

/// From every record that this patient has been parted from.
pub(super) fn erase_merged_copies(txn: &mut WriteTxn<'_>, patient: Scope, caller: &Caller) -> Result<()> {
    let mut by_keeper = BTreeMap::<Scope, Vec<_>>::new();
    for merge in every_merge(txn.store)?.into_iter().filter(|it| it.record.undone && it.record.absorbed == patient) {
        by_keeper.entry(merge.scope).or_default().push(merge);
    }
    by_keeper.into_iter().try_for_each(|(keeper, merges)| erase_copies_in(txn, keeper, &merges, caller))
}

fn erase_copies_in(txn: &mut WriteTxn<'_>, scope: Scope, merges: &[Stored<Merge>], caller: &Caller) -> Result<()> {
    let event = txn.event(AuditAction::Erase, caller);
    let mut theirs = describe_merged(txn, scope, merges)?;
    rebuild_identity(txn, scope, caller, &event)?;
    each_entry(txn.store, scope, |_, entry, body| theirs.find_record(entry, body))?;
    let forwarded = erase_supports(txn, scope, &mut theirs, &event)?;
    erase_from_items(txn, scope, &mut theirs, &event)?;

    let profile = txn.profile(scope)?;
    rewrite_entries(txn, scope, &theirs.records, &event, |view, entry, body| {
        theirs.remove_from(view, entry, body, &profile)
    })?;
    delete_forwarded_if_gone(txn, scope, forwarded)
}

fn describe_merged(txn: &mut WriteTxn<'_>, scope: Scope, merges: &[Stored<Merge>]) -> Result<PatientTraces> {
    let own = txn.profile(scope)?.record.patient.clone();
    let mut theirs = PatientTraces { merged_from: EntryId::MAX, ..PatientTraces::default() };
    for Stored { id, entry, record, .. } in merges {
        let person = &record.absorbed_patient;
        theirs.identifiers.extend(person.identifiers.iter().filter(|it| !own.identifiers.contains(it)).cloned());
        theirs.names.extend(person.names.iter().filter(|it| !own.names.contains(it)).cloned());
        record.keeper_patient.id().clone_into(&mut theirs.keeper);
        theirs.records.insert(*id);
        theirs.merged_from = theirs.merged_from.min(*id);
        for version in [id, entry].map(|id| txn.store.entry(*id)) {
            let Some(version) = version? else { continue };
            theirs.merged_until_micros = theirs.merged_until_micros.max(version.at_micros);
            theirs.reasons.extend(event_of(&version)?.and_then(|event| event.reason));
        }
    }
    Ok(theirs)
}

/// The index follows only ordinary updates, so a latest version is changed by one before the rest are rewritten.
/// Returns what may have been forwarded of these facts.
fn erase_supports(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    theirs: &mut PatientTraces,
    cause: &Event,
) -> Result<Vec<SentResource>> {
    let supported =
        Fact::ids_where(txn.store, scope, |it| it.entry > theirs.merged_from && theirs.supports(&it.record))?;
    let forwarded = forwarded(txn, scope, supported.iter().copied())?;
    for id in supported {
        let Some(Stored { record: fact, .. }) = Fact::get(txn.store, id)? else { continue };
        let revision = fact.after_erasing_supports(|support| theirs.has(support), &theirs.keeper, REASON);
        if theirs.supports(&fact) {
            revise(txn, scope, &cause.then(AuditAction::Withdraw).about(id), &revision)?;
        }
        let is_blank = fact.supports().iter().all(|support| theirs.has(support));
        theirs.blanked.extend(is_blank.then_some(id));
        theirs.facts.insert(id, revision.fact().clone());
    }
    Ok(forwarded)
}

fn erase_from_items(txn: &mut WriteTxn<'_>, scope: Scope, theirs: &mut PatientTraces, cause: &Event) -> Result<()> {
    let is_concerned = |item: &Item| theirs.owns(item) || theirs.is_in(item);
    for id in Item::ids_where(txn.store, scope, |it| it.entry > theirs.merged_from && is_concerned(&it.record))? {
        let Some(item) = Item::get(txn.store, id)? else { continue };
        let mut next = item.record.clone();
        // A conflict that they opened may go on between two of the keeper's own facts.
        if if next.conflict().is_some() { theirs.is_in(&next) } else { theirs.owns(&next) } {
            theirs.records.insert(id);
            continue;
        }
        match next.conflict().map(|opened| opened.conflict.finding.clone()) {
            Some(finding) => (next.patient, next.findings) = (theirs.keeper.clone(), vec![finding]),
            None => next.findings.iter_mut().for_each(|finding| UNQUOTED.clone_into(&mut finding.message)),
        }
        txn.update(&item, &cause.then(AuditAction::Recheck), &next)?;
        theirs.items.insert(id, next);
    }
    Ok(())
}
