//! After a migration, results that were stored under a printed name or a bare code join their test's series,
//! and earlier erasures reach what merges had copied.

use std::sync::Arc;

use chartgate_core::{Caller, Fact, Kind, Role};

use crate::storage::{Record, Space};
use crate::{Gateway, Result};

impl Gateway {
    /// If it is cut short, the next program to open the store goes on. Facts that keep their series are left alone.
    pub(crate) fn upgraded(self) -> Result<Self> {
        if !self.store.is_unsettled() {
            return Ok(self);
        }
        let caller = Caller::new("upgrade", Role::Operator);
        self.for_each_patient(&caller, true, |work, scope| {
            let (settings, event) = (Arc::clone(&work.settings), work.event("reinterpret", &caller));
            for entry in Space::of(Kind::Lab).all(scope).entries(work.txn)? {
                let Some(fact) = Fact::at(work.txn, entry)?.map(|found| found.record) else { continue };
                let revision = fact.reinterpreted(settings.context(work.now));
                if let Some(revision) = revision.filter(|next| next.fact().meaning().series != fact.meaning().series) {
                    work.revise(scope, &event, &revision, &[])?;
                }
            }
            Ok(())
        })?;
        self.write(&caller, |work| work.finish_erasures(&caller))?;
        self.store.settle()?;
        Ok(self)
    }
}
