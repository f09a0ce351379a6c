//! Opening SQLite's file: a store's own, one that can only be read, or a working copy with no name.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{BUSY_TIMEOUT, Sqlite};
use crate::StoreError;
use crate::db::session::Access;
use crate::error::Result;
use crate::files::{self, Draft, SQLITE_FILE};

/// Half the system calls of the default size, for few more bytes in each commit.
const PAGE_SIZE: &str = "PRAGMA page_size = 8192";
const SETTINGS: &str = "
    PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
    PRAGMA wal_autocheckpoint = 6000; PRAGMA journal_size_limit = 67108864";
/// 16 MB holds a large group's pages until its commit. More is slower, since a commit may walk the whole cache.
const WRITER_SETTINGS: &str = "PRAGMA cache_size = -16000";
/// A working copy makes no file beside itself, and need not outlive a crash.
const PRIVATE_SETTINGS: &str = "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON";
/// SQLite's own handler sleeps up to 100 ms, and would miss the pauses between the steps of a long job.
const BUSY_PAUSE: Duration = Duration::from_millis(1);
const FLAGS: OpenFlags = OpenFlags::SQLITE_OPEN_READ_WRITE.union(OpenFlags::SQLITE_OPEN_NO_MUTEX);

impl Sqlite {
    /// An empty file is an error: it is a store that was cut off, since a new one appears with its first page.
    pub fn exists(folder: &Path) -> Result<bool> {
        let path = folder.join(SQLITE_FILE);
        match path.metadata() {
            Ok(file) if file.len() == 0 => Err(StoreError::EmptyFile(path)),
            Ok(_) => Ok(true),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(StoreError::file(&path)(error)),
        }
    }

    /// Makes the file if there is none.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(SQLITE_FILE);
        if !path.exists() {
            let (blank, mut file) = Self::working_copy(folder, |_| Ok(()))?;
            blank.idle(Access::Write).iter().try_for_each(|it| it.execute_batch("PRAGMA user_version = 0"))?;
            let mut draft = Draft::beside(&path)?;
            file.rewind().and_then(|()| std::io::copy(&mut file, &mut draft.file)).map_err(StoreError::file(&path))?;
            draft.publish_new(&path)?;
        }
        files::remove_leftovers(folder);
        Ok(Self::at(path, None, None))
    }

    /// For a full disk or a read-only folder, where SQLite cannot make the files through which processes take turns.
    /// Nothing if the log holds commits, which this way of reading would miss.
    pub fn open_read_only(folder: &Path) -> Option<Self> {
        if folder.join(format!("{SQLITE_FILE}-wal")).metadata().is_ok_and(|log| log.len() > 0) {
            return None;
        }
        let path = std::path::absolute(folder.join(SQLITE_FILE)).ok()?;
        let uri = format!("file:{}?immutable=1", percent_encode(path.to_str()?.as_bytes(), NON_ALPHANUMERIC));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Some(Self::at(path, Some(Connection::open_with_flags(uri, flags).ok()?), None))
    }

    /// A database on the folder's disk that `fill` writes, with its file. On Unix it loses its name while it is still
    /// empty, so a kill leaves nothing of it.
    pub fn working_copy(folder: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<(Self, File)> {
        files::create_private_folder(folder)?;
        let (mut file, name) = files::named_draft(folder)?.into_parts();
        let (path, connection) = (name.to_path_buf(), Connection::open_with_flags(&name, FLAGS)?);
        let name = Some(name).filter(|_| cfg!(not(unix)));
        fill(&mut file)?;
        let length = file.stream_position().map_err(StoreError::file(folder))?;
        // SQLite would read the missing end of a page as zeros.
        if length % 512 != 0 {
            return Err(StoreError::Damaged("its last page is cut off".into()));
        } else if length > 0 {
            // These two bytes would otherwise ask for a write-ahead log, which is a second file.
            let patched = file.seek(SeekFrom::Start(18)).and_then(|_| std::io::Write::write_all(&mut file, &[1, 1]));
            patched.map_err(StoreError::file(folder))?;
        }
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(&format!("{PAGE_SIZE}; {PRIVATE_SETTINGS}; {WRITER_SETTINGS}"))?;
        Ok((Self::at(path, Some(connection), name), file))
    }

    pub(super) fn connect(&self, access: Access) -> Result<Connection> {
        if self.is_private {
            return Err(StoreError::Unavailable("its one connection is in use".into()));
        }
        // SQLite says only that it is unable to open the file.
        self.try_connect(access).map_err(|error| match error {
            StoreError::Database(_) => files::check_writable(&self.path).err().unwrap_or(error),
            other => other,
        })
    }

    fn try_connect(&self, access: Access) -> Result<Connection> {
        let mut connection = Connection::open_with_flags(&self.path, FLAGS)?;
        connection.busy_handler(Some(|tries: i32| {
            std::thread::sleep(BUSY_PAUSE);
            BUSY_PAUSE * tries.unsigned_abs() < BUSY_TIMEOUT
        }))?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(PAGE_SIZE)?;
        // Switching a new file to WAL does not wait for other processes by itself.
        let started = Instant::now();
        while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > BUSY_TIMEOUT {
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

    fn at(path: PathBuf, only: Option<Connection>, _name: Option<tempfile::TempPath>) -> Self {
        let (write_lock, readers, checkpointer) = Default::default();
        Self {
            path,
            is_private: only.is_some(),
            write_lock,
            writers: Vec::from_iter(only).into(),
            readers,
            checkpointer,
            _name,
        }
    }
}
