//! SQLite: one writer at a time, any number of readers, and other processes beside them.

#[cfg(test)]
mod faults;

mod checkpointer;
mod open;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rusqlite::types::Assign;
use rusqlite::{Connection, ErrorCode, Statement, ToSql, params_from_iter};

use self::checkpointer::WalCheckpointer;
use super::session::{Access, Database, EachRow, Row, SealedHeads, Session, Value, on_conflict, signed};
use crate::crash_points::crash_point;
use crate::error::Result;
use crate::files::{self, folder_of};
use crate::{EntryId, Scope, StoreError};

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const TABLES: &str = "
    CREATE TABLE meta (name BLOB PRIMARY KEY, value BLOB NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TABLE heads (lane INTEGER PRIMARY KEY, head BLOB NOT NULL) STRICT;
    CREATE TABLE scopes (scope INTEGER PRIMARY KEY, wrapped BLOB NOT NULL) STRICT;
    CREATE TABLE entries (id INTEGER PRIMARY KEY, scope INTEGER NOT NULL,
        leaf BLOB NOT NULL, ops BLOB NOT NULL, body BLOB NOT NULL) STRICT;
    CREATE TABLE blobs (scope INTEGER NOT NULL, name BLOB NOT NULL, body BLOB NOT NULL,
        PRIMARY KEY (scope, name)) STRICT;
    CREATE TABLE unplaced (start INTEGER PRIMARY KEY, length INTEGER NOT NULL) STRICT;
    CREATE TABLE spans (place INTEGER PRIMARY KEY, start INTEGER NOT NULL UNIQUE, length INTEGER NOT NULL) STRICT;
    CREATE TABLE nodes (id INTEGER PRIMARY KEY, hash BLOB NOT NULL) STRICT;
    CREATE TABLE tags (pair BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;";
/// A statement with many rows opens the table once for all of them.
const TAGS_PER_INSERT: usize = 32;
/// Roughly what a sorted batch adds to the write-ahead log for each row, in pages that it rewrites.
const LOG_BYTES_PER_TAG: usize = 256;

pub(crate) struct Sqlite {
    path: PathBuf,
    /// It has one connection, and can open no other.
    is_private: bool,
    write_lock: Mutex<()>,
    /// Before the connections, so that it ends first and the last of them to close tidies the files.
    checkpointer: Mutex<WalCheckpointer>,
    /// Kept apart, because a connection loses its page cache whenever another one commits.
    writers: Mutex<Vec<Connection>>,
    readers: Mutex<Vec<Connection>>,
    /// A working copy's name, where an open file cannot be without one. It goes after the connections.
    _name: Option<tempfile::TempPath>,
}

struct Transaction {
    database: Arc<Sqlite>,
    access: Access,
    connection: Option<Connection>,
    inserted_bytes: usize,
}

impl Sqlite {
    fn idle(&self, access: Access) -> MutexGuard<'_, Vec<Connection>> {
        if access == Access::Write || self.is_private { &self.writers } else { &self.readers }.lock()
    }
}

impl Database for Sqlite {
    fn lock_writer(&self) -> Option<MutexGuard<'_, ()>> {
        Some(self.write_lock.lock())
    }

    fn begin(self: Arc<Self>, access: Access) -> Result<Box<dyn Session>> {
        let idle = self.idle(access).pop();
        let connection = idle.map_or_else(|| self.connect(access), Ok)?;
        connection.prepare_cached(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" })?.execute([])?;
        Ok(Box::new(Transaction { database: self, access, connection: Some(connection), inserted_bytes: 0 }))
    }

    fn free_bytes(&self) -> Option<u64> {
        files::free_bytes(folder_of(&self.path))
    }

    fn wipe(&self) -> Result<()> {
        if self.is_private {
            return Ok(());
        }
        files::remove_leftovers(folder_of(&self.path));
        let (connection, started) = (self.connect(Access::Read)?, Instant::now());
        // It waits for readers by itself, but not for another checkpoint.
        while connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            if started.elapsed() > BUSY_TIMEOUT {
                return Err(StoreError::NotScrubbed);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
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
}

impl Session for Transaction {
    fn query(&mut self, sql: &str, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()> {
        run(&mut *self.connection()?.prepare_cached(sql)?, parameters, each)
    }

    fn query_many(&mut self, sql: &str, width: usize, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()> {
        let mut statement = self.connection()?.prepare_cached(sql)?;
        parameters.chunks(width).try_for_each(|parameters| run(&mut statement, parameters, each))
    }

    fn execute(&mut self, sql: &str, parameters: &[Value<'_>]) -> Result<()> {
        self.query(sql, parameters, &mut |_| Ok(()))
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.connection()?.execute_batch(sql)?)
    }

    fn insert_many(&mut self, table: &'static str, width: usize, values: &[Value<'_>]) -> Result<()> {
        self.inserted_bytes += values.iter().map(Value::bytes).sum::<usize>();
        let sql = format!("INSERT INTO {table} VALUES (?{}) {}", ", ?".repeat(width - 1), on_conflict(table));
        self.query_many(&sql, width, values, &mut |_| Ok(()))
    }

    fn insert_tags(&mut self, keys: &[Vec<u8>]) -> Result<()> {
        self.inserted_bytes += keys.len() * LOG_BYTES_PER_TAG;
        let values = Vec::from_iter(keys.iter().map(|key| Value::Bytes(key)));
        let (whole, rest) = values.split_at(values.len() - values.len() % TAGS_PER_INSERT);
        for (rows, values) in [(TAGS_PER_INSERT, whole), (1, rest)].into_iter().filter(|(_, values)| !values.is_empty())
        {
            // A statement that could fail halfway would first copy each page that it changes.
            let sql = format!("INSERT OR IGNORE INTO tags VALUES (?){}", ", (?)".repeat(rows - 1));
            self.query_many(&sql, rows, values, &mut |_| Ok(()))?;
        }
        Ok(())
    }

    fn delete_tags(&mut self, keys: &[Vec<u8>]) -> Result<()> {
        self.inserted_bytes += keys.len() * LOG_BYTES_PER_TAG;
        keys.iter().try_for_each(|key| self.execute("DELETE FROM tags WHERE pair = $1", &[Value::Bytes(key)]))
    }

    fn commit(&mut self) -> Result<()> {
        let is_due = self.database.checkpointer.lock().expect(self.inserted_bytes);
        crash_point();
        self.execute("COMMIT", &[]).map_err(|error| match error {
            StoreError::Database(cause) => StoreError::Unconfirmed(cause),
            certain => certain,
        })?;
        crash_point();
        #[cfg(test)]
        faults::after_commit()?;
        // If this cannot start, a later commit does the work.
        if is_due && let Ok(connection) = self.database.connect(Access::Read) {
            self.database.checkpointer.lock().start(connection);
        }
        Ok(())
    }

    fn has_tables(&mut self) -> Result<bool> {
        Ok(!self.sql().rows("SELECT 1 FROM sqlite_schema LIMIT 1", &[], |_| Ok(()))?.is_empty())
    }

    fn create_tables(&mut self) -> Result<bool> {
        let missing = !self.has_tables()?;
        if missing {
            self.script(TABLES)?;
        }
        Ok(missing)
    }

    fn check_tables(&mut self) -> Result<()> {
        // A trigger or a view could change what later writes and reads do.
        let sql = "SELECT CAST(sql AS BLOB) FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite_stat_'";
        let words = |sql: &str| sql.split_whitespace().collect::<String>();
        let found = self.sql().rows(sql, &[], |row| Ok(words(&String::from_utf8_lossy(row.bytes(0)?))))?;
        let changed = || StoreError::Damaged("a table, index or trigger was changed, added or removed".into());
        found.into_iter().eq(TABLES.split_terminator(';').map(words)).then_some(()).ok_or_else(changed)
    }

    fn skip_ids_to(&mut self, _: EntryId) -> Result<()> {
        Ok(())
    }

    fn is_serial(&self) -> bool {
        true
    }

    fn heads(&mut self, _: &[Scope]) -> Result<SealedHeads> {
        let system = self.sql().bytes("SELECT head FROM heads WHERE lane = 0", &[])?;
        Ok(SealedHeads { partitions: Vec::from_iter(system.clone().map(|head| (Scope::SYSTEM, head))), system })
    }

    fn exclude_writers(&mut self) -> Result<()> {
        Ok(())
    }

    fn lost_race(&self) -> bool {
        false
    }

    fn next_id(&mut self, after: EntryId) -> Result<EntryId> {
        Ok(after + 1)
    }
}

fn run(statement: &mut Statement<'_>, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()> {
    let mut rows = statement.query(params_from_iter(parameters))?;
    while let Some(row) = rows.next()? {
        each(row)?;
    }
    Ok(())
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
            Some(ErrorCode::ReadOnly) => {
                Self::Database("it is read-only; check its disk, owner and permissions".into())
            }
            Some(ErrorCode::DatabaseBusy) => Self::Unavailable("another process is still writing".into()),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Database(error.to_string()),
        }
    }
}
