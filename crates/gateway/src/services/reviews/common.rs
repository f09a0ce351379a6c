//! A reviewer's decision, and the steps that every kind of item shares.

use chartgate_core::{Decision, FactId, Finding, Verdict, Write};
use chartgate_store::{EntryId, Scope};

use crate::records::{HeldWrite, Item};
use crate::storage::{Event, Stored};
use crate::txn::WriteTxn;
use crate::{Error, Result, Stale};

/// A reviewer's decision on one item.
#[derive(Clone, Debug)]
pub struct Review {
    /// The item's id.
    pub entry: EntryId,
    /// What to do with it.
    pub action: Action,
    /// Needed for anything that goes against the page.
    pub reason: Option<String>,
}

/// What a reviewer can do with an item.
#[derive(Clone, Debug)]
pub enum Action {
    /// Admits a held write as it is, accepts a conflict and keeps both sides, or confirms a held name.
    Approve,
    /// Turns a held write down, or withdraws the fact that opened a conflict.
    Reject,
    /// Withdraws this fact, on either side of a conflict. If others still conflict, they get a new item.
    Withdraw(FactId),
    /// Admits what the nearest row of the cited document says.
    TakePage,
    /// Checks these values in its place. Where the page does not bear them out, a reason makes them an override.
    Correct(Box<Write>),
}

/// A held write that is in no queue stays behind in a merge, in a record that is no longer its patient's.
pub(super) fn require_unmoved(txn: &mut WriteTxn<'_>, item: &Stored<Item>) -> Result<()> {
    let is_here = match item.record.held() {
        Some(HeldWrite { document: Some(id), .. }) => txn.evidence(item.scope, *id)?.is_some(),
        Some(_) => txn.profile(item.scope)?.record.patient.identifiers.contains(&item.record.patient),
        None => true,
    };
    is_here.then_some(()).ok_or(Error::Stale(Stale::PatientMerged))
}

pub(super) fn log_verdict(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    event: Event,
    verdict: Verdict,
    id: Option<String>,
    findings: Vec<Finding>,
) -> Result<Decision> {
    let decision = Decision { id, verdict, ..Decision::held(txn.store.next_id()?, findings) };
    txn.log(scope, &Event { decision: Some(decision.clone()), ..event }, &[])?;
    Ok(decision)
}
