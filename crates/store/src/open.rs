//! Opening a store, or making a new one.

use std::path::PathBuf;
use std::sync::Arc;

use chartgate_ledger::Checkpoint;
use chartgate_ledger::merkle::Frontier;
use parking_lot::Mutex;

use crate::cache::Keys;
use crate::clock::Clock;
use crate::crypto::{Key, Secret, random};
use crate::db::{self, Access, Database, Session, Sqlite, Value};
use crate::error::Result;
use crate::head::Head;
use crate::master::{self, Master};
use crate::shared::Shared;
use crate::{Config, FORMAT, Scope, Store, StoreError, files, format, meta, moving, tree, wipe};

impl Store {
    /// Opens the store, creating it and its key if there is none yet.
    pub fn open(config: &Config) -> Result<Self> {
        let (database, created) = match db::connect_existing(config) {
            Err(StoreError::NoStore(_)) => {
                let database = db::connect(config)?;
                let created = create(&mut *database.clone().begin(Access::Write)?, config)?;
                (database, created)
            }
            existing => (existing?, false),
        };
        Self::attach_with_key_file(database, created, config)
    }

    /// Opens a store that is there already.
    pub fn open_existing(config: &Config) -> Result<Self> {
        Self::attach_with_key_file(db::connect_existing(config)?, false, config)
    }

    /// As [`open_existing`](Self::open_existing), for one thread that only reads. It works on a full disk and in a
    /// read-only folder too.
    pub fn open_to_read(config: &Config) -> Result<Self> {
        let database = db::connect_existing(config).or_else(|error| match error {
            StoreError::DiskFull | StoreError::File { .. } if config.database.is_none() => {
                Sqlite::open_read_only(&config.data_dir).map(|database| Arc::new(database) as _).ok_or(error)
            }
            _ => Err(error),
        })?;
        Self::attach_with_key_file(database, false, config)
    }

    pub(crate) fn attach_with_key_file(database: Arc<dyn Database>, created: bool, config: &Config) -> Result<Self> {
        Self::attach(database, created, |id| {
            let path = key_path(config, id)?;
            files::remove_leftovers(files::folder_of(&path));
            master::read_all(&path).map(|keys| (path, keys))
        })
    }

    /// `keys` gives the key file's path and the master keys to try, for the store's id.
    pub(crate) fn attach(
        database: Arc<dyn Database>,
        created: bool,
        keys: impl FnOnce(&[u8]) -> Result<(PathBuf, Vec<Secret>)>,
    ) -> Result<Self> {
        let mut session = database.clone().begin(Access::Read)?;
        let found = meta::format(&mut *session, FORMAT)?;
        let unfinished_move = session.optional_meta(meta::MOVING_TO)?;
        if unfinished_move.is_none() {
            meta::check_not_moved(&mut *session)?;
        }
        let id = session.meta("id")?;
        let (key_path, keys) = keys(&id)?;
        let (master, root) = Master::find(&key_path, keys, &id, &session.meta("root")?)?;
        let (root, master) = (Key::derive(&root)?, Mutex::new(Arc::new(master)));
        let is_serial = session.is_serial();
        let is_unsettled = found < FORMAT || session.optional_meta(meta::UPGRADE_DUE)?.is_some();
        let clock = Clock::from_log(&mut *session);
        let is_wipe_due = session.optional_meta(meta::WIPE_DUE)?.is_some();
        drop(session);
        if is_wipe_due {
            // The store can be used all the same, and the next to open it tries again.
            let _ = wipe::run(&database);
        }
        if let Some(destination) = unfinished_move {
            moving::finish(&database, &root, &id, &destination)?;
            meta::check_not_moved(&mut *database.clone().begin(Access::Read)?)?;
        }
        if found < FORMAT {
            format::migrate(&database, &root, format::MIGRATIONS)?;
        }
        let (signer, (segments, indexes, health)) = (tree::signer(&root, &id)?, Default::default());
        Ok(Self(Arc::new(Shared {
            database,
            id,
            root,
            signer,
            master,
            key_path,
            keys: Mutex::new(Arc::new(Keys::new(0))),
            segments,
            indexes,
            health,
            clock,
            is_unsettled,
            is_serial,
            created,
        })))
    }
}

pub(crate) fn key_path(config: &Config, id: &[u8]) -> Result<PathBuf> {
    config.key_file.clone().map_or_else(|| master::default_path(id), Ok)
}

fn create(session: &mut dyn Session, config: &Config) -> Result<bool> {
    if !session.create_tables()? {
        return Ok(false);
    }
    let id: [u8; 16] = random()?;
    let master = Master::adopt(&key_path(config, &id)?, random()?)?;
    let root = random()?;
    session.set_meta("format", &FORMAT.to_be_bytes())?;
    session.set_meta("id", &id)?;
    session.set_meta("root", &master.wrap(&id, &root)?)?;
    let system_key = master.wrap(&Scope::SYSTEM.0.to_be_bytes(), &random()?)?;
    session.execute("INSERT INTO scopes VALUES (0, $1)", &[Value::Bytes(&system_key)])?;
    let root = Key::derive(&root)?;
    let empty = Checkpoint { size: 0, root: Frontier::default().root() };
    session.set_meta("checkpoint", tree::signer(&root, &id)?.sign(&empty).as_bytes())?;
    session.write_heads(&root, [(Scope::SYSTEM, Head::default())])?;
    session.commit().map(|()| true)
}
