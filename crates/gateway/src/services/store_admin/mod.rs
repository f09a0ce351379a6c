//! Looks after the store itself: health, backups, keys, upgrades and restores.
//!
//! These need the store's files and key, so they take no credential. A restore uses `removals`, `credentials`,
//! `patients`, `agents` and `outbox`, to repeat what must not be undone.

mod restore;
mod restore_documents;
mod upgrade;

use std::path::{Path, PathBuf};

use chartgate_store::{Config, Store};

use crate::Result;
use crate::txn::Backend;

/// Health, backups, key rotation and moving to another database.
#[derive(Clone, Copy)]
pub struct StoreAdmin<'g> {
    pub(crate) backend: &'g Backend,
}

impl StoreAdmin<'_> {
    /// Works while the store is in use. With a passphrase the file carries the key, and opens on another machine.
    pub fn backup(&self, path: &Path, passphrase: Option<&str>) -> Result<()> {
        Ok(self.backend.store.backup(path, passphrase)?)
    }

    /// Wraps every key under a new master key, and returns where the retired one was put.
    pub fn rotate_key(&self) -> Result<PathBuf> {
        Ok(self.backend.store.rotate_key()?)
    }

    /// Moves the store to an empty PostgreSQL database. Its receipts still verify, and this copy is emptied.
    pub fn move_to(&self, database_url: &str) -> Result<()> {
        Ok(self.backend.store.move_to(database_url)?)
    }

    /// For a place that says that its store has moved: whether it is the one in this database.
    pub fn was_moved_to(config: &Config, database_url: &str) -> Result<bool> {
        Ok(Store::was_moved_to(config, database_url)?)
    }

    /// Whether the database takes one writer at a time, whichever patients they write to.
    pub fn is_serial(&self) -> bool {
        self.backend.store.is_serial()
    }

    /// Whether opening it made the store.
    pub fn created(&self) -> bool {
        self.backend.store.created()
    }

    /// The file that holds the master key.
    pub fn key_path(&self) -> &std::path::Path {
        self.backend.store.key_path()
    }

    /// The audience of its envelopes, and the mark on its exports.
    pub fn id(&self) -> String {
        self.backend.store.id()
    }

    /// Fails while the database is away, its disk is full, or writes fail or are stuck.
    pub fn ready(&self) -> Result<()> {
        Ok(self.backend.store.check_health()?)
    }
}
