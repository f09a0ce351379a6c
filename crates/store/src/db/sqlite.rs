//! SQLite: one writer at a time, any number of readers, and other processes beside them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rusqlite::types::Assign;
use rusqlite::{Connection, ErrorCode, ToSql, params_from_iter};

use super::{Access, Batch, Changes, Database, EachRow, EntryRow, Row, Session, Value, signed};
use crate::cache::lock;
use crate::encoding::{decode_pair, encode_pair};
use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;
use crate::{EntryId, Scan, Scope, StoreError, Tag};

const FILE_NAME: &str = "chartgate.db";
const PATIENCE: Duration = Duration::from_secs(30);
const TABLES: &str = "
    CREATE TABLE meta (name BLOB PRIMARY KEY, value BLOB NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TABLE heads (lane INTEGER PRIMARY KEY, head BLOB NOT NULL) STRICT;
    CREATE TABLE scopes (scope INTEGER PRIMARY KEY, wrapped BLOB NOT NULL) STRICT;
    CREATE TABLE entries (id INTEGER PRIMARY KEY, scope INTEGER NOT NULL,
        leaf BLOB NOT NULL, ops BLOB NOT NULL, body BLOB NOT NULL) STRICT;
    CREATE TABLE blobs (scope INTEGER NOT NULL, name BLOB NOT NULL, body BLOB NOT NULL,
        PRIMARY KEY (scope, name)) STRICT;
    CREATE TABLE tags (pair BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;";

pub(super) struct Sqlite {
    path: PathBuf,
    turn: Mutex<()>,
    /// Kept apart, because a connection loses its page cache whenever another one commits.
    writers: Mutex<Vec<Connection>>,
    readers: Mutex<Vec<Connection>>,
}

struct Transaction {
    database: Arc<Sqlite>,
    access: Access,
    connection: Option<Connection>,
}

impl Sqlite {
    pub fn open(folder: &Path) -> Result<Self> {
        crate::files::create_private_folder(folder)?;
        let path = folder.join(FILE_NAME);
        Ok(Self { path, turn: Mutex::default(), writers: Mutex::default(), readers: Mutex::default() })
    }

    fn idle(&self, access: Access) -> MutexGuard<'_, Vec<Connection>> {
        lock(if access == Access::Write { &self.writers } else { &self.readers })
    }

    fn connect(&self) -> Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(64);
        // Switching a new file to WAL does not wait for other processes by itself.
        let started = Instant::now();
        while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > PATIENCE {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")?;
        Ok(connection)
    }
}

impl Database for Sqlite {
    fn turn(&self) -> Option<MutexGuard<'_, ()>> {
        Some(lock(&self.turn))
    }

    fn begin(self: Arc<Self>, access: Access) -> Result<Box<dyn Session>> {
        let idle = self.idle(access).pop();
        let connection = idle.map_or_else(|| self.connect(), Ok)?;
        connection.prepare_cached(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" })?.execute([])?;
        Ok(Box::new(Transaction { database: self, access, connection: Some(connection) }))
    }

    fn scrub(&self) -> Result<()> {
        let blocked: bool = self.connect()?.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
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

    fn apply(&mut self, changes: &Changes) -> Result<()> {
        for (pair, added) in changes {
            let sql = if *added { "INSERT INTO tags VALUES ($1)" } else { "DELETE FROM tags WHERE pair = $1" };
            self.sql().execute(sql, &[Value::Bytes(&encode_pair(pair))])?;
        }
        Ok(())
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

    fn lane(&self, _: Scope) -> Scope {
        Scope::SYSTEM
    }

    fn heads(&mut self, _: &[Scope]) -> Result<Vec<(Scope, Vec<u8>)>> {
        self.sql().rows("SELECT head FROM heads WHERE lane = 0", &[], |row| Ok((Scope::SYSTEM, row.bytes(0)?.to_vec())))
    }

    fn next_id(&mut self, after: EntryId) -> Result<EntryId> {
        Ok(after + 1)
    }

    fn scan(&mut self, _: &Head, scan: &Scan) -> Result<Vec<Pair>> {
        let sql = if scan.reverse {
            "SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2 ORDER BY pair DESC LIMIT +$3"
        } else {
            "SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2 ORDER BY pair LIMIT +$3"
        };
        let (from, to) = (encode_pair(&scan.from), encode_pair(&scan.to));
        let parameters = [Value::Bytes(&from), Value::Bytes(&to), Value::Number(scan.limit as u64)];
        self.sql().rows(sql, &parameters, |row| decode_pair(row.bytes(0)?))
    }

    fn prefetch(&mut self, _: &[Tag]) -> Result<()> {
        Ok(())
    }

    fn insert(&mut self, entries: &[EntryRow]) -> Result<()> {
        let mut statement = self.connection()?.prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?)")?;
        for row in entries {
            statement.execute((signed(row.id), signed(row.scope.0), &row.leaf, &row.ops, &row.body))?;
        }
        Ok(())
    }

    fn rewrite_index(&mut self, _: &mut Head, changes: &Changes) -> Result<()> {
        self.apply(changes)
    }

    fn commit(&mut self, batch: Batch<'_>) -> Result<()> {
        self.insert(batch.entries)?;
        self.apply(batch.changes)?;
        for (lane, head) in batch.heads {
            let sql = "INSERT INTO heads VALUES ($1, $2) ON CONFLICT (lane) DO UPDATE SET head = excluded.head";
            self.sql().execute(sql, &[Value::Number(lane.0), Value::Bytes(head)])?;
        }
        self.sql().execute("COMMIT", &[]).map_err(|error| match error {
            StoreError::Database(cause) => StoreError::Unconfirmed(cause),
            certain => certain,
        })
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
