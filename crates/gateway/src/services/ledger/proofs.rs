//! Checkpoints, receipts and verification: what lets an auditor check the record without trusting this program.

use chartgate_core::{Caller, Permission, Purpose};
use chartgate_ledger::{Consistency, Receipt};
use chartgate_store::{EntryId, Scope, Verification};

use super::Ledger;
use crate::access::{require, require_whole_store, sees_scope};
use crate::storage::{AuditAction, event_of};
use crate::{Entity, Error, Forbidden, Invalid, Result};

impl Ledger<'_> {
    /// The public key that checkpoints verify with, in the signed-note format.
    pub fn verifier_key(&self) -> String {
        self.backend.store.verifier_key()
    }

    /// Gives every committed entry its place in the tree, and signs the root.
    pub fn checkpoint(&self) -> Result<String> {
        self.record_time()?;
        Ok(self.backend.store.checkpoint()?)
    }

    /// Proves that the ledger has only grown since it had `old_size` entries.
    pub fn consistency(&self, old_size: u64) -> Result<Consistency> {
        Ok(self.backend.store.consistency(old_size)?)
    }

    /// Proves that an entry is in the ledger, to an auditor or to the source that caused it.
    ///
    /// An `opened` receipt also shows the entry's content, so it needs the right to see that, and is logged as a read.
    pub fn receipt(&self, caller: &Caller, entry: EntryId, opened: bool) -> Result<Receipt> {
        let scope = self.backend.read(caller, |view, policy| {
            let found = view.entry(entry)?.ok_or(Error::NotFound(Entity::Entry))?;
            let own = event_of(&found)?
                .is_some_and(|event| event.actor == caller.source && event.credential == caller.credential);
            let audits = caller.may(Permission::Audit) && sees_scope(view, caller, found.scope)?;
            if !own && !audits {
                return Err(Error::NotFound(Entity::Entry));
            } else if opened && !(audits && policy.grants(caller.role, Purpose::Display)) {
                return Err(Forbidden::OpenEntry.into());
            }
            Ok(found.scope)
        })?;
        let mut receipt = self.backend.store.receipt(entry)?.ok_or(Error::NotFound(Entity::Entry))?;
        if opened {
            receipt.opening = Some(self.backend.store.opening(entry)?.ok_or(Invalid::EntryErased)?);
            self.backend.write(caller, |txn| {
                txn.log_read(scope, caller, &txn.read_event(caller, Purpose::Display).about(entry))
            })?;
        }
        Ok(receipt)
    }

    /// Recomputes the ledger and checks the whole store against it, and against an earlier checkpoint if given.
    pub fn verify(&self, caller: &Caller, earlier: Option<&str>) -> Result<Verification> {
        require(caller, Permission::Audit).and(require_whole_store(caller))?;
        // The operator's check must not depend on reading a store that may be damaged.
        if caller.credential.is_some() {
            self.backend.read(caller, |_, _| Ok(()))?;
        }
        Ok(self.backend.store.verify(earlier)?)
    }

    fn record_time(&self) -> Result<()> {
        let operator = Caller::operator();
        self.backend.store.record_time(|| {
            self.backend.write(&operator, |txn| {
                txn.log(Scope::SYSTEM, &txn.event(AuditAction::Expire, &operator), &[]).map(drop)
            })
        })
    }
}
