//! A bounded pool of connections.
//!
//! It lends slots, and the borrower connects if the slot is empty. Left to connect by itself, `r2d2` would retry in
//! the background until its timeout, and a wrong password would look like a server that is away.

use std::convert::Infallible;
use std::time::Duration;

use super::connection::Connection;
use crate::error::{Result, StoreError};

/// More than a server's calls, so that calls which wait for one patient leave some for its writers.
const CONNECTIONS_MAX: u32 = 32;
const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Pool(r2d2::Pool<Slots>);
pub(super) type PooledSlot = r2d2::PooledConnection<Slots>;
pub(super) struct Slot(pub Option<Connection>);
pub(super) struct Slots;

impl Pool {
    pub fn new() -> Self {
        let builder = r2d2::Pool::builder().max_size(CONNECTIONS_MAX).connection_timeout(TIMEOUT);
        // Empty slots are made only when all others are in use.
        Self(builder.min_idle(Some(0)).build_unchecked(Slots))
    }

    pub fn get(&self) -> Result<PooledSlot> {
        self.0.get().map_err(|_| StoreError::Unavailable("every connection is busy".into()))
    }
}

impl r2d2::ManageConnection for Slots {
    type Connection = Slot;
    type Error = Infallible;

    fn connect(&self) -> Result<Slot, Infallible> {
        Ok(Slot(None))
    }

    fn is_valid(&self, _: &mut Slot) -> Result<(), Infallible> {
        Ok(())
    }

    fn has_broken(&self, _: &mut Slot) -> bool {
        false
    }
}

impl Drop for Slot {
    /// Closing a connection blocks, which panics on an async runtime's thread, where the last handle may well die.
    fn drop(&mut self) {
        if let Some(connection) = self.0.take() {
            std::thread::scope(|scope| drop(scope.spawn(|| drop(connection))));
        }
    }
}
