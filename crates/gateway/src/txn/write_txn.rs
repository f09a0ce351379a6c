//! A write transaction.

use std::sync::Arc;

use chartgate_core::{Caller, Context};
use chartgate_store::{Scope, Txn};
use jiff::Timestamp;

use super::allowance::Meter;
use super::cache::{Cache, Known};
use super::fence::confine;
use crate::Result;
use crate::records::ActiveSettings;
use crate::storage::{AuditAction, Event, Index};

/// A write transaction. Everything that changes the store is a method on it.
pub(crate) struct WriteTxn<'a> {
    pub store: &'a mut Txn,
    pub meter: Meter<'a>,
    pub cache: &'a Arc<Cache>,
    /// It joins the cache after the commit.
    pub learned: Known,
    pub settings: Arc<ActiveSettings>,
    pub now: Timestamp,
    pub is_clock_behind: bool,
}

impl WriteTxn<'_> {
    pub fn index(&mut self, scope: Scope) -> Index<'_> {
        Index::new(self.store, scope)
    }

    /// What the checks are told of the settings and the time.
    pub fn context(&self) -> Context<'_> {
        self.settings.context(self.now)
    }

    pub fn event(&self, action: AuditAction, caller: &Caller) -> Event {
        Event { clock_behind: self.is_clock_behind, ..Event::new(action, caller, &self.settings.policy) }
    }

    /// From here on, the transaction is confined to this caller's tenant, and counts against their allowance.
    pub fn confirm(&mut self, caller: &Caller) -> Result<()> {
        confine(self.store, self.cache, caller);
        self.cache.confirm(self.store, caller, self.now)?;
        self.meter.charge_to(caller, &self.settings.policy.allowance, self.store.written_bytes())
    }
}
