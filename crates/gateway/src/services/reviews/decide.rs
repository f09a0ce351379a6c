//! Deciding an item. A held write never changes, so an approval covers exactly the values that were shown.

use chartgate_core::{
    Caller, Content, Decision, Effect, Fact, FactId, Finding, PagePlace, Permission, Status, Verdict, Write, codes,
};
use chartgate_store::EntryId;

use super::Reviews;
use super::common::{Action, Review, log_verdict, require_unmoved};
use super::enter::{ValueOrigin, admit_reviewed};
use super::identity::review_identity;
use crate::access::{require, visible_item};
use crate::error::per_item;
use crate::pipeline::{current_fact, open_conflict, remaining_conflict, revise, withdraw_derived};
use crate::recheck::recheck_identity_holds;
use crate::records::{Conflicts, HeldWrite, Item, ItemState, OpenedConflict, Proposer, Subject};
use crate::storage::{AuditAction, AuditChoice, Event, Record, Stored};
use crate::txn::{WriteTxn, changed_since, check_independence, require_version};
use crate::validate::checked_reason;
use crate::{Entity, Error, Invalid, Result, Stale};

impl Reviews<'_> {
    /// Decides one item. A `hold` verdict means that the checks still refuse it, and that nothing has changed.
    pub fn decide(&self, caller: &Caller, review: &Review) -> Result<Decision> {
        self.backend.write(caller, |txn| decide_item(txn, caller, review, None))
    }

    /// Decides several in one transaction; each has its own outcome. With each comes the version of its item that the
    /// reviewer saw, if any. If that has changed, nothing happens to the item, and the error says who changed it.
    pub fn decide_all(&self, caller: &Caller, reviews: &[(Review, Option<EntryId>)]) -> Result<Vec<Result<Decision>>> {
        self.backend.write(caller, |txn| {
            reviews.iter().map(|(review, seen)| per_item(decide_item(txn, caller, review, *seen))).collect()
        })
    }
}

fn decide_item(txn: &mut WriteTxn<'_>, reviewer: &Caller, review: &Review, seen: Option<EntryId>) -> Result<Decision> {
    require(reviewer, Permission::Review)?;
    let item = item_to_review(txn, reviewer, review.entry)?;
    require_version(txn.store, "item", item.entry, seen)?;
    match &item.record.state {
        ItemState::Open => {}
        ItemState::Moot if item.record.conflict().is_none() => {}
        ItemState::Decided { by, .. } => {
            return Err(Stale::AlreadyDecided { item: item.id, by: by.clone() }.into());
        }
        _ => return Err(Stale::ItemClosed(item.id).into()),
    }
    let name = match review.action {
        Action::Approve => AuditAction::Approve,
        Action::Reject | Action::Withdraw(_) => AuditAction::Reject,
        Action::TakePage | Action::Correct(_) => AuditAction::Correct,
    };
    let reason = checked_reason(review.reason.as_deref())?.map(str::to_owned);
    let document = item.record.held().and_then(|held| held.document);
    let event =
        Event { about: Some(item.id), reason, document, ..txn.event(name, reviewer) }.regarding(item.record.describe());
    let decision = match &item.record.subject {
        Subject::Write(held) => review_write(txn, &item, held, reviewer, &review.action, event.clone())?,
        Subject::Identity(held) => review_identity(txn, &item, held, reviewer, &review.action, event.clone())?,
        Subject::Conflict(opened) => return review_conflict(txn, &item, opened, &review.action, event),
    };
    if decision.verdict != Verdict::Hold {
        mark_decided(txn, &item, &decision, decision.fact, &event)?;
    }
    if decision.verdict == Verdict::Admit && matches!(item.record.subject, Subject::Identity(_)) {
        recheck_identity_holds(txn, item.scope, reviewer)?;
    }
    Ok(decision)
}

fn mark_decided(
    txn: &mut WriteTxn<'_>,
    item: &Stored<Item>,
    decision: &Decision,
    fact: Option<FactId>,
    event: &Event,
) -> Result<()> {
    let admitted = decision.fact.map(|id| Fact::get(txn.store, id)).transpose()?.flatten();
    let mut supports = admitted.iter().flat_map(|fact| fact.record.supports());
    let state = ItemState::Decided {
        overridden: supports.any(|support| support.entry == decision.entry && support.overridden.is_some()),
        verdict: decision.verdict,
        corrected: event.action == AuditAction::Correct,
        by: event.actor.clone(),
        at: txn.now,
        reason: event.reason.clone(),
        entry: decision.entry,
        fact,
    };
    txn.set_state(item, &event.then(AuditAction::Settle), state)
}

/// The entry of a write that was admitted with a conflict stands for that conflict.
fn item_to_review(txn: &mut WriteTxn<'_>, reviewer: &Caller, entry: EntryId) -> Result<Stored<Item>> {
    let entry = match txn.fetch::<Fact>(reviewer, entry, Entity::ReviewItem) {
        Ok(fact) => {
            Conflicts::touching(&mut txn.index(fact.scope), &fact.record)?.first().map_or(entry, |open| open.entry)
        }
        Err(Error::NotFound(_)) => entry,
        Err(error) => return Err(error),
    };
    let item = txn.fetch(reviewer, entry, Entity::ReviewItem)?;
    visible_item(txn.store, reviewer, item)
}

