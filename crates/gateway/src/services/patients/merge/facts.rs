//! Moving facts. Each is decided again in the other record, which finds the duplicates and conflicts between the two.

use chartgate_core::{Candidate, Fact, FactId, Finding, Outcome, State, Support};
use chartgate_store::Scope;
use serde::Serialize;

use crate::Result;
use crate::pipeline::{DecisionContext, admit, evaluate, revise};
use crate::records::{Proposer, Transfer};
use crate::storage::{AuditAction, FETCHED_TOGETHER, Record, Span, prefetch_records};
use crate::txn::WriteTxn;

/// A fact that the other record refused. It stays where it was.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UnmovedFact {
    /// Its id in the record where it stays.
    pub fact: FactId,
    /// Why it was refused.
    pub findings: Vec<Finding>,
}

impl Transfer<'_> {
    /// What stands on a page goes with its document.
    fn takes(&self, support: &Support) -> bool {
        support.document().map_or_else(|| self.is_theirs(&support.write.patient), |id| self.documents.contains_key(&id))
    }

    /// The support with the numbers and the name that it has in the other record.
    fn renumbered(&self, support: &Support) -> Support {
        let Support { write, page, .. } = support;
        let (mut write, mut page) = (write.clone(), page.clone());
        write.replaces = None;
        write.derived_from = write.derived_from.iter().filter_map(|id| self.facts.get(id).copied()).collect();
        if let Some(page) = &mut page {
            page.document = self.documents.get(&page.document).copied().unwrap_or(page.document);
            write.document = Some(page.document.to_string());
        }
        if !self.is_theirs(&write.patient) {
            self.person.id().clone_into(&mut write.patient);
        }
        Support { write, page, ..support.clone() }
    }
}

/// Oldest first. It returns the facts that the other record refused.
pub(super) fn carry_facts(txn: &mut WriteTxn<'_>, transfer: &mut Transfer<'_>) -> Result<Vec<UnmovedFact>> {
    let (from, mut stayed, mut derived) = (transfer.from, Vec::new(), Vec::new());
    for ids in Span::facts(from).entries(txn.store)?.chunks(FETCHED_TOGETHER) {
        prefetch_records(txn.store, from, ids)?;
        for &id in ids {
            let Some(fact) = fact_in(txn, from, id)? else { continue };
            if !should_move(txn, transfer, &fact)? {
                continue;
            } else if fact.supports().iter().any(|support| !support.write.derived_from.is_empty()) {
                derived.push(fact);
            } else {
                stayed.extend(carry_fact(txn, transfer, &fact)?.map(|findings| UnmovedFact { fact: id, findings }));
            }
        }
    }
    // Last, since a premise's present version may be younger than they are.
    for fact in derived {
        stayed.extend(carry_fact(txn, transfer, &fact)?.map(|findings| UnmovedFact { fact: fact.id(), findings }));
    }
    Ok(stayed)
}

fn should_move(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>, fact: &Fact) -> Result<bool> {
    let is_theirs = |fact: &Fact| fact.supports().iter().any(|support| transfer.takes(support));
    Ok(match fact.state() {
        _ if !is_theirs(fact) => false,
        // One that the other person's result superseded is current again in its own record.
        State::Superseded { by } => fact_in(txn, transfer.from, *by)?.is_some_and(|next| !is_theirs(&next)),
        state => *state == State::Current,
    })
}

/// The findings against it, if the other record takes none of its supports.
fn carry_fact(txn: &mut WriteTxn<'_>, transfer: &mut Transfer<'_>, fact: &Fact) -> Result<Option<Vec<Finding>>> {
    let (mut number, mut refusals) = (None, Vec::new());
    for support in fact.supports().iter().filter(|support| transfer.takes(support)) {
        let mut support = support.clone();
        for premise in &mut support.write.derived_from {
            while let Some(State::Superseded { by }) = fact_in(txn, transfer.from, *premise)?.as_ref().map(Fact::state)
            {
                *premise = *by;
            }
        }
        match evaluate(txn, transfer.to, Candidate::from_stored(transfer.renumbered(&support)))? {
            Outcome::Refuse(refused) => refusals.extend(refused.findings),
            Outcome::Admit(admitted) => {
                let event = transfer.cause.then(AuditAction::Carry).about(fact.id());
                let deciding = DecisionContext::new(transfer.to, event, transfer.caller, Proposer::Record);
                number = admit(txn, deciding, admitted, None)?.fact;
            }
        }
    }
    let Some(number) = number else { return Ok(Some(refusals)) };
    transfer.facts.insert(fact.id(), number);
    remove_moved_supports(txn, transfer, fact).map(|()| None)
}

/// Takes supports off a fact, and brings back the other person's fact that it had superseded.
fn remove_moved_supports(txn: &mut WriteTxn<'_>, transfer: &Transfer<'_>, fact: &Fact) -> Result<()> {
    let (scope, cause, goes) = (transfer.from, transfer.cause, |support: &Support| transfer.takes(support));
    let Some(left) = fact.without(goes, "it was moved to another patient's record") else { return Ok(()) };
    revise(txn, scope, &cause.then(AuditAction::Withdraw).about(fact.id()), &left)?;
    let earlier = Fact::get_in(txn.store, scope, fact.replaces())?.map(|found| found.record);
    let earlier = earlier.filter(|earlier| !earlier.supports().iter().all(goes));
    if let Some(back) = earlier.and_then(|earlier| earlier.reinstated_after(left.fact())) {
        revise(txn, scope, &cause.then(AuditAction::Reinstate).about(back.fact().id()), &back)?;
    }
    Ok(())
}

fn fact_in(txn: &mut WriteTxn<'_>, scope: Scope, id: FactId) -> Result<Option<Fact>> {
    Ok(Fact::get_in(txn.store, scope, id)?.map(|found| found.record))
}
