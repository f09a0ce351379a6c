//! What became of each source's held writes. An item's outcome is packed into an index tag, so counting reads no item.

use chartgate_core::{Caller, Permission};
use chartgate_store::{EntryId, Scope, Tag};
use serde::Serialize;

use super::Reviews;
use crate::access::require;
use crate::records::{HeldWrite, HoldOutcome, Item, MINUTE_BITS, OUTCOME_BITS};
use crate::storage::{Record, Space};
use crate::{Forbidden, Result};

/// The figures cover this many of a source's latest holds.
pub const HOLDS_COUNTED_MAX: usize = 200;

/// What became of one source's latest held writes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SourceStatistics {
    /// The source, with its model if it names one.
    pub source: String,
    /// How many are counted.
    pub held: usize,
    /// Not decided yet.
    pub waiting: usize,
    /// Admitted as they were.
    pub approved: usize,
    /// Admitted with other values.
    pub corrected: usize,
    /// Admitted against the page, with a reason.
    pub overridden: usize,
    /// Turned down.
    pub rejected: usize,
    /// Closed without a decision: its row was admitted, or its document was settled.
    pub lapsed: usize,
    /// From being held to being decided.
    pub median_minutes: Option<u64>,
}

impl Reviews<'_> {
    /// The sources with the most holds come first.
    pub fn source_statistics(&self, caller: &Caller) -> Result<Vec<SourceStatistics>> {
        require(caller, Permission::Audit)?;
        if !caller.is_unconfined() {
            return Err(Forbidden::BoundStatistics.into());
        }
        self.backend.read(caller, |view, _| {
            let mut all = Vec::new();
            for group in Space::Outcomes.all(Scope::SYSTEM).groups(view)? {
                let rows = Space::Outcomes.group(Scope::SYSTEM, group).last(view, HOLDS_COUNTED_MAX)?;
                let latest = rows.iter().find_map(|(_, entry)| Item::at(view, *entry).transpose()).transpose()?;
                let source = latest.as_ref().and_then(|item| item.record.held()).map(HeldWrite::source);
                all.extend(source.map(|source| SourceStatistics::of(source, &rows)));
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
