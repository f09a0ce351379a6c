//! Starting transactions, and the state that they share.

use std::sync::{Arc, Mutex, RwLock};

use chartgate_core::{Caller, Policy};
use chartgate_drugs::Formulary;
use chartgate_reader::Reader;
use chartgate_store::{Scope, Store, View};
use foldhash::HashMap;
use jiff::Timestamp;

use super::allowance::{Meter, Usage};
use super::cache::{Cache, Known, lock};
use super::fence::confine;
use super::write_txn::WriteTxn;
use crate::records::{ActiveSettings, Setting};
use crate::storage::{Record, Space, timestamp};
use crate::{Error, Result};

pub(crate) const NO_PATIENTS: &[&str] = &[];

/// What every service works through: the store, the document reader, and the state kept between transactions.
pub(crate) struct Backend {
    pub store: Store,
    pub reader: Reader,
    cache: Mutex<Arc<Cache>>,
    settings: Mutex<Option<Arc<ActiveSettings>>>,
    pub tokens: RwLock<HashMap<[u8; 32], Arc<Caller>>>,
    usage: Usage,
}

/// Carries a rehearsal's result out of its transaction, which rolls back.
enum Rollback<T> {
    Done(T),
    Failed(Error),
}

impl Backend {
    /// Runs `job` for a caller whose credential still holds, and returns once its changes are on disk.
    pub(crate) fn write<T>(&self, caller: &Caller, mut job: impl FnMut(&mut WriteTxn<'_>) -> Result<T>) -> Result<T> {
        self.transact(NO_PATIENTS, |txn| {
            txn.confirm(caller)?;
            job(txn)
        })
    }

    /// As [`Self::write`], but it only tells what would happen, and keeps nothing.
    pub(crate) fn rehearse<T>(
        &self,
        caller: &Caller,
        mut job: impl FnMut(&mut WriteTxn<'_>) -> Result<T>,
    ) -> Result<T> {
        let rehearsed = self.transact(NO_PATIENTS, |txn| {
            Err::<T, _>(txn.confirm(caller).and_then(|()| job(txn)).map_or_else(Rollback::Failed, Rollback::Done))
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
            confine(view, &cache, caller);
            cache.confirm(view, caller, self.now())?;
            let settings = self.settings(view)?;
            job(view, &settings.policy)
        })
    }

    /// For any callers, each of whom `job` confirms. These patients are locked together, in order.
    pub(crate) fn transact<T, E: From<Error> + From<chartgate_store::StoreError>>(
        &self,
        patients: &[impl AsRef<str>],
        mut job: impl FnMut(&mut WriteTxn<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        // An unknown patient may need the system's lock, which comes before theirs.
        let lock_first = self.latest_cache().scopes_of(patients).into_iter().collect::<Option<_>>();
        let (result, cache, learned, charges) = self.store.write_to(lock_first.unwrap_or_default(), |store| {
            let cache = self.cache(store);
            cache.lock_patients(store, patients)?;
            let settings = self.settings(store)?;
            let clock = store.now();
            let (now, is_clock_behind) = (timestamp(clock), clock.is_clock_behind);
            let meter = Meter::new(&self.usage, &self.store);
            let mut txn =
                WriteTxn { store, meter, cache: &cache, learned: Known::default(), settings, now, is_clock_behind };
            let result = job(&mut txn)?;
            let (learned, charges) = (txn.learned, txn.meter.finish(txn.store.written_bytes()));
            Ok::<_, E>((result, cache, learned, charges))
        })?;
        cache.learn(learned);
        self.usage.add(charges);
        Ok(result)
    }

    pub(crate) fn cache(&self, view: &View) -> Arc<Cache> {
        let mut cache = lock(&self.cache);
        if cache.generation != view.generation() || cache.is_full() {
            *cache = Arc::new(Cache::new(view.generation()));
        }
        Arc::clone(&cache)
    }

    /// For guesses only: the store's generation may have changed.
    pub(crate) fn latest_cache(&self) -> Arc<Cache> {
        Arc::clone(&lock(&self.cache))
    }

    pub(crate) fn forget_cache(&self) {
        *lock(&self.cache) = Arc::default();
    }

    pub(crate) fn now(&self) -> Timestamp {
        timestamp(self.store.now())
    }

    pub(crate) fn new(store: Store, reader: Reader) -> Self {
        let (cache, settings, tokens, usage) = Default::default();
        Self { store, reader, cache, settings, tokens, usage }
    }

    /// The policy in force.
    pub(crate) fn policy(&self) -> Result<Arc<Policy>> {
        self.store.read(|view| Ok(Arc::clone(&self.settings(view)?.policy)))
    }

    pub(crate) fn settings(&self, view: &mut View) -> Result<Arc<ActiveSettings>> {
        self.cache(view).settings(view, |view| self.load_settings(view))
    }

    /// Parses them only if they are not the last to have been parsed.
    fn load_settings(&self, view: &mut View) -> Result<Arc<ActiveSettings>> {
        let version = (view.generation(), Space::Settings.all(Scope::SYSTEM).entries(view)?);
        let mut latest = lock(&self.settings);
        if let Some(settings) = latest.as_ref().filter(|settings| settings.version == version) {
            return Ok(Arc::clone(settings));
        }
        let (mut text, mut mappings, mut drugs) = (None, Vec::new(), None);
        for stored in Setting::at_each(view, version.1.iter().copied())? {
            match stored.record {
                Setting::Policy(stored) => text = Some(stored),
                Setting::Mappings(stored) => mappings = stored,
                Setting::Drugs(digest) => {
                    let bytes = view.blob(Scope::SYSTEM, &digest)?.unwrap_or_default();
                    let release = serde_json::from_slice::<Formulary>(&bytes);
                    drugs = Some(Arc::new(release.map_err(|_| Error::undecodable("the drug release"))?));
                }
            }
        }
        let policy = match text {
            Some(text) => Policy::parse(&text, || drugs.as_deref().unwrap_or_else(|| Formulary::built_in()))?,
            None => Policy::built_in().clone(),
        };
        let settings = ActiveSettings { version, store_id: self.store.id(), policy: Arc::new(policy), mappings, drugs };
        Ok(Arc::clone(latest.insert(Arc::new(settings))))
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
