//! How the record is laid out in the store's log and index. It uses no other layer.
//!
//! Every ledger entry is an [`Event`], with at most one version of one [`Record`]. A record's id is the entry of its
//! first version, and the index always points at its latest version.

mod action;
mod clock;
mod event;
mod event_names;
mod facts;
mod index;
mod raw;
mod record;

pub use action::{AuditAction, AuditChoice};
pub(crate) use clock::{current_time, has_expired, timestamp};
pub use event::Event;
pub(crate) use facts::{Slot, components_tag, source_resource};
pub(crate) use index::{Digest, Index, Space, Span, outbox_tag};
pub(crate) use raw::{RawBody, each_entry, encode};
pub(crate) use record::{
    Body, FETCHED_TOGETHER, Record, RecordKind, Stored, Writable, event_at, event_of, prefetch_records,
};
