//! The one door into a patient's record: a write gets in only when deterministic checks prove it.
//!
//! [`Checker`] tells a model's true claims about a laboratory report from its false ones, and stores nothing:
//!
//! ```
//! use chartgate::{Checker, Claim, Reader};
//!
//! let report = b"Test      Result   Unit     Range\nSodium    139      mmol/L   135 - 145\n";
//! let checker = Checker::new(chartgate::read(&Reader::in_process(), report)?);
//! let sodium = |value: &str| Claim { analyte: "Sodium".into(), value: value.into(), ..Claim::default() };
//!
//! assert!(checker.check(&sodium("139")).admitted());
//! assert_eq!(checker.check(&sodium("135")).findings[0].code, "value-differs");
//! # Ok::<(), chartgate::ReadError>(())
//! ```
//!
//! [`check`] takes claims of every kind, about a report or a letter:
//!
//! ```
//! let letter = b"Allergies: penicillin (hives)\n";
//! let claims = chartgate::parse_claims(br#"{"kind": "allergy", "substance": "penicillin", "reaction": "rash"}"#)?;
//! let checked = chartgate::check(&chartgate::Reader::in_process(), letter, &claims)?;
//! assert_eq!(checked.claims[0].unproved, ["reaction"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! That needs no Cargo feature. With `gateway`, which is on by default, a `Gateway` keeps the record. Whoever holds the
//! store and its key is the operator, and issues credentials:
//!
//! ```
//! # #[cfg(feature = "gateway")] {
//! use chartgate::{Caller, Config, Gateway, Grant, Purpose, Reader, Role, Verdict, Write};
//!
//! let folder = tempfile::tempdir()?;
//! let config = Config { key_file: Some(folder.path().join("key")), ..Config::new(folder.path().join("data")) };
//! let gateway = Gateway::open(&config, Reader::in_process())?;
//! let issue = |grant| gateway.issue(&Caller::operator(), &grant).map(|issued| issued.caller);
//! let pharmacy = issue(Grant::new("pharmacy", Role::Authoritative))?;
//! let agent = issue(Grant::new("scribe", Role::Untrusted).bound_to("ana"))?;
//!
//! let write = Write::from_json(br#"{"patient": "ana", "kind": "medication", "drug": "metformin 500 mg"}"#)?;
//! assert_eq!(gateway.submit_one(&agent, &write)?.verdict, Verdict::Hold);
//! assert_eq!(gateway.submit_one(&pharmacy, &write)?.verdict, Verdict::Admit);
//! assert_eq!(gateway.all_facts(&agent, "ana", Purpose::Context)?.facts.len(), 1);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Reader::in_process`] puts no limit on what a file can make it do. For files from other people, call
//! [`serve_if_child`] first in `main` and use [`Reader::child`] with your program's path. `examples/ingest.rs` does.

#![deny(missing_docs)]

#[cfg(feature = "gateway")]
pub use chartgate_core::{Caller, Content, Decision, Fact, FactView, Policy, Purpose, Role, Verdict, Write};
pub use chartgate_evidence::claim::{Answer, Checker, Kind, Outcome, ProvedRow, Statement, Submitted, parse_claims};
pub use chartgate_evidence::{Claim, Finding, Report, Row};
#[cfg(feature = "gateway")]
pub use chartgate_gateway::{Config, Error, FilingOptions, Gateway, Grant, Result, Submission, Upload};
pub use chartgate_letters::{CheckedClaim, CheckedClaims, DocumentChecker, Excerpt, Item, ItemFields, Letter, Proved};
pub use chartgate_reader::{ReadError, Reader, serve_if_child};
/// Everything else that a [`Gateway`]'s calls take and return.
#[cfg(feature = "gateway")]
pub use {chartgate_core as model, chartgate_gateway as gateway};

/// Reads a PDF, a text report or a scan into result rows.
pub fn read(reader: &Reader, file: &[u8]) -> std::result::Result<Report, ReadError> {
    Ok(chartgate_evidence::read(&reader.read(file, &Default::default())?, &Default::default()))
}

/// Judges claims of every kind about a report or a letter, and stores nothing.
pub fn check(reader: &Reader, file: &[u8], claims: &[Submitted]) -> std::result::Result<CheckedClaims, ReadError> {
    Ok(DocumentChecker::new(reader.read(file, &Default::default())?, Default::default()).check_all(claims))
}
