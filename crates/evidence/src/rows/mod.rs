//! Turns entries into rows, applying the document's number format and dates.

mod calendar;
mod dating;
mod draft;
pub mod repeats;
pub mod row;
pub mod sexes;

pub(crate) use self::calendar::Calendar;
pub(crate) use self::draft::{Draft, Scope, drafts};
