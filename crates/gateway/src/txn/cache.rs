//! What transactions remember for later ones. They share it while they run, so nothing in it can go out of date:
//! each thing is kept with the stamp or the entry that it is true of, or is checked on use.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chartgate_core::{Caller, Evidence};
use chartgate_store::{EntryId, Scope, View};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::Result;
use crate::records::{ActiveSettings, Profile, require_live};
use crate::storage::Stored;

/// Past this many patients or credentials the cache starts again, which bounds it at some tens of megabytes.
const CACHED_MAX: usize = 100_000;

#[derive(Default)]
pub(crate) struct Cache {
    pub generation: u64,
    system: Mutex<System>,
    profiles: Mutex<HashMap<Scope, Stamped>>,
    known: Mutex<Known>,
}

type Stamped = (u64, Arc<Stored<Profile>>);

#[derive(Default)]
struct System {
    stamp: u64,
    settings: Option<Arc<ActiveSettings>>,
    live_credentials: HashSet<u64>,
}

/// What is shared only once committed, since the numbers of a transaction that rolls back are given out again.
#[derive(Default)]
pub(crate) struct Known {
    /// A merge moves an identifier, so the profile has the last word.
    pub scopes: HashMap<String, Scope>,
    /// The latest document to be cited, with the entry of its version: claims come in runs.
    pub evidence: Option<(EntryId, Arc<Evidence>)>,
}

impl Cache {
    pub fn new(generation: u64) -> Self {
        Self { generation, ..Self::default() }
    }

    /// Fails unless the caller's credential holds.
    pub fn confirm(&self, view: &mut View, caller: &Caller, now: Timestamp) -> Result<()> {
        let stamp = view.stamp(Scope::SYSTEM)?;
        let is_live = |id| self.system(stamp).live_credentials.contains(&id);
        if !(caller.expires.is_none_or(|expires| now < expires) && caller.credential.is_none_or(is_live)) {
            require_live(view, caller, now)?;
            self.system(stamp).live_credentials.extend(caller.credential);
        }
        Ok(())
    }

    pub fn settings(
        &self,
        view: &mut View,
        load: impl FnOnce(&mut View) -> Result<Arc<ActiveSettings>>,
    ) -> Result<Arc<ActiveSettings>> {
        let stamp = view.stamp(Scope::SYSTEM)?;
        if let Some(settings) = &self.system(stamp).settings {
            return Ok(Arc::clone(settings));
        }
        load(view).inspect(|settings| self.system(stamp).settings = Some(Arc::clone(settings)))
    }

    pub fn profile(&self, scope: Scope, stamp: u64) -> Option<Arc<Stored<Profile>>> {
        lock(&self.profiles).get(&scope).filter(|(cached, _)| *cached == stamp).map(|(_, profile)| Arc::clone(profile))
    }

    pub fn keep_profile(&self, stamp: u64, profile: Stored<Profile>) -> Arc<Stored<Profile>> {
        let profile = Arc::new(profile);
        lock(&self.profiles).insert(profile.scope, (stamp, Arc::clone(&profile)));
        profile
    }

    pub fn known(&self) -> MutexGuard<'_, Known> {
        lock(&self.known)
    }

    pub fn scopes_of(&self, identifiers: &[impl AsRef<str>]) -> Vec<Option<Scope>> {
        let known = self.known();
        identifiers.iter().map(|identifier| known.scope(identifier.as_ref())).collect()
    }

    pub fn learn(&self, learned: Known) {
        let mut known = self.known();
        known.scopes.extend(learned.scopes);
        known.evidence = learned.evidence.or(known.evidence.take());
    }

    /// What is known under this stamp, which is nothing if it is not the last to have been asked for.
    fn system(&self, stamp: u64) -> MutexGuard<'_, System> {
        let mut system = lock(&self.system);
        if system.stamp != stamp || system.live_credentials.len() > CACHED_MAX {
            *system = System { stamp, ..System::default() };
        }
        system
    }

    pub(super) fn is_full(&self) -> bool {
        self.known().scopes.len().max(lock(&self.profiles).len()) > CACHED_MAX
    }
}

impl Known {
    pub fn scope(&self, identifier: &str) -> Option<Scope> {
        self.scopes.get(identifier).copied()
    }

    pub fn evidence(&self, version: EntryId) -> Option<Arc<Evidence>> {
        self.evidence.as_ref().filter(|(cached, _)| *cached == version).map(|(_, evidence)| Arc::clone(evidence))
    }
}

/// No change under these locks can be left half done by a panic.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
