//! Ledger entries as raw JSON, so that an erasure can change one part and leave the rest byte for byte.

use chartgate_store::{Entry, EntryId, Scope, View};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::index::Space;
use super::record::FETCHED_TOGETHER;
use crate::{Error, Invalid, Result};

/// An entry, with its parts left as they were written, so that a source's own resource keeps its digits.
#[derive(Serialize, Deserialize)]
pub(crate) struct RawBody {
    pub event: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Box<RawValue>>,
}

/// The entries of a scope that have a body, oldest first.
pub(crate) fn each_entry(
    view: &mut View,
    scope: Scope,
    mut each: impl FnMut(&mut View, &Entry, RawBody) -> Result<()>,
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
    to_raw_value(value).map_err(|_| Error::Invalid(Invalid::Unencodable("an entry")))
}
