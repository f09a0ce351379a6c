//! Index tags for conflicts and their parties. A party is one side of a conflict: a fact, a drug or an allergy.

use chartgate_core::{Conflict, ExposureKey, Fact, FactId, Interval, Kind, Party};
use chartgate_store::{EntryId, Tag};

use crate::Result;
use crate::storage::{Index, Record, Space, Span};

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

    /// The entries of the current orders or allergies on one side of a conflict, those that end last first.
    pub fn members(&mut self, party: &Party, during: Interval) -> Result<Vec<EntryId>> {
        let rows = match party {
            Party::Fact(_) => Vec::new(),
            Party::Allergy(series) => self.series(Kind::Allergy, series)?.last(self.view, usize::MAX)?,
            Party::Drug(key) => {
                let probe = self.exposure(&ExposureKey::Drug(key.clone(), during))?;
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

/// The facts that carry a conflict while it is open, and so must be sent again when it opens or ends.
pub(super) fn facts_in_conflict(index: &mut Index<'_>, conflict: &Conflict) -> Result<Vec<FactId>> {
    let mut facts = Vec::new();
    for party in &conflict.parties {
        let members = index.members(party, conflict.during)?;
        let members = Fact::at_each(index.view, members)?.into_iter().filter(|it| conflict.touches(&it.record));
        facts.extend(members.map(|member| member.id));
        if let Party::Fact(id) = party {
            facts.extend(Fact::get_in(index.view, index.scope, *id)?.map(|found| found.id));
        }
    }
    Ok(facts)
}
