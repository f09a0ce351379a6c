//! Wiping what was overwritten from the database's files, also if the process that overwrote it did not get to that.

use std::sync::Arc;

use crate::db::{Access, Database};
use crate::error::Result;

/// A row of the `meta` table, committed with an erasure and removed once the files are wiped.
pub(crate) const DUE: &str = "unscrubbed";

pub(crate) fn scrub(database: &Arc<dyn Database>) -> Result<()> {
    database.scrub()?;
    // If the row stays, the files are only wiped once more.
    let _ = database.clone().begin(Access::Write).and_then(|mut session| {
        session.remove_meta(DUE)?;
        session.commit()
    });
    Ok(())
}
