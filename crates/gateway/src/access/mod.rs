//! What a caller may do and see. It only reads, and uses `records` and `storage`.
//!
//! A refusal is the same whether or not the patient or the record exists.

mod hidden;
mod permissions;
mod visibility;

pub(crate) use hidden::{HiddenRecords, quoted_facts};
pub(crate) use permissions::{require, require_patient, require_purpose, require_whole_store};
pub(crate) use visibility::{
    belongs_to_unmerged, fetch, locate, sees, sees_identifier, sees_item, sees_scope, visible_item,
};
