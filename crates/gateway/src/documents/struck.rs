//! Rows that a reviewer withdrew or corrected. Their history stays behind when a document changes record, so they are
//! marked there, and on each copy of the report that follows.

use std::collections::BTreeMap;

use chartgate_core::{DocumentId, Fact, RowKey};
use chartgate_store::{Scope, Tag};

use super::Filing;
use crate::storage::{Event, Record, Space};
use crate::work::Work;
use crate::{Error, Result};

impl Work<'_> {
    /// The marks for a document that goes to another record, under another number, without its withdrawn facts.
    pub fn struck_rows(
        &mut self,
        (from, old): (Scope, DocumentId),
        (to, new): (Scope, DocumentId),
    ) -> Result<Vec<Tag>> {
        let (mut earlier, latest) =
            (Space::StruckRows.group(from, old.0).first(self.txn, usize::MAX)?, self.latest_facts(from, old)?);
        earlier.retain(|(tag, _)| !latest.get(&tag.item).is_some_and(Fact::is_current));
        let withdrawn = latest.into_iter().filter(|(_, fact)| fact.is_taken_back());
        let rows = earlier.into_iter().map(|(tag, _)| tag.item).chain(withdrawn.map(|(row, _)| row));
        Ok(rows.filter(|row| *row != 0).flat_map(|row| marks(to, new, row)).collect())
    }

    /// Gives a new document the marks of the record's other copies of it.
    pub(super) fn strike_copy(&mut self, scope: Scope, id: DocumentId, cause: &Event) -> Result<()> {
        let (struck, mut copied) = (Space::StruckRows.all(scope).first(self.txn, usize::MAX)?, Vec::new());
        for rows in struck.chunk_by(|a, b| a.0.group == b.0.group).filter(|rows| rows[0].0.group != id.0) {
            let own = self.evidence(scope, id)?.ok_or(Error::NotFound("document"))?;
            let is_copy = |other: &Filing| other.document.reading.fingerprint == own.document().reading.fingerprint;
            let other = Filing::get(self.txn, rows[0].0.group)?.filter(|other| is_copy(&other.record));
            let Some(other) = other.map(|other| self.evidence(scope, DocumentId(other.id))).transpose()?.flatten()
            else {
                continue;
            };
            let printed = rows.iter().filter_map(|(tag, _)| other.report().rows.get(other.find(RowKey(tag.item))?));
            for struck in printed {
                let same = own.report().rows.iter().enumerate();
                let same = same.filter(|(_, row)| (&row.analyte, &row.value) == (&struck.analyte, &struck.value));
                copied.extend(same.filter_map(|(at, _)| own.key(at)).flat_map(|key| marks(scope, id, key.0)));
            }
        }
        self.mark_rows(scope, copied, cause)
    }

    pub fn mark_rows(&mut self, scope: Scope, mut marks: Vec<Tag>, cause: &Event) -> Result<()> {
        marks.sort_unstable();
        marks.dedup();
        if marks.is_empty() { Ok(()) } else { self.log(scope, &cause.then("carry"), &marks).map(drop) }
    }

    /// By row: its current fact, or else its last.
    pub fn latest_facts(&mut self, scope: Scope, document: DocumentId) -> Result<BTreeMap<u64, Fact>> {
        let mut facts = Vec::new();
        for (tag, entry) in Space::Rows.group(scope, document.0).first(self.txn, usize::MAX)? {
            facts.extend(Fact::at(self.txn, entry)?.map(|found| (tag.item, found.record)));
        }
        facts.sort_by_key(|(_, fact)| (fact.is_current(), fact.id()));
        Ok(facts.into_iter().collect())
    }
}

pub(super) fn marks(scope: Scope, document: DocumentId, row: u64) -> [Tag; 2] {
    [Space::StruckRows, Space::RejectedRows].map(|space| space.tag(scope, document.0, row))
}
