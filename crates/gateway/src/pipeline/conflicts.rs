//! A conflict is worked out from the current facts: it is open while a pair of them conflicts and no reviewer has
//! accepted that pair. Its item names one such pair, so most changes to the record need not look for another.

use std::collections::BTreeSet;
use std::sync::Arc;

use chartgate_core::{Candidate, Conflict, Fact, FactId, Kind, Party, Support, Verdict, conflicts_of};
use chartgate_store::{EntryId, Scope};

use super::chart::load_chart;
use crate::Result;
use crate::records::{COMPARED_MAX, Item, ItemState, OpenedConflict, Subject};
use crate::storage::{AuditAction, Event, Record, Span, Stored};
use crate::txn::WriteTxn;

/// Brings the conflicts in line with a fact's new version.
pub(super) fn update_conflicts(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    old: &Fact,
    new: &Fact,
    cause: &Event,
) -> Result<()> {
    let says_the_same = old.meaning() == new.meaning()
        && (new.write().kind() == Kind::Lab || old.primary().entry == new.primary().entry);
    if old.is_current() == new.is_current() && (says_the_same || !new.is_current()) {
        return Ok(());
    }
    if old.is_current() {
        leave_conflicts(txn, scope, old, new, cause)?;
    }
    if new.is_current() {
        open_conflicts_of(txn, scope, new, Some(old).filter(|old| old.is_current()), cause)?;
    }
    Ok(())
}

/// Queues a conflict, once for each pair of drugs however many orders are behind it.
pub(crate) fn open_conflict(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    conflict: Conflict,
    fact: &Fact,
    cause: &Event,
) -> Result<EntryId> {
    let Some((known, mut opened)) = find_open_conflict(txn, scope, &conflict)? else {
        let event = cause.then(AuditAction::Conflict).about(fact.id()).regarding(&conflict.finding.message);
        let (patient, findings) = (fact.write().patient.clone(), vec![conflict.finding.clone()]);
        let subject = Subject::Conflict(OpenedConflict { fact: fact.id(), conflict });
        let item = Item::new(txn.store.next_id()?, patient, txn.now, findings, subject, ItemState::Open);
        return txn.insert(scope, &event, &item, &[]);
    };
    if !opened.conflict.during.contains(conflict.during) {
        opened.conflict.during = opened.conflict.during.hull(conflict.during);
        let item = Item { subject: Subject::Conflict(opened), ..known.record.clone() };
        txn.update(&known, &cause.then(AuditAction::UpdateConflict), &item)?;
    }
    Ok(known.id)
}

