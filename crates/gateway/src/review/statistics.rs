//! What became of each source's held writes. An item's outcome is packed into an index tag, so counting reads no item.

use chartgate_core::{Caller, Permission, Verdict};
use chartgate_store::{EntryId, Scope, Tag};
use serde::Serialize;

use super::{HeldWrite, Item, ItemState, Proposer};
use crate::access::{require, sees_everyone};
use crate::storage::{Index, Record, Space};
use crate::{Error, Gateway, Result};

/// The figures cover this many of a source's latest holds.
pub const HOLDS_COUNTED_MAX: usize = 200;
/// A tag's item is the entry, then the outcome, then the minutes to decide, which is room for four years.
const MINUTE_BITS: u32 = 21;
const OUTCOME_BITS: u32 = 3;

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

#[derive(Clone, Copy)]
enum Outcome {
    Waiting,
    Lapsed,
    Approved,
    Corrected,
    Overridden,
    Rejected,
}

impl Gateway {
    /// The sources with the most holds come first.
    pub fn source_statistics(&self, caller: &Caller) -> Result<Vec<SourceStatistics>> {
        require(caller, Permission::Audit)?;
        if !sees_everyone(caller) {
            return Err(Error::forbidden(
                "the figures cover every patient, and this credential does not reach them all",
            ));
        }
        self.read(caller, |view, _| {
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
        let count = |wanted: Outcome| rows.iter().filter(|(tag, _)| outcome(tag) == wanted as u64).count();
        let decided = rows.iter().filter(|(tag, _)| outcome(tag) >= Outcome::Approved as u64);
        let mut minutes: Vec<_> = decided.map(|(tag, _)| tag.item % (1 << MINUTE_BITS)).collect();
        minutes.sort_unstable();
        Self {
            source,
            held: rows.len(),
            waiting: count(Outcome::Waiting),
            approved: count(Outcome::Approved),
            corrected: count(Outcome::Corrected),
            overridden: count(Outcome::Overridden),
            rejected: count(Outcome::Rejected),
            lapsed: count(Outcome::Lapsed),
            median_minutes: minutes.get(minutes.len() / 2).copied(),
        }
    }
}

impl HeldWrite {
    /// Who proposed it, with the model if it names one.
    pub fn source(&self) -> String {
        match (self.proposer, &self.write.extractor) {
            (Proposer::Reader, _) => "built-in reader".into(),
            (_, Some(extractor)) => format!("{} ({})", self.sender.source, extractor.name),
            (_, None) => self.sender.source.clone(),
        }
    }
}

impl Item {
    pub(super) fn outcome_tag(&self, held: &HeldWrite, id: EntryId, index: &mut Index<'_>) -> Result<Tag> {
        let (outcome, at) = match self.state {
            ItemState::Open => (Outcome::Waiting, self.at),
            ItemState::Moot | ItemState::Rechecked { .. } => (Outcome::Lapsed, self.at),
            ItemState::Decided { verdict: Verdict::Reject, at, .. } => (Outcome::Rejected, at),
            ItemState::Decided { overridden: true, at, .. } => (Outcome::Overridden, at),
            ItemState::Decided { corrected: true, at, .. } => (Outcome::Corrected, at),
            ItemState::Decided { at, .. } => (Outcome::Approved, at),
        };
        let minutes = at.duration_since(self.at).as_mins().clamp(0, (1 << MINUTE_BITS) - 1).unsigned_abs();
        let item = (id << OUTCOME_BITS | outcome as u64) << MINUTE_BITS | minutes;
        Ok(Space::Outcomes.tag(Scope::SYSTEM, index.system().hash(&held.source())?[0], item))
    }
}
