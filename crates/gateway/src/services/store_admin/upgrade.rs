//! The last steps of a migration, which need to understand entries.
//!
//! Results stored under a printed name or a bare code join their test's series, and earlier erasures reach the copies
//! that merges had made.

use std::sync::Arc;

use chartgate_core::{Caller, Fact, Kind, Role};

use super::StoreAdmin;
use crate::Result;
use crate::pipeline::revise;
use crate::services::removals::finish_erasures;
use crate::storage::{AuditAction, Record, Space};

impl StoreAdmin<'_> {
    /// If it is cut short, the next program to open the store goes on. Facts that keep their series are left alone.
    pub(crate) fn finish_upgrade(&self) -> Result<()> {
        if !self.backend.store.is_unsettled() {
            return Ok(());
        }
        let caller = Caller::new("upgrade", Role::Operator);
        self.backend.for_each_patient(&caller, |txn, scope| {
            let (settings, event) = (Arc::clone(&txn.settings), txn.event(AuditAction::Reinterpret, &caller));
            for entry in Space::of(Kind::Lab).all(scope).entries(txn.store)? {
                let Some(fact) = Fact::at(txn.store, entry)?.map(|found| found.record) else { continue };
                let revision = fact.reinterpreted(settings.context(txn.now));
                if let Some(revision) = revision.filter(|next| next.fact().meaning().series != fact.meaning().series) {
                    revise(txn, scope, &event, &revision)?;
                }
            }
            Ok(())
        })?;
        self.backend.write(&caller, |txn| finish_erasures(txn, &caller))?;
        Ok(self.backend.store.settle()?)
    }
}
