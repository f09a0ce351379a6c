//! Reads a patient's facts. It uses no other service.
//!
//! Every read names a purpose, returns only what is admitted for that purpose, and is logged.

mod facts;
mod reminders;
mod series;
mod summary;
mod trend;

pub use facts::{FINISHED_ORDERS_MAX, FactQuery, FactsPage, Withheld};
pub use reminders::{HELD_COMPARED_MAX, Reminders};
pub use series::{Series, by_panel};
pub use summary::{ABRIDGED_RESULTS, SUMMARY_RESULTS_MAX, Summary, SummaryQuery, TestSummary};
pub use trend::{Point, Trend};

use crate::txn::Backend;

/// Reading a patient's facts, trends, summary and reminders.
#[derive(Clone, Copy)]
pub struct Reads<'g> {
    pub(crate) backend: &'g Backend,
}
