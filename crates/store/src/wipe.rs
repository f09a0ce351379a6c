//! Wiping what was overwritten from the database's files, also if the process that overwrote it did not get to that.

use std::sync::Arc;

use crate::db::{Access, Database};
use crate::error::Result;
use crate::meta;

pub(crate) fn run(database: &Arc<dyn Database>) -> Result<()> {
    database.wipe()?;
    // If the row stays, the files are only wiped once more.
    let _ = database.clone().begin(Access::Write).and_then(|mut session| {
        session.remove_meta(meta::WIPE_DUE)?;
        session.commit()
    });
    Ok(())
}
