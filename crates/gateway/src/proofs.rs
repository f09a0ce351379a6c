//! Checkpoints, receipts and verification: what lets an auditor check the record without trusting this program.

use chartgate_core::{Caller, Permission, Purpose};
use chartgate_ledger::{Consistency, Receipt};
use chartgate_store::{EntryId, Verification};

use crate::access::{require, require_whole_store, sees_scope};
use crate::storage::{Event, event_of};
use crate::{Error, Gateway, Result};

impl Gateway {
    /// The public key that checkpoints verify with, in the signed-note format.
    pub fn verifier_key(&self) -> String {
        self.store.verifier_key()
    }

    /// Gives every committed entry its place in the tree, and signs the root.
    pub fn checkpoint(&self) -> Result<String> {
        self.record_time()?;
        Ok(self.store.checkpoint()?)
    }

    pub fn consistency(&self, old_size: u64) -> Result<Consistency> {
        Ok(self.store.consistency(old_size)?)
    }

    /// Proves that an entry is in the ledger, to an auditor or to the source that caused it.
    ///
    /// An `opened` receipt also shows the entry's content, so it needs the right to see that, and is logged as a read.
    pub fn receipt(&self, caller: &Caller, entry: EntryId, opened: bool) -> Result<Receipt> {
        let scope = self.read(caller, |view, policy| {
            let found = view.entry(entry)?.ok_or(Error::NotFound("entry"))?;
            let own = event_of(&found)?
                .is_some_and(|event| event.actor == caller.source && event.credential == caller.credential);
            let audits = caller.may(Permission::Audit) && sees_scope(view, caller, found.scope)?;
            if !own && !audits {
                return Err(Error::NotFound("entry"));
            } else if opened && !(audits && policy.grants(caller.role, Purpose::Display)) {
                return Err(Error::forbidden("opening an entry needs a reviewer who may display the patient's facts"));
            }
            Ok(found.scope)
        })?;
        let mut receipt = self.store.receipt(entry)?.ok_or(Error::NotFound("entry"))?;
        if opened {
            receipt.opening =
                Some(self.store.opening(entry)?.ok_or_else(|| Error::invalid("the entry's content was erased"))?);
            self.write(caller, |work| {
                let event = Event { about: Some(entry), purpose: Some(Purpose::Display), ..work.event("read", caller) };
                work.log_read(scope, caller, &event)
            })?;
        }
        Ok(receipt)
    }

    /// Recomputes the ledger and checks the whole store against it, and against an earlier checkpoint if given.
    pub fn verify(&self, caller: &Caller, earlier: Option<&str>) -> Result<Verification> {
        require(caller, Permission::Audit).and(require_whole_store(caller))?;
        // The operator's check must not depend on reading a store that may be damaged.
        if caller.credential.is_some() {
            self.read(caller, |_, _| Ok(()))?;
        }
        Ok(self.store.verify(earlier)?)
    }
}
