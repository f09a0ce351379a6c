//! Shows the audit trail, and proves that it has not been altered. It uses no other service.

mod audit;
mod proofs;
mod why;

pub use audit::AuditEntry;
pub use why::{FactHistory, SupportDetails};

use crate::txn::Backend;

/// The audit trail, and the proofs that it has not been altered.
#[derive(Clone, Copy)]
pub struct Ledger<'g> {
    pub(crate) backend: &'g Backend,
}
