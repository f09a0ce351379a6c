//! Words to result rows, and claims against those rows.

pub mod claim;
mod finding;
pub mod identity;
mod report;

pub use claim::Claim;
pub use finding::{Code, Effect, Finding};
pub use identity::{Identity, Person, Sex};
pub use report::{
    Answers, Boxes, Comparator, DateOrder, DecimalMark, PageText, Report, ReportDates, ReportStatus, Row, TextLine,
    UnreadLine,
};
