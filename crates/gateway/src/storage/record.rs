//! Reading versioned records from ledger entries. `txn/append.rs` writes them.

use std::collections::BTreeSet;

use chartgate_store::{Entry, EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::event::Event;
use super::index::{Index, Space, Span};
use crate::{Error, Result};

/// How many records are worth one round trip to a remote database.
pub(crate) const FETCHED_TOGETHER: usize = 1000;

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
    Verbatim = 40,
    Parking = 41,
    Deletion = 42,
    Merge = 60,
    Recall = 70,
    Journal = 75,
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
        match Span::later_versions(first.scope, id).last(view, 1)?.pop() {
            Some((_, latest)) => Self::at(view, latest),
            None => Ok(Some(first)),
        }
    }

    /// As [`Self::get`], if there is an id and the record is in this scope.
    fn get_in(view: &mut View, scope: Scope, id: impl Into<Option<EntryId>>) -> Result<Option<Stored<Self>>> {
        let Some(id) = id.into() else { return Ok(None) };
        Ok(Self::get(view, id)?.filter(|found| found.scope == scope))
    }

    /// The record on the newest entry that has this tag.
    fn tagged(view: &mut View, tag: Tag) -> Result<Option<Stored<Self>>> {
        let newest = view.tagged(tag)?.pop();
        Ok(Self::at_each(view, newest)?.pop())
    }

    /// The records at the first `limit` rows of a range.
    fn first_within(view: &mut View, span: Span, limit: usize) -> Result<Vec<Stored<Self>>> {
        let rows = span.first(view, limit)?;
        Self::at_each(view, rows.into_iter().map(|(_, entry)| entry))
    }

    /// The records at the last `limit` rows of a range, from the upper end down.
    fn last_within(view: &mut View, span: Span, limit: usize) -> Result<Vec<Stored<Self>>> {
        let entries = span.last_entries(view, limit)?;
        Self::at_each(view, entries)
    }

    /// The ids of a scope's records that have ever had a version which `is_wanted`. It reads the scope's whole log.
    fn ids_where(
        view: &mut View,
        scope: Scope,
        is_wanted: impl Fn(&Stored<Self>) -> bool,
    ) -> Result<BTreeSet<EntryId>> {
        let mut ids = BTreeSet::new();
        for entries in Space::Log.all(scope).entries(view)?.chunks(FETCHED_TOGETHER) {
            ids.extend(Self::at_each(view, entries.iter().copied())?.into_iter().filter(&is_wanted).map(|it| it.id));
        }
        Ok(ids)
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

/// A record that the gateway may write as it sees fit. A fact is not one: it is written only from sealed values.
pub(crate) trait Writable: Record {}

#[derive(Clone, Debug)]
pub(crate) struct Stored<R> {
    pub id: EntryId,
    /// The entry of this version.
    pub entry: EntryId,
    pub scope: Scope,
    pub record: R,
}

impl<R> Stored<R> {
    /// When this version was stored.
    pub fn stored_at(&self, view: &mut View) -> Result<Timestamp> {
        let micros = view.entry(self.entry)?.map_or(0, |entry| entry.at_micros);
        Ok(Timestamp::from_microsecond(micros).unwrap_or_default())
    }
}

#[derive(Serialize)]
pub(crate) struct Body<'a, R> {
    pub event: &'a Event,
    /// Left out of a first version, whose entry is the id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<&'a R>,
}

#[derive(Deserialize)]
struct Version<R> {
    pub id: Option<EntryId>,
    pub record: R,
}

/// Makes [`Record::get`] of each of these cost no round trip of its own, unless the record has been revised.
pub(crate) fn prefetch_records(view: &mut View, scope: Scope, ids: &[EntryId]) -> Result<()> {
    view.prefetch(&Vec::from_iter(ids.iter().map(|id| Space::Versions.tag(scope, *id, 0))))?;
    Ok(view.prefetch_entries(ids)?)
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

/// The event of the entry with this id, if there is one.
pub(crate) fn event_at(view: &mut View, entry: EntryId) -> Result<Option<Event>> {
    view.entry(entry)?.map_or(Ok(None), |entry| event_of(&entry))
}
