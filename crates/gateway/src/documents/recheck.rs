//! Running today's reader over stored documents.

use std::collections::BTreeSet;

use chartgate_core::{Caller, DocumentId, Permission};
use chartgate_store::{EntryId, Scope, StoreError};

use super::{Filing, Revisited, Settlement};
use crate::access::{locate, require};
use crate::review::Item;
use crate::storage::{Record, Space};
use crate::work::Work;
use crate::{Error, Gateway, Result};

/// One further round is nearly always enough.
const ROUNDS_MAX: usize = 4;

type Failures = Vec<(DocumentId, Error)>;

impl Gateway {
    /// With `apply`, what is now proved is admitted, and what no longer is leaves the record and goes to the queue;
    /// without, nothing changes. A document that cannot be read gets its own error.
    pub fn recheck(&self, caller: &Caller, patient: Option<&str>, apply: bool) -> Result<(Revisited, Failures)> {
        require(caller, if patient.is_some() { Permission::Review } else { Permission::Manage })?;
        let entries = match patient {
            Some(patient) => self.read(caller, |view, _| {
                let scope = locate(view, caller, patient)?.ok_or(Error::NotFound("patient"))?;
                Space::Documents.all(scope).first(view, usize::MAX)
            })?,
            None => self
                .for_each_patient(caller, true, |work, scope| Space::Documents.all(scope).first(work.txn, usize::MAX))?
                .concat(),
        };
        match patient.filter(|_| apply) {
            Some(patient) => {
                self.write(caller, |work| work.locate(caller, patient).and_then(|it| work.tidy(it, caller)))?
            }
            None if apply => drop(self.for_each_patient(caller, true, |work, scope| work.tidy(scope, caller))?),
            None => {}
        }
        self.read_all_again(caller, &Vec::from_iter(entries.iter().map(|(tag, _)| tag.item)), apply)
    }

    pub(crate) fn read_all_again(
        &self,
        caller: &Caller,
        documents: &[EntryId],
        apply: bool,
    ) -> Result<(Revisited, Failures)> {
        let (mut revisited, mut failures) = (Revisited::default(), Vec::new());
        let (mut read, mut changed) = (Vec::new(), BTreeSet::new());
        for &id in documents {
            let Some(filing) = self.read(caller, |view, _| Filing::get(view, id))? else { continue };
            let outcome = self.parse_again(caller, &filing, filing.record.document.answers).and_then(|parsed| {
                let settle = |work: &mut Work<'_>| work.settle(caller, &filing, Some(&parsed), &Settlement::default());
                self.write_if(apply, caller, settle)
            });
            match outcome {
                Ok(one) => {
                    changed.extend(one.differences.iter().any(|it| it.was.is_some()).then_some(filing.scope));
                    read.push((filing.scope, DocumentId(id)));
                    revisited.absorb(one);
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
                let further = self.write(caller, |work| work.revisit(scope, id, caller))?.differences;
                changed.extend((!further.is_empty()).then_some(scope));
                revisited.differences.extend(further);
            }
        }
        Ok((revisited, failures))
    }
}

impl Work<'_> {
    /// A store of format 1 can hold conflicts that have lost a side.
    fn tidy(&mut self, scope: Scope, caller: &Caller) -> Result<()> {
        let event = self.event("recheck", caller);
        let open = Item::within(self.txn, Space::Queue.all(scope))?;
        open.iter().try_for_each(|item| self.refresh_conflict(item, &event))
    }
}
