//! Throwaway stores for tests.

use tempfile::TempDir;

use crate::{Config, Store, StoreError};

/// The place for a new store and its key, removed on drop. It is on the PostgreSQL server that
/// `CHARTGATE_TEST_DATABASE` names, or else on SQLite.
pub struct Scratch {
    pub config: Config,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self, StoreError> {
        Self::sqlite()
    }

    /// On SQLite, whatever the environment says.
    pub fn sqlite() -> Result<Self, StoreError> {
        let folder = TempDir::new().map_err(StoreError::file(&std::env::temp_dir()))?;
        let key_file = Some(folder.path().join("master.key"));
        Ok(Self { config: Config { data_dir: folder.path().join("data"), database: None, key_file }, folder })
    }

    pub fn open(&self) -> Result<Store, StoreError> {
        Store::open(&self.config)
    }

    /// A temporary folder for the test's other files.
    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }
}
