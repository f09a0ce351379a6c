//! Moving kept resources in a merge, with their references to what has moved before them.

use chartgate_core::{DocumentId, Fact};
use chartgate_formats::fhir::{Object, references};
use chartgate_store::EntryId;
use foldhash::HashMap;

use super::kept::Kept;
use super::lines::Line;
use crate::Result;
use crate::records::{Transfer, is_recalled_since, namespaces_of};
use crate::storage::{AuditAction, Record, Space, Stored};
use crate::txn::WriteTxn;

impl WriteTxn<'_> {
    pub fn carry_kept(&mut self, removal: &Transfer<'_>) -> Result<()> {
        let mut all = Kept::within(self.store, Space::Reports.all(removal.from))?;
        all.extend(Kept::within(self.store, Space::Descriptions.all(removal.from))?);
        // A report comes after the panels that it lists.
        all.sort_by_key(|kept| (kept.record.kind != "Observation", kept.id));
        let mut numbers = HashMap::default();
        for old in all {
            let described = old.record.describes.and_then(|id| removal.documents.get(&DocumentId(id)));
            if (described.is_none() && !removal.is_theirs(&old.record.patient)) || self.is_recalled(&old)? {
                continue;
            }
            let mut kept = old.record.clone();
            kept.body = self.relinked(removal, &numbers, kept.body)?;
            kept.files.iter_mut().for_each(|file| *file = file.and_then(|id| removal.documents.get(&id).copied()));
            (kept.describes, kept.version) = (described.map(|id| id.0), 1);
            kept.first_id = kept.first_id.or(Some(old.id));
            numbers.insert(old.id, self.insert(removal.to, &removal.cause.then(AuditAction::Carry), &kept, &[])?);
            self.update(
                &old,
                &removal.cause.then(AuditAction::Withdraw),
                &Kept { is_moved: true, ..old.record.clone() },
            )?;
        }
        Ok(())
    }

    /// A copy would be newer than the recall, which would then no longer hide it.
    fn is_recalled(&mut self, kept: &Stored<Kept>) -> Result<bool> {
        let micros = self.store.entry(kept.entry)?.map_or(0, |entry| entry.at_micros);
        let at = jiff::Timestamp::from_microsecond(micros).unwrap_or_default();
        let namespaces = namespaces_of(self.store, kept.scope)?;
        is_recalled_since(self.store, &namespaces, &kept.record.source, kept.entry, at)
    }

    fn relinked(&mut self, removal: &Transfer<'_>, kept: &HashMap<EntryId, EntryId>, body: Object) -> Result<Object> {
        let (json, mut links) = (serde_json::to_value(&body).unwrap_or_default(), HashMap::default());
        for target in references(&json) {
            let id = match target.split_once('/') {
                Some(("DocumentReference", id)) => id
                    .parse()
                    .ok()
                    .and_then(|id| removal.documents.get(&id))
                    .map(|id| format!("DocumentReference/{id}")),
                Some((kind, id)) if kind != "Patient" => match id.parse() {
                    Ok(id) => kept.get(&id).copied().or(self.moved_root(removal, id)?).map(|id| format!("{kind}/{id}")),
                    Err(_) => None,
                },
                _ => None,
            };
            links.extend(id.map(|id| (target, id)));
        }
        Ok(body.relinked(&mut |reference, target| {
            reference.with("reference", links.get(target).map_or(target, String::as_str))
        }))
    }

    /// The id that a clinical resource has in the other record.
    fn moved_root(&mut self, removal: &Transfer<'_>, id: EntryId) -> Result<Option<EntryId>> {
        if Fact::get_in(self.store, removal.from, id)?.is_none() {
            return Ok(None);
        }
        let moved = removal.facts.get(&Line::of(&mut self.index(removal.from), id)?.latest().id);
        moved.map(|id| Ok(Line::of(&mut self.index(removal.to), *id)?.root)).transpose()
    }
}
