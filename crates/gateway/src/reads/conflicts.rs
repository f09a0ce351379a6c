//! The open conflicts that travel with a fact. They are found when it is read, so closing one changes no fact.

use chartgate_core::{Fact, FactView, OpenConflict};

use crate::Result;
use crate::review::{Item, Subject};
use crate::storage::{Index, Record, Space, Span};

/// Remembers whether a patient has any, since most have none.
pub(crate) struct Conflicts {
    any: bool,
}

impl Conflicts {
    pub fn of(index: &mut Index<'_>) -> Result<Self> {
        Ok(Self { any: !Space::ConflictParties.all(index.scope).first(index.view, 1)?.is_empty() })
    }

    pub fn view(&self, index: &mut Index<'_>, fact: Fact) -> Result<FactView> {
        let open = if self.any { Self::touching(index, &fact)? } else { Vec::new() };
        Ok(FactView::new(fact, open).as_of(jiff::Timestamp::now()))
    }

    pub fn touching(index: &mut Index<'_>, fact: &Fact) -> Result<Vec<OpenConflict>> {
        let mut open = Vec::new();
        for party in fact.parties().into_iter().filter(|_| fact.is_current()) {
            let span = Span::of(index.party(&party)?);
            for item in Item::within(index.view, span)? {
                if let Subject::Conflict(opened) = item.record.subject
                    && opened.conflict.touches(fact)
                {
                    let finding = opened.conflict.finding;
                    open.push(OpenConflict {
                        entry: item.id,
                        code: finding.code.into_owned(),
                        message: finding.message,
                    });
                }
            }
        }
        open.sort_by_key(|conflict| conflict.entry);
        open.dedup();
        Ok(open)
    }
}

pub(crate) fn view_of(index: &mut Index<'_>, fact: Fact) -> Result<FactView> {
    let open = Conflicts::touching(index, &fact)?;
    Ok(FactView::new(fact, open).as_of(jiff::Timestamp::now()))
}
