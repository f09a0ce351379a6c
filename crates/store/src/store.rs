//! Opening a store, and running transactions on it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chartgate_ledger::merkle::Frontier;
use chartgate_ledger::{Checkpoint, Signer};

use crate::cache::{Keys, lock};
use crate::clock::Clock;
use crate::crypto::{Key, Secret, random};
use crate::db::{self, Access, Database, Session, Sqlite, Value};
use crate::error::Result;
use crate::head::{Head, Heads};
use crate::health::Health;
use crate::index::Indexes;
use crate::master::{self, Master};
use crate::{Config, FORMAT, Scope, StoreError, Txn, View, files, format, moving, scrub, tree};

const ATTEMPTS_MAX: usize = 6;
/// How long a write may be silent after its first and its later timeouts. It was slow, not frozen.
pub(crate) const SILENCES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];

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
    pub health: Health,
    pub clock: Clock,
    pub is_unsettled: bool,
    is_serial: bool,
    created: bool,
}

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

    /// Whether writers of different scopes take turns too.
    pub fn is_serial(&self) -> bool {
        self.0.is_serial
    }

    /// Whether this call to `open` or `restore` made the store.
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
        let _under_way = self.0.health.begin_write();
        let (_turn, mut attempts, mut silence) = (self.0.database.turn(), 1, None);
        loop {
            wanted.sort_unstable();
            wanted.dedup();
            // Taking the locks that the last attempt needed, first and in order, wins the race that it lost.
            let mut txn = Txn::begin(&self.0, &wanted).inspect_err(|error| self.0.health.note(Err(error)))?;
            let allowed = silence.map_or(Ok(()), |silence| txn.session.allow_silence(silence));
            let outcome = allowed.map_err(E::from).and_then(|()| work(&mut txn)).and_then(|value| {
                let committed = txn.commit();
                if !txn.lost_race() {
                    self.0.health.note(committed.as_ref().copied());
                }
                Ok(committed.map(|()| value)?)
            });
            match outcome {
                Err(_) if txn.lost_race() && attempts < ATTEMPTS_MAX => {}
                outcome => return outcome,
            }
            if txn.session.was_slow() {
                silence = Some(SILENCES[usize::from(silence.is_some())]);
            }
            // Retries that found a new lock to take do not count towards the limit.
            attempts += usize::from(txn.wanted.iter().all(|lane| wanted.binary_search(lane).is_ok()));
            wanted = std::mem::take(&mut txn.wanted);
        }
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
        let found = format::stored(&mut *session, FORMAT)?;
        let unfinished_move = session.optional_meta(moving::DESTINATION)?;
        if unfinished_move.is_none() {
            check_not_moved(&mut *session)?;
        }
        let id = session.meta("id")?;
        let (key_path, keys) = keys(&id)?;
        let (master, root) = Master::find(&key_path, keys, &id, &session.meta("root")?)?;
        let (root, master) = (Key::derive(&root)?, Mutex::new(Arc::new(master)));
        let is_serial = session.is_serial();
        let is_unsettled = found < FORMAT || session.optional_meta(format::UNSETTLED)?.is_some();
        let clock = Clock::from_log(&mut *session);
        let is_scrub_due = session.optional_meta(scrub::DUE)?.is_some();
        drop(session);
        if is_scrub_due {
            // The store can be used all the same, and the next to open it tries again.
            let _ = scrub::scrub(&database);
        }
        if let Some(destination) = unfinished_move {
            moving::settle(&database, &root, &id, &destination)?;
            check_not_moved(&mut *database.clone().begin(Access::Read)?)?;
        }
        if found < FORMAT {
            format::migrate(&database, &root, format::MIGRATIONS)?;
        }
        let (signer, (keys, indexes)) = (tree::signer(&root, &id)?, Default::default());
        Ok(Self(Arc::new(Shared {
            database,
            id,
            root,
            signer,
            master,
            key_path,
            keys,
            indexes,
            health: Health::default(),
            clock,
            is_unsettled,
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
    session.optional_meta(moving::LAST_HEAD)?.map_or(Ok(()), |_| Err(StoreError::Moved))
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
