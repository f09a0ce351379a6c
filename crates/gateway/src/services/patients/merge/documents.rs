//! Moving documents. One that comes back has its old number again.

use std::collections::BTreeSet;

use chartgate_core::{Basis, DocumentId};
use chartgate_store::Scope;

use crate::records::{Filing, Transfer};
use crate::services::documents::{latest_facts, mark_rows, put_report, withdrawn_row_marks};
use crate::storage::{AuditAction, Record, Space, Stored};
use crate::txn::WriteTxn;
use crate::{Error, Result};

pub(super) fn carry_documents(txn: &mut WriteTxn<'_>, removal: &mut Transfer<'_>) -> Result<()> {
    for old in Filing::within(txn.store, Space::Documents.all(removal.from))? {
        if removal.is_theirs(&old.record.patient) {
            let number = carry_document(txn, removal, &old)?;
            let event = removal.cause.then(AuditAction::Withdraw).on(&old.record.document);
            txn.update(&old, &event, &Filing { moved_to: Some(number), ..old.record.clone() })?;
            removal.documents.insert(old.record.document.id, number);
        }
    }
    Ok(())
}

/// A row that was rejected, or whose fact did not move, must support nothing in the other record either.
pub(super) fn carry_retired_rows(txn: &mut WriteTxn<'_>, removal: &Transfer<'_>) -> Result<()> {
    let mut marks = Vec::new();
    for (old, new) in &removal.documents {
        let mut rows = |scope, document: &DocumentId| {
            let mut rows = BTreeSet::new();
            for space in [Space::Rows, Space::RejectedRows] {
                rows.extend(space.group(scope, document.0).first(txn.store, usize::MAX)?.iter().map(|row| row.0.item));
            }
            Ok::<_, Error>(rows)
        };
        let retired = &rows(removal.from, old)? - &rows(removal.to, new)?;
        let retired = &retired - &rows_awaiting_proof(txn, removal.from, *old)?;
        marks.extend(retired.into_iter().map(|row| Space::RejectedRows.tag(removal.to, new.0, row)));
        marks.extend(withdrawn_row_marks(txn, (removal.from, *old), (removal.to, *new))?);
    }
    mark_rows(txn, removal.to, marks, removal.cause)
}

/// Rows whose fact fell only with a reply or a reading, so that they return with it. One that a reviewer had
/// decided is not among them: it would return without the reviewer's values.
fn rows_awaiting_proof(txn: &mut WriteTxn<'_>, scope: Scope, document: DocumentId) -> Result<BTreeSet<u64>> {
    let mut latest = latest_facts(txn, scope, document)?;
    for (tag, _) in Space::RejectedRows.group(scope, document.0).first(txn.store, usize::MAX)? {
        latest.remove(&tag.item);
    }
    latest.retain(|_, fact| fact.is_unproved() && fact.supports().iter().all(|it| it.basis != Basis::Review));
    Ok(latest.into_keys().collect())
}

fn carry_document(txn: &mut WriteTxn<'_>, removal: &Transfer<'_>, old: &Stored<Filing>) -> Result<DocumentId> {
    let (bytes, report) = (old.original(txn.store)?, old.report(txn.store)?);
    let (original, report) = (txn.store.put_blob(removal.to, &bytes)?, put_report(txn, removal.to, &report)?);
    let mut filing = Filing { original, report, moved_from: Some(old.record.document.id), ..old.record.clone() };
    let earlier = old.record.moved_from.map(|id| Filing::get_in(txn.store, removal.to, id.0)).transpose()?.flatten();
    filing.document.id = DocumentId(earlier.as_ref().map_or_else(|| txn.store.next_id(), |earlier| Ok(earlier.id))?);
    let event = removal.cause.then(AuditAction::Carry).on(&filing.document);
    match earlier {
        Some(earlier) => txn.update(&earlier, &event, &filing)?,
        None => txn.insert(removal.to, &event, &filing, &[])?,
    };
    Ok(filing.document.id)
}
