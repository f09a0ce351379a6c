//! Words to result rows, and claims against those rows.

pub mod claim;
mod date_order;
mod dates;
mod finding;
pub mod identity;
pub mod layout;
mod lexicon;
mod lines;
mod methods;
pub mod prose;
mod question;
mod report;
mod scanned;
pub mod spreadsheet;

pub use claim::Claim;
pub use finding::{Code, Effect, Finding};
pub use identity::{Identity, Person, Sex};
pub use layout::{read, read_with_replies};
pub use question::{About, Question, Replies, Reply};
pub use report::{
    Answers, Boxes, Comparator, DateOrder, DecimalMark, PageText, Report, ReportDates, ReportStatus, Row, TextLine,
    UnreadLine,
};

/// Names this reader and verifier in the ledger. Raise the last part when a change can alter a verdict.
pub const VERSION: &str = concat!("chartgate-evidence/", env!("CARGO_PKG_VERSION"), "+3");
