//! Repeats on a backup the moves, erasures and recalls of single documents.

use std::collections::BTreeMap;

use chartgate_core::{Caller, DocumentId};
use chartgate_store::{Scope, View};

use super::StoreAdmin;
use crate::records::{Filing, Recall, active_merges, scope_of};
use crate::services::patients::{OnHeldWrites, undo_merge};
use crate::services::removals::{DocumentKeys, JournalEntry, Removals, erase_filing, file_copy, patient_with};
use crate::storage::{AuditChoice, Digest, Space};
use crate::txn::WriteTxn;
use crate::{Error, Result};

struct Listed {
    id: DocumentId,
    keys: DocumentKeys,
    is_recalled: bool,
}

impl StoreAdmin<'_> {
    /// Returns the recalls of documents that this backup does not have.
    pub(super) fn repeat_for_documents(
        &self,
        replaced: &mut View,
        missing: &[JournalEntry],
    ) -> Result<Vec<JournalEntry>> {
        let operator = Caller::operator();
        // Of a document that is still there, the replaced store knows better than the journal.
        let present = BTreeMap::from_iter(list(replaced)?.into_iter().map(|it| (it.keys, it.is_recalled)));
        let mut documents = self.backend.store.read(list)?;
        for (at, removal) in missing.iter().enumerate() {
            let JournalEntry::DocumentErased { document, moved_to, .. } = removal else { continue };
            let patient = self.destination(replaced, *moved_to)?;
            // It went to a patient who has been erased. If it had left them by then, that later step takes it.
            let passes_through = |keys: DocumentKeys| {
                moved_to.is_some() && patient.is_none() && missing.iter().skip(at + 1).any(|later| later.removes(keys))
            };
            let is_gone = |it: &mut Listed| {
                it.keys.matches(*document) && !present.contains_key(&it.keys) && !passes_through(it.keys)
            };
            for Listed { id, .. } in Vec::from_iter(documents.extract_if(.., is_gone)) {
                patient.as_deref().map(|patient| self.unmerge_for_move(id, patient)).transpose()?;
                documents.extend(self.backend.write(&operator, |txn| repeat_removal(txn, id, patient.as_deref()))?);
            }
        }

        let mut recalls = Vec::from_iter(present.iter().filter(|(_, is_recalled)| **is_recalled).map(|it| *it.0));
        for removal in JournalEntry::all(replaced)? {
            recalls.extend(if let JournalEntry::DocumentRecalled(keys) = removal { Some(keys) } else { None });
        }
        for Listed { id, keys, .. } in documents.iter().filter(|it| !it.is_recalled) {
            if present.get(keys).copied().unwrap_or_else(|| recalls.iter().any(|recalled| recalled.matches(*keys))) {
                Removals { backend: self.backend }.recall(&operator, &Recall::Document(*id), true)?;
            }
        }
        // Also those that it has: the next restore may take them away, and the one after bring them back.
        Ok(recalls.into_iter().map(JournalEntry::DocumentRecalled).collect())
    }

    /// The identifier behind a digest, if either store has such a patient.
    fn destination(&self, replaced: &mut View, digest: Option<Digest>) -> Result<Option<String>> {
        let Some(digest) = digest else { return Ok(None) };
        let found = match patient_with(replaced, digest)? {
            None => self.backend.store.read(|view| patient_with(view, digest))?,
            found => found,
        };
        Ok(found.map(|(_, identifier)| identifier))
    }

    /// A document was moved between two patients, so they were not one by then.
    fn unmerge_for_move(&self, id: DocumentId, patient: &str) -> Result<()> {
        let operator = Caller::operator();
        let parted = self.backend.write(&operator, |txn| {
            let Some(filing) = Filing::latest(txn.store, id)? else { return Ok(()) };
            if scope_of(txn.store, patient)? != Some(filing.scope) {
                return Ok(());
            }
            let mut merges = active_merges(txn.store)?;
            merges.retain(|merge| {
                merge.record.has_absorbed(patient) != merge.record.has_absorbed(&filing.record.patient)
            });
            let Some(merge) = merges.first() else { return Ok(()) };
            undo_merge(txn, merge, &operator, "a restore", OnHeldWrites::Refuse).map(drop)
        });
        // Held writes keep them together, and the document is then only erased.
        if matches!(parted, Err(Error::Stale(_))) { Ok(()) } else { parted }
    }
}

/// Returns the document in its new place, if it has one.
fn repeat_removal(txn: &mut WriteTxn<'_>, id: DocumentId, patient: Option<&str>) -> Result<Option<Listed>> {
    let (operator, Some(filing)) = (Caller::operator(), Filing::latest(txn.store, id)?) else { return Ok(None) };
    let to = patient.map(|patient| txn.scope_for(patient, &operator, true)).transpose()?;
    let Some(to) = to.filter(|to| *to != filing.scope) else {
        return erase_filing(txn, &operator, &filing, AuditChoice::EraseDocument).map(|()| None);
    };
    let moved = file_copy(txn, &operator, &filing, to)?.document;
    erase_filing(txn, &operator, &filing, AuditChoice::MoveDocument)?;
    Filing::latest(txn.store, moved)?.map(|copy| listed(txn.store, &copy.record)).transpose()
}

fn list(view: &mut View) -> Result<Vec<Listed>> {
    let mut all = Vec::new();
    for scope in Space::Patients.all(Scope::SYSTEM).items(view)? {
        for filing in Filing::all(view, Scope(scope))? {
            all.push(listed(view, &filing.record)?);
        }
    }
    Ok(all)
}

fn listed(view: &mut View, filing: &Filing) -> Result<Listed> {
    Ok(Listed { id: filing.document.id, keys: DocumentKeys::of(view, filing)?, is_recalled: filing.document.recalled })
}
