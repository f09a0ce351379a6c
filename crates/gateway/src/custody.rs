//! Backups, keys and moves. They need the store's files and key, so no credential reaches them.

use std::path::{Path, PathBuf};

use chartgate_reader::Reader;
use chartgate_store::{Config, Store};

use crate::{Gateway, Result};

impl Gateway {
    /// Opens a store only to back it up or verify it, which works on a full disk and in a read-only folder too.
    pub fn open_to_read(config: &Config, reader: Reader) -> Result<Self> {
        Ok(Self::over(Store::open_to_read(config)?, reader))
    }

    /// Works while the store is in use. With a passphrase the file carries the key, and opens on another machine.
    pub fn backup(&self, path: &Path, passphrase: Option<&str>) -> Result<()> {
        Ok(self.store.backup(path, passphrase)?)
    }

    /// Restoring over a store keeps its erasures, revocations and recalls. Any restore ends the permits that were open.
    pub fn restore(config: &Config, path: &Path, passphrase: Option<&str>, reader: Reader) -> Result<Self> {
        let store = Store::restore(config, path, passphrase, |replaced, backup| {
            Self::over(backup, reader.clone()).catch_up(replaced)
        })?;
        Ok(Self::over(store, reader))
    }

    /// Wraps every key under a new master key, and returns where the retired one was put.
    pub fn rotate_key(&self) -> Result<PathBuf> {
        Ok(self.store.rotate_key()?)
    }

    /// Moves the store to an empty PostgreSQL database. Its receipts still verify, and this copy is emptied.
    pub fn move_to(&self, database_url: &str) -> Result<()> {
        Ok(self.store.move_to(database_url)?)
    }

    /// For a place that says that its store has moved: whether it is the one in this database.
    pub fn was_moved_to(config: &Config, database_url: &str) -> Result<bool> {
        Ok(Store::was_moved_to(config, database_url)?)
    }
}
