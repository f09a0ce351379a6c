//! Keeps a row out of the record after a reviewer has withdrawn or corrected it.
//!
//! A document that moves to another patient leaves its history behind. So such rows get an index mark there, and on
//! any later copy of the same report.

use std::collections::BTreeMap;

use chartgate_core::{DocumentId, Fact, RowKey};
use chartgate_store::{Scope, Tag};

use crate::records::Filing;
use crate::storage::{AuditAction, Event, Record, Space};
use crate::txn::WriteTxn;
use crate::{Entity, Error, Result};

/// The marks for a document that goes to another record, under another number, without its withdrawn facts.
pub(crate) fn withdrawn_row_marks(
    txn: &mut WriteTxn<'_>,
    (from, old): (Scope, DocumentId),
    (to, new): (Scope, DocumentId),
) -> Result<Vec<Tag>> {
    let (mut earlier, latest) =
        (Space::WithdrawnRows.group(from, old.0).items(txn.store)?, latest_facts(txn, from, old)?);
    earlier.retain(|row| !latest.get(row).is_some_and(Fact::is_current));
    let withdrawn = latest.into_iter().filter(|(_, fact)| fact.is_taken_back());
    let rows = earlier.into_iter().chain(withdrawn.map(|(row, _)| row));
    Ok(rows.filter(|row| *row != 0).flat_map(|row| withdrawn_marks(to, new, row)).collect())
}

/// Gives a new document the marks of the record's other copies of it.
pub(crate) fn copy_withdrawn_marks(txn: &mut WriteTxn<'_>, scope: Scope, id: DocumentId, cause: &Event) -> Result<()> {
    let (withdrawn, mut copied) = (Space::WithdrawnRows.all(scope).rows(txn.store)?, Vec::new());
    for rows in withdrawn.chunk_by(|a, b| a.0.group == b.0.group).filter(|rows| rows[0].0.group != id.0) {
        let own = txn.evidence(scope, id)?.ok_or(Error::NotFound(Entity::Document))?;
        let is_copy = |other: &Filing| other.document.reading.fingerprint == own.document().reading.fingerprint;
        let other = Filing::get(txn.store, rows[0].0.group)?.filter(|other| is_copy(&other.record));
        let Some(other) = other.map(|other| txn.evidence(scope, DocumentId(other.id))).transpose()?.flatten() else {
            continue;
        };
        let printed = rows.iter().filter_map(|(tag, _)| other.report().rows.get(other.find(RowKey(tag.item))?));
        for withdrawn in printed {
            let same = own.report().rows.iter().enumerate();
            let same = same.filter(|(_, row)| (&row.analyte, &row.value) == (&withdrawn.analyte, &withdrawn.value));
            copied.extend(same.filter_map(|(at, _)| own.key(at)).flat_map(|key| withdrawn_marks(scope, id, key.0)));
        }
    }
    mark_rows(txn, scope, copied, cause)
}

pub(crate) fn mark_rows(txn: &mut WriteTxn<'_>, scope: Scope, mut marks: Vec<Tag>, cause: &Event) -> Result<()> {
    marks.sort_unstable();
    marks.dedup();
    if marks.is_empty() { Ok(()) } else { txn.log(scope, &cause.then(AuditAction::Carry), &marks).map(drop) }
}

/// By row: its current fact, or else its last.
pub(crate) fn latest_facts(txn: &mut WriteTxn<'_>, scope: Scope, document: DocumentId) -> Result<BTreeMap<u64, Fact>> {
    let mut facts = Vec::new();
    for (tag, entry) in Space::Rows.group(scope, document.0).rows(txn.store)? {
        facts.extend(Fact::at(txn.store, entry)?.map(|found| (tag.item, found.record)));
    }
    facts.sort_by_key(|(_, fact)| (fact.is_current(), fact.id()));
    Ok(facts.into_iter().collect())
}

pub(crate) fn withdrawn_marks(scope: Scope, document: DocumentId, row: u64) -> [Tag; 2] {
    [Space::WithdrawnRows, Space::RejectedRows].map(|space| space.tag(scope, document.0, row))
}
