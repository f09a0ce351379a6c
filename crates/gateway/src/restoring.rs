//! What a restore must not undo: revocations, recalls and the spending of permits. The store itself keeps erasures.

use chartgate_core::{Caller, Document, DocumentId};
use chartgate_store::{Scope, View};

use crate::documents::Filing;
use crate::recall::Ordered;
use crate::storage::{Record, Space};
use crate::{Gateway, Recall, Result, credentials};

impl Gateway {
    /// Called on a private copy of a backup, with the store that it is about to replace, if there is one.
    pub(crate) fn catch_up(&self, replaced: Option<&mut View>) -> Result<()> {
        let operator = Caller::operator();
        // Without the replaced store no one can say which were redeemed, so none outlives a restore.
        self.for_each_patient(&operator, true, |work, scope| work.end_permits(scope, &operator))?;
        let Some(replaced) = replaced else { return Ok(()) };
        self.write(&operator, |work| {
            let missing = credentials::revocations_missing(replaced, work.txn)?;
            missing.into_iter().try_for_each(|credential| work.revoke(&operator, credential))
        })?;
        let known = self.store.read(Ordered::all)?;
        for ordered in Ordered::all(replaced)?.iter().filter(|ordered| !known.contains(ordered)) {
            self.carry_out(&operator, ordered, true)?;
        }
        for document in self.store.read(|restored| documents_erased_since(restored, replaced))? {
            self.erase_document(&operator, document, None)?;
        }
        for document in self.store.read(|restored| documents_recalled_since(restored, replaced))? {
            self.recall(&operator, &Recall::Document(document), true)?;
        }
        Ok(())
    }
}

fn documents_recalled_since(restored: &mut View, replaced: &mut View) -> Result<Vec<DocumentId>> {
    let mut recalled = Vec::new();
    for (patient, _) in Space::Patients.all(Scope::SYSTEM).first(restored, usize::MAX)? {
        for filing in Filing::within(restored, Space::Documents.all(Scope(patient.item)))? {
            let then = &filing.record.document;
            let number = Filing::number(replaced, then.id)?;
            let now = Filing::get(replaced, number)?.map(|found| found.record.document);
            // After an earlier restore, the same number may have gone to another filing.
            let is_same = |now: &Document| (&now.digest, now.filed_at) == (&then.digest, then.filed_at);
            if !then.recalled && now.is_some_and(|now| now.recalled && is_same(&now)) {
                recalled.push(then.id);
            }
        }
    }
    Ok(recalled)
}

fn documents_erased_since(restored: &mut View, replaced: &mut View) -> Result<Vec<DocumentId>> {
    let mut erased = Vec::new();
    for (patient, _) in Space::Patients.all(Scope::SYSTEM).first(restored, usize::MAX)? {
        for (document, _) in Space::Documents.all(Scope(patient.item)).first(restored, usize::MAX)? {
            // After an earlier restore, the same number may have gone to another entry.
            let both = restored.entry(document.item)?.zip(replaced.entry(document.item)?);
            let is_erased = both.is_some_and(|(then, now)| now.body.is_none() && now.at_micros == then.at_micros);
            erased.extend(is_erased.then_some(DocumentId(document.item)));
        }
    }
    Ok(erased)
}
