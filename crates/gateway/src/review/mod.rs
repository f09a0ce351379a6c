//! The review queue: held writes and open conflicts, and what a reviewer can do about them.

mod actions;
mod conflicts;
mod item;
mod queue;

pub use actions::{Action, Review};
pub use item::{HeldWrite, Item, ItemState, OpenedConflict, Priority, Proposer, Subject};
pub use queue::{ItemView, QueuePage};
