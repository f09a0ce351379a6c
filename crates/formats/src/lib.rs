//! Converts FHIR, HL7 v2 and tables to writes, and facts back to FHIR and CSV. It knows nothing of verdicts.
//!
//! [`read`] detects each [`Input`]'s format from its content, and turns everything in it into an [`Item`].

pub mod fhir;
pub mod hl7;
mod input;
mod item;
mod json;
mod options;
mod range;
mod read;
mod specimen;
mod table;
mod version;

pub use chartgate_evidence::{Answers, DateOrder, DecimalMark};
pub use encoding_rs::Encoding;
pub use input::{Input, PIECE_BYTES_MAX};
use item::Notes;
pub use item::{Document, Found, Item, Patient, Place, TEST_DATA, Update, UpdateKind};
pub use json::{JsonError, TextPosition};
pub use options::Options;
pub use read::read;
pub use table::write_csv;
pub use version::Version;
