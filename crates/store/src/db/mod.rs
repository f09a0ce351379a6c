//! The little that differs between the databases. Everything else is SQL that both understand.

mod filter;
mod postgres;
mod sqlite;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, MutexGuard};

use chartgate_ledger::Leaf;

use crate::crypto::Key;
use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;
use crate::{Config, EntryId, Scan, Scope, StoreError, Tag};

pub(crate) const SQLITE_FILE: &str = "chartgate.db";
const PAGE_ENTRIES: u64 = 256;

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

    /// Whether there is one writer at a time, and so one lane, and no gaps between ids.
    fn is_serial(&self) -> bool;
    /// The sealed heads of those lanes that exist. A writer holds them until it ends.
    fn heads(&mut self, lanes: &[Scope]) -> Result<Vec<(Scope, Vec<u8>)>>;
    /// Names the lanes just read or made, whose tags are likely to be looked up next.
    fn expect_scans(&mut self, epoch: u64, lanes: &[(Scope, Head)]) -> Result<()>;
    /// Holds every lane, for as long as it takes.
    fn exclude_writers(&mut self) -> Result<()>;
    /// Whether the transaction failed only because of another one.
    fn lost_race(&self) -> bool;
    /// An unused id above `after`, which is the last one of every lane held.
    fn next_id(&mut self, after: EntryId) -> Result<EntryId>;
    fn insert(&mut self, entries: &[EntryRow]) -> Result<()>;
    /// Each with its wrapped key.
    fn insert_scopes(&mut self, scopes: &[(Scope, Vec<u8>)]) -> Result<()>;
    /// Writes the batch and returns once it is durable.
    fn commit(&mut self, batch: Batch<'_>) -> Result<()>;

    /// Reads the index. Here and below, `base` is the system head that the transaction started from.
    fn scan(&mut self, base: &Head, scan: &Scan) -> Result<Vec<Pair>>;
    fn prefetch(&mut self, tags: &[Tag]) -> Result<()>;
    /// Gives each of these entries' rows, followed by its scope's wrapped key, where that saves round trips.
    fn prefetch_entries(&mut self, ids: &[EntryId], each: &mut EachRow<'_>) -> Result<()>;
    /// Stores the changes that led to `system`, then removes every trace of the sorted pairs in `gone`.
    fn purge(&mut self, base: &Head, system: &mut Head, changes: &Changes, gone: &[Pair]) -> Result<()>;
    /// Empties the index, to be filled by `import` for entries up to `last`.
    fn reset(&mut self, last: EntryId) -> Result<()>;
    fn import(&mut self, sorted: &[Pair]) -> Result<()>;
    /// Checks what a scan cannot show, and makes later scans independent of anything cached.
    fn inspect(&mut self, base: &Head) -> Result<()>;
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
    /// The ids of all the transaction's entries.
    pub spans: &'a [Range<EntryId>],
    pub base: &'a Head,
    pub heads: Vec<(Scope, Head)>,
    pub root: &'a Key,
}

#[derive(Clone)]
pub(crate) struct EntryRow {
    pub id: EntryId,
    pub scope: Scope,
    pub leaf: [u8; Leaf::BYTES],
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
        Some(url) => Ok(Arc::new(postgres::Postgres::open(url)?)),
    }
}

/// Drops the PostgreSQL schema of a test's store.
pub(crate) fn destroy(url: &str) -> Result<()> {
    postgres::Postgres::open(url)?.destroy()
}

impl dyn Session + '_ {
    /// The head that orders this scope's commits.
    pub fn lane(&self, scope: Scope) -> Scope {
        if self.is_serial() { Scope::SYSTEM } else { scope }
    }

    /// Commits a transaction that appended nothing.
    pub fn commit_heads(&mut self, root: &Key, heads: Vec<(Scope, Head)>) -> Result<()> {
        self.commit(Batch { entries: &[], changes: &Changes::new(), spans: &[], base: &Head::default(), heads, root })
    }

    /// The first few entries among these ids.
    pub fn page(&mut self, ids: Range<EntryId>) -> Result<Vec<EntryRow>> {
        let sql = format!("SELECT * FROM entries WHERE id >= $1 AND id < $2 ORDER BY id LIMIT {PAGE_ENTRIES}");
        self.rows(&sql, &[ids.start, ids.end].map(Value::Number), EntryRow::read)
    }

    /// The whole index in order, `limit` pairs at a time.
    pub fn each_pair(&mut self, base: &Head, limit: usize, each: &mut dyn FnMut(&[Pair]) -> Result<()>) -> Result<()> {
        let mut scan = Scan { limit: limit + 1, ..Scan::ALL };
        loop {
            let pairs = self.scan(base, &scan)?;
            each(&pairs[..limit.min(pairs.len())])?;
            match pairs.get(limit) {
                Some(next) if *next > scan.from => scan.from = *next,
                Some(_) => return Err(StoreError::Damaged("the index is out of order".into())),
                None => return Ok(()),
            }
        }
    }

    /// The result of a query that always has one.
    pub fn number(&mut self, sql: &str) -> Result<u64> {
        Ok(self.rows(sql, &[], |row| row.number(0))?.pop().unwrap_or_default())
    }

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
