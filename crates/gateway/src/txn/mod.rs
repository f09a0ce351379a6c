//! Transactions. [`Backend`] starts them, and [`WriteTxn`] is one that writes.
//!
//! Starting one checks the caller's credential, confines it to their tenant and charges it to their allowance, so no
//! service can forget to. This layer decides nothing about writes. It uses `access`, `records` and `storage`.

mod allowance;
mod append;
mod backend;
mod cache;
mod checks;
mod fence;
mod lookup;
mod patients;
mod prefetch;
mod read_log;
mod steps;
mod write_txn;

pub(crate) use backend::{Backend, NO_PATIENTS};
pub(crate) use checks::{changed_since, check_independence, require_version};
pub(crate) use prefetch::prefetch;
pub(crate) use read_log::has_read_a_patient;
pub(crate) use steps::ITEMS_PER_STEP;
pub(crate) use write_txn::WriteTxn;
