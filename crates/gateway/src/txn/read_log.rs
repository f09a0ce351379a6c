//! Logging reads. Facts are returned only after the read is in the ledger.

use std::collections::BTreeSet;

use chartgate_core::{Caller, FactId, Permission, Purpose};
use chartgate_store::{EntryId, Scope, View};

use super::backend::Backend;
use super::write_txn::WriteTxn;
use crate::Result;
use crate::access::{locate, require_purpose};
use crate::storage::{AuditAction, Event, Index, Space, Span};

impl Backend {
    /// Runs a read of one patient's facts, and logs the ones that it returns before anyone sees them.
    /// Nothing, if there is no such patient.
    pub(crate) fn logged_read<T>(
        &self,
        caller: &Caller,
        patient: &str,
        purpose: Purpose,
        read: impl FnOnce(&mut Index<'_>) -> Result<(T, Vec<FactId>)>,
    ) -> Result<Option<T>> {
        let found = self.read(caller, |view: &mut View, policy| {
            let scope = locate(view, caller, patient)?;
            require_purpose(caller, policy, purpose)?;
            scope.map(|scope| Ok((scope, read(&mut Index::new(view, scope))?))).transpose()
        })?;
        let Some((scope, (result, facts))) = found else { return Ok(None) };
        self.log_facts(caller, scope, purpose, &facts)?;
        Ok(Some(result))
    }

    /// Logs a read of these facts, in a transaction of its own.
    pub(crate) fn log_facts(&self, caller: &Caller, scope: Scope, purpose: Purpose, facts: &[FactId]) -> Result<()> {
        self.write(caller, |txn| txn.log_facts(caller, scope, purpose, facts.to_vec()))
    }
}

impl WriteTxn<'_> {
    pub fn read_event(&self, reader: &Caller, purpose: Purpose) -> Event {
        Event { purpose: Some(purpose), ..self.event(AuditAction::Read, reader) }
    }

    pub fn log_facts(&mut self, reader: &Caller, scope: Scope, purpose: Purpose, facts: Vec<FactId>) -> Result<()> {
        self.log_read(scope, reader, &Event { facts, ..self.read_event(reader, purpose) })
    }

    /// Every read of a fact or a document ends here.
    pub fn log_read(&mut self, scope: Scope, reader: &Caller, event: &Event) -> Result<()> {
        let read = event.facts.iter().copied().chain(event.document.map(|id| id.0));
        self.log_reading(scope, reader, event, read.collect())
    }

    /// Logs a read of some facts and documents. A caller with authority answers for its own words, so it has no lineage.
    pub fn log_reading(&mut self, scope: Scope, reader: &Caller, event: &Event, read: BTreeSet<EntryId>) -> Result<()> {
        self.store.lock(&[scope])?;
        let mut marks = Vec::new();
        if let Some(credential) = reader.credential.filter(|_| !reader.has_authority()) {
            let tag = |id: &EntryId| Space::Reads.tag(scope, credential, *id);
            if let Some((first, last)) = read.first().zip(read.last()) {
                let known = Span::between(tag(first), tag(last)).items(self.store)?;
                marks.extend(read.difference(&known.into_iter().collect()).map(tag));
            }
            if reader.may(Permission::Administer) && !has_read_a_patient(self.store, credential)? {
                marks.push(Space::AdminReaders.tag(Scope::SYSTEM, 0, credential));
            }
        }
        self.log(scope, event, &marks).map(drop)
    }
}

/// Known for admins only, who alone write what all patients share.
pub(crate) fn has_read_a_patient(view: &mut View, credential: u64) -> Result<bool> {
    Ok(!view.tagged(Space::AdminReaders.tag(Scope::SYSTEM, 0, credential))?.is_empty())
}
