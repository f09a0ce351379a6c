//! Opening a store, and running transactions on it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::cache::{Keys, Stamps, lock};
use crate::crypto::{Key, Secret, random};
use crate::db::{self, Access, Batch, Changes, Database, Session, Value};
use crate::error::Result;
use crate::head::Head;
use crate::master::{self, Master};
use crate::{Config, Scope, StoreError, Txn, View};

/// The version of the tables and encodings that this program writes.
pub const FORMAT: u64 = 1;

/// A handle on a store. Clones share its connections and caches.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub database: Arc<dyn Database>,
    pub id: Vec<u8>,
    /// Derived from the one secret that never changes: it authenticates heads and yields the signing key.
    pub root: Key,
    pub master: Mutex<Arc<Master>>,
    pub key_path: PathBuf,
    pub keys: Mutex<Arc<Keys>>,
    pub stamps: Mutex<Stamps>,
    created: bool,
}

impl Store {
    /// Opens the store, creating it and its key if there is none yet.
    pub fn open(config: &Config) -> Result<Self> {
        let database = db::connect(config)?;
        let exists = database.clone().begin(Access::Read)?.has_tables()?;
        let created = !exists && create(&mut *database.clone().begin(Access::Write)?, config)?;

        let mut session = database.clone().begin(Access::Read)?;
        check_format(&mut *session)?;
        let id = session.meta("id")?;
        let key_path = key_path(config, &id)?;
        let (master, root) = Master::find(&key_path, &id, &session.meta("root")?)?;
        let (root, master) = (Key::derive(&root)?, Mutex::new(Arc::new(master)));
        let (keys, stamps) = Default::default();
        Ok(Self(Arc::new(Shared { database, id, root, master, key_path, keys, stamps, created })))
    }

    /// Whether this call to `open` made the store.
    pub fn created(&self) -> bool {
        self.0.created
    }

    pub fn key_path(&self) -> &Path {
        &self.0.key_path
    }

    /// The store's random id, in hexadecimal. Backups and moves keep it.
    pub fn id(&self) -> String {
        hex::encode(&self.0.id)
    }

    /// Runs `work` on a consistent snapshot.
    pub fn read<T, E: From<StoreError>>(&self, work: impl FnOnce(&mut View) -> Result<T, E>) -> Result<T, E> {
        work(&mut View::begin(&self.0, Access::Read)?)
    }

    /// Runs `work` in a transaction and returns once that is durable; on an error nothing of it is kept.
    /// `work` may be run again if it loses a race, and must not start another write.
    pub fn write<T, E: From<StoreError>>(&self, mut work: impl FnMut(&mut Txn) -> Result<T, E>) -> Result<T, E> {
        let _turn = self.0.database.turn();
        let mut txn = Txn::begin(&self.0)?;
        let value = work(&mut txn)?;
        txn.commit()?;
        Ok(value)
    }
}

impl Shared {
    pub fn keys_of(&self, epoch: u64) -> Arc<Keys> {
        let mut keys = lock(&self.keys);
        if keys.epoch != epoch {
            *keys = Arc::new(Keys::new(epoch));
        }
        keys.clone()
    }

    /// The master key that this transaction's rows are wrapped with, and the root secret. Another process may have
    /// rotated it.
    pub fn master(&self, session: &mut dyn Session) -> Result<(Arc<Master>, Secret)> {
        let wrapped = session.meta("root")?;
        let mut master = lock(&self.master);
        if let Some(root) = master.unwrap(&self.id, &wrapped) {
            return Ok((master.clone(), root));
        }
        let (found, root) = Master::find(&self.key_path, &self.id, &wrapped)?;
        *master = Arc::new(found);
        Ok((master.clone(), root))
    }
}

pub(crate) fn check_format(session: &mut dyn Session) -> Result<()> {
    match session.meta("format")?.try_into().map(u64::from_be_bytes) {
        Ok(FORMAT) => Ok(()),
        Ok(found) if found > FORMAT => Err(StoreError::NewerFormat { found, supported: FORMAT }),
        _ => Err(StoreError::Damaged("its format version was changed".into())),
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
    let path = key_path(config, &id)?;
    // The key is durable before anything that needs it. A file that is already there is used, never replaced.
    let master = Master::new(match master::read_file(&path) {
        Err(StoreError::KeyMissing(_)) => {
            let secret = random()?;
            master::write_file(&path, &[secret])?;
            secret
        }
        existing => existing?[0],
    })?;
    let root = random()?;
    session.set_meta("format", &FORMAT.to_be_bytes())?;
    session.set_meta("id", &id)?;
    session.set_meta("root", &master.wrap(&id, &root)?)?;
    let system_key = master.wrap(&Scope::SYSTEM.0.to_be_bytes(), &random()?)?;
    session.execute("INSERT INTO scopes VALUES (0, $1)", &[Value::Bytes(&system_key)])?;
    let head = Head::default().seal(&Key::derive(&root)?, Scope::SYSTEM);
    session.commit(Batch { entries: &[], changes: &Changes::new(), heads: &[(Scope::SYSTEM, head)] })?;
    Ok(true)
}
