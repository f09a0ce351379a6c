//! Reading facts. Every read names a purpose, returns only what is admitted for it, and is logged.

mod conflicts;
mod facts;
mod series;
mod summary;
mod trend;

use chartgate_core::{Caller, FactId, Purpose};
use chartgate_store::{Scope, View};

pub(crate) use conflicts::{Conflicts, view_of};
pub use facts::{FINISHED_ORDERS_MAX, FactQuery, FactsPage, Withheld};
pub(crate) use facts::{latest, series};
pub use series::{Series, by_panel};
pub use summary::{ABRIDGED_RESULTS, SUMMARY_RESULTS_MAX, Summary, SummaryQuery, TestSummary};
pub use trend::{Point, Trend};

use crate::access::{locate, require_purpose};
use crate::storage::{Event, Index};
use crate::work::Work;
use crate::{Gateway, Result};

impl Gateway {
    /// Runs a read of one patient's facts, and logs the ones that it returns before anyone sees them.
    /// Nothing, if there is no such patient.
    pub(crate) fn logged_read<T>(
        &self,
        caller: &Caller,
        patient: &str,
        purpose: Purpose,
        read: impl FnOnce(&mut Index<'_>) -> Result<(T, Vec<FactId>)>,
    ) -> Result<Option<T>> {
        let found = self.read(caller, |view: &mut View, policy| {
            let scope = locate(view, caller, patient)?;
            require_purpose(caller, policy, purpose)?;
            scope.map(|scope| Ok((scope, read(&mut Index::new(view, scope))?))).transpose()
        })?;
        let Some((scope, (result, facts))) = found else { return Ok(None) };
        self.write(caller, |work| {
            let event = Event { purpose: Some(purpose), facts: facts.clone(), ..work.event("read", caller) };
            work.log_read(scope, caller, &event)
        })?;
        Ok(Some(result))
    }
}

impl Work<'_> {
    /// Every read of a fact or a document ends here.
    pub fn log_read(&mut self, scope: Scope, reader: &Caller, event: &Event) -> Result<()> {
        let read = event.facts.iter().copied().chain(event.document.map(|id| id.0));
        self.log_reading(scope, reader, event, read.collect())
    }
}
