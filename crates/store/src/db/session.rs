//! What the store asks of a database.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use chartgate_ledger::Leaf;
use parking_lot::MutexGuard;

use crate::crash_points::crash_point;
use crate::crypto::Key;
use crate::error::Result;
use crate::head::Head;
use crate::{EntryId, Scope, StoreError};

const PAGE_ENTRIES: u64 = 256;

pub(crate) trait Database: Send + Sync {
    /// Held around a write, where the database takes one writer at a time.
    fn lock_writer(&self) -> Option<MutexGuard<'_, ()>>;
    fn begin(self: Arc<Self>, access: Access) -> Result<Box<dyn Session>>;
    /// Wipes overwritten keys from the database's files.
    fn wipe(&self) -> Result<()>;
    /// The room left on its disk, if that can be seen from here.
    fn free_bytes(&self) -> Option<u64> {
        None
    }
}

/// One transaction. Dropping it rolls it back. Changes may wait for the next query, which then gets their errors.
pub(crate) trait Session: Send {
    /// Parameters are `$1`, `$2` and so on, and first appear in that order.
    fn query(&mut self, sql: &str, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()>;
    /// Runs a query for each `width` of the parameters, in one round trip.
    fn query_many(&mut self, sql: &str, width: usize, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()>;
    fn execute(&mut self, sql: &str, parameters: &[Value<'_>]) -> Result<()>;
    /// Runs statements at once, as those that change tables must be.
    fn script(&mut self, sql: &str) -> Result<()>;
    /// Adds a row for each `width` of the values.
    fn insert_many(&mut self, table: &'static str, width: usize, values: &[Value<'_>]) -> Result<()>;
    fn insert_tags(&mut self, keys: &[Vec<u8>]) -> Result<()>;
    fn delete_tags(&mut self, keys: &[Vec<u8>]) -> Result<()>;
    /// Returns once the transaction is durable.
    fn commit(&mut self) -> Result<()>;

    fn has_tables(&mut self) -> Result<bool>;
    /// Creates the tables, unless another process just has. Says whether it did.
    fn create_tables(&mut self) -> Result<bool>;
    /// Finds changes to the tables' definitions.
    fn check_tables(&mut self) -> Result<()>;
    /// Keeps later ids above those of entries that were copied in.
    fn skip_ids_to(&mut self, last: EntryId) -> Result<()>;

    /// Whether there is one writer at a time, and so one partition, and no gaps between ids.
    fn is_serial(&self) -> bool;
    /// A writer holds `partitions` until it ends.
    fn heads(&mut self, partitions: &[Scope]) -> Result<SealedHeads>;
    /// Holds every partition, for as long as it takes.
    fn exclude_writers(&mut self) -> Result<()>;
    /// Whether the transaction failed only because of another one.
    fn lost_race(&self) -> bool;
    /// Shows a server that this process is still at work, so that it keeps its locks.
    fn keep_alive(&mut self) -> Result<()> {
        Ok(())
    }
    /// Whether the server ended the transaction because its work took too long without a word, while the process ran.
    fn was_slow(&self) -> bool {
        false
    }
    /// Lets this transaction be silent for longer than usual.
    fn set_idle_timeout(&mut self, _: Duration) -> Result<()> {
        Ok(())
    }
    /// An unused id above `after`, which is the last one of every partition held.
    fn next_id(&mut self, after: EntryId) -> Result<EntryId>;
}

#[derive(Default)]
pub(crate) struct SealedHeads {
    /// Whether or not it was asked for, and so is held.
    pub system: Option<Vec<u8>>,
    /// Those asked for that exist.
    pub partitions: Vec<(Scope, Vec<u8>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

pub(crate) type EachRow<'a> = dyn FnMut(&dyn Row) -> Result<()> + 'a;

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

impl dyn Session + '_ {
    /// The head that orders this scope's commits.
    pub fn partition(&self, scope: Scope) -> Scope {
        if self.is_serial() { Scope::SYSTEM } else { scope }
    }

    pub fn write_heads(&mut self, root: &Key, heads: impl IntoIterator<Item = (Scope, Head)>) -> Result<()> {
        let sealed: Vec<_> =
            heads.into_iter().map(|(partition, head)| (partition, head.seal(root, partition))).collect();
        self.insert("heads", sealed.iter().map(|(partition, head)| [Value::Number(partition.0), Value::Bytes(head)]))
    }

    /// Every partition's head, in order. Each is opened on its own, since one may be damaged.
    pub fn all_heads(&mut self, root: &Key) -> Result<Vec<(Scope, Result<Head>)>> {
        self.rows("SELECT * FROM heads ORDER BY lane", &[], |row| {
            let partition = Scope(row.number(0)?);
            Ok((partition, Head::open(root, partition, Some(row.bytes(1)?))))
        })
    }

    pub fn insert<'v, const N: usize>(
        &mut self,
        table: &'static str,
        rows: impl IntoIterator<Item = [Value<'v>; N]>,
    ) -> Result<()> {
        let rows = Vec::from_iter(rows);
        if rows.is_empty() {
            return Ok(());
        }
        crash_point();
        self.insert_many(table, N, rows.as_flattened())
    }

    pub fn query_for_each<const N: usize>(
        &mut self,
        sql: &str,
        parameters: &[[Value<'_>; N]],
        each: &mut EachRow<'_>,
    ) -> Result<()> {
        if parameters.is_empty() { Ok(()) } else { self.query_many(sql, N, parameters.as_flattened(), each) }
    }

    /// The first few entries among these ids.
    pub fn page(&mut self, ids: Range<EntryId>) -> Result<Vec<EntryRow>> {
        let sql = format!("SELECT * FROM entries WHERE id >= $1 AND id < $2 ORDER BY id LIMIT {PAGE_ENTRIES}");
        self.rows(&sql, &[ids.start, ids.end].map(Value::Number), EntryRow::read)
    }

    /// The result of a query that always has one.
    pub fn number(&mut self, sql: &str) -> Result<u64> {
        Ok(self.rows(sql, &[], |row| row.number(0))?.pop().unwrap_or_default())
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
        let missing = || StoreError::Damaged(format!("the `{name}` row of its meta table is missing"));
        self.optional_meta(name)?.ok_or_else(missing)
    }

    pub fn optional_meta(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        self.bytes("SELECT value FROM meta WHERE name = $1", &[Value::Bytes(name.as_bytes())])
    }

    pub fn remove_meta(&mut self, name: &str) -> Result<()> {
        self.execute("DELETE FROM meta WHERE name = $1", &[Value::Bytes(name.as_bytes())])
    }

    pub fn set_meta(&mut self, name: &str, value: &[u8]) -> Result<()> {
        let sql = "INSERT INTO meta VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        self.execute(sql, &[Value::Bytes(name.as_bytes()), Value::Bytes(value)])
    }
}

impl Value<'_> {
    pub fn bytes(&self) -> usize {
        if let Self::Bytes(bytes) = self { bytes.len() } else { size_of::<u64>() }
    }
}

impl EntryRow {
    /// Reads a row of `SELECT * FROM entries`.
    pub fn read(row: &dyn Row) -> Result<Self> {
        let id = row.number(0)?;
        let leaf = row.bytes(2)?.try_into().map_err(|_| StoreError::Damaged(format!("entry {id} was changed")))?;
        Ok(Self { id, scope: Scope(row.number(1)?), leaf, ops: row.bytes(3)?.to_vec(), body: row.bytes(4)?.to_vec() })
    }

    pub fn values(&self) -> [Value<'_>; 5] {
        let [id, scope] = [self.id, self.scope.0].map(Value::Number);
        [id, scope, Value::Bytes(&self.leaf), Value::Bytes(&self.ops), Value::Bytes(&self.body)]
    }
}

/// What ends an insert into this table. A head takes the place of its partition's last one.
pub(super) fn on_conflict(table: &str) -> &'static str {
    if table == "heads" { "ON CONFLICT (lane) DO UPDATE SET head = excluded.head" } else { "" }
}

/// SQL integers are signed; anything larger is beyond every stored number.
pub(super) fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
