//! What a restore must not undo: erasures, revocations, recalls and the use of permits.
//!
//! Each is repeated on a private copy of the backup. One that concerns nothing in this backup is kept in the journal,
//! so that a later restore of a newer backup still learns of it.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::Caller;
use chartgate_store::{Scope, View};

use super::StoreAdmin;
use crate::Result;
use crate::records::{Credential, RecallOrder, active_merges};
use crate::services::agents::end_permits;
use crate::services::credentials::revoke_credential;
use crate::services::outbox::keep_deletions;
use crate::services::patients::{OnHeldWrites, undo_merge};
use crate::services::removals::{JournalEntry, Removals, erase_record, patient_with};
use crate::storage::{AuditAction, Digest, Record, Space};
use crate::txn::WriteTxn;

impl StoreAdmin<'_> {
    /// Called on a private copy of a backup, with the store that it is about to replace, if there is one.
    pub(crate) fn repeat_removals(&self, replaced: Option<&mut View>) -> Result<()> {
        let operator = Caller::operator();
        // Without the replaced store no one can say which were redeemed, so none outlives a restore.
        self.backend.for_each_patient(&operator, |txn, scope| end_permits(txn, scope, &operator))?;
        let Some(replaced) = replaced else { return Ok(()) };
        // Every restore hands the whole journal on, so a backup lacks exactly what was done after it was made.
        let known = BTreeSet::from_iter(self.backend.store.read(JournalEntry::all)?);
        let mut missing = JournalEntry::all(replaced)?;
        missing.retain(|removal| !known.contains(removal));

        let mut unapplied = self.backend.write(&operator, |txn| repeat_revocations(txn, replaced, &operator))?;
        Removals { backend: self.backend }.finish_recalls()?;
        let recalls = self.backend.store.read(RecallOrder::all)?;
        for ordered in RecallOrder::all(replaced)?.iter().filter(|ordered| !recalls.contains(ordered)) {
            Removals { backend: self.backend }.repeat_recall(&operator, ordered)?;
        }
        // Before patients, since a document may have been moved away from one who was then erased.
        unapplied.extend(self.repeat_for_documents(replaced, &missing)?);
        self.backend.write(&operator, |txn| {
            repeat_erasures(txn, replaced, &missing, &operator)?;
            keep_deletions(txn, replaced)?;
            let (event, mut kept) = (txn.event(AuditAction::Restore, &operator), known.clone());
            let mut new = missing.iter().chain(&unapplied).filter(|removal| kept.insert((*removal).clone()));
            new.try_for_each(|removal| txn.insert(Scope::SYSTEM, &event, removal, &[]).map(drop))
        })
    }
}

/// Returns the revocations of credentials that this backup does not have.
fn repeat_revocations(txn: &mut WriteTxn<'_>, replaced: &mut View, operator: &Caller) -> Result<Vec<JournalEntry>> {
    let mut revoked = JournalEntry::all(replaced)?;
    let clients = Space::ProviderCallers.all(Scope::SYSTEM).rows(replaced)?;
    let clients = BTreeMap::from_iter(clients.into_iter().map(|(tag, entry)| (entry, [tag.group, tag.item])));
    for credential in Space::Revocations.all(Scope::SYSTEM).items(replaced)? {
        let (entry, client) = (replaced.entry(credential)?, clients.get(&credential).copied());
        revoked.extend(entry.map(|entry| JournalEntry::Revoked { credential, issued: entry.at_micros, client }));
    }
    let mut unapplied = Vec::new();
    for removal in revoked {
        let JournalEntry::Revoked { credential, issued, .. } = removal else { continue };
        // After an earlier restore, the same number may have gone to another entry.
        if txn.store.entry(credential)?.is_none_or(|entry| entry.at_micros != issued) {
            unapplied.push(removal);
        } else if Credential::at(txn.store, credential)?.is_some()
            && txn.store.tagged(Space::Revocations.tag(Scope::SYSTEM, 0, credential))?.is_empty()
        {
            revoke_credential(txn, operator, credential)?;
        }
    }
    Ok(unapplied)
}

fn repeat_erasures(
    txn: &mut WriteTxn<'_>,
    replaced: &mut View,
    missing: &[JournalEntry],
    operator: &Caller,
) -> Result<()> {
    let mut gone = BTreeSet::from_iter(txn.store.erased_since(replaced)?);
    for removal in missing {
        let JournalEntry::PatientErased { identifiers, .. } = removal else { continue };
        for identifier in identifiers {
            let rejected = txn.store.tagged(Space::RejectedByPatient.digest_tag(*identifier))?;
            txn.store.redact(&rejected, txn.now.as_microsecond())?;
            // After an earlier restore they may have been made again, under another number. But a patient who is
            // still there is someone else, who only had this identifier for a time.
            if let Some(scope) = first_owner(txn, *identifier)?
                && !has_patient(replaced, scope)?
            {
                gone.insert(scope);
            }
        }
    }
    // They were parted before one of them was erased.
    for merge in active_merges(txn.store)? {
        if gone.contains(&merge.scope) != gone.contains(&merge.record.absorbed) {
            undo_merge(txn, &merge, operator, "a restore", OnHeldWrites::Leave)?;
        }
    }
    for scope in gone {
        if has_patient(txn.store, scope)? {
            erase_record(txn, scope, operator)?;
        }
    }
    Ok(())
}

/// The patient who has this identifier, or had it before a merge that stands.
fn first_owner(txn: &mut WriteTxn<'_>, identifier: Digest) -> Result<Option<Scope>> {
    let Some((keeper, identifier)) = patient_with(txn.store, identifier)? else { return Ok(None) };
    let mut merges = active_merges(txn.store)?.into_iter().map(|merge| merge.record);
    Ok(Some(merges.find(|merge| merge.has_absorbed(&identifier)).map_or(keeper, |merge| merge.absorbed)))
}

fn has_patient(view: &mut View, scope: Scope) -> Result<bool> {
    Ok(!view.tagged(Space::Patients.tag(Scope::SYSTEM, 0, scope.0))?.is_empty())
}
