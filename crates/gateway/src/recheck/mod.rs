//! Brings facts and held writes up to date after a document's reading or a patient's identity has changed.
//!
//! Running a recheck twice changes nothing the second time. It uses `pipeline` and the layers below that.

mod document;
mod identity;
mod outcome;

pub(crate) use document::recheck_document;
pub(crate) use identity::{
    find_identity_doubt, hold_reports_naming, learn_identity, prints_name, rebuild_identity, recheck_identity_holds,
    recheck_if_identified, update_filing,
};
pub use outcome::{Difference, KeptApproval, OpenQuestion, RecheckOutcome};
