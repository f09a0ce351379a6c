//! Moving agents' notes, with what their authors had read.

use std::collections::BTreeSet;

use chartgate_core::DocumentId;
use chartgate_store::EntryId;

use crate::Result;
use crate::records::Transfer;
use crate::services::agents::{StoredNote, Tracer, read_before};
use crate::storage::{AuditAction, Record, Space, Stored};
use crate::txn::WriteTxn;

/// The notes that a merge is moving, each with what its author had read by then and not by their note before.
pub(crate) struct PackedNotes(Vec<(Stored<StoredNote>, Vec<EntryId>)>);

/// Takes a person's notes out of a record, before the facts that they rest on are withdrawn from it.
pub(super) fn pack_notes(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>) -> Result<PackedNotes> {
    let (scope, mut packed) = (transfer.from, Vec::new());
    let (mut tracer, mut listed) = (Tracer::new(scope), BTreeSet::new());
    for mut note in StoredNote::within(txn.store, Space::Notes.all(scope))? {
        let author = note.record.author.clone();
        if author.patient.as_ref().is_some_and(|patient| transfer.is_theirs(&author.qualify(patient))) {
            txn.update(&note, &transfer.cause.then(AuditAction::Withdraw), &note.record.emptied())?;
            let fallen = tracer.undermined(txn.store, author.credential, note.id, &[])?;
            note.record.undermined = fallen.or(note.record.undermined);
            let mut read = read_before(txn.store, scope, author.credential, note.id)?;
            read.retain(|id| listed.insert((author.credential, *id)));
            packed.push((note, read));
        }
    }
    Ok(PackedNotes(packed))
}

/// Keeps them in the other record, resting on the same facts and documents under their new numbers.
pub(super) fn unpack_notes(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>, notes: PackedNotes) -> Result<()> {
    let event = transfer.cause.then(AuditAction::Carry);
    for (note, read) in notes.0 {
        let moved = |id| transfer.facts.get(id).copied().or(transfer.documents.get(&DocumentId(*id)).map(|id| id.0));
        let read: BTreeSet<_> = read.iter().filter_map(moved).collect();
        if !read.is_empty() {
            txn.log_reading(transfer.to, &note.record.author, &event, read)?;
        }
        txn.insert(transfer.to, &event, &note.record, &[])?;
    }
    Ok(())
}
