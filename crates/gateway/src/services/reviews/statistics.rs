//! What became of each source's held writes. An item's outcome is packed into an index tag, so counting reads no item.

use chartgate_core::{Caller, Permission};
use chartgate_store::{EntryId, Scope, Tag};
use serde::Serialize;

use super::Reviews;
use crate::access::{require, sees_everyone};
use crate::records::{HeldWrite, HoldOutcome, Item, MINUTE_BITS, OUTCOME_BITS};
use crate::storage::{Record, Space};
use crate::{Forbidden, Result};

/// The figures cover this many of a source's latest holds.
pub const HOLDS_COUNTED_MAX: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SourceStatistics {
    pub source: String,
    pub held: usize,
    pub waiting: usize,
    pub approved: usize,
    pub corrected: usize,
    /// Admitted against the page, with a reason.
    pub overridden: usize,
    pub rejected: usize,
    /// Closed without a decision: its row was admitted, or its document was settled.
    pub lapsed: usize,
    pub median_minutes: Option<u64>,
}

impl Reviews<'_> {
    /// The sources with the most holds come first.
    pub fn source_statistics(&self, caller: &Caller) -> Result<Vec<SourceStatistics>> {
        require(caller, Permission::Audit)?;
        if !sees_everyone(caller) {
            return Err(Forbidden::BoundStatistics.into());
        }
        self.backend.read(caller, |view, _| {
            let (mut all, mut rest) = (Vec::new(), Space::Outcomes.all(Scope::SYSTEM));
            while let Some((tag, _)) = rest.first(view, 1)?.pop() {
                let rows = Space::Outcomes.group(Scope::SYSTEM, tag.group).last(view, HOLDS_COUNTED_MAX)?;
                let latest = rows.iter().find_map(|(_, entry)| Item::at(view, *entry).transpose()).transpose()?;
                let source = latest.as_ref().and_then(|item| item.record.held()).map(HeldWrite::source);
                all.extend(source.map(|source| SourceStatistics::of(source, &rows)));
                let Some(group) = tag.group.checked_add(1) else { break };
                rest.from = (Tag { group, item: 0, ..tag }, 0);
            }
            all.sort_by(|a, b| (b.held, &a.source).cmp(&(a.held, &b.source)));
            Ok(all)
        })
    }
}

impl SourceStatistics {
    fn of(source: String, rows: &[(Tag, EntryId)]) -> Self {
        let outcome = |tag: &Tag| (tag.item >> MINUTE_BITS) % (1 << OUTCOME_BITS);
        let count = |wanted: HoldOutcome| rows.iter().filter(|(tag, _)| outcome(tag) == wanted as u64).count();
        let decided = rows.iter().filter(|(tag, _)| outcome(tag) >= HoldOutcome::Approved as u64);
        let mut minutes: Vec<_> = decided.map(|(tag, _)| tag.item % (1 << MINUTE_BITS)).collect();
        minutes.sort_unstable();
        Self {
            source,
            held: rows.len(),
            waiting: count(HoldOutcome::Waiting),
            approved: count(HoldOutcome::Approved),
            corrected: count(HoldOutcome::Corrected),
            overridden: count(HoldOutcome::Overridden),
            rejected: count(HoldOutcome::Rejected),
            lapsed: count(HoldOutcome::Lapsed),
            median_minutes: minutes.get(minutes.len() / 2).copied(),
        }
    }
}
