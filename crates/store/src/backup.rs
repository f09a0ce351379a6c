//! Backups are SQLite databases, whatever the store runs on; with a passphrase, inside an [`archive`].

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::cache::lock;
use crate::crypto::Secret;
use crate::db::{self, Access, SQLITE_FILE, Value};
use crate::error::Result;
use crate::master::{self, ERASED, Master};
use crate::store::key_path;
use crate::{Config, Scope, Store, StoreError, Txn, View, archive, files};

const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

impl Store {
    /// Writes a snapshot to a new file while the store stays in use. With a passphrase the file holds the key and
    /// needs nothing else; without, restoring it needs the key file.
    pub fn backup(&self, path: &Path, passphrase: Option<&str>) -> Result<()> {
        if path.exists() {
            return Err(StoreError::Invalid(format!("{} already exists; name a new file", path.display())));
        }
        passphrase.map(archive::check_passphrase).transpose()?;
        self.checkpoint()?;
        let folder = files::workspace(files::folder_of(path))?;
        let master = self.read(|view| {
            let mut target = db::connect(&Config::new(folder.path()))?.begin(Access::Write)?;
            target.create_tables()?;
            let master = self.0.master(&mut *view.session)?.0;
            view.copy_to(&mut *target, &master, 0).map(|()| master)
        })?;
        // Closing the last connection has folded SQLite's log into this one file.
        let copy = folder.path().join(SQLITE_FILE);
        let mut file = files::draft(path)?;
        let mut database = File::open(&copy).map_err(StoreError::file(&copy))?;
        match passphrase {
            Some(passphrase) => archive::seal(passphrase, &master.secret, &mut database, file.as_file_mut(), path)?,
            None => drop(std::io::copy(&mut database, file.as_file_mut()).map_err(StoreError::file(path))?),
        }
        files::publish(file, path)
    }

    /// Verifies a backup and puts it where `config` says, in one transaction.
    ///
    /// If the same store is already there, its erasures are repeated on the backup first. `carry` is given that store,
    /// if any, and a private copy of the backup, to repeat whatever else must not be undone, such as revocations.
    pub fn restore<E: From<StoreError>>(
        config: &Config,
        path: &Path,
        passphrase: Option<&str>,
        carry: impl FnOnce(Option<&mut View>, Self) -> Result<(), E>,
    ) -> Result<Self, E> {
        let folder =
            files::workspace(&if config.database.is_some() { std::env::temp_dir() } else { config.data_dir.clone() })?;
        let backup = unpack(config, path, passphrase, folder.path())?;
        backup.verify(None)?.require_sound("the backup")?;

        let secret = lock(&backup.0.master).secret;
        let mut target = db::connect(config)?.begin(Access::Write).map_err(cannot_carry)?;
        if target.create_tables().map_err(cannot_carry)? {
            target.exclude_writers()?;
            carry(None, Self(Arc::clone(&backup.0)))?;
            let master = Master::adopt(backup.key_path(), secret)?;
            backup.read(|view| view.copy_to(&mut *target, &master, 0))?;
            return Ok(Self::open(config)?);
        }
        if target.meta("id").map_err(cannot_carry)? != backup.0.id {
            let refusal = "the backup is of another store; restore it to an empty place";
            return Err(StoreError::Invalid(refusal.into()).into());
        }
        // A lost key file comes back from a backup that has the key inside.
        if Master::new(secret)?.unwrap(&backup.0.id, &target.meta("root").map_err(cannot_carry)?).is_some() {
            Master::adopt(backup.key_path(), secret)?;
        }
        drop(target);

        let store = Self::open(config).map_err(cannot_carry)?;
        let mut replaced = View::begin_alone(&store.0).map_err(cannot_carry)?;
        backup.write(|txn| carry_erasures(&mut replaced, txn).map_err(cannot_carry))?;
        carry(Some(&mut replaced), Self(Arc::clone(&backup.0)))?;
        let (master, revision) = (store.0.master(&mut *replaced.session)?.0, replaced.system.revision + 1);
        backup.read(|view| view.copy_to(&mut *replaced.session, &master, revision))?;
        Ok(store)
    }
}

/// Reads a file's first bytes to tell whether it is a backup that needs a passphrase.
pub fn needs_passphrase(path: &Path) -> Result<bool> {
    let mut magic = Vec::new();
    File::open(path).and_then(|file| file.take(16).read_to_end(&mut magic)).map_err(StoreError::file(path))?;
    if magic != SQLITE_MAGIC && magic != archive::MAGIC {
        return Err(not_a_backup(path));
    }
    Ok(magic == archive::MAGIC)
}

/// Opens a private copy of the backup in `folder`.
fn unpack(config: &Config, path: &Path, passphrase: Option<&str>, folder: &Path) -> Result<Store> {
    let (is_sealed, copy) = (needs_passphrase(path)?, folder.join(SQLITE_FILE));
    let mut source = File::open(path).map_err(StoreError::file(path))?;
    let mut database = File::create(&copy).map_err(StoreError::file(&copy))?;
    let inside: Option<Secret> = match (is_sealed, passphrase) {
        (true, Some(passphrase)) => Some(archive::open(passphrase, &mut source, &mut database, path)?),
        (true, None) => return Err(StoreError::Invalid(format!("{} needs its passphrase", path.display()))),
        (false, _) => std::io::copy(&mut source, &mut database).map(|_| None).map_err(StoreError::file(path))?,
    };
    drop(database);
    let database = db::connect(&Config::new(folder))?;
    if database.clone().begin(Access::Read)?.meta("id").is_err() {
        return Err(not_a_backup(path));
    }
    Store::attach(database, false, |id| {
        let key_path = key_path(config, id)?;
        let keys = match inside {
            Some(secret) => vec![secret],
            None => master::read_all(&key_path)?,
        };
        Ok((key_path, keys))
    })
}

fn carry_erasures(replaced: &mut View, backup: &mut Txn) -> Result<()> {
    // Numbers that were in use are never given to other patients, so an erasure cannot later hit the wrong one.
    while backup.lane(Scope::SYSTEM)?.head.scopes < replaced.system.scopes {
        backup.create_scope()?;
    }
    let sql = "SELECT scope FROM scopes WHERE wrapped = $1";
    let now = std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as i64);
    for scope in replaced.session.rows(sql, &[Value::Bytes(&ERASED)], |row| row.number(0).map(Scope))? {
        if backup.is_erased(scope)? {
            continue;
        }
        // A copy that was restored elsewhere and used there may have given the number to someone else.
        let (sql, number) = ("SELECT leaf FROM entries WHERE scope = $1 ORDER BY id LIMIT 1", [Value::Number(scope.0)]);
        let first = backup.session.bytes(sql, &number)?;
        if first.is_none() || replaced.session.bytes(sql, &number)?.is_none_or(|leaf| Some(leaf) == first) {
            backup.erase(scope, now)?;
        }
    }
    Ok(())
}

fn cannot_carry(error: StoreError) -> StoreError {
    match error {
        StoreError::Damaged(cause) => StoreError::Invalid(format!(
            "the store there is too damaged to keep its erasures, revocations and recalls ({cause}); \
             restore to an empty place, and repeat them"
        )),
        other => other,
    }
}

fn not_a_backup(path: &Path) -> StoreError {
    StoreError::Invalid(format!(
        "{} is not a chartgate backup; name a file that `chartgate backup` wrote",
        path.display()
    ))
}
