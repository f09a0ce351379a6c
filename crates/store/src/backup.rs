//! Backups are SQLite databases, whatever the store runs on; with a passphrase, inside an [`archive`].

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::Arc;

use crate::db::{self, Access, Database, Sqlite, Value};
use crate::error::Result;
use crate::files::{Draft, folder_of, remove_leftovers};
use crate::master::{self, ERASED, Master};
use crate::open::key_path;
use crate::{Config, Scope, Store, StoreError, View, archive};

const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

impl Store {
    /// Writes a snapshot to a new file while the store stays in use. With a passphrase the file holds the key and
    /// needs nothing else; without, restoring it needs the key file.
    pub fn backup(&self, path: &Path, passphrase: Option<&str>) -> Result<()> {
        let taken = || StoreError::FileExists(path.to_owned());
        if path.exists() {
            return Err(taken());
        }
        passphrase.map(archive::check_passphrase).transpose()?;
        // It needs a write, and a store that takes none is the one that most needs a backup. Entries are copied with
        // or without their places in the tree.
        let _ = self.checkpoint();
        remove_leftovers(folder_of(path));
        let (copy, mut database) = Sqlite::working_copy(folder_of(path), |_| Ok(()))?;
        let master = self.read(|view| {
            let mut target = Arc::new(copy).begin(Access::Write)?;
            target.create_tables()?;
            let master = self.0.master(&mut *view.session)?.0;
            view.copy_to(&mut *target, &master, 0)?;
            target.commit().map(|()| master)
        })?;
        let mut draft = Draft::beside(path)?;
        database.rewind().map_err(StoreError::file(path))?;
        match passphrase {
            Some(passphrase) => archive::seal(passphrase, &master.secret, &mut database, &mut draft.file, path)?,
            None => drop(std::io::copy(&mut database, &mut draft.file).map_err(StoreError::file(path))?),
        }
        draft.publish_new(path)?.then_some(()).ok_or_else(taken)
    }

    /// Verifies a backup and puts it where `config` says, in one transaction.
    ///
    /// `carry` is given the store that is there, if any, and a private copy of the backup, to repeat what must not be
    /// undone, such as revocations. The erasures that it has not repeated are repeated after it.
    pub fn restore<E: From<StoreError>>(
        config: &Config,
        path: &Path,
        passphrase: Option<&str>,
        carry: impl FnOnce(Option<&mut View>, Self) -> Result<(), E>,
    ) -> Result<Self, E> {
        let folder = if config.database.is_some() { std::env::temp_dir() } else { config.data_dir.clone() };
        let backup = unpack(config, path, passphrase, &folder).map_err(|error| match error {
            StoreError::Damaged(_) => StoreError::DamagedBackup(path.to_owned()),
            other => other,
        })?;
        backup.verify(None)?.require_sound("the backup")?;
        remove_leftovers(folder_of(backup.key_path()));

        let secret = backup.0.master.lock().secret;
        let mut target = db::connect(config)?.begin(Access::Write).map_err(cannot_carry)?;
        if target.create_tables().map_err(cannot_carry)? {
            target.exclude_writers()?;
            carry(None, Self(Arc::clone(&backup.0)))?;
            let master = Master::adopt(backup.key_path(), secret)?;
            backup.read(|view| view.copy_to(&mut *target, &master, 0))?;
            target.commit()?;
            return Ok(Self::attach_with_key_file(db::connect_existing(config)?, true, config)?);
        }
        if target.meta("id").map_err(cannot_carry)? != backup.0.id {
            return Err(StoreError::OtherStore.into());
        }
        // A lost key file comes back from a backup that has the key inside.
        if Master::new(secret)?.unwrap(&backup.0.id, &target.meta("root").map_err(cannot_carry)?).is_some() {
            Master::adopt(backup.key_path(), secret)?;
        }
        drop(target);

        let store = Self::open(config).map_err(cannot_carry)?;
        let mut replaced = View::begin_alone(&store.0).map_err(cannot_carry)?;
        // Numbers that were in use are never given to other patients, so an erasure cannot later hit the wrong one.
        backup.write(|txn| {
            while txn.partition(Scope::SYSTEM)?.head.scopes < replaced.system.scopes {
                txn.create_scope()?;
            }
            Ok::<_, StoreError>(())
        })?;
        carry(Some(&mut replaced), Self(Arc::clone(&backup.0)))?;
        let now = store.now().time.duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64);
        backup.write(|txn| txn.erased_since(&mut replaced)?.into_iter().try_for_each(|scope| txn.erase(scope, now)))?;
        let (master, revision) = (store.0.master(&mut *replaced.session)?.0, replaced.system.revision + 1);
        backup.read(|view| view.copy_to(&mut *replaced.session, &master, revision))?;
        replaced.session.commit()?;
        Ok(store)
    }
}

impl View {
    /// The scopes that are live in this backup, and erased in a later state of the same store.
    pub fn erased_since(&mut self, later: &mut Self) -> Result<Vec<Scope>> {
        let (sql, mut erased) = ("SELECT scope FROM scopes WHERE wrapped = $1", Vec::new());
        let scopes = later.session.rows(sql, &[Value::Bytes(&ERASED)], |row| row.number(0).map(Scope));
        for scope in scopes.map_err(cannot_carry)? {
            // A copy that was restored elsewhere and used there may have given the number to someone else.
            let sql = "SELECT leaf FROM entries WHERE scope = $1 ORDER BY id LIMIT 1";
            let first_leaf = |view: &mut Self| view.session.bytes(sql, &[Value::Number(scope.0)]);
            if !self.is_erased(scope)? && first_leaf(self)?.zip(first_leaf(later)?).is_none_or(|(a, b)| a == b) {
                erased.push(scope);
            }
        }
        Ok(erased)
    }
}

/// Reads a file's first bytes to tell whether it is a backup that needs a passphrase.
pub fn needs_passphrase(path: &Path) -> Result<bool> {
    let mut magic = Vec::new();
    File::open(path).and_then(|file| file.take(16).read_to_end(&mut magic)).map_err(StoreError::file(path))?;
    if magic != SQLITE_MAGIC && magic != archive::MAGIC {
        return Err(StoreError::NotABackup(path.to_owned()));
    }
    Ok(magic == archive::MAGIC)
}

/// Opens a private copy of the backup in `folder`.
fn unpack(config: &Config, path: &Path, passphrase: Option<&str>, folder: &Path) -> Result<Store> {
    let (is_sealed, mut inside) = (needs_passphrase(path)?, None);
    let mut source = File::open(path).map_err(StoreError::file(path))?;
    let (database, _) = Sqlite::working_copy(folder, |copy| match (is_sealed, passphrase) {
        (true, Some(passphrase)) => archive::open(passphrase, &mut source, copy, path).map(|key| inside = Some(key)),
        (true, None) => Err(StoreError::PassphraseNeeded(path.to_owned())),
        (false, _) => std::io::copy(&mut source, copy).map(drop).map_err(StoreError::file(path)),
    })?;
    let database = Arc::new(database);
    match database.clone().begin(Access::Read)?.meta("id") {
        Err(StoreError::Database(_)) => return Err(StoreError::NotABackup(path.to_owned())),
        found => drop(found?),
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

fn cannot_carry(error: StoreError) -> StoreError {
    match error {
        StoreError::Damaged(cause) => StoreError::Invalid(format!(
            "the store there is too damaged to keep its erasures, revocations and recalls ({cause}); \
             restore to an empty place, and repeat them"
        )),
        other => other,
    }
}
