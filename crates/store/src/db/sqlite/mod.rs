//! SQLite: one writer at a time, any number of readers, and other processes beside them.

#[cfg(test)]
mod faults;

mod index;
mod run;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rusqlite::types::Assign;
use rusqlite::{Connection, ErrorCode, ToSql, params_from_iter};

use self::index::Index;
use super::{Access, Batch, Changes, Database, EachRow, EntryRow, Row, SQLITE_FILE, Session, Value, signed};
use crate::cache::lock;

use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;
use crate::{EntryId, Scan, Scope, StoreError, Tag};

const PATIENCE: Duration = Duration::from_secs(30);
/// Half the system calls of the default size, for few more bytes in each commit.
const SETTINGS_BEFORE_WAL: &str = "PRAGMA page_size = 8192";
const SETTINGS: &str = "
    PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
    PRAGMA wal_autocheckpoint = 2000; PRAGMA journal_size_limit = 33554432";
/// 16 MB, so that a large group's pages stay in memory until its commit.
const WRITER_SETTINGS: &str = "PRAGMA cache_size = -16000";
const TABLES: &str = "
    CREATE TABLE meta (name BLOB PRIMARY KEY, value BLOB NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TABLE heads (lane INTEGER PRIMARY KEY, head BLOB NOT NULL) STRICT;
    CREATE TABLE scopes (scope INTEGER PRIMARY KEY, wrapped BLOB NOT NULL) STRICT;
    CREATE TABLE entries (id INTEGER PRIMARY KEY, scope INTEGER NOT NULL,
        leaf BLOB NOT NULL, ops BLOB NOT NULL, body BLOB NOT NULL) STRICT;
    CREATE TABLE blobs (scope INTEGER NOT NULL, name BLOB NOT NULL, body BLOB NOT NULL,
        PRIMARY KEY (scope, name)) STRICT;
    CREATE TABLE runs (id INTEGER PRIMARY KEY, firsts BLOB NOT NULL, filter BLOB NOT NULL) STRICT;
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, pairs BLOB NOT NULL) STRICT;
    CREATE TABLE unplaced (start INTEGER PRIMARY KEY, length INTEGER NOT NULL) STRICT;
    CREATE TABLE spans (place INTEGER PRIMARY KEY, start INTEGER NOT NULL UNIQUE, length INTEGER NOT NULL) STRICT;
    CREATE TABLE nodes (id INTEGER PRIMARY KEY, hash BLOB NOT NULL) STRICT;";

pub(super) struct Sqlite {
    path: PathBuf,
    turn: Mutex<()>,
    /// Kept apart, because a connection loses its page cache whenever another one commits.
    writers: Mutex<Vec<Connection>>,
    readers: Mutex<Vec<Connection>>,
    /// The newest committed index that this handle has seen.
    index: Mutex<Option<Arc<Index>>>,
}

struct Transaction {
    database: Arc<Sqlite>,
    access: Access,
    connection: Option<Connection>,
    /// Taken before the snapshot began, so it cannot be ahead of it.
    earlier: Option<Arc<Index>>,
    /// The index as this transaction sees it, once needed.
    index: Option<Arc<Index>>,
}

impl Sqlite {
    pub fn open(folder: &Path) -> Result<Self> {
        crate::files::create_private_folder(folder)?;
        let path = folder.join(SQLITE_FILE);
        let (turn, writers, readers, index) = Default::default();
        Ok(Self { path, turn, writers, readers, index })
    }

    fn publish(&self, index: &Arc<Index>) {
        let mut newest = lock(&self.index);
        if newest.as_ref().is_none_or(|newest| newest.head.revision <= index.head.revision) {
            *newest = Some(index.clone());
        }
    }

    fn idle(&self, access: Access) -> MutexGuard<'_, Vec<Connection>> {
        lock(if access == Access::Write { &self.writers } else { &self.readers })
    }

    fn connect(&self, access: Access) -> Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(SETTINGS_BEFORE_WAL)?;
        // Switching a new file to WAL does not wait for other processes by itself.
        let started = Instant::now();
        while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > PATIENCE {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        connection.execute_batch(SETTINGS)?;
        if access == Access::Write {
            connection.execute_batch(WRITER_SETTINGS)?;
        }
        Ok(connection)
    }
}

