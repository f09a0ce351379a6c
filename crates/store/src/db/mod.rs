//! The little that differs between the databases. Everything else is SQL that both understand.

mod postgres;
mod session;
mod sqlite;

use std::sync::Arc;

pub(crate) use self::session::{Access, Database, EntryRow, Session, Value};
pub(crate) use self::sqlite::Sqlite;
use crate::error::{Result, StoreError};
use crate::model::Config;

pub(crate) fn connect(config: &Config) -> Result<Arc<dyn Database>> {
    match &config.database {
        None => Ok(Arc::new(sqlite::Sqlite::open(&config.data_dir)?)),
        Some(url) => Ok(Arc::new(postgres::Postgres::open(url)?)),
    }
}

/// Makes no file, folder or table.
pub(crate) fn connect_existing(config: &Config) -> Result<Arc<dyn Database>> {
    let missing = || StoreError::NoStore(config.place());
    if config.database.is_none() && !Sqlite::exists(&config.data_dir)? {
        return Err(missing());
    }
    let database = connect(config)?;
    let exists = database.clone().begin(Access::Read)?.has_tables()?;
    exists.then_some(database).ok_or_else(missing)
}

/// Drops the PostgreSQL schema of a test's store.
pub(crate) fn destroy(url: &str) -> Result<()> {
    postgres::Postgres::open(url)?.destroy()
}
