//! Erasing a patient.

use chartgate_core::{Caller, Permission};
use chartgate_store::Scope;

use crate::access::require;
use crate::patients::scope_of;
use crate::{Error, Gateway, Result};

impl Gateway {
    /// Destroys the patient's key, and with it their documents, facts, queue and credentials, along with the rejected
    /// writes that name them. The ledger keeps its leaves, which say nothing without that key.
    pub fn erase(&self, caller: &Caller, patient: &str) -> Result<()> {
        require(caller, Permission::Administer)?;
        self.write(caller, |work| {
            let identifier = caller.qualify(patient).into_owned();
            work.txn.lock(&[Scope::SYSTEM])?;
            let scope = scope_of(work.txn, &identifier)?;
            let identifiers = match scope {
                Some(scope) => work.profile(scope)?.record.patient.identifiers.clone(),
                None => vec![identifier],
            };
            if work.forget_rejected(&identifiers)? == 0 && scope.is_none() {
                return Err(Error::NotFound("patient"));
            }
            work.log(Scope::SYSTEM, &work.event("erase", caller), &[])?;
            if let Some(scope) = scope {
                work.erase_absorbed(scope)?;
                work.txn.erase(scope, work.now.as_microsecond())?;
            }
            Ok(())
        })?;
        self.forget_cache();
        Ok(())
    }
}
