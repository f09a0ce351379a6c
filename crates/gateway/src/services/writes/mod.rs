//! Takes writes from sources and passes them to `pipeline`.
//!
//! It uses `documents`, to preserve the attachments of imported files.

mod envelopes;
mod import;
mod rejected;

use std::borrow::Cow;
use std::sync::Arc;

use chartgate_core::{Caller, Decision, Write};

pub use envelopes::Envelope;
pub use import::{Import, Imported, Skipped};
pub(crate) use import::{enrol, has_fact_to_negate};

use crate::Result;
use crate::error::per_item;
use crate::pipeline::submit_write;
use crate::txn::Backend;

/// Submitting writes: singly, in batches, in signed envelopes or from files.
#[derive(Clone, Copy)]
pub struct Writes<'g> {
    pub(crate) backend: &'g Backend,
}

/// One write of a batch.
pub struct Submission {
    /// Who sent it.
    pub caller: Arc<Caller>,
    /// What they sent.
    pub write: Write,
}

impl Writes<'_> {
    /// Decides a batch in order and in one transaction, each write seeing the ones before it, and returns once all of
    /// it is on disk. A write that is malformed or whose credential has lapsed gets its own error and costs no other.
    pub fn submit(&self, batch: &[Submission]) -> Result<Vec<Result<Decision>>> {
        let reached = batch.iter().filter(|item| item.caller.reaches(&item.write.patient));
        let patients: Vec<Cow<'_, str>> = reached.map(|item| item.caller.qualify(&item.write.patient)).collect();
        self.backend.transact(&patients, |txn| {
            let decide = |item: &Submission| {
                per_item(txn.confirm(&item.caller).and_then(|()| submit_write(txn, &item.caller, &item.write)))
            };
            batch.iter().map(decide).collect()
        })
    }

    /// Decides one write, and returns once the decision is on disk.
    pub fn submit_one(&self, caller: &Caller, write: &Write) -> Result<Decision> {
        self.backend.write(caller, |txn| submit_write(txn, caller, write))
    }
}
