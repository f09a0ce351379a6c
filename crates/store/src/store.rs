//! Running transactions on a store.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::clock::Now;
use crate::db::Access;
use crate::error::Result;
use crate::shared::Shared;
use crate::{Scope, StoreError, Txn, View, meta};

const ATTEMPTS_MAX: usize = 6;
/// How long a write may be idle after its first and its later timeouts, if it was slow and not frozen.
pub(crate) const IDLE_TIMEOUTS: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
/// The size of a large group of writes.
const ROOM_BYTES: usize = 256 << 10;

/// A handle on a store. Clones share its connections and caches.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Shared>);

impl Store {
    /// Whether writers of different scopes take turns too.
    pub fn is_serial(&self) -> bool {
        self.0.is_serial
    }

    /// Whether this call to `open` or `restore` made the store.
    pub fn created(&self) -> bool {
        self.0.created
    }

    /// The master key's file.
    pub fn key_path(&self) -> &Path {
        &self.0.key_path
    }

    /// The store's random id, in hexadecimal. Backups and moves keep it.
    pub fn id(&self) -> String {
        hex::encode(&self.0.id)
    }

    /// Runs `work` on a consistent snapshot.
    pub fn read<T, E: From<StoreError>>(&self, work: impl FnOnce(&mut View) -> Result<T, E>) -> Result<T, E> {
        work(&mut View::begin(&self.0, Access::Read, &[])?)
    }

    /// Runs `work` in a transaction and returns once that is durable; on an error nothing of it is kept.
    /// `work` may be run again if it loses a race, and must not start another write.
    pub fn write<T, E: From<StoreError>>(&self, work: impl FnMut(&mut Txn) -> Result<T, E>) -> Result<T, E> {
        self.write_to(Vec::new(), work)
    }

    /// As [`write`](Self::write), starting with these scopes locked, which saves a round trip.
    pub fn write_to<T, E: From<StoreError>>(
        &self,
        mut wanted: Vec<Scope>,
        mut work: impl FnMut(&mut Txn) -> Result<T, E>,
    ) -> Result<T, E> {
        let _under_way = self.0.health.begin_write();
        let (_writer, mut attempts, mut idle_timeout) = (self.0.database.lock_writer(), 1, None);
        loop {
            wanted.sort_unstable();
            wanted.dedup();
            // Taking the locks that the last attempt needed, first and in order, wins the race that it lost.
            let mut txn = Txn::begin(&self.0, &wanted).inspect_err(|error| self.0.health.note(Err(error)))?;
            let allowed = idle_timeout.map_or(Ok(()), |idle_timeout| txn.session.set_idle_timeout(idle_timeout));
            let outcome = allowed.map_err(E::from).and_then(|()| work(&mut txn)).and_then(|value| {
                let committed = txn.commit();
                if !txn.lost_race() {
                    self.0.health.note(committed.as_ref().copied());
                }
                Ok(committed.map(|()| value)?)
            });
            match outcome {
                Err(_) if txn.lost_race() && attempts < ATTEMPTS_MAX => {}
                outcome => return outcome,
            }
            if txn.session.was_slow() {
                idle_timeout = Some(IDLE_TIMEOUTS[usize::from(idle_timeout.is_some())]);
            }
            // Retries that found a new lock to take do not count towards the limit.
            attempts += usize::from(txn.wanted.iter().all(|partition| wanted.binary_search(partition).is_ok()));
            wanted = std::mem::take(&mut txn.wanted);
        }
    }

    /// The store's time, which does not go back.
    pub fn now(&self) -> Now {
        self.0.clock.now()
    }

    /// Calls `append_entry` if a time was relied on that the log does not show yet, so that the next process knows it.
    pub fn record_time<E>(&self, append_entry: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        self.0.clock.record(append_entry)
    }

    /// Whether, when it was opened, it had been migrated and [`settle`](Self::settle) had not been called since.
    pub fn is_unsettled(&self) -> bool {
        self.0.is_unsettled
    }

    /// Notes that the caller has done its own part of an upgrade.
    pub fn settle(&self) -> Result<()> {
        let _writer = self.0.database.lock_writer();
        let mut session = self.0.database.clone().begin(Access::Write)?;
        session.remove_meta(meta::UPGRADE_DUE)?;
        session.commit()
    }

    /// Fails while the database is away, its disk is full, or writes fail or are stuck.
    pub fn check_health(&self) -> Result<()> {
        self.0.health.check_not_stuck()?;
        if self.free_bytes().is_some_and(|free| free < ROOM_BYTES as u64) {
            return Err(StoreError::DiskFull);
        } else if self.0.health.last_write_failed() {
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
