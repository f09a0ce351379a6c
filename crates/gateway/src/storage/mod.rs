//! How the record lies in the store's log and index.
//!
//! Every ledger entry is an [`Event`], with at most one version of one [`Record`]. A record's id is the entry of its
//! first version, and the index always points at its latest.

mod event;
mod event_names;
mod facts;
mod index;
mod records;
mod rewriting;

pub use event::Event;
pub(crate) use facts::Slot;
pub(crate) use index::{Index, Space, Span};
pub(crate) use records::{FETCHED_TOGETHER, Open, Record, RecordKind, Stored, event_of, expect_records};
pub(crate) use rewriting::{Body, each_entry, encode};
