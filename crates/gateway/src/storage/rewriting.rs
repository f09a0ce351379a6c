//! Going through a patient's entries, and taking things out of them for an erasure.

use std::collections::BTreeSet;

use chartgate_store::{Entry, EntryId, Rewrite, Scope, View};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{Event, FETCHED_TOGETHER, Record, RecordKind, Space};
use crate::documents::Filing;
use crate::work::Work;
use crate::{Error, Result};

/// An entry, with its parts left as they were written, so that a source's own resource keeps its digits.
#[derive(Serialize, Deserialize)]
pub(crate) struct Body {
    pub event: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Box<RawValue>>,
}

impl Work<'_> {
    /// Drops every version of some records, with their files, and lets `edit` change each other entry.
    pub fn rewrite_entries(
        &mut self,
        scope: Scope,
        records: &BTreeSet<EntryId>,
        event: &Event,
        mut edit: impl FnMut(&mut View, &Entry, &mut Body) -> Result<()>,
    ) -> Result<()> {
        let (mut rewrite, mut marks) = (Rewrite::default(), Vec::new());
        let erased_filings = Space::ErasedFilings.all(scope).first(self.txn, usize::MAX)?;
        rewrite.dropped.extend(erased_filings.iter().map(|(tag, _)| tag.item));
        each_entry(self.txn, scope, |view, entry, mut body| {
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
        self.log(scope, event, &marks)?;
        self.learned.evidence = None;
        Ok(self.txn.rewrite(scope, &rewrite, self.now.as_microsecond())?)
    }
}

/// The entries of a scope that have a body, oldest first.
pub(crate) fn each_entry(
    view: &mut View,
    scope: Scope,
    mut each: impl FnMut(&mut View, &Entry, Body) -> Result<()>,
) -> Result<()> {
    let mut all = Space::Log.all(scope).entries(view)?;
    all.sort_unstable();
    for ids in all.chunks(FETCHED_TOGETHER) {
        view.prefetch_entries(ids)?;
        for id in ids {
            let Some(entry @ Entry { body: Some(bytes), .. }) = &view.entry(*id)? else { continue };
            each(view, entry, serde_json::from_slice(bytes).map_err(|_| Error::undecodable(format!("entry {id}")))?)?;
        }
    }
    Ok(())
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Box<RawValue>> {
    to_raw_value(value).map_err(|_| Error::invalid("an entry could not be encoded"))
}
