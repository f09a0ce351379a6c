//! Whether the store can take a write, which a read that succeeds does not show.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::error::Result;
use crate::error::StoreError;

/// No write of a working store takes this long.
const STUCK_AFTER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Health {
    /// When each write under way began.
    under_way: Mutex<Vec<Instant>>,
    last_write_failed: AtomicBool,
}

pub(crate) struct UnderWay<'a>(&'a Health, Instant);

impl Health {
    pub fn check_not_stuck(&self) -> Result<()> {
        if self.under_way.lock().iter().any(|began| began.elapsed() > STUCK_AFTER) {
            return Err(StoreError::Unavailable(format!("a write has waited for over {} s", STUCK_AFTER.as_secs())));
        }
        Ok(())
    }

    pub fn last_write_failed(&self) -> bool {
        self.last_write_failed.load(Relaxed)
    }

    pub fn begin_write(&self) -> UnderWay<'_> {
        let now = Instant::now();
        self.under_way.lock().push(now);
        UnderWay(self, now)
    }

    pub fn note(&self, outcome: Result<(), &StoreError>) {
        self.last_write_failed.store(outcome.is_err(), Relaxed);
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        let mut under_way = self.0.under_way.lock();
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
        store.0.health.under_way.lock().push(began);
        let write = UnderWay(&store.0.health, began);
        assert!(store.check_health().is_err_and(|error| error.is_temporary()));
        drop(write);
        assert_eq!(store.check_health(), Ok(()));
    }
}
