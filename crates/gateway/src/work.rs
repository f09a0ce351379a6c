//! One transaction, with the state that it may take from earlier ones.

use std::sync::{Arc, PoisonError};

use chartgate_core::{Caller, Context, Evidence, Policy};
use chartgate_store::{Scope, Txn, View};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::patients::Profile;
use crate::settings::Settings;
use crate::storage::{Event, Index, Stored};
use crate::{Error, Gateway, Result, credentials};

/// Past this many patients the cache starts again, which bounds its memory at some tens of megabytes.
const PATIENTS_CACHED_MAX: usize = 100_000;

/// A write transaction. Everything that changes the store is a method on it.
pub(crate) struct Work<'a> {
    pub txn: &'a mut Txn,
    pub cache: &'a mut Cache,
    pub settings: Arc<Settings>,
    pub now: Timestamp,
}

/// Only transactions use it, one at a time, and each first checks that no other process has outdated it.
#[derive(Default)]
pub(crate) struct Cache {
    generation: Option<u64>,
    pub settings: Option<Arc<Settings>>,
    pub live_credentials: HashSet<u64>,
    pub scopes: HashMap<String, Scope>,
    /// With the scope's stamp when each was read.
    pub profiles: HashMap<Scope, (u64, Arc<Stored<Profile>>)>,
    /// The latest document to be cited, with the entry of its version: claims come in runs.
    pub evidence: Option<(u64, Arc<Evidence>)>,
}

/// Carries a rehearsal's result out of its transaction, which rolls back.
enum Rollback<T> {
    Done(T),
    Failed(Error),
}

impl Gateway {
    /// Runs `job` for a caller whose credential still holds, and returns once its changes are on disk.
    pub(crate) fn write<T>(&self, caller: &Caller, mut job: impl FnMut(&mut Work<'_>) -> Result<T>) -> Result<T> {
        self.write_group([], |work| {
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
        let rehearsed = self.transact([], |work| {
            Err::<T, _>(work.confirm(caller).and_then(|()| job(work)).map_or_else(Rollback::Failed, Rollback::Done))
        });
        match rehearsed {
            Ok(result) | Err(Rollback::Done(result)) => Ok(result),
            Err(Rollback::Failed(error)) => Err(error),
        }
    }

    /// For several callers, each of whom `job` confirms. The patients that it names are locked together, in order.
    pub(crate) fn write_group<'p, T>(
        &self,
        patients: impl IntoIterator<Item = &'p str> + Clone,
        job: impl FnMut(&mut Work<'_>) -> Result<T>,
    ) -> Result<T> {
        self.transact(patients, job)
    }

    /// Runs `job` on a snapshot, for a caller whose credential still holds.
    pub(crate) fn read<T>(&self, caller: &Caller, job: impl FnOnce(&mut View, &Policy) -> Result<T>) -> Result<T> {
        self.store.read(|view| {
            credentials::confirm(view, caller, Timestamp::now())?;
            let settings = self.settings(view)?;
            job(view, &settings.policy)
        })
    }

    fn transact<'p, T, E: From<Error> + From<chartgate_store::StoreError>>(
        &self,
        patients: impl IntoIterator<Item = &'p str> + Clone,
        mut job: impl FnMut(&mut Work<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut slot = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        // An unknown patient may need the system's lock, which comes before theirs.
        let lock_first: Option<Vec<_>> =
            patients.clone().into_iter().map(|name| slot.scopes.get(name).copied()).collect();
        self.store.write_to(lock_first.unwrap_or_default(), |txn| {
            // Taken out, so that an attempt that fails or panics leaves nothing behind.
            let mut cache = std::mem::take(&mut *slot);
            if cache.generation != Some(txn.generation()) || cache.scopes.len() > PATIENTS_CACHED_MAX {
                cache = Cache { generation: Some(txn.generation()), ..Cache::default() };
            }
            cache.lock_patients(txn, patients.clone())?;
            let settings = match &cache.settings {
                Some(settings) => Arc::clone(settings),
                None => Arc::clone(cache.settings.insert(self.settings(txn)?)),
            };
            let result = job(&mut Work { txn, cache: &mut cache, settings, now: Timestamp::now() })?;
            *slot = cache;
            Ok(result)
        })
    }
}

impl Work<'_> {
    pub fn index(&mut self, scope: Scope) -> Index<'_> {
        Index::new(self.txn, scope)
    }

    pub fn event(&self, action: &'static str, caller: &Caller) -> Event {
        Event::new(action, caller, &self.settings.policy)
    }

    pub fn confirm(&mut self, caller: &Caller) -> Result<()> {
        let unexpired = caller.expires.is_none_or(|expires| self.now < expires);
        if !(unexpired && caller.credential.is_none_or(|id| self.cache.live_credentials.contains(&id))) {
            credentials::confirm(self.txn, caller, self.now)?;
            self.cache.live_credentials.extend(caller.credential);
        }
        Ok(())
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
