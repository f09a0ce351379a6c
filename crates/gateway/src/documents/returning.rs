//! Taking back the word that a document is not the patient's.

use chartgate_core::{DocumentId, Fact, Finding, State, codes};
use chartgate_store::Scope;

use crate::recall::Ordered;
use crate::review::{Item, ItemState};
use crate::storage::{Event, Record, Space};
use crate::work::Work;
use crate::{Recall, Result};

impl Work<'_> {
    /// Lets an accepted document's rows be judged again, where they were recalled with it or rejected for its sake.
    pub(super) fn return_rows(&mut self, scope: Scope, id: DocumentId, cause: &Event) -> Result<()> {
        for item in Item::within(self.txn, Space::RejectedRows.group(scope, id.0))? {
            if item.record.findings.iter().any(is_misfiling) {
                let event = Event { about: Some(item.id), ..cause.then("reopen") };
                self.update(&item, &event, &Item { state: ItemState::Open, ..item.record.clone() })?;
            }
        }
        let recalls = Ordered::over(self.txn, scope)?;
        for fact in self.latest_facts(scope, id)?.into_values().filter(|fact| fell_with(fact, id)) {
            // A recall of its source passed over it, since it was out of the record by then.
            if !recalls.iter().any(|recall| fact.supports().iter().any(|support| recall.has_covered(support))) {
                let event = Event { about: Some(fact.id()), ..cause.then("recheck") };
                self.revise(scope, &event, &fact.awaiting_proof(), &[])?;
            }
        }
        Ok(())
    }
}

/// Whether it is about whose document it is, and says nothing against a row.
pub(super) fn is_misfiling(finding: &Finding) -> bool {
    finding.code.starts_with("identity-") || finding.is(&codes::DOCUMENT_RECALLED) || finding.is(&codes::RECALLED)
}

pub(super) fn fell_with(fact: &Fact, document: DocumentId) -> bool {
    matches!(fact.state(), State::Withdrawn { reason, .. } if *reason == Recall::Document(document).describe())
}
