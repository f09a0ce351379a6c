//! A conflict is worked out from the current facts: it is open while a pair of them conflicts and no reviewer has
//! accepted that pair. Its item names one such pair, so most changes to the record need not look for another.

use std::collections::BTreeSet;
use std::sync::Arc;

use chartgate_core::{
    Candidate, Conflict, Exposure, Fact, FactId, Interval, Kind, Party, Support, Verdict, conflicts_of,
};
use chartgate_store::{EntryId, Scope, Tag};

use super::{Item, ItemState, OpenedConflict, Subject};
use crate::recall::Ordered;
use crate::storage::{Event, Index, Record, Space, Span, Stored};
use crate::work::Work;
use crate::{Result, chart};

/// How many of a pair's decisions, or of one drug's orders, are compared. Looking no further can only open a conflict,
/// or leave one open for longer.
const COMPARED_MAX: usize = 16;

impl Index<'_> {
    pub fn conflict(&mut self, conflict: &Conflict) -> Result<Tag> {
        let parties = serde_json::to_vec(&conflict.parties).unwrap_or_default();
        self.key(Space::Conflicts, &[conflict.finding.code.as_bytes(), &parties])
    }

    pub fn party(&mut self, party: &Party) -> Result<Tag> {
        self.key(Space::ConflictParties, &[&serde_json::to_vec(party).unwrap_or_default()])
    }

    pub fn decided_party(&mut self, party: &Party) -> Result<Tag> {
        Ok(Tag { space: Space::DecidedConflicts as u8, ..self.party(party)? })
    }

    /// The latest conflicts that involve a fact, and on which a decision stands.
    pub fn decided_conflicts(&mut self, fact: &Fact) -> Result<Vec<Stored<Item>>> {
        let mut entries = Vec::new();
        for party in fact.parties() {
            let rows = Span::of(self.decided_party(&party)?).last(self.view, COMPARED_MAX)?;
            entries.extend(rows.into_iter().map(|(_, entry)| entry));
        }
        entries.sort_unstable();
        entries.dedup();
        let mut items = Item::at_each(self.view, entries)?;
        items.retain(|item| item.record.conflict().is_some_and(|opened| opened.conflict.touches(fact)));
        Ok(items)
    }

    /// The entries of the current orders or allergies on one side of a conflict, those that end last first.
    pub fn members(&mut self, party: &Party, during: Interval) -> Result<Vec<EntryId>> {
        let rows = match party {
            Party::Fact(_) => Vec::new(),
            Party::Allergy(series) => self.series(Kind::Allergy, series)?.last(self.view, usize::MAX)?,
            Party::Drug(key) => {
                let probe = self.exposure(&Exposure::Drug(key.clone(), during))?;
                let start = |tag: Tag| tag.item % (1 << 32);
                let later = Span::between(Tag { item: start(probe) << 32, ..probe }, Tag { item: u64::MAX, ..probe });
                let mut rows = later.last(self.view, usize::MAX)?;
                rows.retain(|(tag, _)| start(*tag) <= probe.item >> 32);
                rows
            }
        };
        Ok(rows.into_iter().map(|(_, entry)| entry).collect())
    }
}

