//! Erasing a patient.

use chartgate_core::{Caller, Permission};
use chartgate_store::Scope;

use crate::access::require;
use crate::merging::absorbed_by;
use crate::patients::scope_of;
use crate::restoring::{Lasting, digest_of};
use crate::work::Work;
use crate::{Error, Gateway, Result};

impl Gateway {
    /// Destroys the patient's key, and with it their documents, facts, queue and credentials, along with the rejected
    /// writes that name them. The ledger keeps its leaves, which say nothing without that key.
    pub fn erase(&self, caller: &Caller, patient: &str) -> Result<()> {
        require(caller, Permission::Manage)?;
        self.write(caller, |work| {
            let identifier = caller.qualify(patient).into_owned();
            work.txn.lock(&[Scope::SYSTEM])?;
            let scope = scope_of(work.txn, &identifier)?;
            scope.map(|scope| work.prepare_erasure(scope)).transpose()?;
            let identifiers = match scope {
                Some(scope) => work.profile(scope)?.record.patient.identifiers.clone(),
                None => vec![identifier],
            };
            if work.forget_rejected(&identifiers)? == 0 && scope.is_none() {
                return Err(Error::NotFound("patient"));
            }
            let identifiers = identifiers.iter().map(|it| digest_of(work.txn, it)).collect::<Result<_>>()?;
            let erased = Lasting::PatientErased { identifiers, at: work.now };
            work.insert(Scope::SYSTEM, &work.event("erase", caller), &erased, &[])?;
            scope.map_or(Ok(()), |scope| work.erase_patient(scope, caller))
        })?;
        self.forget_cache();
        Ok(())
    }
}

impl Work<'_> {
    /// With the patients who were merged into this one, whose history is still under their own keys.
    pub fn erase_patient(&mut self, scope: Scope, caller: &Caller) -> Result<()> {
        let identifiers = self.profile(scope)?.record.patient.identifiers.clone();
        self.forget_rejected(&identifiers)?;
        for scope in absorbed_by(self.txn, scope)?.into_iter().chain([scope]) {
            self.erase_merged_copies(scope, caller)?;
            self.delete_forwarded(scope)?;
            self.txn.erase(scope, self.now.as_microsecond())?;
        }
        Ok(())
    }
}
