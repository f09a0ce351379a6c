//! Brings back the rows of a document that a reviewer accepts after it was recalled or taken for someone else's.

use chartgate_core::{DocumentId, Fact, Finding, State, codes};
use chartgate_store::Scope;

use super::withdrawn_rows::latest_facts;
use crate::Result;
use crate::pipeline::revise;
use crate::records::{Item, ItemState, Recall, RecallOrder};
use crate::storage::{AuditAction, Event, Record, Space};
use crate::txn::WriteTxn;

/// Lets an accepted document's rows be judged again, where they were recalled with it or rejected for its sake.
pub(super) fn reinstate_rows(txn: &mut WriteTxn<'_>, scope: Scope, id: DocumentId, cause: &Event) -> Result<()> {
    for item in Item::within(txn.store, Space::RejectedRows.group(scope, id.0))? {
        if item.record.findings.iter().any(is_misfiling) {
            let event = cause.then(AuditAction::Reopen).about(item.id);
            txn.set_state(&item, &event, ItemState::Open)?;
        }
    }
    let recalls = RecallOrder::over(txn.store, scope)?;
    for fact in latest_facts(txn, scope, id)?.into_values().filter(|fact| was_recalled_with(fact, id)) {
        // A recall of its source passed over it, since it was out of the record by then.
        if !recalls.iter().any(|recall| fact.supports().iter().any(|support| recall.has_covered(support))) {
            let event = cause.then(AuditAction::Recheck).about(fact.id());
            revise(txn, scope, &event, &fact.awaiting_proof())?;
        }
    }
    Ok(())
}

/// Whether it is about whose document it is, and says nothing against a row.
pub(crate) fn is_misfiling(finding: &Finding) -> bool {
    finding.code.starts_with("identity-") || finding.is(&codes::DOCUMENT_RECALLED) || finding.is(&codes::RECALLED)
}

pub(crate) fn was_recalled_with(fact: &Fact, document: DocumentId) -> bool {
    matches!(fact.state(), State::Withdrawn { reason, .. } if *reason == Recall::Document(document).describe())
}