impl Database for Sqlite {
    fn turn(&self) -> Option<MutexGuard<'_, ()>> {
        Some(lock(&self.turn))
    }

    fn begin(self: Arc<Self>, access: Access) -> Result<Box<dyn Session>> {
        let earlier = lock(&self.index).clone();
        let idle = self.idle(access).pop();
        let connection = idle.map_or_else(|| self.connect(access), Ok)?;
        connection.prepare_cached(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" })?.execute([])?;
        Ok(Box::new(Transaction { database: self, access, connection: Some(connection), earlier, index: None }))
    }

    fn scrub(&self) -> Result<()> {
        let blocked: bool =
            self.connect(Access::Read)?.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if blocked { Err(StoreError::NotScrubbed) } else { Ok(()) }
    }
}

impl Transaction {
    /// SQLite ends a transaction by itself on some errors; nothing may then run outside it.
    fn connection(&self) -> Result<&Connection> {
        let open = self.connection.as_ref().filter(|connection| !connection.is_autocommit());
        open.ok_or_else(|| StoreError::Unavailable("the transaction was rolled back".into()))
    }

    fn sql(&mut self) -> &mut dyn Session {
        self
    }

    fn index(&mut self, base: &Head) -> Result<Arc<Index>> {
        if let Some(index) = &self.index {
            return Ok(index.clone());
        }
        let newest = lock(&self.database.index).clone();
        let index = match [newest, self.earlier.take()].into_iter().flatten().find(|index| index.leads_to(base)) {
            Some(index) if index.head.last == base.last => index,
            Some(index) => Arc::new(Index::clone(&index).catch_up(self.connection()?, base)?),
            None => Arc::new(Index::load(self.connection()?, base)?),
        };
        self.database.publish(&index);
        Ok(self.index.insert(index).clone())
    }

    /// The index with this transaction's changes, which is nobody else's until the commit.
    fn index_after(&mut self, base: &Head, system: &Head, changes: &Changes) -> Result<Index> {
        let mut index = Index::clone(&*self.index(base)?);
        index.push(changes.keys().copied().collect(), system);
        Ok(index)
    }
}

impl Session for Transaction {
    fn query(&mut self, sql: &str, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()> {
        let mut statement = self.connection()?.prepare_cached(sql)?;
        let mut rows = statement.query(params_from_iter(parameters))?;
        while let Some(row) = rows.next()? {
            each(row)?;
        }
        Ok(())
    }

    fn has_tables(&mut self) -> Result<bool> {
        Ok(!self.sql().rows("SELECT 1 FROM sqlite_schema LIMIT 1", &[], |_| Ok(()))?.is_empty())
    }

    fn create_tables(&mut self) -> Result<bool> {
        let missing = !self.has_tables()?;
        if missing {
            self.connection()?.execute_batch(TABLES)?;
        }
        Ok(missing)
    }

    fn is_serial(&self) -> bool {
        true
    }

    fn expect_scans(&mut self, _: u64, _: &[(Scope, Head)]) -> Result<()> {
        Ok(())
    }

    fn exclude_writers(&mut self) -> Result<()> {
        Ok(())
    }

    fn lost_race(&self) -> bool {
        false
    }

    fn heads(&mut self, _: &[Scope]) -> Result<Vec<(Scope, Vec<u8>)>> {
        self.sql().rows("SELECT head FROM heads WHERE lane = 0", &[], |row| Ok((Scope::SYSTEM, row.bytes(0)?.to_vec())))
    }

    fn next_id(&mut self, after: EntryId) -> Result<EntryId> {
        Ok(after + 1)
    }

    fn scan(&mut self, base: &Head, scan: &Scan) -> Result<Vec<Pair>> {
        self.index(base)?.scan(self.connection()?, scan)
    }

    fn prefetch(&mut self, _: &[Tag]) -> Result<()> {
        Ok(())
    }

    fn prefetch_entries(&mut self, _: &[EntryId], _: &mut EachRow<'_>) -> Result<()> {
        Ok(())
    }

    fn insert_scopes(&mut self, scopes: &[(Scope, Vec<u8>)]) -> Result<()> {
        let mut statement = self.connection()?.prepare_cached("INSERT INTO scopes VALUES (?, ?)")?;
        for (scope, wrapped) in scopes {
            statement.execute((signed(scope.0), wrapped))?;
        }
        Ok(())
    }

    fn insert(&mut self, entries: &[EntryRow]) -> Result<()> {
        let mut statement = self.connection()?.prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?)")?;
        for row in entries {
            statement.execute((signed(row.id), signed(row.scope.0), &row.leaf, &row.ops, &row.body))?;
        }
        Ok(())
    }

