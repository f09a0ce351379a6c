//! Merging two records of one person, and undoing that.
//!
//! Each patient has their own key, so nothing can simply change owner. It is stored again in the other record, under a
//! new number, and is then withdrawn from the first.

mod documents;
mod facts;
mod notes;
mod verbatim;

use chartgate_core::{Caller, Patient, Permission};
use chartgate_store::Scope;
use serde::Serialize;

pub use facts::UnmovedFact;

use self::documents::{carry_documents, carry_retired_rows};
use self::facts::carry_facts;
use self::notes::{pack_notes, unpack_notes};
use self::verbatim::carry_verbatim;
use super::Patients;
use crate::access::require;
use crate::recheck::{rebuild_identity, recheck_if_identified};
use crate::records::{Item, Merge, Subject, Transfer, absorbed_by};
use crate::storage::{AuditAction, Event, Record, Space, Stored};
use crate::txn::WriteTxn;
use crate::validate::check_label;
use crate::{Entity, Error, Invalid, Result, Stale};

/// What a merge, or the undoing of one, moved.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MergeOutcome {
    /// The patient whose record they left.
    pub from: String,
    /// The patient whose record they are in now.
    pub to: String,
    /// How many facts changed record. Each has a new number there.
    pub facts: usize,
    /// How many documents changed record.
    pub documents: usize,
    /// The facts that could not move.
    pub stayed: Vec<UnmovedFact>,
}

/// What moving a person does if they have held writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnHeldWrites {
    Refuse,
    /// One of the two is erased next, so no held write can end up in the wrong record.
    Leave,
}

impl Patients<'_> {
    /// Gives the facts, documents, reports, notes, identifiers and names of `duplicate` to `keeper`.
    pub fn merge(&self, caller: &Caller, duplicate: &str, keeper: &str, reason: &str) -> Result<MergeOutcome> {
        require(caller, Permission::Review)?;
        check_label("a reason", reason)?;
        self.backend.write(caller, |txn| {
            let (from, to) = (txn.locate(caller, duplicate)?, txn.locate(caller, keeper)?);
            txn.store.lock(&[Scope::SYSTEM])?;
            let (absorbed, kept) = (txn.profile(from)?.record.patient.clone(), txn.profile(to)?.record.patient.clone());
            let has_birth_dates = !kept.born.is_empty() && !absorbed.born.is_empty();
            if from == to {
                return Err(Stale::AlreadyMerged.into());
            } else if !absorbed_by(txn.store, from)?.is_empty() {
                return Err(Invalid::DuplicateHasMerges.into());
            } else if has_birth_dates && !absorbed.born.iter().any(|day| kept.born.contains(day)) {
                return Err(Invalid::BirthDatesDiffer.into());
            }
            let subject = format!("{} into {}", absorbed.id(), kept.id());
            let event = txn.event(AuditAction::Merge, caller).because(reason).regarding(subject);
            let theirs = txn.profile(from)?.record.clone().upgraded().from_documents;
            let merge = Merge {
                absorbed: from,
                absorbed_patient: absorbed.clone(),
                keeper_patient: kept.clone(),
                keeper_from_documents: txn.profile(to)?.record.clone().upgraded().from_documents,
                undone: false,
            };
            txn.insert(to, &event, &merge, &[])?;
            txn.change_profile(from, &event.then(AuditAction::Patient), |profile| {
                profile.patient = Patient::default()
            })?;
            txn.change_profile(to, &event.then(AuditAction::Patient), |profile| {
                profile.from_documents.absorb(&theirs, &kept, &absorbed);
                let patient = &mut profile.patient;
                patient.identifiers.extend_from_slice(&absorbed.identifiers);
                absorbed.names.iter().for_each(|name| patient.confirm_name(name));
                patient.born = if kept.born.is_empty() { absorbed.born.clone() } else { kept.born.clone() };
                (patient.sex, patient.established) =
                    (kept.sex.or(absorbed.sex), kept.established || absorbed.established);
            })?;
            let moved = move_person(txn, (from, to), &absorbed, caller, &event, OnHeldWrites::Refuse)?;
            recheck_if_identified(txn, to, caller)?;
            Ok(MergeOutcome { from: absorbed.id().to_owned(), to: kept.id().to_owned(), ..moved })
        })
    }

    /// Undoes the merge that absorbed `duplicate`. What was written under their identifiers since goes with them.
    pub fn unmerge(&self, caller: &Caller, duplicate: &str, reason: &str) -> Result<MergeOutcome> {
        require(caller, Permission::Review)?;
        check_label("a reason", reason)?;
        self.backend.write(caller, |txn| {
            let from = txn.locate(caller, duplicate)?;
            let named = caller.qualify(duplicate);
            let is_named = |identifier: &String| *identifier == named || identifier.rsplit('|').next() == Some(&named);
            let merges = Merge::within(txn.store, Space::Merges.all(from))?;
            let merge = merges.into_iter().find(|merge| merge.record.absorbed_patient.identifiers.iter().any(is_named));
            undo_merge(txn, &merge.ok_or(Error::NotFound(Entity::Merge))?, caller, reason, OnHeldWrites::Refuse)
        })
    }
}

