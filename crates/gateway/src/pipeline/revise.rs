//! Storing a new fact, or a new version of one. Every change to a fact passes here, so its conflicts always follow.

use chartgate_core::{Change, Revision};
use chartgate_store::{EntryId, Scope, Tag};

use super::conflicts::update_conflicts;
use crate::Result;
use crate::storage::Event;
use crate::txn::WriteTxn;

/// Stores what an admitted write does to its fact.
pub(super) fn store_change(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    event: &Event,
    change: &Change,
    marks: &[Tag],
) -> Result<()> {
    match txn.put_change(scope, event, change, marks)? {
        Some(old) => update_conflicts(txn, scope, &old, change.fact(), event),
        None => Ok(()),
    }
}

/// Stores a fact's next version, and returns its entry.
pub(crate) fn revise(txn: &mut WriteTxn<'_>, scope: Scope, event: &Event, revision: &Revision) -> Result<EntryId> {
    let (entry, old) = txn.put_revision(scope, event, revision, &[])?;
    update_conflicts(txn, scope, &old, revision.fact(), event).map(|()| entry)
}
