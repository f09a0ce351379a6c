//! A bounded pool of connections.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::connection::Connection;
use super::url::Target;
use crate::StoreError;
use crate::cache::lock;
use crate::error::Result;

/// More than a server's calls, so that calls which wait for one patient leave some for its writers.
const CONNECTIONS_MAX: usize = 32;
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Pool {
    pub target: Target,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Connection>,
    lent: usize,
}

impl Pool {
    pub fn new(target: Target) -> Self {
        Self { target, state: Mutex::default(), returned: Condvar::new() }
    }

    /// A place in the pool, with an idle connection if there is one. The place must be given back.
    pub fn lend(&self) -> Result<Option<Connection>> {
        let waited =
            self.returned.wait_timeout_while(lock(&self.state), PATIENCE, |state| state.lent >= CONNECTIONS_MAX);
        let (mut state, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        if waited.timed_out() {
            return Err(StoreError::Unavailable("every connection is busy".into()));
        }
        state.lent += 1;
        Ok(state.idle.pop())
    }

    pub fn give_back(&self, connection: Option<Connection>) {
        let mut state = lock(&self.state);
        state.lent -= 1;
        state.idle.extend(connection);
        self.returned.notify_one();
    }
}

impl Drop for Pool {
    /// Closing a connection blocks, which panics on an async runtime's thread, where the last handle may well die.
    fn drop(&mut self) {
        let idle = std::mem::take(&mut lock(&self.state).idle);
        std::thread::scope(|scope| drop(scope.spawn(|| drop(idle))));
    }
}
