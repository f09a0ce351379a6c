//! The review queue: held writes and identities, open conflicts, and what a reviewer can do about them.

mod actions;
mod conflicts;
mod identity;
mod item;
mod queue;
mod statistics;

pub(crate) use actions::stated;
pub use actions::{Action, Review};
pub use item::{HeldIdentity, HeldWrite, Item, ItemState, OpenedConflict, Priority, Proposer, Subject};
pub use queue::{ItemView, QueuePage};
pub use statistics::{HOLDS_COUNTED_MAX, SourceStatistics};
