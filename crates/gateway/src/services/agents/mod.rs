//! What agents have besides writes: notes, reference texts, actions and permits. It uses no other service.
//!
//! Nothing here is evidence, and nothing here can make a fact.

mod actions;
mod lineage;
mod notes;
mod permit_token;
mod permits;
mod reference;
mod replies;
mod requested_action;
mod write_status;

pub use actions::ActionsPage;
pub(crate) use actions::end_permits;
pub use lineage::{Lineage, StaleInputs};
pub(crate) use lineage::{Tracer, read_before, stale_inputs};
pub use notes::{Note, NotesPage};
pub(crate) use notes::{StoredNote, notes_resting_on};
pub use permits::{Redeemed, Redemption};
pub use reference::{Reference, ReferenceSearch};
pub use requested_action::{ActionState, RequestedAction};
pub use write_status::WriteStatus;

use crate::txn::Backend;

/// Agents' notes, reference texts, requested actions and permits.
#[derive(Clone, Copy)]
pub struct Agents<'g> {
    pub(crate) backend: &'g Backend,
}
