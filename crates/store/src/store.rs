//! Opening a store, and running transactions on it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use chartgate_ledger::merkle::Frontier;
use chartgate_ledger::{Checkpoint, Signer};

use crate::cache::{Keys, lock};
use crate::crypto::{Key, Secret, random};
use crate::db::{self, Access, Database, Session, Value};
use crate::error::Result;
use crate::guess::Guesses;
use crate::head::{Head, Heads};
use crate::index::Indexes;
use crate::master::{self, Master};
use crate::{Config, FORMAT, Scope, StoreError, Txn, View, format, tree};

const ATTEMPTS_MAX: usize = 6;

/// A handle on a store. Clones share its connections and caches.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub database: Arc<dyn Database>,
    pub id: Vec<u8>,
    /// Derived from the one secret that never changes: it authenticates heads and yields the signing key.
    pub root: Key,
    pub signer: Signer,
    pub master: Mutex<Arc<Master>>,
    pub key_path: PathBuf,
    pub keys: Mutex<Arc<Keys>>,
    pub indexes: Mutex<Indexes>,
    pub guesses: Mutex<Guesses>,
    is_serial: bool,
    created: bool,
}

impl Store {
    /// Opens the store, creating it and its key if there is none yet.
    pub fn open(config: &Config) -> Result<Self> {
        let database = db::connect(config)?;
        let exists = database.clone().begin(Access::Read)?.has_tables()?;
        let created = !exists && create(&mut *database.clone().begin(Access::Write)?, config)?;
        Self::attach(database, created, |id| {
            let path = key_path(config, id)?;
            master::read_all(&path).map(|keys| (path, keys))
        })
    }

    /// Whether writers of different scopes take turns too.
    pub fn is_serial(&self) -> bool {
        self.0.is_serial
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
        work(&mut View::begin(&self.0, Access::Read, &[])?)
    }

    /// Runs `work` in a transaction and returns once that is durable; on an error nothing of it is kept.
    /// `work` may be run again if it loses a race, and must not start another write.
    pub fn write<T, E: From<StoreError>>(&self, work: impl FnMut(&mut Txn) -> Result<T, E>) -> Result<T, E> {
        self.write_to(Vec::new(), work)
    }

    /// As [`write`](Self::write), starting with these scopes locked, which saves a round trip.
    pub fn write_to<T, E: From<StoreError>>(
        &self,
        mut wanted: Vec<Scope>,
        mut work: impl FnMut(&mut Txn) -> Result<T, E>,
    ) -> Result<T, E> {
        let (_turn, mut attempts) = (self.0.database.turn(), 1);
        loop {
            wanted.sort_unstable();
            wanted.dedup();
            // Taking the locks that the last attempt needed, first and in order, wins the race that it lost.
            let mut txn = Txn::begin(&self.0, &wanted)?;
            let outcome = work(&mut txn);
            match outcome.and_then(|value| Ok(txn.commit().map(|()| value)?)) {
                Err(_) if txn.lost_race() && attempts < ATTEMPTS_MAX => lock(&self.0.guesses).doubt(),
                outcome => return outcome,
            }
            // An attempt that learned of another lock was not in vain.
            attempts += usize::from(txn.wanted.iter().all(|lane| wanted.binary_search(lane).is_ok()));
            wanted = std::mem::take(&mut txn.wanted);
        }
    }

    /// `keys` gives the key file's path and the master keys to try, for the store's id.
    pub(crate) fn attach(
        database: Arc<dyn Database>,
        created: bool,
        keys: impl FnOnce(&[u8]) -> Result<(PathBuf, Vec<Secret>)>,
    ) -> Result<Self> {
        let mut session = database.clone().begin(Access::Read)?;
        let found = format::stored(&mut *session, FORMAT)?;
        check_not_moved(&mut *session)?;
        let id = session.meta("id")?;
        let (key_path, keys) = keys(&id)?;
        let (master, root) = Master::find(&key_path, keys, &id, &session.meta("root")?)?;
        let (root, master) = (Key::derive(&root)?, Mutex::new(Arc::new(master)));
        let is_serial = session.is_serial();
        drop(session);
        if found < FORMAT {
            format::migrate(&database, &root, format::MIGRATIONS)?;
        }
        let (signer, (keys, indexes, guesses)) = (tree::signer(&root, &id)?, Default::default());
        Ok(Self(Arc::new(Shared {
            database,
            id,
            root,
            signer,
            master,
            key_path,
            keys,
            indexes,
            guesses,
            is_serial,
            created,
        })))
    }
}

impl Shared {
    /// A writer holds the lanes of `scopes` from here on.
    pub fn read_heads(&self, session: &mut dyn Session, scopes: &[Scope]) -> Result<Heads> {
        let sealed = session.heads(scopes)?;
        let system = Head::open(&self.root, Scope::SYSTEM, sealed.system.as_deref()).or_else(|damage| {
            check_not_moved(session)?;
            format::stored(session, FORMAT).and(Err(damage))
        })?;
        let open = |(lane, sealed): &(Scope, Vec<u8>)| Ok((*lane, Head::open(&self.root, *lane, Some(sealed))?));
        Ok(Heads { system, lanes: sealed.lanes.iter().map(open).collect::<Result<_>>()? })
    }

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
        let (found, root) = Master::find(&self.key_path, master::read_all(&self.key_path)?, &self.id, &wrapped)?;
        *master = Arc::new(found);
        Ok((master.clone(), root))
    }
}

pub(crate) fn key_path(config: &Config, id: &[u8]) -> Result<PathBuf> {
    config.key_file.clone().map_or_else(|| master::default_path(id), Ok)
}

fn check_not_moved(session: &mut dyn Session) -> Result<()> {
    let moved = session.bytes("SELECT value FROM meta WHERE name = $1", &[Value::Bytes(b"moved")])?;
    moved.map_or(Ok(()), |_| Err(StoreError::Moved))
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
    session.commit_heads(&root, [(Scope::SYSTEM, Head::default())])?;
    Ok(true)
}
