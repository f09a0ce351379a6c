//! Opening conflicts: once for each pair, however many orders are behind it.

use std::sync::Arc;

use chartgate_core::{Candidate, Conflict, Fact, Party, conflicts_of};
use chartgate_store::{Scope, Tag};

use super::{Item, ItemState, OpenedConflict, Subject};
use crate::storage::{Event, Index, Record, Space, Stored};
use crate::work::Work;
use crate::{Result, chart};

impl Index<'_> {
    pub fn conflict(&mut self, conflict: &Conflict) -> Result<Tag> {
        let parties = serde_json::to_vec(&conflict.parties).unwrap_or_default();
        self.key(Space::Conflicts, &[conflict.finding.code.as_bytes(), &parties])
    }

    pub fn party(&mut self, party: &Party) -> Result<Tag> {
        self.key(Space::ConflictParties, &[&serde_json::to_vec(party).unwrap_or_default()])
    }
}

impl Work<'_> {
    pub fn open_conflict(&mut self, scope: Scope, conflict: Conflict, fact: &Fact, cause: &Event) -> Result<()> {
        let event = cause.then("conflict");
        match self.covering(scope, &conflict)? {
            Some(known) => {
                let mut item = known.record.clone();
                if let Subject::Conflict(opened) = &mut item.subject
                    && known.record.is_open()
                    && opened.conflict.during.hull(conflict.during) != opened.conflict.during
                {
                    opened.conflict.during = opened.conflict.during.hull(conflict.during);
                    self.update(&known, &event, &item)?;
                }
            }
            None => {
                let (patient, findings) = (fact.write().patient.clone(), vec![conflict.finding.clone()]);
                let subject = Subject::Conflict(OpenedConflict { fact: fact.id(), conflict });
                let item = Item::new(self.txn.next_id()?, patient, self.now, findings, subject, ItemState::Open);
                self.insert(scope, &event, &item, &[])?;
            }
        }
        Ok(())
    }

    /// Opens the conflicts that a stored fact has under a new vocabulary or mapping.
    pub fn open_conflicts_of(&mut self, scope: Scope, fact: &Fact, cause: &Event) -> Result<()> {
        let (profile, settings) = (self.profile(scope)?, Arc::clone(&self.settings));
        let context = settings.context(self.now);
        let candidate = Candidate::carried(chartgate_core::Support { entry: fact.id(), ..fact.primary().clone() });
        let mut chart = chart::load(&mut self.index(scope), &candidate, profile.record.zoned, context)?;
        chart.counterparts.retain(|other| other.id() != fact.id());
        let conflicts = conflicts_of(&candidate, &profile.record.patient, &chart, context);
        conflicts.into_iter().try_for_each(|conflict| self.open_conflict(scope, conflict, fact, cause))
    }

    pub fn any_would_be_open(&mut self, scope: Scope, conflicts: &[Conflict]) -> Result<bool> {
        for conflict in conflicts {
            if self.covering(scope, conflict)?.is_none_or(|known| known.record.is_open()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The item that answers for a conflict: the open one, or one that a reviewer accepted for an overlapping time.
    fn covering(&mut self, scope: Scope, conflict: &Conflict) -> Result<Option<Stored<Item>>> {
        let tag = self.index(scope).conflict(conflict)?;
        let latest = self.txn.tagged(tag)?.pop();
        Ok(Item::at_each(self.txn, latest)?.pop().filter(|known| match (&known.record.state, &known.record.subject) {
            (ItemState::Open, _) => true,
            (ItemState::Decided { verdict: chartgate_core::Verdict::Admit, .. }, Subject::Conflict(opened)) => {
                opened.conflict.during.overlap(conflict.during).is_some()
            }
            _ => false,
        }))
    }
}
