//! Words to result rows, and claims against those rows.

pub mod claim;
mod date_order;
mod dates;
mod finding;
mod geometry;
pub mod identity;
pub mod layout;
mod letterhead;
mod lexicon;
mod lines;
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
pub use finding::{Code, Effect, Finding};
pub use identity::{Identity, Person, Sex};
pub use notation::{Answers, Comparator, DateOrder, DecimalMark};
pub use question::{About, Question, Replies, Reply};
pub use read::{read, read_with_replies};
pub use report::{Boxes, PageText, Report, ReportDates, ReportStatus, Row, TextLine, UnreadLine};

/// Names this reader and verifier in the ledger. Raise the last part when a change can alter a verdict.
pub const VERSION: &str = concat!("chartgate-evidence/", env!("CARGO_PKG_VERSION"), "+4");
