//! One transaction, with the state that it may take from earlier ones.

use std::sync::Arc;

use chartgate_core::{Caller, Context, Policy};
use chartgate_store::{Scope, Txn, View};
use jiff::Timestamp;

use crate::allowance::Meter;
use crate::cache::{Cache, Known};
use crate::settings::Settings;
use crate::storage::{Event, Index};
use crate::{Error, Gateway, Result, tenant};

pub(crate) const NO_PATIENTS: &[&str] = &[];

/// A write transaction. Everything that changes the store is a method on it.
pub(crate) struct Work<'a> {
    pub txn: &'a mut Txn,
    meter: Meter<'a>,
    pub cache: &'a Arc<Cache>,
    /// It joins the cache after the commit.
    pub learned: Known,
    pub settings: Arc<Settings>,
    pub now: Timestamp,
    is_clock_behind: bool,
}

/// Carries a rehearsal's result out of its transaction, which rolls back.
enum Rollback<T> {
    Done(T),
    Failed(Error),
}

impl Gateway {
    /// Runs `job` for a caller whose credential still holds, and returns once its changes are on disk.
    pub(crate) fn write<T>(&self, caller: &Caller, mut job: impl FnMut(&mut Work<'_>) -> Result<T>) -> Result<T> {
        self.transact(NO_PATIENTS, |work| {
            work.confirm(caller)?;
            job(work)
        })
    }

    /// As [`Self::write`], and with `commit` false, tells what would happen and keeps nothing.
    pub(crate) fn write_if<T>(
        &self,
        commit: bool,
        caller: &Caller,
        mut job: impl FnMut(&mut Work<'_>) -> Result<T>,
    ) -> Result<T> {
        if commit {
            return self.write(caller, job);
        }
        let rehearsed = self.transact(NO_PATIENTS, |work| {
            Err::<T, _>(work.confirm(caller).and_then(|()| job(work)).map_or_else(Rollback::Failed, Rollback::Done))
        });
        match rehearsed {
            Ok(result) | Err(Rollback::Done(result)) => Ok(result),
            Err(Rollback::Failed(error)) => Err(error),
        }
    }

    /// Runs `job` on a snapshot, for a caller whose credential still holds.
    pub(crate) fn read<T>(&self, caller: &Caller, job: impl FnOnce(&mut View, &Policy) -> Result<T>) -> Result<T> {
        self.store.read(|view| {
            let cache = self.cache(view);
            tenant::confine(view, &cache, caller);
            cache.confirm(view, caller, self.now())?;
            let settings = self.settings(view)?;
            job(view, &settings.policy)
        })
    }

    /// For any callers, each of whom `job` confirms. These patients are locked together, in order.
    pub(crate) fn transact<T, E: From<Error> + From<chartgate_store::StoreError>>(
        &self,
        patients: &[impl AsRef<str>],
        mut job: impl FnMut(&mut Work<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        // An unknown patient may need the system's lock, which comes before theirs.
        let lock_first = self.latest_cache().scopes_of(patients).into_iter().collect::<Option<_>>();
        let (result, cache, learned, charges) = self.store.write_to(lock_first.unwrap_or_default(), |txn| {
            let cache = self.cache(txn);
            cache.lock_patients(txn, patients)?;
            let settings = self.settings(txn)?;
            let clock = txn.now();
            let (now, is_clock_behind) = (crate::clock::timestamp(clock), clock.is_clock_behind);
            let meter = Meter::new(&self.usage, &self.store);
            let mut work =
                Work { txn, meter, cache: &cache, learned: Known::default(), settings, now, is_clock_behind };
            let result = job(&mut work)?;
            let (learned, charges) = (work.learned, work.meter.finish(work.txn.written_bytes()));
            Ok::<_, E>((result, cache, learned, charges))
        })?;
        cache.learn(learned);
        self.usage.add(charges);
        Ok(result)
    }
}

impl Work<'_> {
    pub fn index(&mut self, scope: Scope) -> Index<'_> {
        Index::new(self.txn, scope)
    }

    pub fn event(&self, action: &'static str, caller: &Caller) -> Event {
        Event { clock_behind: self.is_clock_behind, ..Event::new(action, caller, &self.settings.policy) }
    }

    /// From here on, the transaction is confined to this caller's tenant, and counts against their allowance.
    pub fn confirm(&mut self, caller: &Caller) -> Result<()> {
        tenant::confine(self.txn, self.cache, caller);
        self.cache.confirm(self.txn, caller, self.now)?;
        self.meter.charge_to(caller, &self.settings.policy.allowance, self.txn.written_bytes())
    }
}

impl Settings {
    pub(crate) fn context(&self, now: Timestamp) -> Context<'_> {
        Context {
            policy: &self.policy,
            release: self.drugs.as_deref(),
            mappings: &self.mappings,
            store_id: &self.store_id,
            now,
        }
    }
}

impl<T> From<Error> for Rollback<T> {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<T> From<chartgate_store::StoreError> for Rollback<T> {
    fn from(error: chartgate_store::StoreError) -> Self {
        Self::Failed(error.into())
    }
}
