//! Undoing a source, a document or an extractor that went bad.
//!
//! What to change is worked out on a snapshot, and that alone is a preview. It is then done in short transactions, none
//! of which changes anything if it is repeated.

mod apply;
mod decisions;
mod orders;
mod outcome;
mod plan;

use chartgate_core::{Caller, DocumentId, Permission, Purpose, Role};
use jiff::Timestamp;

pub(crate) use apply::recall_in_record;
pub use outcome::{RecallCounts, RecallEffect, RecallOutcome, RecalledFact};

use self::orders::without_credential;
use self::plan::Sweep;
use super::Removals;
use crate::access::{fetch, require};
use crate::records::{Filing, Recall};
use crate::storage::{FETCHED_TOGETHER, Record, event_of};
use crate::txn::WriteTxn;
use crate::{Entity, Result};

impl Removals<'_> {
    /// It reaches no further than the caller's namespace. With `commit` false, it only tells what would happen. If it
    /// is cut short, running it again finishes it.
    pub fn recall(&self, caller: &Caller, recall: &Recall, commit: bool) -> Result<RecallOutcome> {
        let mut recalled = if let Recall::Document(id) = recall {
            require(caller, if caller.role == Role::Admin { Permission::Manage } else { Permission::Review })?;
            self.recall_document(caller, *id, commit)?
        } else {
            require(caller, Permission::Manage)?;
            let mut recall = recall.clone();
            if let Recall::Source { since: Some(since), .. } = &mut recall {
                *since = self.earliest_time_after(*since)?;
            }
            self.order_recall(caller, &recall, commit)?
        };
        if !self.backend.policy()?.grants(caller.role, Purpose::Display) {
            recalled.facts.clear();
        }
        let shown = recalled.facts.chunk_by(|a, b| a.scope == b.scope).flat_map(|facts| facts.chunks(FETCHED_TOGETHER));
        let log = |txn: &mut WriteTxn<'_>, shown: &&[RecalledFact]| {
            txn.log_facts(caller, shown[0].scope, Purpose::Display, shown.iter().map(|one| one.fact).collect())
        };
        self.backend.in_steps(&without_credential(caller), &Vec::from_iter(shown), |_, _| Ok(()), log)?;
        Ok(recalled)
    }

    fn recall_document(&self, caller: &Caller, id: DocumentId, commit: bool) -> Result<RecallOutcome> {
        let copies = self.backend.read(caller, |view, _| {
            let number = Filing::number(view, id)?;
            let filing = fetch::<Filing>(view, caller, number, Entity::Document)?;
            // A fact that could not move with the document still cites it under its earlier number.
            let earlier = filing.record.moved_from.map(|id| Filing::get(view, id.0)).transpose()?.flatten();
            Ok(Vec::from_iter([filing].into_iter().chain(earlier).map(|copy| (copy.scope, DocumentId(copy.id)))))
        })?;
        let mut recalled = RecallOutcome::default();
        for (scope, id) in copies {
            self.sweep(caller, Sweep { recall: &Recall::Document(id), until: None }, &[scope], commit, &mut recalled)?;
        }
        recalled.documents.truncate(1);
        Ok(recalled)
    }

    /// The earliest time that an entry can carry if it was truly made after `since`. It is earlier only if the clock
    /// was behind just then.
    fn earliest_time_after(&self, since: Timestamp) -> Result<Timestamp> {
        self.backend.store.read(|view| {
            let (mut earliest, mut before) = (since, 0);
            loop {
                let page = view.entries(before, FETCHED_TOGETHER, true)?;
                let Some(last) = page.last() else { return Ok(earliest) };
                before = last.id;
                for entry in page.iter().filter(|entry| entry.at_micros < since.as_microsecond()) {
                    match event_of(entry)? {
                        Some(event) if !event.clock_behind => return Ok(earliest),
                        Some(_) => {
                            earliest = earliest.min(Timestamp::from_microsecond(entry.at_micros).unwrap_or(since))
                        }
                        None => {}
                    }
                }
            }
        })
    }
}
