//! Throwaway stores and sudden deaths, for tests.

use tempfile::TempDir;

pub use crate::crash_points::{DIED, die_at_step};
use crate::{Config, Store, StoreError};

/// The place for a new store and its key, removed on drop. It is on the PostgreSQL server that
/// `CHARTGATE_TEST_DATABASE` names, or else on SQLite.
pub struct Scratch {
    /// Where the store and its key go.
    pub config: Config,
    folder: TempDir,
    /// The URL of the schema made here, which is the only one ever dropped, whatever becomes of `config`.
    schema: Option<String>,
}

impl Scratch {
    /// On the database that the environment selects.
    pub fn new() -> Result<Self, StoreError> {
        let mut scratch = Self::sqlite()?;
        if let Some(url) = std::env::var("CHARTGATE_TEST_DATABASE").ok().filter(|url| !url.is_empty()) {
            let (separator, name) =
                (if url.contains('?') { '&' } else { '?' }, hex::encode(crate::crypto::random::<8>()?));
            scratch.config.database = Some(format!("{url}{separator}schema=test_{name}"));
            scratch.schema.clone_from(&scratch.config.database);
        }
        Ok(scratch)
    }

    /// On SQLite, whatever the environment says.
    pub fn sqlite() -> Result<Self, StoreError> {
        let folder = TempDir::new().map_err(StoreError::file(&std::env::temp_dir()))?;
        let key_file = Some(folder.path().join("master.key"));
        Ok(Self {
            config: Config { data_dir: folder.path().join("data"), database: None, key_file },
            folder,
            schema: None,
        })
    }

    /// Opens the store, making it the first time.
    pub fn open(&self) -> Result<Store, StoreError> {
        Store::open(&self.config)
    }

    /// A temporary folder for the test's other files.
    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(url) = &self.schema {
            // On its own thread, in case the test is async. A schema left behind harms no other test.
            std::thread::scope(|scope| drop(scope.spawn(|| crate::db::destroy(url))));
        }
    }
}
