//! Reads a report's words into result rows, and checks claims against those rows. It does no I/O.
//!
//! [`read`] runs four stages, each in the module of its name:
//!
//! - `tokens` turns each line into numbers, ranges, units, dates and words.
//! - [`layout`] proposes *entries*: a name with the values printed for it. It may guess, since it admits nothing.
//! - `rows` turns each value into a *draft*, and then a [`Row`].
//! - `proof` verifies each one, and marks what it cannot prove.
//!
//! [`claim`] then compares claims with the rows. In these modules a *title* heads a column and a *heading* heads the
//! rows below it. A *band* is one of several ranges for one test, such as `Desirable < 200`. An *em* is the font size.

#![deny(missing_docs)]

pub mod claim;
mod date_order;
mod dates;
mod finding;
mod geometry;
pub mod identity;
pub mod layout;
mod letterhead;
mod lexicon;
pub mod lines;
mod methods;
mod names;
mod notation;
mod proof;
pub mod prose;
mod question;
mod read;
mod report;
mod rows;
mod scanned;
#[cfg(feature = "schema")]
pub mod schema;
pub mod spreadsheet;
mod tokens;

pub use claim::Claim;
pub use date_order::day_or_month;
pub use dates::{PrintedDate, find_dates};
pub use finding::{Code, Effect, Finding};
pub use identity::{Identity, Person, Sex};
pub use notation::{Answers, Comparator, DateOrder, DecimalMark};
pub use question::{About, Question, Replies, Reply};
pub use read::{read, read_with_replies};
pub use report::{Boxes, PageText, Report, ReportDates, ReportStatus, Row, TextLine, UnreadLine};

/// Names this reader and verifier in the ledger. Raise the last part when a change can alter a verdict.
pub const VERSION: &str = concat!("chartgate-evidence/", env!("CARGO_PKG_VERSION"), "+4");
