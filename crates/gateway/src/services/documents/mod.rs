//! Preserves documents, reads them into rows, and takes reviewers' answers about them. It uses no other service.
//!
//! Files are parsed outside transactions. An answer changes only how a document reads; `recheck` then updates its facts.

mod claims;
mod filing;
mod questions;
mod reading;
mod recheck;
mod reinstate;
mod remembered;
mod settle;
mod viewing;
mod withdrawn_rows;

pub use claims::Checked;
pub(crate) use filing::file_document;
pub use filing::{Filed, FilingOptions, Prepared, RowDecision, RowOutcome, Upload};
pub use questions::{QuestionReply, ReplyOutcome};
pub(crate) use reading::{Parsed, copy_files, latest_filing, parse_again, read_again};
pub(crate) use reinstate::{is_misfiling, was_recalled_with};
pub use remembered::RememberedReply;
pub(crate) use remembered::forget_replies_of;
pub use settle::{Settlement, SuppliedDate};
pub use viewing::DocumentView;
pub(crate) use withdrawn_rows::{copy_withdrawn_marks, latest_facts, mark_rows, withdrawn_marks, withdrawn_row_marks};

use crate::txn::Backend;

/// Filing documents, checking claims against them, answering their questions and showing them.
#[derive(Clone, Copy)]
pub struct Documents<'g> {
    pub(crate) backend: &'g Backend,
}