fn review_write(
    txn: &mut WriteTxn<'_>,
    item: &Stored<Item>,
    held: &HeldWrite,
    reviewer: &Caller,
    action: &Action,
    event: Event,
) -> Result<Decision> {
    check_independence(txn, reviewer, &held.sender, held.proposer == Proposer::Sender)?;
    require_unmoved(txn, item)?;
    let sent = &held.write;
    let write = match action {
        Action::Reject => {
            let finding =
                codes::REJECTED_BY_REVIEWER.says(event.reason.clone().unwrap_or_else(|| "no reason was given".into()));
            return log_verdict(txn, item.scope, event, Verdict::Reject, sent.id.clone(), vec![finding]);
        }
        Action::Withdraw(_) => return Err(Invalid::NotAConflict.into()),
        // Nothing in a final result says that it replaces another, so the approval does.
        Action::Approve
            if sent.status() == Status::Final
                && item.record.findings.iter().any(|it| it.is(&codes::MAY_CORRECT_DATE)) =>
        {
            Write { replaces: held.against.last().copied(), ..sent.clone() }
        }
        Action::Approve => sent.clone(),
        Action::TakePage => {
            let claim = held.page_says.clone().ok_or(Invalid::NoNearRow)?;
            Write { content: Content::Lab(claim), replaces: None, ..sent.clone() }
        }
        Action::Correct(write) => {
            write.validate()?;
            if write.patient != sent.patient && reviewer.qualify(&write.patient) != sent.patient {
                return Err(Invalid::CorrectionChangesPatient.into());
            }
            let (content, status, replaces) = (write.content.clone(), write.status, write.replaces);
            let mut write =
                Write { content, status, replaces, episode: write.episode.clone(), original: None, ..sent.clone() };
            sent.content.lab().into_iter().for_each(|earlier| write.drop_outdated_flag(earlier));
            write
        }
    };
    let still_held = |findings| Decision { id: sent.id.clone(), ..Decision::held(item.id, findings) };
    let place =
        held.row.as_ref().filter(|row| row.by_hand).map(|row| PagePlace { page: row.page, bounds: row.boxes.row });
    let origin = ValueOrigin { held: Some(held), place, is_typed: matches!(action, Action::Correct(_)) };
    match admit_reviewed(txn, item.scope, reviewer, write, origin, event)? {
        Err(findings)
            if matches!(action, Action::Approve) && findings.iter().any(|finding| finding.is(&codes::NEEDS_REASON)) =>
        {
            Err(Invalid::Refused(findings).into())
        }
        outcome => Ok(outcome.unwrap_or_else(still_held)),
    }
}

fn review_conflict(
    txn: &mut WriteTxn<'_>,
    item: &Stored<Item>,
    opened: &OpenedConflict,
    action: &Action,
    event: Event,
) -> Result<Decision> {
    let scope = item.scope;
    let id = match action {
        Action::Approve => {
            let choice = if opened.conflict.against.is_some() { AuditChoice::KeepBoth } else { AuditChoice::Keep };
            let event = event.choosing(choice);
            let decision = log_verdict(txn, scope, event.clone(), Verdict::Admit, None, Vec::new())?;
            return mark_decided(txn, item, &decision, None, &event).map(|()| decision);
        }
        Action::Reject => opened.fact,
        Action::Withdraw(fact) => *fact,
        Action::TakePage | Action::Correct(_) => return Err(Invalid::CorrectsConflict.into()),
    };
    let reason = event.reason.clone().ok_or(Invalid::ReasonNeeded)?;
    let fact = Fact::get_in(txn.store, scope, id)?.filter(|fact| opened.conflict.touches(&fact.record));
    let fact = fact.ok_or(Invalid::NotInConflict(id))?;
    if !fact.record.is_current() {
        return Err(changed_since(txn.store, "fact", fact.entry));
    }
    let subject = format!("{} ({})", fact.record.content(), item.record.describe());
    let event = event.choosing(AuditChoice::WithdrawFact).regarding(subject);
    let mut decision = log_verdict(txn, scope, event.clone(), Verdict::Reject, None, Vec::new())?;
    mark_decided(txn, item, &decision, Some(id), &event)?;
    let withdrawal = event.then(AuditAction::Withdraw).about(id);
    revise(txn, scope, &withdrawal, &fact.record.withdrawn_by(&event.actor, &reason))?;
    withdraw_derived(txn, scope, id, &event)?;
    if let Some(left) = remaining_conflict(txn, scope, opened)?
        && let Some(other) = current_fact(txn, scope, left.fact)?
    {
        let finding = left.conflict.finding.clone();
        let next = open_conflict(txn, scope, left.conflict, &other, &event)?;
        let message = format!("other entries still conflict, as item {next}: {}", finding.message);
        decision.findings.push(Finding { message, effect: Effect::Note, ..finding });
    }
    Ok(decision)
}