/// Whether a reviewer has kept both sides of this. That covers the courses that they saw, so a new order or version
/// is covered only within the time of one that already had this conflict. `earlier` is the version before it.
pub(super) fn is_accepted(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    conflict: &Conflict,
    fact: &Fact,
    earlier: Option<&Fact>,
) -> Result<bool> {
    let tag = txn.index(scope).conflict(conflict)?;
    let latest = Item::last_within(txn.store, Span::of(tag), COMPARED_MAX)?;
    let is_kept = |item: &Stored<Item>| {
        matches!(item.record.state, ItemState::Decided { verdict: Verdict::Admit, .. })
            && item.record.conflict().is_some_and(|kept| kept.conflict.during.overlap(conflict.during).is_some())
    };
    if !latest.iter().any(is_kept) || find_open_conflict(txn, scope, conflict)?.is_some() {
        return Ok(false);
    }
    let party = match conflict.party_of(fact) {
        None | Some(Party::Fact(_)) => return Ok(true),
        Some(party) => party,
    };
    let others = txn.index(scope).members(&party, conflict.during)?;
    let others = Fact::at_each(txn.store, others.into_iter().take(COMPARED_MAX))?;
    for other in earlier.into_iter().chain(others.iter().filter(|it| it.id != fact.id()).map(|it| &it.record)) {
        let covers = |theirs: &Conflict| theirs.is_same_pair(conflict) && theirs.during.contains(conflict.during);
        if conflicts_now(txn, scope, other)?.iter().any(covers) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Names another pair in an open item, or ends it if there is none.
pub(crate) fn refresh_conflict(txn: &mut WriteTxn<'_>, item: &Stored<Item>, cause: &Event) -> Result<()> {
    let Some(opened) = item.record.conflict() else { return Ok(()) };
    let event = |action| cause.then(action).about(item.id).regarding(&opened.conflict.finding.message);
    match remaining_conflict(txn, item.scope, opened)? {
        Some(left) if left == *opened => Ok(()),
        Some(left) => {
            let (findings, subject) = (vec![left.conflict.finding.clone()], Subject::Conflict(left));
            let next = Item { findings, subject, ..item.record.clone() };
            txn.update(item, &event(AuditAction::UpdateConflict), &next).map(drop)
        }
        None => txn.set_state(item, &event(AuditAction::EndConflict), ItemState::Moot),
    }
}

/// What is left of a conflict among the current facts.
pub(crate) fn remaining_conflict(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    opened: &OpenedConflict,
) -> Result<Option<OpenedConflict>> {
    let conflict = &opened.conflict;
    // Of a drug and an allergy, only the drug finds a course that has ended.
    let side = conflict.parties.iter().find(|party| matches!(party, Party::Drug(_)));
    let Some(side) = side.or(conflict.parties.first()).filter(|party| !matches!(party, Party::Fact(_))) else {
        for id in conflict.parties.iter().filter_map(fact_of) {
            if current_fact(txn, scope, id)?.is_none() {
                return Ok(None);
            }
        }
        return Ok(Some(opened.clone()));
    };
    let mut left = None::<OpenedConflict>;
    for (at, entry) in txn.index(scope).members(side, conflict.during)?.into_iter().enumerate() {
        if let Some(left) = left.as_mut().filter(|_| at >= COMPARED_MAX) {
            left.conflict.during = conflict.during;
            break;
        }
        let Some(member) = Fact::at(txn.store, entry)? else { continue };
        for found in conflicts_now(txn, scope, &member.record)?.into_iter().filter(|it| it.is_same_pair(conflict)) {
            let Some(during) = found.during.overlap(conflict.during) else { continue };
            let left = left.get_or_insert(OpenedConflict { fact: member.id, conflict: Conflict { during, ..found } });
            left.conflict.during = left.conflict.during.hull(during);
        }
    }
    // A rejection that names no fact withdraws `fact`, so that stays on the side that opened the conflict.
    let opener = Fact::get_in(txn.store, scope, opened.fact)?.and_then(|fact| conflict.party_of(&fact.record));
    if let Some(left) = left.as_mut().filter(|_| opener.as_ref() != Some(side))
        && let Some(against) = &mut left.conflict.against
    {
        std::mem::swap(&mut left.fact, against);
    }
    Ok(left)
}

pub(crate) fn find_open_conflict(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    conflict: &Conflict,
) -> Result<Option<(Stored<Item>, OpenedConflict)>> {
    let open = open_items(txn, scope, conflict.parties.get(..1).unwrap_or_default())?;
    Ok(open.into_iter().find_map(|item| {
        let opened = item.record.conflict().filter(|opened| opened.conflict.is_same_pair(conflict))?.clone();
        Some((item, opened))
    }))
}

pub(crate) fn current_fact(txn: &mut WriteTxn<'_>, scope: Scope, id: FactId) -> Result<Option<Fact>> {
    Ok(Fact::get_in(txn.store, scope, id)?.map(|found| found.record).filter(Fact::is_current))
}

fn leave_conflicts(txn: &mut WriteTxn<'_>, scope: Scope, old: &Fact, new: &Fact, cause: &Event) -> Result<()> {
    let mut items = open_items(txn, scope, &old.parties())?;
    items.retain(|item| item.record.conflict().is_some_and(|opened| opened.pair().any(|id| id == old.id())));
    for item in &items {
        refresh_conflict(txn, item, cause)?;
    }
    if old.write().kind() != Kind::Lab || new.is_current() {
        return Ok(());
    }
    // A write is compared with only a few results, so its rival may still differ from a third.
    items.extend(txn.index(scope).decided_conflicts(old)?);
    let rivals = items.iter().filter_map(|item| item.record.conflict()).flat_map(OpenedConflict::pair);
    for id in rivals.filter(|id| *id != old.id()) {
        if let Some(rival) = current_fact(txn, scope, id)? {
            open_conflicts_of(txn, scope, &rival, None, cause)?;
        }
    }
    Ok(())
}

fn open_conflicts_of(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    fact: &Fact,
    earlier: Option<&Fact>,
    cause: &Event,
) -> Result<()> {
    for conflict in conflicts_now(txn, scope, fact)? {
        if !is_accepted(txn, scope, &conflict, fact, earlier)? {
            open_conflict(txn, scope, conflict, fact, cause)?;
        }
    }
    Ok(())
}

fn conflicts_now(txn: &mut WriteTxn<'_>, scope: Scope, fact: &Fact) -> Result<Vec<Conflict>> {
    let (profile, settings) = (txn.profile(scope)?, Arc::clone(&txn.settings));
    let context = settings.context(txn.now);
    let candidate = Candidate::from_stored(Support { entry: fact.id(), ..fact.primary().clone() });
    let mut chart = load_chart(&mut txn.index(scope), &candidate, profile.record.zoned, context)?;
    chart.counterparts.retain(|other| other.id() != fact.id());
    Ok(conflicts_of(&candidate, &profile.record.patient, &chart, context))
}

fn open_items(txn: &mut WriteTxn<'_>, scope: Scope, parties: &[Party]) -> Result<Vec<Stored<Item>>> {
    let mut entries = BTreeSet::new();
    for party in parties {
        let tag = txn.index(scope).party(party)?;
        entries.extend(txn.store.tagged(tag)?);
    }
    Item::at_each(txn.store, entries)
}

fn fact_of(party: &Party) -> Option<FactId> {
    if let Party::Fact(id) = party { Some(*id) } else { None }
}
