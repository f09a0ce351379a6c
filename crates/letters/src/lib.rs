//! Reads the lists and tables of a letter into items, and checks claims of every kind against them. Its only I/O is the clock.
//!
//! ```
//! use chartgate_evidence::claim::parse_claims;
//! use chartgate_letters::DocumentChecker;
//!
//! let letter = b"Discharge medications:\n1. Apixaban 5 mg p.o. b.i.d.\n";
//! let document = chartgate_reader::read_in_process(letter, &Default::default())?;
//! let claims = parse_claims(br#"
//!     {"kind": "medication", "drug": "apixaban", "dose": "5 mg", "frequency": "twice daily"}
//!     {"kind": "medication", "drug": "apixaban", "dose": "50 mg"}"#)?;
//!
//! let checked = DocumentChecker::new(document, Default::default()).check_all(&claims).claims;
//! assert!(checked[0].admitted);
//! assert_eq!(checked[1].unproved, ["dose"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Letter::read`] runs these stages, each in the module of its name:
//!
//! - `layout` groups words into paragraphs and tables, and `outline` those into *parts*: headings, sentences and rows.
//! - `entries` proposes an *entry* for each thing in a list, with what `grammar` reads in its words.
//! - `proof` verifies each entry, which makes it an [`Item`].
//!
//! `claim` then compares a claim with the entries, or else with the sentences that name its thing.

#![warn(missing_docs)]

mod checker;
mod claim;
pub mod codes;
mod cues;
mod entries;
mod grammar;
mod headings;
mod item;
mod layout;
mod letter;
mod mentions;
mod outline;
mod proof;
mod quotes;
mod text;
mod tokens;
mod vaccines;
mod vocabulary;

pub use checker::{CheckedClaim, CheckedClaims, DocumentChecker, Proved};
pub use claim::Outcome;
pub use item::{Item, ItemFields};
pub use letter::Letter;
pub use text::Excerpt;

/// Names this reader and verifier in the ledger. Raise the last part when a change can alter a verdict.
pub const VERSION: &str = concat!("chartgate-letters/", env!("CARGO_PKG_VERSION"), "+2");

/// Builds the word lists, which the first letter would otherwise wait for.
pub fn warm_up() {
    std::hint::black_box((text::Text::of("Blorvex and metformin"), vocabulary::heading_words()));
}
