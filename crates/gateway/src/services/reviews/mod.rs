//! The review queue, and everything that a reviewer decides, enters or undoes.
//!
//! It uses `agents`, to show what a held write's author had read.

mod common;
mod decide;
mod enter;
mod identity;
mod queue;
mod statistics;
mod undo;

pub use common::{Action, Review};
pub(crate) use identity::unconfirm_recalled;
pub use queue::{ItemView, QueuePage, WAITING_COUNTED_MAX};
pub(crate) use queue::{count_waiting, count_waiting_capped};
pub use statistics::{HOLDS_COUNTED_MAX, SourceStatistics};
pub(crate) use undo::reopen_accepted;

use crate::txn::Backend;

/// The review queue, and what a reviewer decides, enters and undoes.
#[derive(Clone, Copy)]
pub struct Reviews<'g> {
    pub(crate) backend: &'g Backend,
}