    fn purge(&mut self, base: &Head, system: &mut Head, changes: &Changes, gone: &[Pair]) -> Result<()> {
        let mut index = self.index_after(base, system, changes)?;
        index.flush(self.connection()?)?;
        index.purge(self.connection()?, gone)?;
        *system = index.head;
        self.index = Some(Arc::new(index));
        Ok(())
    }

    fn reset(&mut self, _: EntryId) -> Result<()> {
        Ok(self.connection()?.execute_batch("DELETE FROM runs; DELETE FROM chunks")?)
    }

    fn import(&mut self, sorted: &[Pair]) -> Result<()> {
        index::store(self.connection()?, sorted).map(drop)
    }

    fn inspect(&mut self, base: &Head) -> Result<()> {
        let index = Arc::new(Index::load(self.connection()?, base)?);
        self.index = Some(index.clone());
        // A trigger or a view could change what later writes and reads do.
        let sql = "SELECT CAST(sql AS BLOB) FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite_stat_'";
        let words = |sql: &str| sql.split_whitespace().collect::<String>();
        let found = self.sql().rows(sql, &[], |row| Ok(words(&String::from_utf8_lossy(row.bytes(0)?))))?;
        if !found.into_iter().eq(TABLES.split_terminator(';').map(words)) {
            return Err(StoreError::Damaged("a table, index or trigger was changed, added or removed".into()));
        }
        index.check(self.connection()?)
    }

    fn commit(&mut self, mut batch: Batch<'_>) -> Result<()> {
        self.insert(batch.entries)?;
        let mut after = None;
        for (lane, head) in &mut batch.heads {
            if !batch.spans.is_empty() {
                let index = after.insert(self.index_after(batch.base, head, batch.changes)?);
                if index.is_due() {
                    index.flush(self.connection()?)?;
                }
                *head = index.head;
            }
            let sql = "INSERT INTO heads VALUES ($1, $2) ON CONFLICT (lane) DO UPDATE SET head = excluded.head";
            self.sql().execute(sql, &[Value::Number(lane.0), Value::Bytes(&head.seal(batch.root, *lane))])?;
        }
        self.sql().execute("COMMIT", &[]).map_err(|error| match error {
            StoreError::Database(cause) => StoreError::Unconfirmed(cause),
            certain => certain,
        })?;
        #[cfg(test)]
        faults::after_commit()?;
        if let Some(index) = after {
            self.database.publish(&Arc::new(index));
        }
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        if connection.is_autocommit() || connection.prepare_cached("ROLLBACK").and_then(|mut s| s.execute([])).is_ok() {
            self.database.idle(self.access).push(connection);
        }
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match *self {
            Self::Number(number) => parameter.assign_int(signed(number)),
            Self::Bytes(bytes) => parameter.assign_transient_blob(bytes),
        }
    }
}

impl Row for rusqlite::Row<'_> {
    fn number(&self, column: usize) -> Result<u64> {
        Ok(self.get::<_, i64>(column)?.cast_unsigned())
    }

    fn bytes(&self, column: usize) -> Result<&[u8]> {
        self.get_ref(column)?.as_blob().map_err(|error| StoreError::Damaged(error.to_string()))
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            Some(ErrorCode::DatabaseBusy) => Self::Unavailable("another process is still writing".into()),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Database(error.to_string()),
        }
    }
}