impl Work<'_> {
    /// Brings the conflicts in line with a fact's new version.
    pub fn update_conflicts(&mut self, scope: Scope, old: &Fact, new: &Fact, cause: &Event) -> Result<()> {
        let says_the_same = old.meaning() == new.meaning()
            && (new.write().kind() == Kind::Lab || old.primary().entry == new.primary().entry);
        if old.is_current() == new.is_current() && (says_the_same || !new.is_current()) {
            return Ok(());
        }
        if old.is_current() {
            self.leave_conflicts(scope, old, new, cause)?;
        }
        if new.is_current() {
            self.open_conflicts_of(scope, new, Some(old).filter(|old| old.is_current()), cause)?;
        }
        Ok(())
    }

    /// Queues a conflict, once for each pair of drugs however many orders are behind it.
    pub fn open_conflict(&mut self, scope: Scope, conflict: Conflict, fact: &Fact, cause: &Event) -> Result<EntryId> {
        let Some((known, mut opened)) = self.open_item(scope, &conflict)? else {
            let event = Event { about: Some(fact.id()), ..cause.then("conflict") }.regarding(&conflict.finding.message);
            let (patient, findings) = (fact.write().patient.clone(), vec![conflict.finding.clone()]);
            let subject = Subject::Conflict(OpenedConflict { fact: fact.id(), conflict });
            let item = Item::new(self.txn.next_id()?, patient, self.now, findings, subject, ItemState::Open);
            return self.insert(scope, &event, &item, &[]);
        };
        if !opened.conflict.during.contains(conflict.during) {
            opened.conflict.during = opened.conflict.during.hull(conflict.during);
            let item = Item { subject: Subject::Conflict(opened), ..known.record.clone() };
            self.update(&known, &cause.then("update-conflict"), &item)?;
        }
        Ok(known.id)
    }

    /// Whether a reviewer has kept both sides of this. That covers the courses that they saw, so a new order or version
    /// is covered only within the time of one that already had this conflict. `earlier` is the version before it.
    pub fn is_accepted(
        &mut self,
        scope: Scope,
        conflict: &Conflict,
        fact: &Fact,
        earlier: Option<&Fact>,
    ) -> Result<bool> {
        let tag = self.index(scope).conflict(conflict)?;
        let latest = Span::of(tag).last(self.txn, COMPARED_MAX)?.into_iter().map(|(_, entry)| entry);
        let is_kept = |item: &Stored<Item>| {
            matches!(item.record.state, ItemState::Decided { verdict: Verdict::Admit, .. })
                && item.record.conflict().is_some_and(|kept| kept.conflict.during.overlap(conflict.during).is_some())
        };
        if !Item::at_each(self.txn, latest)?.iter().any(is_kept) || self.open_item(scope, conflict)?.is_some() {
            return Ok(false);
        }
        let party = match conflict.party_of(fact) {
            None | Some(Party::Fact(_)) => return Ok(true),
            Some(party) => party,
        };
        let others = self.index(scope).members(&party, conflict.during)?;
        let others = Fact::at_each(self.txn, others.into_iter().take(COMPARED_MAX))?;
        for other in earlier.into_iter().chain(others.iter().filter(|it| it.id != fact.id()).map(|it| &it.record)) {
            let covers = |theirs: &Conflict| theirs.is_same_pair(conflict) && theirs.during.contains(conflict.during);
            if self.conflicts_now(scope, other)?.iter().any(covers) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Opens again the conflicts that a recalled reviewer had accepted.
    pub fn reopen_accepted(&mut self, scope: Scope, recall: &Ordered, cause: &Event) -> Result<()> {
        let entries = BTreeSet::from_iter(Space::DecidedConflicts.all(scope).entries(self.txn)?);
        for item in Item::at_each(self.txn, entries)? {
            if let ItemState::Decided { verdict: Verdict::Admit, by, at, .. } = &item.record.state
                && recall.has_covered_decision(by, *at)
                && let Some(opened) = item.record.conflict()
            {
                let event = Event { about: Some(item.id), ..cause.then("reopen") }.regarding(item.record.describe());
                self.undo_conflict(&item, opened, None, &event)?;
            }
        }
        Ok(())
    }

    /// Names another pair in an open item, or ends it if there is none.
    pub fn refresh_conflict(&mut self, item: &Stored<Item>, cause: &Event) -> Result<()> {
        let Some(opened) = item.record.conflict() else { return Ok(()) };
        let event =
            |action| Event { about: Some(item.id), ..cause.then(action) }.regarding(&opened.conflict.finding.message);
        match self.remaining(item.scope, opened)? {
            Some(left) if left == *opened => return Ok(()),
            Some(left) => {
                let (findings, subject) = (vec![left.conflict.finding.clone()], Subject::Conflict(left));
                self.update(item, &event("update-conflict"), &Item { findings, subject, ..item.record.clone() })?
            }
            None => {
                self.update(item, &event("end-conflict"), &Item { state: ItemState::Moot, ..item.record.clone() })?
            }
        };
        Ok(())
    }

    /// What is left of a conflict among the current facts.
    pub(super) fn remaining(&mut self, scope: Scope, opened: &OpenedConflict) -> Result<Option<OpenedConflict>> {
        let conflict = &opened.conflict;
        // Of a drug and an allergy, only the drug finds a course that has ended.
        let side = conflict.parties.iter().find(|party| matches!(party, Party::Drug(_)));
        let Some(side) = side.or(conflict.parties.first()).filter(|party| !matches!(party, Party::Fact(_))) else {
            for id in conflict.parties.iter().filter_map(fact_of) {
                if self.current_fact(scope, id)?.is_none() {
                    return Ok(None);
                }
            }
            return Ok(Some(opened.clone()));
        };
        let mut left = None::<OpenedConflict>;
        for (at, entry) in self.index(scope).members(side, conflict.during)?.into_iter().enumerate() {
            if let Some(left) = left.as_mut().filter(|_| at >= COMPARED_MAX) {
                left.conflict.during = conflict.during;
                break;
            }
            let Some(member) = Fact::at(self.txn, entry)? else { continue };
            for found in self.conflicts_now(scope, &member.record)?.into_iter().filter(|it| it.is_same_pair(conflict)) {
                let Some(during) = found.during.overlap(conflict.during) else { continue };
                let left =
                    left.get_or_insert(OpenedConflict { fact: member.id, conflict: Conflict { during, ..found } });
                left.conflict.during = left.conflict.during.hull(during);
            }
        }
        // A rejection that names no fact withdraws `fact`, so that stays on the side that opened the conflict.
        let opener = Fact::get_in(self.txn, scope, opened.fact)?.and_then(|fact| conflict.party_of(&fact.record));
        if let Some(left) = left.as_mut().filter(|_| opener.as_ref() != Some(side))
            && let Some(against) = &mut left.conflict.against
        {
            std::mem::swap(&mut left.fact, against);
        }
        Ok(left)
    }

    pub(super) fn open_item(
        &mut self,
        scope: Scope,
        conflict: &Conflict,
    ) -> Result<Option<(Stored<Item>, OpenedConflict)>> {
        let open = self.open_items(scope, conflict.parties.get(..1).unwrap_or_default())?;
        Ok(open.into_iter().find_map(|item| {
            let opened = item.record.conflict().filter(|opened| opened.conflict.is_same_pair(conflict))?.clone();
            Some((item, opened))
        }))
    }

    pub fn current_fact(&mut self, scope: Scope, id: FactId) -> Result<Option<Fact>> {
        Ok(Fact::get_in(self.txn, scope, id)?.map(|found| found.record).filter(Fact::is_current))
    }

    fn leave_conflicts(&mut self, scope: Scope, old: &Fact, new: &Fact, cause: &Event) -> Result<()> {
        let mut items = self.open_items(scope, &old.parties())?;
        items.retain(|item| item.record.conflict().is_some_and(|opened| opened.pair().any(|id| id == old.id())));
        for item in &items {
            self.refresh_conflict(item, cause)?;
        }
        if old.write().kind() != Kind::Lab || new.is_current() {
            return Ok(());
        }
        // A write is compared with only a few results, so its rival may still differ from a third.
        items.extend(self.index(scope).decided_conflicts(old)?);
        let rivals = items.iter().filter_map(|item| item.record.conflict()).flat_map(OpenedConflict::pair);
        for id in rivals.filter(|id| *id != old.id()) {
            if let Some(rival) = self.current_fact(scope, id)? {
                self.open_conflicts_of(scope, &rival, None, cause)?;
            }
        }
        Ok(())
    }

    fn open_conflicts_of(&mut self, scope: Scope, fact: &Fact, earlier: Option<&Fact>, cause: &Event) -> Result<()> {
        for conflict in self.conflicts_now(scope, fact)? {
            if !self.is_accepted(scope, &conflict, fact, earlier)? {
                self.open_conflict(scope, conflict, fact, cause)?;
            }
        }
        Ok(())
    }

    fn conflicts_now(&mut self, scope: Scope, fact: &Fact) -> Result<Vec<Conflict>> {
        let (profile, settings) = (self.profile(scope)?, Arc::clone(&self.settings));
        let context = settings.context(self.now);
        let candidate = Candidate::carried(Support { entry: fact.id(), ..fact.primary().clone() });
        let mut chart = chart::load(&mut self.index(scope), &candidate, profile.record.zoned, context)?;
        chart.counterparts.retain(|other| other.id() != fact.id());
        Ok(conflicts_of(&candidate, &profile.record.patient, &chart, context))
    }

    fn open_items(&mut self, scope: Scope, parties: &[Party]) -> Result<Vec<Stored<Item>>> {
        let mut entries = Vec::new();
        for party in parties {
            let tag = self.index(scope).party(party)?;
            entries.extend(self.txn.tagged(tag)?);
        }
        entries.sort_unstable();
        entries.dedup();
        Item::at_each(self.txn, entries)
    }
}

fn fact_of(party: &Party) -> Option<FactId> {
    if let Party::Fact(id) = party { Some(*id) } else { None }
}
