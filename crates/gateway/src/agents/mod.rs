//! What models and agents have besides writes: memory, reference text, actions, and the lineage of all three.
//!
//! Nothing here is evidence, and nothing here can make a fact.

mod actions;
mod lineage;
mod notes;
mod permits;
mod proposals;
mod reference;
mod replies;

pub use actions::{ActionState, ActionsPage, RequestedAction};
pub(crate) use lineage::undermined;
pub use lineage::{Lineage, Undermined};
pub use notes::{Note, NotesPage};
pub use permits::{Redeemed, Redemption};
pub use proposals::WriteStatus;
pub use reference::{Reference, ReferenceSearch};

use chartgate_store::EntryId;

use crate::{Error, Result};

/// A cursor is the entry that its page starts at.
fn entry_at(cursor: Option<&str>) -> Result<Option<EntryId>> {
    cursor.map(str::parse).transpose().map_err(|_| Error::invalid("the cursor is not one that this list gave"))
}

fn check_text(what: &str, text: &str, bytes_max: usize) -> Result<()> {
    let fits = !text.trim().is_empty() && text.len() <= bytes_max;
    fits.then_some(()).ok_or_else(|| Error::Invalid(format!("{what} has 1 to {bytes_max} bytes; split a longer one")))
}
