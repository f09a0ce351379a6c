//! The pure rules that admit, hold or reject a write. The time and the patient's record come in as arguments.
//!
//! A write passes three steps:
//!
//! - [`bind`] checks that the caller may write for this patient.
//! - [`Candidate`] works out who, if anyone, vouches for the write.
//! - [`decide`] compares it with the patient's [`Chart`]. Only `decide` can make an [`Admitted`].
//!
//! Four words recur. A [`Fact`] is one result, order or condition in the record. A [`Support`] is one source's
//! statement of it. A *series* is the key that the facts of one trend share ([`Meaning::series`]). A result is recorded
//! *as printed* when its test or specimen is not proved: it keeps the page's words, gets no code, and is not used for
//! care.

#![deny(missing_docs)]

pub mod action;
mod as_printed;
mod binding;
mod by_hand;
mod caller;
mod candidate;
mod chart;
mod checks;
pub mod codes;
mod conflict;
mod context;
mod correction;
mod decide;
mod decision;
mod document;
mod drug_meaning;
mod erasure;
mod fact;
pub mod identifiers;
mod ids;
mod interpret;
mod mapping;
mod meaning;
mod parse_error;
mod patient;
mod placement;
pub mod policy;
mod purpose;
mod question;
mod read_with_replies;
mod reissue;
pub mod reminders;
mod reply;
mod rereading;
mod result_details;
mod result_versions;
mod revision;
mod sha256;
mod similarity;
mod stop;
mod view;
pub mod when;
mod write;

pub use binding::bind;
pub use by_hand::PagePlace;
pub use caller::{Caller, Minter, Permission, Role};
pub use candidate::{Candidate, Proposal};
pub use chart::{Chart, ExposureKey};
pub use chartgate_drugs::{Coding, Part};
pub use chartgate_evidence::{Claim, Code, Comparator, Effect, Finding, Person, Sex};
pub use conflict::{Conflict, Party};
pub use context::Context;
pub use decide::{Admitted, Change, Effects, Outcome, Refused, conflicts_of, decide};
pub use decision::{Decision, Verdict};
pub use document::{Document, Evidence, ReportSummary, is_as_printed};
pub use fact::{Basis, Citation, CitedRow, DateSource, Fact, RowKey, State, Support, label_as_printed};
pub use ids::{DocumentId, FactId};
pub use interpret::units_differ;
pub use mapping::{MappedField, Mapping, MappingError};
pub use meaning::{Meaning, test_of};
pub use parse_error::ParseError;
pub use patient::{Age, Patient};
pub use policy::{Policy, PolicyError};
pub use purpose::Purpose;
pub use question::QuestionView;
pub use read_with_replies::read_with_answered_rows;
pub use reply::{AnsweredRow, QuestionRow, StoredReply, describe_reply, question_id};
pub use result_details::asks_for_specimen;
pub use result_versions::RecordName;
pub use revision::Revision;
pub use sha256::sha256_hex;
pub use view::{FactView, OpenConflict};
pub use when::{Interval, When};
pub use write::{
    Allergy, Content, Diagnosis, DigestedWrite, Extractor, Kind, Malformed, Medication, ResultId, Status,
    TEXT_BYTES_MAX, Treatment, Write, duration_seconds,
};

/// A JSON Schema for a file of claims, fit to constrain a model's output.
pub const CLAIMS_SCHEMA: &str = include_str!("write/claims.schema.json");

/// The version of these rules, recorded with every decision.
pub const VERIFIER: &str = env!("CARGO_PKG_VERSION");
