//! Limits how many jobs of one kind run at once. A job that waits too long for a permit gets 429.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use chartgate_core::Caller;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::{Problem, Result};

pub(crate) struct Limiter {
    permits: Arc<Semaphore>,
    wait: Duration,
    what: &'static str,
}

/// For work that lasts as long as its client likes. No source gets more than half of the permits.
pub(crate) struct FairLimiter {
    limiter: Limiter,
    share: usize,
    /// Only the sources that hold a permit or wait for one.
    shares: Mutex<HashMap<String, Weak<Semaphore>>>,
}

/// Given back when it is dropped.
pub(crate) struct Permit {
    _source: OwnedSemaphorePermit,
    _overall: OwnedSemaphorePermit,
}

impl Limiter {
    pub fn new(permits: usize, wait: Duration, what: &'static str) -> Self {
        Self { permits: Arc::new(Semaphore::new(permits)), wait, what }
    }

    pub async fn acquire(&self) -> Result<OwnedSemaphorePermit> {
        self.wait_for(async { Arc::clone(&self.permits).acquire_owned().await.ok() }).await
    }

    async fn wait_for<T>(&self, turn: impl Future<Output = Option<T>>) -> Result<T> {
        timeout(self.wait, turn).await.ok().flatten().ok_or_else(|| Problem::busy(self.what))
    }
}

impl FairLimiter {
    pub fn new(permits: usize, wait: Duration, what: &'static str) -> Self {
        Self { limiter: Limiter::new(permits, wait, what), share: permits / 2, shares: Mutex::default() }
    }

    /// Minted tokens use their minter's share, and a tenant's sources have one between them. Otherwise a caller could
    /// get more by making more tokens.
    pub async fn acquire(&self, caller: &Caller) -> Result<Permit> {
        let owner = caller.namespace.as_ref().map_or_else(|| caller.sponsor().to_owned(), |name| format!("\n{name}"));
        let (share, permits) = (self.share_of(&owner), Arc::clone(&self.limiter.permits));
        // The share comes first, so that a source's surplus does not queue ahead of other sources.
        let turn = async {
            Some(Permit { _source: share.acquire_owned().await.ok()?, _overall: permits.acquire_owned().await.ok()? })
        };
        self.limiter.wait_for(turn).await
    }

    fn share_of(&self, source: &str) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        shares.get(source).and_then(Weak::upgrade).unwrap_or_else(|| {
            let share = Arc::new(Semaphore::new(self.share));
            shares.retain(|_, share| share.strong_count() > 0);
            shares.insert(source.to_owned(), Arc::downgrade(&share));
            share
        })
    }
}

#[cfg(test)]
mod tests {
    use chartgate_core::{Minter, Role};

    use super::*;

    #[tokio::test]
    async fn one_source_with_its_agents_leaves_half_of_the_permits_to_others() {
        let limiter = FairLimiter::new(4, Duration::ZERO, "streams");
        let [app, lab, ehr] = ["app", "lab", "ehr"].map(|source| Caller::new(source, Role::Filer));
        let minted_by = Some(Minter { credential: 1, source: "app".into() });
        let agent = Caller { minted_by, ..Caller::new("app/scribe", Role::Untrusted) };
        let first = [limiter.acquire(&app).await, limiter.acquire(&agent).await];
        assert!(limiter.acquire(&app).await.is_err() && limiter.acquire(&agent).await.is_err());
        let others = [limiter.acquire(&lab).await, limiter.acquire(&ehr).await];
        assert!(first.iter().chain(&others).all(Result::is_ok));
        assert!(limiter.acquire(&ehr).await.is_err());
        drop(first);
        assert!(limiter.acquire(&agent).await.is_ok());
    }
}
