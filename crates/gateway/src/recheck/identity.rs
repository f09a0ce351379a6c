//! Keeps a patient's identity and their documents in agreement.
//!
//! A name, birth date or sex that only documents gave lasts as long as one of those documents does.

use chartgate_core::{Caller, Document, Finding, Patient, codes};
use chartgate_evidence::identity::same_name;
use chartgate_store::Scope;

use super::document::{judge_again, recheck_document};
use super::outcome::RecheckOutcome;
use crate::Result;
use crate::records::{Filing, Item, ItemState, Subject};
use crate::storage::{AuditAction, Event, Record, Space, Stored};
use crate::txn::WriteTxn;

/// Takes what the patient's identity lacks from a document that is accepted as theirs. If that names them, the
/// reports that were held before are checked again.
pub(crate) fn learn_identity(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    document: &Document,
    caller: &Caller,
    cause: &Event,
) -> Result<Option<Finding>> {
    if document.accepted_by.is_none() {
        return Ok(None);
    }
    let person = document.reading.identity.people.first().filter(|_| document.blocking_findings().is_empty());
    let unnamed = !txn.profile(scope)?.record.patient.has_identity();
    txn.change_profile(scope, &cause.then(AuditAction::Patient), |profile| {
        profile.patient.established = true;
        person.into_iter().for_each(|person| profile.learn_from(person, document));
    })?;
    if unnamed {
        recheck_if_identified(txn, scope, caller)?;
    }
    let name = person.filter(|_| unnamed).and_then(|person| person.name.as_ref());
    Ok(name.map(|name| codes::IDENTITY_ADOPTED.says(format!("the patient had no name, and is now known as {name}"))))
}

/// After documents have stopped being the patient's: takes back what rested only on them, and checks again the
/// reports that were held for differing from it.
pub(crate) fn rebuild_identity(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller, cause: &Event) -> Result<()> {
    relearn_identity(txn, scope, cause)?;
    update_identity_doubts(txn, scope, caller)?;
    recheck_if_identified(txn, scope, caller)
}

/// Whether a report that waits under this patient names someone else than this one does.
fn has_conflicting_report(txn: &mut WriteTxn<'_>, scope: Scope, document: &Document) -> Result<bool> {
    let Some(person) = document.reading.identity.people.first() else { return Ok(false) };
    let mut adopted = Patient::default();
    adopted.learn_from_report(person, document.reading.date());
    Ok(Filing::all(txn.store, scope)?.iter().map(|filing| &filing.record.document).any(|other| {
        other.digest != document.digest
            && awaited_name(other).is_some()
            && adopted.doubt(&other.reading.identity.people, other.reading.date()).is_some()
    }))
}

/// The details that held reports differed from are gone. Any of them may be the stranger's, so a person decides.
fn update_identity_doubts(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller) -> Result<()> {
    if txn.profile(scope)?.record.patient.has_identity() {
        return Ok(());
    }
    for old in Filing::all(txn.store, scope)? {
        let Some(name) = awaited_name(&old.record.document) else { continue };
        let message = format!("it names {name}, and nothing now says who this patient is");
        let mut filing = old.record.clone();
        filing.document.identity_doubt = Some(codes::IDENTITY_SEVERAL.says(message));
        if filing.document.identity_doubt != old.record.document.identity_doubt {
            update_filing(txn, &old, &filing, txn.event(AuditAction::Recheck, caller))?;
            recheck_document(txn, scope, filing.document.id, caller)?;
        }
    }
    Ok(())
}

/// With no identity nothing differs, which is no reason to take a held report for the patient's.
pub(crate) fn recheck_if_identified(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller) -> Result<()> {
    if txn.profile(scope)?.record.patient.has_identity() {
        recheck_identity_holds(txn, scope, caller)?;
    }
    Ok(())
}

/// Holds again the reports that were the patient's only by one of these names, which are now forgotten.
pub(crate) fn hold_reports_naming(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    names: &[String],
    caller: &Caller,
) -> Result<RecheckOutcome> {
    let (event, mut held) = (txn.event(AuditAction::Identity, caller), Vec::new());
    for old in if names.is_empty() { Vec::new() } else { Filing::all(txn.store, scope)? } {
        let mut filing = old.record.clone();
        let document = &mut filing.document;
        if !filing.vouched
            && document.blocking_findings().is_empty()
            && names.iter().any(|name| prints_name(document, name))
        {
            document.identity_doubt = find_identity_doubt(txn, scope, document, false)?;
            held.extend(document.identity_doubt.is_some().then_some(document.id));
            update_filing(txn, &old, &filing, event.clone())?;
        }
    }
    let mut rechecked = RecheckOutcome::default();
    if !held.is_empty() {
        relearn_identity(txn, scope, &event)?;
    }
    for id in held {
        rechecked.absorb(recheck_document(txn, scope, id, caller)?);
    }
    Ok(rechecked)
}

