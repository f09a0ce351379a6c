//! Lookups that lock the patient first, so that what they return stays current until the commit.

use std::sync::Arc;

use chartgate_core::{Caller, DocumentId, Evidence};
use chartgate_store::{EntryId, Scope};

use super::write_txn::WriteTxn;
use crate::access::{fetch, locate};
use crate::records::Filing;
use crate::storage::{Record, Space, Stored};
use crate::{Entity, Error, Result};

impl WriteTxn<'_> {
    /// As [`fetch`], with the patient locked, so that the version stays the latest.
    pub fn fetch<R: Record>(&mut self, caller: &Caller, id: EntryId, what: Entity) -> Result<Stored<R>> {
        let scope = self.store.entry(id)?.ok_or(Error::NotFound(what))?.scope;
        self.store.lock(&[scope])?;
        fetch(self.store, caller, id, what)
    }

    /// The locked scope of a patient who must exist.
    pub fn locate(&mut self, caller: &Caller, patient: &str) -> Result<Scope> {
        let mut locked = None;
        // A merge may move them while the lock is awaited.
        loop {
            let scope = locate(self.store, caller, patient)?.ok_or(Error::NotFound(Entity::Patient))?;
            if locked.replace(scope) == Some(scope) {
                return Ok(scope);
            }
            self.store.lock(&[scope])?;
        }
    }

    /// A document of this patient's, ready for claims.
    pub fn evidence(&mut self, scope: Scope, id: DocumentId) -> Result<Option<Arc<Evidence>>> {
        self.store.lock(&[scope])?;
        let Some(version) = self.store.tagged(Space::Documents.tag(scope, 0, id.0))?.pop() else { return Ok(None) };
        if let Some(evidence) = self.learned.evidence(version).or_else(|| self.cache.known().evidence(version)) {
            return Ok(Some(evidence));
        }
        let Some(filing) = Filing::at(self.store, version)? else { return Ok(None) };
        let report = filing.report(self.store)?;
        let evidence = Arc::new(Evidence::new(filing.record.document, report));
        self.learned.evidence = Some((version, Arc::clone(&evidence)));
        Ok(Some(evidence))
    }
}
