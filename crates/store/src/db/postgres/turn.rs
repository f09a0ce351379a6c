//! A lock that can be waited for with a limit, and held by a value that moves between threads.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::cache::lock;

#[derive(Default)]
pub(super) struct Turn {
    is_taken: Mutex<bool>,
    returned: Condvar,
}

impl Turn {
    /// Says whether it was had in time. If so, it must be given back.
    pub fn take(&self, patience: Duration) -> bool {
        let waited = self.returned.wait_timeout_while(lock(&self.is_taken), patience, |is_taken| *is_taken);
        !std::mem::replace(&mut *waited.unwrap_or_else(PoisonError::into_inner).0, true)
    }

    pub fn give_back(&self) {
        *lock(&self.is_taken) = false;
        self.returned.notify_one();
    }
}
