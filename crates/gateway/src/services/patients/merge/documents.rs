//! Moving documents. One that comes back has its old number again.

use std::collections::BTreeSet;

use chartgate_core::{Basis, DocumentId};
use chartgate_store::Scope;

use crate::records::{Filing, Transfer};
use crate::services::documents::{copy_files, latest_facts, mark_rows, withdrawn_row_marks};
use crate::storage::{AuditAction, Record, Space, Stored};
use crate::txn::WriteTxn;
use crate::{Error, Result};

pub(super) fn carry_documents(txn: &mut WriteTxn<'_>, transfer: &mut Transfer<'_>) -> Result<()> {
    for old in Filing::all(txn.store, transfer.from)? {
        if transfer.is_theirs(&old.record.patient) {
            let number = carry_document(txn, transfer, &old)?;
            let event = transfer.cause.then(AuditAction::Withdraw).on(&old.record.document);
            txn.update(&old, &event, &Filing { moved_to: Some(number), ..old.record.clone() })?;
            transfer.documents.insert(old.record.document.id, number);
        }
    }
    Ok(())
}

/// A row that was rejected, or whose fact did not move, must support nothing in the other record either.
pub(super) fn carry_retired_rows(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>) -> Result<()> {
    let mut marks = Vec::new();
    for (old, new) in &transfer.documents {
        let mut rows = |scope, document: &DocumentId| {
            let mut rows = BTreeSet::new();
            for space in [Space::Rows, Space::RejectedRows] {
                rows.extend(space.group(scope, document.0).items(txn.store)?);
            }
            Ok::<_, Error>(rows)
        };
        let retired = &rows(transfer.from, old)? - &rows(transfer.to, new)?;
        let retired = &retired - &rows_awaiting_proof(txn, transfer.from, *old)?;
        marks.extend(retired.into_iter().map(|row| Space::RejectedRows.tag(transfer.to, new.0, row)));
        marks.extend(withdrawn_row_marks(txn, (transfer.from, *old), (transfer.to, *new))?);
    }
    mark_rows(txn, transfer.to, marks, transfer.cause)
}

/// Rows whose fact fell only with a reply or a reading, so that they return with it. One that a reviewer had
/// decided is not among them: it would return without the reviewer's values.
fn rows_awaiting_proof(txn: &mut WriteTxn<'_>, scope: Scope, document: DocumentId) -> Result<BTreeSet<u64>> {
    let mut latest = latest_facts(txn, scope, document)?;
    for row in Space::RejectedRows.group(scope, document.0).items(txn.store)? {
        latest.remove(&row);
    }
    latest.retain(|_, fact| fact.is_unproved() && fact.supports().iter().all(|it| it.basis != Basis::Review));
    Ok(latest.into_keys().collect())
}

fn carry_document(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>, old: &Stored<Filing>) -> Result<DocumentId> {
    let mut filing = Filing { moved_from: Some(old.record.document.id), ..copy_files(txn, old, transfer.to)? };
    let earlier = Filing::get_in(txn.store, transfer.to, old.record.moved_from.map(|id| id.0))?;
    filing.document.id = DocumentId(earlier.as_ref().map_or_else(|| txn.store.next_id(), |earlier| Ok(earlier.id))?);
    let event = transfer.cause.then(AuditAction::Carry).on(&filing.document);
    match earlier {
        Some(earlier) => txn.update(&earlier, &event, &filing)?,
        None => txn.insert(transfer.to, &event, &filing, &[])?,
    };
    Ok(filing.document.id)
}
