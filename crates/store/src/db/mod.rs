//! The little that differs between the databases. Everything else is SQL that both understand.

mod sqlite;

use std::collections::BTreeMap;
use std::sync::{Arc, MutexGuard};

use crate::encoding::LEAF_BYTES;
use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;
use crate::{Config, EntryId, Scan, Scope, StoreError, Tag};

pub(crate) trait Database: Send + Sync {
    /// Held around a write, where the database takes one writer at a time.
    fn turn(&self) -> Option<MutexGuard<'_, ()>>;
    fn begin(self: Arc<Self>, access: Access) -> Result<Box<dyn Session>>;
    /// Wipes overwritten keys from the database's files.
    fn scrub(&self) -> Result<()>;
}

/// One transaction. Dropping it rolls it back.
pub(crate) trait Session: Send {
    /// Parameters are `$1`, `$2` and so on, and first appear in that order.
    fn query(&mut self, sql: &str, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()>;
    fn has_tables(&mut self) -> Result<bool>;
    /// Creates the tables, unless another process just has. Says whether it did.
    fn create_tables(&mut self) -> Result<bool>;

    /// The head that orders this scope's commits.
    fn lane(&self, scope: Scope) -> Scope;
    /// The sealed heads of those lanes that exist. A writer holds them until it ends.
    fn heads(&mut self, lanes: &[Scope]) -> Result<Vec<(Scope, Vec<u8>)>>;
    /// An unused id above `after`, which is the last one of every lane held.
    fn next_id(&mut self, after: EntryId) -> Result<EntryId>;

    /// Reads the stored index.
    fn scan(&mut self, system: &Head, scan: &Scan) -> Result<Vec<Pair>>;
    fn prefetch(&mut self, tags: &[Tag]) -> Result<()>;
    fn insert(&mut self, entries: &[EntryRow]) -> Result<()>;
    /// Applies changes to the stored index at once, leaving no trace of removed pairs.
    fn rewrite_index(&mut self, system: &mut Head, changes: &Changes) -> Result<()>;
    /// Writes the batch and returns once it is durable.
    fn commit(&mut self, batch: Batch<'_>) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Pairs added (`true`) and removed.
pub(crate) type Changes = BTreeMap<Pair, bool>;
pub(crate) type EachRow<'a> = dyn FnMut(&dyn Row) -> Result<()> + 'a;

/// What a transaction has kept back until its commit.
pub(crate) struct Batch<'a> {
    pub entries: &'a [EntryRow],
    pub changes: &'a Changes,
    pub heads: &'a [(Scope, Vec<u8>)],
}

#[derive(Clone)]
pub(crate) struct EntryRow {
    pub id: EntryId,
    pub scope: Scope,
    pub leaf: [u8; LEAF_BYTES],
    pub ops: Vec<u8>,
    /// Sealed, so never empty unless it was dropped.
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

pub(crate) trait Row {
    fn number(&self, column: usize) -> Result<u64>;
    fn bytes(&self, column: usize) -> Result<&[u8]>;
}

pub(crate) fn connect(config: &Config) -> Result<Arc<dyn Database>> {
    match &config.database {
        None => Ok(Arc::new(sqlite::Sqlite::open(&config.data_dir)?)),
        Some(_) => Err(StoreError::Invalid("this build stores on SQLite only; leave out the database URL".into())),
    }
}

impl dyn Session + '_ {
    pub fn execute(&mut self, sql: &str, parameters: &[Value<'_>]) -> Result<()> {
        self.query(sql, parameters, &mut |_| Ok(()))
    }

    pub fn rows<T>(
        &mut self,
        sql: &str,
        parameters: &[Value<'_>],
        mut read: impl FnMut(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.query(sql, parameters, &mut |row| read(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    /// The one value that a query finds, if any.
    pub fn bytes(&mut self, sql: &str, parameters: &[Value<'_>]) -> Result<Option<Vec<u8>>> {
        Ok(self.rows(sql, parameters, |row| Ok(row.bytes(0)?.to_vec()))?.pop())
    }

    pub fn meta(&mut self, name: &str) -> Result<Vec<u8>> {
        let value = self.bytes("SELECT value FROM meta WHERE name = $1", &[Value::Bytes(name.as_bytes())])?;
        value.ok_or_else(|| StoreError::Damaged(format!("the `{name}` row of its meta table is missing")))
    }

    pub fn set_meta(&mut self, name: &str, value: &[u8]) -> Result<()> {
        let sql = "INSERT INTO meta VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        self.execute(sql, &[Value::Bytes(name.as_bytes()), Value::Bytes(value)])
    }
}

impl EntryRow {
    /// Reads a row of `SELECT * FROM entries`.
    pub fn read(row: &dyn Row) -> Result<Self> {
        let id = row.number(0)?;
        let leaf = row.bytes(2)?.try_into().map_err(|_| StoreError::Damaged(format!("entry {id} was changed")))?;
        Ok(Self { id, scope: Scope(row.number(1)?), leaf, ops: row.bytes(3)?.to_vec(), body: row.bytes(4)?.to_vec() })
    }
}

/// SQL integers are signed; anything larger is beyond every stored number.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
