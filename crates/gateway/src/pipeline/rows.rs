//! Deciding a document's rows as the built-in reader proposes them.

use chartgate_core::{Caller, Candidate, Decision, Evidence};
use chartgate_store::Scope;

use super::admit::judge;
use super::context::DecisionContext;
use crate::Result;
use crate::records::Proposer;
use crate::storage::{AuditAction, Event};
use crate::txn::WriteTxn;

/// Decides a row as the built-in reader's proposal. `actor` is whoever set that off.
pub(crate) fn judge_row(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    patient: &str,
    evidence: &Evidence,
    row: usize,
    actor: &Caller,
) -> Result<Option<Decision>> {
    let Some(candidate) = Candidate::read(patient, evidence, row, txn.context()) else {
        return Ok(None);
    };
    let deciding = reader_context(txn, scope, evidence, &candidate, actor);
    judge(txn, deciding, candidate, Some(evidence)).map(Some)
}

pub(crate) fn reader_context<'e>(
    txn: &WriteTxn<'_>,
    scope: Scope,
    evidence: &'e Evidence,
    candidate: &Candidate,
    actor: &Caller,
) -> DecisionContext<'e> {
    let event = Event {
        write: Some(candidate.support().write.digest()),
        ..txn.event(AuditAction::Extract, actor).on(evidence.document())
    };
    DecisionContext::new(scope, event, &evidence.document().filed_by, Proposer::Reader)
}