pub(crate) fn undo_merge(
    txn: &mut WriteTxn<'_>,
    merge: &Stored<Merge>,
    caller: &Caller,
    reason: &str,
    held: OnHeldWrites,
) -> Result<MergeOutcome> {
    let (from, Merge { absorbed: to, absorbed_patient: absorbed, keeper_patient: kept, .. }) =
        (merge.scope, &merge.record);
    txn.store.lock(&[Scope::SYSTEM, *to])?;
    let subject = format!("{} from {}", absorbed.id(), kept.id());
    let event = txn.event(AuditAction::Unmerge, caller).because(reason).regarding(subject);
    txn.update(merge, &event, &Merge { undone: true, ..merge.record.clone() })?;
    txn.change_profile(from, &event.then(AuditAction::Patient), |profile| {
        let patient = &mut profile.patient;
        patient.identifiers.retain(|identifier| !merge.record.has_absorbed(identifier));
        patient.identifier_types.retain(|identifier, _| !merge.record.has_absorbed(identifier));
        patient.names.retain(|name| kept.names.contains(name) || !absorbed.names.contains(name));
        let (own, before) = (&mut profile.from_documents, &merge.record.keeper_from_documents);
        own.names.extend(before.names.iter().cloned());
        if patient.born == absorbed.born {
            (patient.born, own.born) = (kept.born.clone(), before.born);
        }
        if patient.sex == absorbed.sex {
            (patient.sex, own.sex) = (kept.sex, before.sex);
        }
    })?;
    txn.change_profile(*to, &event.then(AuditAction::Patient), |profile| profile.patient = absorbed.clone())?;
    let moved = move_person(txn, (from, *to), absorbed, caller, &event, held)?;
    // Documents have come and gone since the merge.
    for scope in [from, *to] {
        rebuild_identity(txn, scope, caller, &event)?;
    }
    Ok(MergeOutcome { from: kept.id().to_owned(), to: absorbed.id().to_owned(), ..moved })
}

/// Moves everything of one person's from a record to another.
fn move_person(
    txn: &mut WriteTxn<'_>,
    (from, to): (Scope, Scope),
    person: &Patient,
    caller: &Caller,
    cause: &Event,
    held: OnHeldWrites,
) -> Result<MergeOutcome> {
    let (documents, facts) = Default::default();
    let mut transfer = Transfer { from, to, person, caller, cause, documents, facts };
    let notes = pack_notes(txn, &transfer)?;
    carry_documents(txn, &mut transfer)?;
    if held == OnHeldWrites::Refuse {
        require_nothing_held(txn, &transfer)?;
    }
    let stayed = carry_facts(txn, &mut transfer)?;
    carry_retired_rows(txn, &transfer)?;
    carry_verbatim(txn, &transfer)?;
    unpack_notes(txn, &transfer, notes)?;
    let (facts, documents) = (transfer.facts.len(), transfer.documents.len());
    Ok(MergeOutcome { facts, documents, stayed, ..MergeOutcome::default() })
}

/// Approving one later would change the record that its patient has left.
fn require_nothing_held(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>) -> Result<()> {
    let is_in_the_way = |item: &Item| {
        let cites_theirs =
            item.held().and_then(|held| held.document).is_some_and(|id| transfer.documents.contains_key(&id));
        !matches!(item.subject, Subject::Conflict(_)) && (cites_theirs || transfer.is_theirs(&item.patient))
    };
    match Item::within(txn.store, Space::Queue.all(transfer.from))?.iter().find(|item| is_in_the_way(&item.record)) {
        Some(item) => Err(Stale::HeldWrites(item.id).into()),
        None => Ok(()),
    }
}
