//! The review queue: held writes and identities, open conflicts, and what a reviewer can do about them.

mod actions;
mod conflicts;
mod entering;
mod identity;
mod item;
mod queue;
mod statistics;
mod undoing;

pub use actions::{Action, Review};
pub(crate) use actions::{require_version, stated};
pub use item::{HeldIdentity, HeldWrite, Item, ItemState, OpenedConflict, Priority, Proposer, Subject};
pub use queue::{ItemView, QueuePage};
pub(crate) use queue::{count_waiting, sees_item};
pub use statistics::{HOLDS_COUNTED_MAX, SourceStatistics};
