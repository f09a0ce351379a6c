//! The rows of the `meta` table that say what state a store is in.

use crate::db::Session;
use crate::error::{Result, StoreError};

/// There from a migration until the store's user has done its own part of the upgrade.
pub(crate) const UPGRADE_DUE: &str = "unsettled";
/// Committed with an erasure, and removed once the files are wiped.
pub(crate) const WIPE_DUE: &str = "unscrubbed";
/// The URL that the store is being moved to. It may hold a password, so it is sealed.
pub(crate) const MOVING_TO: &str = "moving";
/// The system's head, put aside when a move stopped the store.
pub(crate) const HEAD_BEFORE_MOVE: &str = "moved";

/// The store's format, unless it is above `supported`.
pub(crate) fn format(session: &mut dyn Session, supported: u64) -> Result<u64> {
    match session.meta("format")?.try_into().map(u64::from_be_bytes) {
        Ok(found) if found > supported => Err(StoreError::NewerFormat { found, supported }),
        Ok(found @ 1..) => Ok(found),
        _ => Err(StoreError::Damaged("its format version was changed".into())),
    }
}

pub(crate) fn check_not_moved(session: &mut dyn Session) -> Result<()> {
    session.optional_meta(HEAD_BEFORE_MOVE)?.map_or(Ok(()), |_| Err(StoreError::Moved))
}
