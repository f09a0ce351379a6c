//! An append-only log of encrypted entries with one ordered index, on SQLite or PostgreSQL.
//!
//! The store knows nothing of what entries mean. Each belongs to a [`Scope`] with a key of its own, and carries the
//! changes that it makes to the index, so everything that a read returns can be recomputed from the log.

#![deny(missing_docs)]

mod archive;
mod backup;
mod cache;
mod clock;
mod commit;
mod copy;
mod crash_points;
mod crypto;
mod db;
mod encoding;
mod erase;
mod error;
mod files;
mod format;
mod head;
mod health;
mod index;
mod lookup;
mod master;
mod meta;
mod model;
mod moving;
mod open;
mod rewrite;
mod rotate;
mod shared;
mod store;
pub mod testing;
mod tree;
mod txn;
mod verify;
mod view;
mod wipe;

pub use backup::needs_passphrase;
pub use clock::Now;
pub use error::StoreError;
pub use model::{Append, Config, Entry, EntryId, FORMAT, Scan, Scope, Tag, action};
pub use rewrite::Rewrite;
pub use store::Store;
pub use txn::Txn;
pub use verify::Verification;
pub use view::{Fence, View};
