//! Moving documents. One that comes back has its old number again.

use std::collections::BTreeSet;

use chartgate_core::DocumentId;

use super::Removal;
use crate::documents::Filing;
use crate::storage::{Record, Space, Stored};
use crate::work::Work;
use crate::{Error, Result};

impl Work<'_> {
    pub(super) fn carry_documents(&mut self, removal: &mut Removal<'_>) -> Result<()> {
        for old in Filing::within(self.txn, Space::Documents.all(removal.from))? {
            if removal.is_theirs(&old.record.patient) {
                let number = self.carry_document(removal, &old)?;
                let event = removal.cause.then("withdraw").on(&old.record.document);
                self.update(&old, &event, &Filing { moved_to: Some(number), ..old.record.clone() })?;
                removal.documents.insert(old.record.document.id, number);
            }
        }
        Ok(())
    }

    /// A row that was rejected, or whose fact did not move, must support nothing in the other record either.
    pub(super) fn carry_retired_rows(&mut self, removal: &Removal<'_>) -> Result<()> {
        let mut marks = Vec::new();
        for (old, new) in &removal.documents {
            let mut rows = |scope, document: &DocumentId| {
                let mut rows = BTreeSet::new();
                for space in [Space::Rows, Space::RejectedRows] {
                    rows.extend(
                        space.group(scope, document.0).first(self.txn, usize::MAX)?.iter().map(|row| row.0.item),
                    );
                }
                Ok::<_, Error>(rows)
            };
            let retired = &rows(removal.from, old)? - &rows(removal.to, new)?;
            marks.extend(retired.into_iter().map(|row| Space::RejectedRows.tag(removal.to, new.0, row)));
        }
        if !marks.is_empty() {
            self.log(removal.to, &removal.cause.then("carry"), &marks)?;
        }
        Ok(())
    }

    fn carry_document(&mut self, removal: &Removal<'_>, old: &Stored<Filing>) -> Result<DocumentId> {
        let (bytes, report) = (old.original(self.txn)?, old.report(self.txn)?);
        let (original, report) = (self.txn.put_blob(removal.to, &bytes)?, self.put_report(removal.to, &report)?);
        let mut filing = Filing { original, report, moved_from: Some(old.record.document.id), ..old.record.clone() };
        let earlier = old.record.moved_from.map(|id| Filing::get_in(self.txn, removal.to, id.0)).transpose()?.flatten();
        filing.document.id = DocumentId(earlier.as_ref().map_or_else(|| self.txn.next_id(), |earlier| Ok(earlier.id))?);
        let event = removal.cause.then("carry").on(&filing.document);
        match earlier {
            Some(earlier) => self.update(&earlier, &event, &filing)?,
            None => self.insert(removal.to, &event, &filing, &[])?,
        };
        Ok(filing.document.id)
    }
}
