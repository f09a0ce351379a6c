//! Appending events and records. This is the only file that appends to the log.

use chartgate_core::{Change, Fact, Revision};
use chartgate_store::{Append, EntryId, Scope, Tag, Txn};
use jiff::Timestamp;
use serde::Serialize;

use super::write_txn::WriteTxn;
use crate::records::{Item, ItemState};
use crate::storage::{Body, Event, Record, RecordKind, Space, Stored, Writable, outbox_tag};
use crate::{Entity, Error, Invalid, Result};

impl WriteTxn<'_> {
    /// Appends an event alone. `marks` are tags that stay on the entry for good, here and below.
    pub fn log(&mut self, scope: Scope, event: &Event, marks: &[Tag]) -> Result<EntryId> {
        let body = Body::<()> { event, id: None, record: None };
        append(self.store, scope, self.now, RecordKind::None, &body, marks.to_vec(), &[])
    }

    /// Appends an event that takes marks off earlier entries of its scope.
    pub fn untag(&mut self, scope: Scope, event: &Event, marks: &[(Tag, EntryId)]) -> Result<()> {
        let body = Body::<()> { event, id: None, record: None };
        append(self.store, scope, self.now, RecordKind::None, &body, Vec::new(), marks).map(drop)
    }

    pub fn insert<R: Writable>(&mut self, scope: Scope, event: &Event, record: &R, marks: &[Tag]) -> Result<EntryId> {
        self.put(scope, event, record, None, marks)
    }

    /// `old` must be the latest version, read with its scope locked.
    pub fn update<R: Writable>(&mut self, old: &Stored<R>, event: &Event, record: &R) -> Result<EntryId> {
        self.put(old.scope, event, record, Some(old), &[])
    }

    /// Stores a review item's next version, which differs only in its state.
    pub fn set_state(&mut self, item: &Stored<Item>, event: &Event, state: ItemState) -> Result<()> {
        self.update(item, event, &Item { state, ..item.record.clone() }).map(drop)
    }

    /// Stores what an admitted write does to its fact, and returns the version that it replaced, if any.
    ///
    /// This and [`Self::put_revision`] are the only ways to store a fact, and only `chartgate_core` makes their
    /// arguments. Call them through `pipeline/revise.rs`, which also updates the fact's conflicts.
    pub fn put_change(&mut self, scope: Scope, event: &Event, change: &Change, marks: &[Tag]) -> Result<Option<Fact>> {
        match change {
            Change::Add(fact) => self.put(scope, event, fact, None, marks).map(|_| None),
            Change::Revise(revision) => self.put_revision(scope, event, revision, marks).map(|(_, old)| Some(old)),
            Change::None(_) => self.log(scope, event, marks).map(|_| None),
        }
    }

    /// Stores a fact's next version. Returns its entry, and the version that it replaced.
    pub fn put_revision(
        &mut self,
        scope: Scope,
        event: &Event,
        revision: &Revision,
        marks: &[Tag],
    ) -> Result<(EntryId, Fact)> {
        let old = Fact::get_in(self.store, scope, revision.fact().id())?.ok_or(Error::NotFound(Entity::Fact))?;
        Ok((self.put(scope, event, revision.fact(), Some(&old), marks)?, old.record))
    }

    fn put<R: Record>(
        &mut self,
        scope: Scope,
        event: &Event,
        record: &R,
        old: Option<&Stored<R>>,
        marks: &[Tag],
    ) -> Result<EntryId> {
        let id = old.map_or_else(|| self.store.next_id(), |old| Ok(old.id))?;
        let mut add = record.tags(id, &mut self.index(scope))?;
        add.extend_from_slice(marks);
        if self.settings.policy.forwarding.is_some() {
            let facts =
                record.shown_on(&mut self.index(scope))?.into_iter().chain((R::KIND == RecordKind::Fact).then_some(id));
            add.extend(facts.map(|fact| outbox_tag(scope, fact)));
        }
        let mut remove = Vec::new();
        if let Some(old) = old {
            add.push(Space::Versions.tag(scope, id, 0));
            remove.extend(old.record.tags(id, &mut self.index(scope))?.into_iter().map(|tag| (tag, old.entry)));
        }
        let body = Body { event, id: old.map(|old| old.id), record: Some(record) };
        let entry = append(self.store, scope, self.now, R::KIND, &body, add, &remove)?;
        if R::KIND == RecordKind::Patient {
            self.store.renew_stamp(scope)?;
        }
        Ok(entry)
    }
}

fn append<R: Serialize>(
    txn: &mut Txn,
    scope: Scope,
    now: Timestamp,
    kind: RecordKind,
    body: &Body<'_, R>,
    mut add: Vec<Tag>,
    remove: &[(Tag, EntryId)],
) -> Result<EntryId> {
    add.push(Space::Log.tag(scope, u64::from(kind == RecordKind::Fact && body.id.is_none()), 0));
    let mut bytes = Vec::with_capacity(1024);
    serde_json::to_writer(&mut bytes, body).map_err(|_| Invalid::Unencodable("an entry"))?;
    let (at_micros, action) = (now.as_microsecond(), kind as u8);
    Ok(txn.append(Append { scope, at_micros, action, body: &bytes, add: &add, remove })?)
}
