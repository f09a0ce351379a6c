//! A fact's open conflicts. They are looked up when it is read, so opening or closing one rewrites no fact.

use std::collections::BTreeSet;

use chartgate_core::{Fact, FactView, Finding, OpenConflict};

use super::item::{Item, Subject};
use crate::Result;
use crate::storage::{Index, Record, Space, Span, Stored};

/// How many of a pair's decisions, or of one drug's orders, are compared. Looking no further can only open a conflict,
/// or leave one open for longer.
pub(crate) const COMPARED_MAX: usize = 16;

/// Remembers whether a patient has any, since most have none.
pub(crate) struct Conflicts {
    any: bool,
}

impl Conflicts {
    pub fn of(index: &mut Index<'_>) -> Result<Self> {
        Ok(Self { any: !Space::ConflictParties.all(index.scope).first(index.view, 1)?.is_empty() })
    }

    pub fn view(&self, index: &mut Index<'_>, fact: Fact) -> Result<FactView> {
        if self.any { view_of(index, fact) } else { Ok(FactView::new(fact, Vec::new()).as_of(jiff::Timestamp::now())) }
    }

    pub fn touching(index: &mut Index<'_>, fact: &Fact) -> Result<Vec<OpenConflict>> {
        let mut open = Vec::new();
        for party in fact.parties().into_iter().filter(|_| fact.is_current()) {
            let span = Span::of(index.party(&party)?);
            for item in Item::within(index.view, span)? {
                if let Subject::Conflict(opened) = item.record.subject
                    && opened.conflict.touches(fact)
                {
                    let Finding { code, message, .. } = opened.conflict.finding;
                    open.push(OpenConflict { entry: item.id, code: code.into_owned(), message });
                }
            }
        }
        open.sort_by_key(|conflict| conflict.entry);
        open.dedup();
        Ok(open)
    }
}

impl Index<'_> {
    /// The latest conflicts that involve a fact, and on which a decision stands.
    pub fn decided_conflicts(&mut self, fact: &Fact) -> Result<Vec<Stored<Item>>> {
        let mut entries = BTreeSet::new();
        for party in fact.parties() {
            entries.extend(Span::of(self.decided_party(&party)?).last_entries(self.view, COMPARED_MAX)?);
        }
        let mut items = Item::at_each(self.view, entries)?;
        items.retain(|item| item.record.conflict().is_some_and(|opened| opened.conflict.touches(fact)));
        Ok(items)
    }
}

pub(crate) fn view_of(index: &mut Index<'_>, fact: Fact) -> Result<FactView> {
    let open = Conflicts::touching(index, &fact)?;
    Ok(FactView::new(fact, open).as_of(jiff::Timestamp::now()))
}