fn relearn_identity(txn: &mut WriteTxn<'_>, scope: Scope, cause: &Event) -> Result<()> {
    let filings = Filing::all(txn.store, scope)?.into_iter().filter(|filing| !filing.record.document.recalled);
    let (mut filings, held): (Vec<_>, Vec<_>) =
        filings.partition(|it| it.record.document.blocking_findings().is_empty());
    // One that was accepted whatever name it shows says least about who the patient is.
    filings.sort_by_key(|filing| filing.record.vouched);
    let documents = || filings.iter().map(|filing| &filing.record.document);
    txn.change_profile(scope, &cause.then(AuditAction::Patient), |profile| {
        let mut unsupported = profile.from_documents.names.clone();
        unsupported.retain(|name| !documents().any(|document| prints_name(document, name)));
        let is_awaited = |name: &String| held.iter().any(|filing| prints_name(&filing.record.document, name));
        unsupported.retain(|name| !(profile.from_documents.confirmed.contains(name) && is_awaited(name)));
        profile.forget_names(&unsupported);
        if std::mem::take(&mut profile.from_documents.born) {
            profile.patient.born.clear();
        }
        if std::mem::take(&mut profile.from_documents.sex) {
            profile.patient.sex = None;
        }
        profile.patient.age = None;
        for document in documents() {
            let people = &document.reading.identity.people;
            if let Some(person) = people.first()
                && profile.patient.doubt(people, document.reading.date()).is_none()
            {
                profile.learn_from(person, document);
            }
        }
    })
}

pub(crate) fn prints_name(document: &Document, name: &str) -> bool {
    document.reading.identity.people.iter().filter_map(|person| person.name.as_ref()).any(|own| same_name(own, name))
}

/// The one person whom a report names, if it is held for that.
fn awaited_name(document: &Document) -> Option<&str> {
    let [person] = &document.reading.identity.people[..] else { return None };
    person.name.as_deref().filter(|_| document.identity_doubt.is_some() && !document.recalled)
}

pub(crate) fn find_identity_doubt(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    document: &Document,
    may_adopt: bool,
) -> Result<Option<Finding>> {
    let profile = txn.profile(scope)?;
    let may_adopt =
        may_adopt && !(profile.record.patient.names.is_empty() && has_conflicting_report(txn, scope, document)?);
    let (patient, people) = (&profile.record.patient, &document.reading.identity.people);
    Ok(patient.doubt(people, document.reading.date()).or_else(|| {
        let name = people.first()?.name.as_deref().filter(|_| !may_adopt && patient.names.is_empty())?;
        Some(codes::IDENTITY_SEVERAL.says(format!("it names {name}, and the other files name someone else")))
    }))
}

/// Writes nothing if nothing has changed.
pub(crate) fn update_filing(txn: &mut WriteTxn<'_>, old: &Stored<Filing>, filing: &Filing, event: Event) -> Result<()> {
    if serde_json::to_vec(filing).ok() != serde_json::to_vec(&old.record).ok() {
        txn.update(old, &event.on(&filing.document), filing)?;
    }
    Ok(())
}

/// After a change to the patient's identity, checks again every document and write that identity held.
pub(crate) fn recheck_identity_holds(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller) -> Result<RecheckOutcome> {
    let mut rechecked = RecheckOutcome::default();
    for id in Space::Documents.all(scope).items(txn.store)? {
        let Some(old) = Filing::get(txn.store, id)? else { continue };
        let mut filing = old.record.clone();
        if filing.document.identity_doubt.is_none() || filing.document.recalled {
            continue;
        }
        filing.document.identity_doubt = find_identity_doubt(txn, scope, &filing.document, false)?;
        if filing.document.identity_doubt != old.record.document.identity_doubt {
            let event = txn.event(AuditAction::Settle, caller).on(&filing.document);
            txn.update(&old, &event, &filing)?;
            learn_identity(txn, scope, &filing.document, caller, &event)?;
            rechecked.absorb(recheck_document(txn, scope, filing.document.id, caller)?);
        }
    }
    for item in Item::within(txn.store, Space::Queue.all(scope))? {
        if let Subject::Identity(held) = &item.record.subject {
            if txn.profile(scope)?.record.patient.mismatch(&held.names).is_none() {
                txn.set_state(&item, &txn.event(AuditAction::Settle, caller), ItemState::Moot)?;
            }
        } else if item.record.held().is_some_and(|held| held.document.is_none())
            && item.record.findings.iter().any(|finding| finding.is(&codes::IDENTITY_MISMATCH))
        {
            judge_again(txn, &item, None, caller)?;
        }
    }
    Ok(rechecked)
}
