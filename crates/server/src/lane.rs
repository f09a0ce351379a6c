//! Lets a fixed number of one kind of work go on at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use chartgate_core::Caller;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::log::lock;
use crate::{Problem, Result};

pub(crate) struct Lane {
    places: Arc<Semaphore>,
    wait: Duration,
    what: &'static str,
}

/// For work that lasts as long as its client likes. No source gets more than half of the places.
pub(crate) struct SharedLane {
    lane: Lane,
    share: usize,
    /// Only the sources that hold a place or wait for one.
    shares: Mutex<HashMap<String, Weak<Semaphore>>>,
}

/// Given back when it is dropped.
pub(crate) struct Place {
    _of_source: OwnedSemaphorePermit,
    _of_lane: OwnedSemaphorePermit,
}

impl Lane {
    pub fn new(places: usize, wait: Duration, what: &'static str) -> Self {
        Self { places: Arc::new(Semaphore::new(places)), wait, what }
    }

    pub async fn enter(&self) -> Result<OwnedSemaphorePermit> {
        self.in_time(async { Arc::clone(&self.places).acquire_owned().await.ok() }).await
    }

    async fn in_time<T>(&self, turn: impl Future<Output = Option<T>>) -> Result<T> {
        timeout(self.wait, turn).await.ok().flatten().ok_or_else(|| Problem::busy(self.what))
    }
}

impl SharedLane {
    pub fn new(places: usize, wait: Duration, what: &'static str) -> Self {
        Self { lane: Lane::new(places, wait, what), share: places / 2, shares: Mutex::default() }
    }

    /// An application's minted tokens count as its own, and a tenant's sources as one, or either could make its way
    /// round the share.
    pub async fn enter(&self, caller: &Caller) -> Result<Place> {
        let owner = caller.namespace.as_ref().map_or_else(|| caller.sponsor().to_owned(), |name| format!("\n{name}"));
        let (share, places) = (self.share_of(&owner), Arc::clone(&self.lane.places));
        // The share comes first, so that a source's surplus does not queue ahead of other sources.
        let turn = async {
            Some(Place { _of_source: share.acquire_owned().await.ok()?, _of_lane: places.acquire_owned().await.ok()? })
        };
        self.lane.in_time(turn).await
    }

    fn share_of(&self, source: &str) -> Arc<Semaphore> {
        let mut shares = lock(&self.shares);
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
    async fn one_source_with_its_agents_leaves_half_of_the_places_to_others() {
        let lane = SharedLane::new(4, Duration::ZERO, "streams");
        let [app, lab, ehr] = ["app", "lab", "ehr"].map(|source| Caller::new(source, Role::Filer));
        let minted_by = Some(Minter { credential: 1, source: "app".into() });
        let agent = Caller { minted_by, ..Caller::new("app/scribe", Role::Untrusted) };
        let first = [lane.enter(&app).await, lane.enter(&agent).await];
        assert!(lane.enter(&app).await.is_err() && lane.enter(&agent).await.is_err());
        let others = [lane.enter(&lab).await, lane.enter(&ehr).await];
        assert!(first.iter().chain(&others).all(Result::is_ok));
        assert!(lane.enter(&ehr).await.is_err());
        drop(first);
        assert!(lane.enter(&agent).await.is_ok());
    }
}
