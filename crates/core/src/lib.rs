//! The pure rules that admit, hold or reject a write. Time and the record's state come in as arguments.
//!
//! [`bind`] checks the credential, a [`Candidate`] settles who vouches for the write, and [`decide`] compares it with
//! the patient's [`Chart`]. Only `decide` can make an [`Admitted`].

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
mod correction;
mod decide;
mod decision;
mod document;
mod drug_meaning;
mod erasure;
mod fact;
pub mod identifiers;
mod likeness;
mod meaning;
mod other_words;
mod patient;
mod placement;
pub mod policy;
mod question;
mod reissue;
pub mod reminders;
mod replying;
mod rereading;
mod result_id;
mod revision;
mod statement;
mod stop;
mod view;
pub mod when;
mod write;

pub use as_printed::label_as_printed;
pub use binding::bind;
pub use by_hand::PagePlace;
pub use caller::{Caller, Minter, Permission, Role};
pub use candidate::{Candidate, Context, Proposal};
pub use chart::{Chart, Exposure};
pub use chartgate_drugs::{Coding, Part};
pub use chartgate_evidence::{Claim, Code, Comparator, Effect, Finding, Person, Sex};
pub use conflict::{Conflict, Party};
pub use decide::{Admitted, Change, Effects, Outcome, Refused, conflicts_of, decide};
pub use decision::{Decision, Verdict};
pub use document::{Document, DocumentId, Evidence, Reading, is_as_printed};
pub use fact::{Basis, Citation, CitedRow, DateSource, Fact, FactId, Purpose, RowKey, State, Support};
pub use meaning::{MappedField, Mapping, Meaning, test_of};
pub use other_words::asks_for_specimen;
pub use patient::{Age, Patient};
pub use policy::{Policy, PolicyError};
pub use question::{AnsweredRow, Asked, AskedRow, GivenReply, describe_reply, question_id};
pub use replying::read_under;
pub use result_id::{RecordName, ResultId};
pub use revision::Revision;
pub use statement::units_differ;
pub use view::{FactView, OpenConflict};
pub use when::{Interval, When};
pub use write::{
    Allergy, Content, Diagnosis, Digested, Extractor, Kind, Malformed, Medication, Status, TEXT_BYTES_MAX, Treatment,
    Write, duration_seconds,
};

/// A JSON Schema for a file of claims, fit to constrain a model's output.
pub const CLAIMS_SCHEMA: &str = include_str!("write/claims.schema.json");

/// The version of these rules, recorded with every decision.
pub const VERIFIER: &str = env!("CARGO_PKG_VERSION");

pub fn sha256_hex(bytes: &[u8]) -> String {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes);
    // Several times faster than `hex::encode`. The length is right, and hex digits are UTF-8.
    let mut digits = vec![0; 64];
    let _ = hex::encode_to_slice(digest, &mut digits);
    String::from_utf8(digits).unwrap_or_default()
}
