//! Versioned records in ledger entries. This is the only file that appends to the log.

use chartgate_core::{Change, Fact, Revision};
use chartgate_store::{Append, Entry, EntryId, Scope, Tag, Txn, View};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Event, Index, Space, Span};
use crate::work::Work;
use crate::{Error, Result};

/// An entry's action byte. The numbers are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    /// An event alone.
    None = 0,
    Fact = 1,
    ReviewItem = 2,
    Rejected = 3,
    Document = 4,
    Patient = 5,
    Credential = 6,
    Setting = 7,
    RememberedReply = 8,
    Note = 20,
    Reference = 21,
    Reply = 22,
    Action = 23,
    // 20 to 39 are for agents, 40 to 59 for FHIR and forwarding, 60 and up for imports and the rest.
    Resource = 40,
    Parking = 41,
    Deletion = 42,
    Merge = 60,
    Recall = 70,
    Lasting = 75,
}

pub(crate) trait Record: Serialize + DeserializeOwned {
    const KIND: RecordKind;

    /// Where this version is to be found. It must depend on nothing else, since it is recomputed to remove them.
    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>>;

    /// The facts, besides itself, whose resources this version changes.
    fn shown_on(&self, _: &mut Index<'_>) -> Result<Vec<EntryId>> {
        Ok(Vec::new())
    }

    /// For a kind that lies outside every patient's record and is one tenant's: whether the view's fence lets it in.
    fn is_inside(&self, _: &View) -> bool {
        true
    }

    /// For a kind that stays behind when a merge is undone: the identifiers that it was written under.
    fn written_for(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The version that an entry holds, if it holds one of this kind.
    fn at(view: &mut View, entry: EntryId) -> Result<Option<Stored<Self>>> {
        let Some(Entry { scope, body: Some(body), .. }) =
            view.entry(entry)?.filter(|found| found.action == Self::KIND as u8)
        else {
            return Ok(None);
        };
        let Version::<Self> { id, record } =
            serde_json::from_slice(&body).map_err(|_| Error::undecodable(format!("entry {entry}")))?;
        Ok(record.is_inside(view).then_some(Stored { id: id.unwrap_or(entry), entry, scope, record }))
    }

    /// The latest version of the record with this id, in whichever scope it is.
    fn get(view: &mut View, id: EntryId) -> Result<Option<Stored<Self>>> {
        let Some(first) = Self::at(view, id)?.filter(|first| first.id == id) else { return Ok(None) };
        match Span::of(Space::Versions.tag(first.scope, id, 0)).last(view, 1)?.pop() {
            Some((_, latest)) => Self::at(view, latest),
            None => Ok(Some(first)),
        }
    }

    fn get_in(view: &mut View, scope: Scope, id: EntryId) -> Result<Option<Stored<Self>>> {
        Ok(Self::get(view, id)?.filter(|found| found.scope == scope))
    }

    /// The records that a range of the index points at.
    fn within(view: &mut View, span: Span) -> Result<Vec<Stored<Self>>> {
        let entries = span.entries(view)?;
        Self::at_each(view, entries)
    }

    fn at_each(view: &mut View, entries: impl IntoIterator<Item = EntryId>) -> Result<Vec<Stored<Self>>> {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut found = Vec::new();
        for entries in entries.chunks(FETCHED_TOGETHER) {
            view.prefetch_entries(entries)?;
            for entry in entries {
                found.extend(Self::at(view, *entry)?);
            }
        }
        Ok(found)
    }
}

/// How many records are worth one round trip to a remote database.
pub(crate) const FETCHED_TOGETHER: usize = 1000;

/// Makes [`Record::get`] of each of these cost no round trip of its own, unless the record has been revised.
pub(crate) fn expect_records(view: &mut View, scope: Scope, ids: &[EntryId]) -> Result<()> {
    view.prefetch(&Vec::from_iter(ids.iter().map(|id| Space::Versions.tag(scope, *id, 0))))?;
    Ok(view.prefetch_entries(ids)?)
}

/// A record that the gateway may write as it sees fit. A fact is not one: it is written only from sealed values.
pub(crate) trait Open: Record {}

#[derive(Clone, Debug)]
pub(crate) struct Stored<R> {
    pub id: EntryId,
    /// The entry of this version.
    pub entry: EntryId,
    pub scope: Scope,
    pub record: R,
}

#[derive(Serialize)]
struct Body<'a, R> {
    event: &'a Event,
    /// Left out of a first version, whose entry is the id.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<&'a R>,
}

