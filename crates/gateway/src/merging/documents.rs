//! Moving documents. One that comes back has its old number again.

use std::collections::BTreeSet;

use chartgate_core::{Basis, DocumentId};
use chartgate_store::Scope;

use super::{Removal, every_merge};
use crate::documents::Filing;
use crate::storage::{Record, Space, Stored};
use crate::work::Work;
use crate::{Error, Result};

impl Work<'_> {
    /// What is left of a document in the records that it has been moved out of.
    pub fn copies_left_by_merges(&mut self, filing: &Stored<Filing>) -> Result<Vec<Stored<Filing>>> {
        let merges = every_merge(self.txn)?;
        let absorbed = merges.iter().filter(|merge| merge.scope == filing.scope).map(|merge| merge.record.absorbed);
        let owners = BTreeSet::from_iter(absorbed.chain([filing.scope]));
        let keepers = merges.iter().filter(|merge| owners.contains(&merge.record.absorbed)).map(|merge| merge.scope);
        let (own, mut copies) = (&filing.record.document, Vec::new());
        for scope in
            BTreeSet::from_iter(keepers.chain(owners.iter().copied())).into_iter().filter(|it| *it != filing.scope)
        {
            self.txn.lock(&[scope])?;
            let mut left = Filing::within(self.txn, Space::Log.group(scope, 0))?;
            left.retain(|it| (&it.record.document.digest, it.record.document.filed_at) == (&own.digest, own.filed_at));
            for id in BTreeSet::from_iter(left.iter().map(|version| version.id)) {
                copies.extend(Filing::get(self.txn, id)?.filter(|latest| latest.record.moved_to.is_some()));
            }
        }
        Ok(copies)
    }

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
            let retired = &retired - &self.rows_awaiting_proof(removal.from, *old)?;
            marks.extend(retired.into_iter().map(|row| Space::RejectedRows.tag(removal.to, new.0, row)));
            marks.extend(self.struck_rows((removal.from, *old), (removal.to, *new))?);
        }
        self.mark_rows(removal.to, marks, removal.cause)
    }

    /// Rows whose fact fell only with a reply or a reading, so that they return with it. One that a reviewer had
    /// decided is not among them: it would return without the reviewer's values.
    fn rows_awaiting_proof(&mut self, scope: Scope, document: DocumentId) -> Result<BTreeSet<u64>> {
        let mut latest = self.latest_facts(scope, document)?;
        for (tag, _) in Space::RejectedRows.group(scope, document.0).first(self.txn, usize::MAX)? {
            latest.remove(&tag.item);
        }
        latest.retain(|_, fact| fact.is_unproved() && fact.supports().iter().all(|it| it.basis != Basis::Review));
        Ok(latest.into_keys().collect())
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
