//! Takes things out of the record: recalls sources, erases patients and documents, and moves misfiled documents.
//!
//! A removal must reach everything that rests on what goes, so it uses `credentials`, `documents`, `reviews`, `agents`
//! and `outbox`.

mod erase_document;
mod erase_merged;
mod erase_patient;
mod journal;
mod move_document;
mod recall;
mod rewrite;

pub(crate) use erase_document::erase_filing;
pub(crate) use erase_merged::finish_erasures;
pub(crate) use erase_patient::erase_record;
pub(crate) use journal::{DocumentKeys, JournalEntry, patient_with};
pub use move_document::MovedDocument;
pub(crate) use move_document::file_copy;
pub use recall::{RecallCounts, RecallEffect, RecallOutcome, RecalledFact};

use crate::txn::Backend;

/// Recalling, erasing and moving what is already recorded.
#[derive(Clone, Copy)]
pub struct Removals<'g> {
    pub(crate) backend: &'g Backend,
}
