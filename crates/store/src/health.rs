//! Whether the store can take a write, which a read that succeeds does not show.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::cache::lock;
use crate::error::Result;
use crate::{Store, StoreError};

/// No write of a working store takes this long.
const STUCK_AFTER: Duration = Duration::from_secs(5);
/// The size of a large group of writes.
const ROOM_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(crate) struct Health {
    /// When each write under way began.
    under_way: Mutex<Vec<Instant>>,
    last_write_failed: AtomicBool,
}

pub(crate) struct UnderWay<'a>(&'a Health, Instant);

impl Store {
    /// Fails while the database is away, its disk is full, or writes fail or are stuck.
    pub fn check_health(&self) -> Result<()> {
        let health = &self.0.health;
        if lock(&health.under_way).iter().any(|began| began.elapsed() > STUCK_AFTER) {
            return Err(StoreError::Unavailable(format!("a write has waited for over {} s", STUCK_AFTER.as_secs())));
        } else if self.free_bytes().is_some_and(|free| free < ROOM_BYTES as u64) {
            return Err(StoreError::DiskFull);
        } else if health.last_write_failed.load(Relaxed) {
            // A load balancer sends an unhealthy server no write that could show its recovery.
            return self.write(|txn| {
                txn.session.set_meta("probe", &vec![0; ROOM_BYTES])?;
                txn.session.remove_meta("probe")
            });
        }
        self.read(|view| view.entries(0, 1, true).map(drop))
    }

    /// The room left on the store's disk. It is not known on PostgreSQL or Windows.
    pub fn free_bytes(&self) -> Option<u64> {
        self.0.database.free_bytes()
    }
}

impl Health {
    pub fn begin_write(&self) -> UnderWay<'_> {
        let now = Instant::now();
        lock(&self.under_way).push(now);
        UnderWay(self, now)
    }

    pub fn note(&self, outcome: Result<(), &StoreError>) {
        self.last_write_failed.store(outcome.is_err(), Relaxed);
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        let mut under_way = lock(&self.0.under_way);
        if let Some(at) = under_way.iter().position(|began| *began == self.1) {
            under_way.swap_remove(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    #[test]
    fn a_stuck_write_fails_the_check_until_it_ends() {
        let scratch = Scratch::new().unwrap();
        let (store, began) = (scratch.open().unwrap(), Instant::now() - 2 * STUCK_AFTER);
        lock(&store.0.health.under_way).push(began);
        let write = UnderWay(&store.0.health, began);
        assert!(store.check_health().is_err_and(|error| error.is_temporary()));
        drop(write);
        assert_eq!(store.check_health(), Ok(()));
    }
}
