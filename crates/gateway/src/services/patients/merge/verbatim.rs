//! Moving verbatim records in a merge, with their references to what has moved before them.

use chartgate_core::{DocumentId, Fact};
use chartgate_formats::fhir::{Object, references};
use chartgate_store::EntryId;
use foldhash::HashMap;

use crate::Result;
use crate::records::{FactVersions, Transfer, VerbatimKind, VerbatimRecord};
use crate::storage::{AuditAction, Record, Space};
use crate::txn::WriteTxn;

pub(super) fn carry_verbatim(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>) -> Result<()> {
    let mut all = VerbatimRecord::within(txn.store, Space::Reports.all(transfer.from))?;
    all.extend(VerbatimRecord::within(txn.store, Space::Descriptions.all(transfer.from))?);
    // A report comes after the panels that it lists.
    all.sort_by_key(|stored| (stored.record.kind != VerbatimKind::Panel, stored.id));
    let mut new_ids = HashMap::default();
    for old in all {
        let described = old.record.describes.and_then(|id| transfer.documents.get(&DocumentId(id)));
        // The copy of a recalled one would be newer than the recall, which would then no longer hide it.
        if (described.is_none() && !transfer.is_theirs(&old.record.patient)) || old.is_recalled(txn.store)? {
            continue;
        }
        let mut copy = old.record.clone();
        copy.body = relinked(txn, transfer, &new_ids, copy.body)?;
        copy.files.iter_mut().for_each(|file| *file = file.and_then(|id| transfer.documents.get(&id).copied()));
        (copy.describes, copy.version) = (described.map(|id| id.0), 1);
        copy.first_id = copy.first_id.or(Some(old.id));
        new_ids.insert(old.id, txn.insert(transfer.to, &transfer.cause.then(AuditAction::Carry), &copy, &[])?);
        let moved = VerbatimRecord { is_moved: true, ..old.record.clone() };
        txn.update(&old, &transfer.cause.then(AuditAction::Withdraw), &moved)?;
    }
    Ok(())
}

/// Points a body's references at the ids that their targets have in the other record.
fn relinked(
    txn: &mut WriteTxn<'_>,
    transfer: &Transfer<'_>,
    new_ids: &HashMap<EntryId, EntryId>,
    body: Object,
) -> Result<Object> {
    let (json, mut links) = (serde_json::to_value(&body).unwrap_or_default(), HashMap::default());
    for target in references(&json) {
        let Some((kind, id)) = target.split_once('/').filter(|(kind, _)| *kind != "Patient") else { continue };
        let moved = match (id.parse::<DocumentId>(), id.parse::<EntryId>()) {
            (Ok(id), _) if kind == "DocumentReference" => transfer.documents.get(&id).map(ToString::to_string),
            (_, Ok(id)) if kind != "DocumentReference" => {
                new_ids.get(&id).copied().or(moved_root(txn, transfer, id)?).map(|id| id.to_string())
            }
            _ => None,
        };
        links.extend(moved.map(|id| (target, format!("{kind}/{id}"))));
    }
    Ok(body.relinked(&mut |reference, target| {
        reference.with("reference", links.get(target).map_or(target, String::as_str))
    }))
}

/// The id that a fact's item has in the other record.
fn moved_root(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>, id: EntryId) -> Result<Option<EntryId>> {
    if Fact::get_in(txn.store, transfer.from, id)?.is_none() {
        return Ok(None);
    }
    let moved = transfer.facts.get(&FactVersions::of(&mut txn.index(transfer.from), id)?.latest().id);
    moved.map(|id| Ok(FactVersions::of(&mut txn.index(transfer.to), *id)?.root)).transpose()
}
