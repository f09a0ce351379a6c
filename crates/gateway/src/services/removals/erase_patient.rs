//! Erasing a patient.

use chartgate_core::{Caller, Permission};
use chartgate_store::Scope;

use super::Removals;
use super::erase_merged::erase_merged_copies;
use super::journal::{JournalEntry, digest_of};
use super::rewrite::prepare_erasure;
use crate::access::require;
use crate::records::{absorbed_by, scope_of};
use crate::services::outbox::delete_forwarded;
use crate::storage::{AuditAction, Space};
use crate::txn::WriteTxn;
use crate::{Entity, Error, Result};

impl Removals<'_> {
    /// Destroys the patient's key, and with it their documents, facts, queue and credentials, along with the rejected
    /// writes that name them. The ledger keeps its leaves, which say nothing without that key.
    pub fn erase_patient(&self, caller: &Caller, patient: &str) -> Result<()> {
        require(caller, Permission::Manage)?;
        self.backend.write(caller, |txn| {
            let identifier = caller.qualify(patient).into_owned();
            txn.store.lock(&[Scope::SYSTEM])?;
            let scope = scope_of(txn.store, &identifier)?;
            scope.map(|scope| prepare_erasure(txn, scope)).transpose()?;
            let identifiers = match scope {
                Some(scope) => txn.profile(scope)?.record.patient.identifiers.clone(),
                None => vec![identifier],
            };
            if forget_rejected(txn, &identifiers)? == 0 && scope.is_none() {
                return Err(Error::NotFound(Entity::Patient));
            }
            let identifiers = identifiers.iter().map(|it| digest_of(txn.store, it)).collect::<Result<_>>()?;
            let erased = JournalEntry::PatientErased { identifiers, at: txn.now };
            txn.insert(Scope::SYSTEM, &txn.event(AuditAction::Erase, caller), &erased, &[])?;
            scope.map_or(Ok(()), |scope| erase_record(txn, scope, caller))
        })?;
        self.backend.forget_cache();
        Ok(())
    }
}

/// With the patients who were merged into this one, whose history is still under their own keys.
pub(crate) fn erase_record(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller) -> Result<()> {
    let identifiers = txn.profile(scope)?.record.patient.identifiers.clone();
    forget_rejected(txn, &identifiers)?;
    for scope in absorbed_by(txn.store, scope)?.into_iter().chain([scope]) {
        erase_merged_copies(txn, scope, caller)?;
        delete_forwarded(txn, scope)?;
        txn.store.erase(scope, txn.now.as_microsecond())?;
    }
    Ok(())
}

/// Drops every rejected write that was aimed at, or sent under, one of these identifiers.
fn forget_rejected(txn: &mut WriteTxn<'_>, identifiers: &[String]) -> Result<usize> {
    let mut entries = Vec::new();
    for identifier in identifiers {
        let tag = txn.index(Scope::SYSTEM).key(Space::RejectedByPatient, &[identifier.as_bytes()])?;
        entries.extend(txn.store.tagged(tag)?);
    }
    entries.sort_unstable();
    entries.dedup();
    if !entries.is_empty() {
        txn.store.redact(&entries, txn.now.as_microsecond())?;
    }
    Ok(entries.len())
}
