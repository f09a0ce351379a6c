//! Putting a write in the review queue, and taking it out again.

use chartgate_core::{Decision, Finding, Permission, Verdict, codes};

use super::context::DecisionContext;
use super::reject::reject;
use crate::Result;
use crate::records::{HeldWrite, Item, ItemState, Proposer, Subject};
use crate::storage::{Event, Record, Space, Span, Stored};
use crate::txn::WriteTxn;

pub(crate) fn hold(
    txn: &mut WriteTxn<'_>,
    deciding: DecisionContext<'_>,
    held: HeldWrite,
    findings: Vec<Finding>,
    needs_no_review: bool,
) -> Result<Decision> {
    let DecisionContext { scope, mut event, marks, sender, proposer } = deciding;
    let id = held.write.id.clone();
    let held = Box::new(held);
    let same = held.key(&findings, &mut txn.index(scope))?;
    let decision = |entry, findings, repeated| Decision { id: id.clone(), repeated, ..Decision::held(entry, findings) };
    // One that left the queue when its row was admitted does not answer for the row falling again.
    if let Some(waiting) =
        Item::within(txn.store, Span::of(same))?.pop().filter(|it| needs_no_review || it.record.is_open())
    {
        if !marks.is_empty() {
            event.decision = Some(decision(waiting.id, findings.clone(), true));
            txn.log(scope, &event, &marks)?;
        }
        return Ok(decision(waiting.id, findings, true));
    }
    if let Some(document) =
        held.document.filter(|_| needs_no_review && proposer == Proposer::Reader && marks.is_empty())
    {
        // A person has settled this row, and reading it again leaves nothing to record.
        return Ok(decision(document.0, findings, true));
    }
    let limited = match proposer {
        Proposer::Sender => !sender.has_authority(),
        Proposer::Reader => !sender.may(Permission::FileEvidence),
        Proposer::Record => false,
    };
    if limited && !needs_no_review {
        let share = txn.settings.policy.review.queue_share;
        let mine = txn.index(scope).key(Space::QueueShares, &[sender.sponsor().as_bytes()])?;
        if Span::of(mine).count(txn.store)? >= share.into() {
            let finding =
                codes::QUEUE_FULL.says(format!("{share} of this source's writes are already waiting for this patient"));
            return reject(txn, sender, Some(&held.write), event, vec![finding]);
        }
    }
    let entry = txn.store.next_id()?;
    let state = if needs_no_review { ItemState::Moot } else { ItemState::Open };
    let item = Item::new(entry, held.write.patient.clone(), txn.now, findings.clone(), Subject::Write(held), state);
    event.decision = Some(decision(entry, findings.clone(), false));
    txn.insert(scope, &event, &item, &marks)?;
    Ok(decision(entry, findings, false))
}

/// Takes an item whose row is gone out of the queue. That is no rejection of the row, which may come back.
pub(crate) fn close_item(
    txn: &mut WriteTxn<'_>,
    item: &Stored<Item>,
    why: Finding,
    cause: &Event,
) -> Result<Option<Decision>> {
    let Some(latest) = Item::get(txn.store, item.id)?.filter(|latest| latest.record.is_open()) else {
        return Ok(None);
    };
    let entry = txn.store.next_id()?;
    let decision = Decision { verdict: Verdict::Reject, ..Decision::held(entry, vec![why]) };
    let event = Event { about: Some(item.id), decision: Some(decision.clone()), ..cause.clone() };
    txn.set_state(&latest, &event, ItemState::Rechecked { entry })?;
    Ok(Some(decision))
}