#[derive(Deserialize)]
struct Version<R> {
    id: Option<EntryId>,
    record: R,
}

/// Nothing for an entry that was erased, or that the store wrote itself.
pub(crate) fn event_of(entry: &Entry) -> Result<Option<Event>> {
    #[derive(Deserialize)]
    struct Head {
        event: Event,
    }
    let body = entry.body.as_ref().filter(|_| entry.action < chartgate_store::action::RESERVED);
    let head = body.map(|body| serde_json::from_slice::<Head>(body)).transpose();
    Ok(head.map_err(|_| Error::undecodable(format!("entry {}", entry.id)))?.map(|head| head.event))
}

impl Work<'_> {
    /// Appends an event alone. `marks` are tags that stay on the entry for good, here and below.
    pub fn log(&mut self, scope: Scope, event: &Event, marks: &[Tag]) -> Result<EntryId> {
        let body = Body::<()> { event, id: None, record: None };
        append(self.txn, scope, self.now, RecordKind::None, &body, marks.to_vec(), &[])
    }

    /// Appends an event that takes marks off earlier entries of its scope.
    pub fn untag(&mut self, scope: Scope, event: &Event, marks: &[(Tag, EntryId)]) -> Result<()> {
        let body = Body::<()> { event, id: None, record: None };
        append(self.txn, scope, self.now, RecordKind::None, &body, Vec::new(), marks).map(drop)
    }

    pub fn insert<R: Open>(&mut self, scope: Scope, event: &Event, record: &R, marks: &[Tag]) -> Result<EntryId> {
        self.put(scope, event, record, None, marks)
    }

    /// `old` must be the latest version, read with its scope locked.
    pub fn update<R: Open>(&mut self, old: &Stored<R>, event: &Event, record: &R) -> Result<EntryId> {
        self.put(old.scope, event, record, Some(old), &[])
    }

    /// Records what an `Admitted` does to the fact that it is about.
    pub(crate) fn put_change(
        &mut self,
        scope: Scope,
        event: &Event,
        change: &Change,
        marks: &[Tag],
    ) -> Result<EntryId> {
        match change {
            Change::Add(fact) => self.put(scope, event, fact, None, marks),
            Change::Revise(revision) => self.revise(scope, event, revision, marks),
            Change::None(_) => self.log(scope, event, marks),
        }
    }

    /// Every change to a fact passes here, so its conflicts cannot be left behind.
    pub fn revise(&mut self, scope: Scope, event: &Event, revision: &Revision, marks: &[Tag]) -> Result<EntryId> {
        let old = Fact::get_in(self.txn, scope, revision.fact().id())?.ok_or(Error::NotFound("fact"))?;
        let entry = self.put(scope, event, revision.fact(), Some(&old), marks)?;
        self.update_conflicts(scope, &old.record, revision.fact(), event).map(|()| entry)
    }

    fn put<R: Record>(
        &mut self,
        scope: Scope,
        event: &Event,
        record: &R,
        old: Option<&Stored<R>>,
        marks: &[Tag],
    ) -> Result<EntryId> {
        let id = match old {
            Some(old) => old.id,
            None => self.txn.next_id()?,
        };
        let mut add = record.tags(id, &mut self.index(scope))?;
        add.extend_from_slice(marks);
        if self.settings.policy.forwarding.is_some() {
            let facts =
                record.shown_on(&mut self.index(scope))?.into_iter().chain((R::KIND == RecordKind::Fact).then_some(id));
            add.extend(facts.map(|fact| crate::outbox::item(scope, fact)));
        }
        let mut remove = Vec::new();
        if let Some(old) = old {
            add.push(Space::Versions.tag(scope, id, 0));
            remove.extend(old.record.tags(id, &mut self.index(scope))?.into_iter().map(|tag| (tag, old.entry)));
        }
        let body = Body { event, id: old.map(|old| old.id), record: Some(record) };
        let entry = append(self.txn, scope, self.now, R::KIND, &body, add, &remove)?;
        if R::KIND == RecordKind::Patient {
            self.txn.renew_stamp(scope)?;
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
    serde_json::to_writer(&mut bytes, body).map_err(|_| Error::invalid("an entry could not be encoded"))?;
    Ok(txn.append(Append {
        scope,
        at_micros: now.as_microsecond(),
        action: kind as u8,
        body: &bytes,
        add: &add,
        remove,
    })?)
}
