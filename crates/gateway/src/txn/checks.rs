//! Checks made before a reviewer's decision: that they saw the latest version, and that it is not their own work.

use chartgate_core::{Caller, Role};
use chartgate_store::{EntryId, View};

use super::write_txn::WriteTxn;
use crate::storage::event_at;
use crate::{Error, Forbidden, Result, Stale};

/// A model's credential never reviews, and nor does the credential that minted it.
pub(crate) fn check_independence(
    txn: &WriteTxn<'_>,
    reviewer: &Caller,
    sender: &Caller,
    own_words: bool,
) -> Result<()> {
    let same = sender.sponsor() == reviewer.source;
    if same && own_words && reviewer.role != Role::Operator {
        Err(Forbidden::OwnWrite.into())
    } else if same && txn.settings.policy.review.second_person {
        Err(Forbidden::NeedsSecondPerson.into())
    } else {
        Ok(())
    }
}

/// Fails, and says who changed it, unless the reviewer saw the latest version or named none.
pub(crate) fn require_version(
    view: &mut View,
    what: &'static str,
    latest: EntryId,
    seen: Option<EntryId>,
) -> Result<()> {
    if seen.is_none_or(|seen| seen == latest) { Ok(()) } else { Err(changed_since(view, what, latest)) }
}

/// The error that says who wrote this version.
pub(crate) fn changed_since(view: &mut View, what: &'static str, version: EntryId) -> Error {
    match event_at(view, version) {
        Ok(event) => Stale::Changed { what, by: event.map_or_else(|| "someone".into(), |event| event.actor) }.into(),
        Err(error) => error,
    }
}
