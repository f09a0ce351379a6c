//! Running today's reader over stored documents.

use std::collections::BTreeSet;

use chartgate_core::{Caller, DocumentId, Permission};
use chartgate_store::{EntryId, Scope, StoreError};

use super::Documents;
use super::reading::parse_again;
use super::settle::{Settlement, settle_document};
use crate::access::require;
use crate::pipeline::refresh_conflict;
use crate::recheck::{RecheckOutcome, recheck_document};
use crate::records::{Filing, Item};
use crate::storage::{AuditAction, Record, Space};
use crate::txn::WriteTxn;
use crate::{Error, Result};

/// One further round is nearly always enough.
const ROUNDS_MAX: usize = 4;

type Failures = Vec<(DocumentId, Error)>;

impl Documents<'_> {
    /// With `apply`, what is now proved is admitted, and what no longer is leaves the record and goes to the queue;
    /// without, nothing changes. A document that cannot be read gets its own error.
    pub fn recheck(&self, caller: &Caller, patient: Option<&str>, apply: bool) -> Result<(RecheckOutcome, Failures)> {
        require(caller, if patient.is_some() { Permission::Review } else { Permission::Manage })?;
        let list = |txn: &mut WriteTxn<'_>, scope| {
            if apply {
                end_outdated_conflicts(txn, scope, caller)?;
            }
            Space::Documents.all(scope).items(txn.store)
        };
        let documents = match patient {
            Some(patient) => {
                self.backend.write(caller, |txn| txn.locate(caller, patient).and_then(|it| list(txn, it)))?
            }
            None => self.backend.for_each_patient(caller, list)?.concat(),
        };
        self.read_all_again(caller, &documents, apply)
    }

    pub(super) fn read_all_again(
        &self,
        caller: &Caller,
        documents: &[EntryId],
        apply: bool,
    ) -> Result<(RecheckOutcome, Failures)> {
        let (mut rechecked, mut failures) = (RecheckOutcome::default(), Vec::new());
        let (mut read, mut changed) = (Vec::new(), BTreeSet::new());
        for &id in documents {
            let Some(filing) = self.backend.read(caller, |view, _| Filing::get(view, id))? else { continue };
            let parsed = parse_again(self.backend, caller, &filing, filing.record.document.answers);
            let outcome = parsed.and_then(|parsed| {
                let settle = |txn: &mut WriteTxn<'_>| {
                    settle_document(txn, caller, &filing, Some(&parsed), &Settlement::default())
                };
                if apply { self.backend.write(caller, settle) } else { self.backend.rehearse(caller, settle) }
            });
            match outcome {
                Ok(one) => {
                    changed.extend(one.differences.iter().any(|it| it.was.is_some()).then_some(filing.scope));
                    read.push((filing.scope, DocumentId(id)));
                    rechecked.absorb(one);
                }
                Err(Error::Store(StoreError::Erased(_))) => {}
                Err(error @ (Error::Unreadable(_) | Error::Stale(_) | Error::NotFound(_))) => {
                    failures.push((DocumentId(id), error));
                }
                Err(error) => return Err(error),
            }
        }
        // A row may have been held by another document's fact, which was itself withdrawn or corrected later on.
        for _ in (0..ROUNDS_MAX).filter(|_| apply && documents.len() > 1) {
            let patients = std::mem::take(&mut changed);
            for &(scope, id) in read.iter().filter(|(scope, _)| patients.contains(scope)) {
                let further = self.backend.write(caller, |txn| recheck_document(txn, scope, id, caller))?.differences;
                changed.extend((!further.is_empty()).then_some(scope));
                rechecked.differences.extend(further);
            }
        }
        Ok((rechecked, failures))
    }
}

/// A store of format 1 can hold conflicts that have lost a side.
fn end_outdated_conflicts(txn: &mut WriteTxn<'_>, scope: Scope, caller: &Caller) -> Result<()> {
    let event = txn.event(AuditAction::Recheck, caller);
    let open = Item::within(txn.store, Space::Queue.all(scope))?;
    open.iter().try_for_each(|item| refresh_conflict(txn, item, &event))
}
