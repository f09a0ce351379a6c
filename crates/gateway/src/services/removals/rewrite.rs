//! The steps that all erasures share.

use std::collections::BTreeSet;

use chartgate_store::{Entry, EntryId, Rewrite, Scope, View};

use crate::records::{Filing, has_identifier, last_identifiers};
use crate::storage::{Event, RawBody, Record, RecordKind, Space, each_entry, encode};
use crate::txn::WriteTxn;
use crate::{Forbidden, Result};

/// Drops every version of some records, with their files, and lets `edit` change each other entry.
pub(super) fn rewrite_entries(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    records: &BTreeSet<EntryId>,
    event: &Event,
    mut edit: impl FnMut(&mut View, &Entry, &mut RawBody) -> Result<()>,
) -> Result<()> {
    let (mut rewrite, mut marks) = (Rewrite::default(), Vec::new());
    rewrite.dropped.extend(Space::ErasedFilings.all(scope).items(txn.store)?);
    each_entry(txn.store, scope, |view, entry, mut body| {
        if records.contains(&body.id.unwrap_or(entry.id)) {
            rewrite.dropped.insert(entry.id);
            let is_filing = entry.action == RecordKind::Document as u8;
            marks.extend(is_filing.then(|| Space::ErasedFilings.tag(scope, 0, entry.id)));
            return Ok(());
        } else if let Some(other) = Filing::at(view, entry.id)? {
            rewrite.kept_blobs.extend([other.record.original, other.record.report]);
        }
        edit(view, entry, &mut body)?;
        let body = encode(&body)?.get().as_bytes().to_vec();
        if entry.body.as_ref() != Some(&body) {
            rewrite.replaced.insert(entry.id, body);
        }
        Ok(())
    })?;
    txn.log(scope, event, &marks)?;
    txn.learned.evidence = None;
    Ok(txn.store.rewrite(scope, &rewrite, txn.now.as_microsecond())?)
}

/// Lifts the fence for an erasure in this patient's record, which must reach the copies that merges have left
/// anywhere. A tenant may not erase what is someone else's too.
pub(super) fn prepare_erasure(txn: &mut WriteTxn<'_>, scope: Scope) -> Result<()> {
    let Some(namespace) = txn.store.fence_name().map(str::to_owned) else { return Ok(()) };
    if !last_identifiers(txn.store, scope)?.iter().all(|identifier| has_identifier(&namespace, identifier)) {
        return Err(Forbidden::SharedPatient.into());
    }
    txn.store.confine(None);
    Ok(())
}
