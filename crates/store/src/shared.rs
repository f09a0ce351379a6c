//! What a store's handles and transactions have in common.

use std::path::PathBuf;
use std::sync::Arc;

use chartgate_ledger::Signer;
use parking_lot::Mutex;

use crate::cache::Keys;
use crate::clock::Clock;
use crate::crypto::{Key, Secret};
use crate::db::{Database, Session};
use crate::error::Result;
use crate::head::{Head, Heads};
use crate::health::Health;
use crate::index::backlog::Segments;
use crate::index::cache::IndexCache;
use crate::master::{self, Master};
use crate::meta;
use crate::model::{FORMAT, Scope};

pub(crate) struct Shared {
    pub database: Arc<dyn Database>,
    pub id: Vec<u8>,
    /// Derived from the one secret that never changes: it authenticates heads and yields the signing key.
    pub root: Key,
    pub signer: Signer,
    pub master: Mutex<Arc<Master>>,
    pub key_path: PathBuf,
    pub keys: Mutex<Arc<Keys>>,
    pub segments: Segments,
    pub indexes: IndexCache,
    pub health: Health,
    pub clock: Clock,
    pub is_unsettled: bool,
    pub is_serial: bool,
    pub created: bool,
}

impl Shared {
    /// A writer holds the partitions of `scopes` from here on.
    pub fn read_heads(&self, session: &mut dyn Session, scopes: &[Scope]) -> Result<Heads> {
        let sealed = session.heads(scopes)?;
        let system = Head::open(&self.root, Scope::SYSTEM, sealed.system.as_deref()).or_else(|damage| {
            meta::check_not_moved(session)?;
            meta::format(session, FORMAT).and(Err(damage))
        })?;
        let open = |(partition, sealed): &(Scope, Vec<u8>)| {
            Ok((*partition, Head::open(&self.root, *partition, Some(sealed))?))
        };
        Ok(Heads { system, partitions: sealed.partitions.iter().map(open).collect::<Result<_>>()? })
    }

    pub fn keys_of(&self, epoch: u64) -> Arc<Keys> {
        let mut keys = self.keys.lock();
        if keys.epoch != epoch {
            *keys = Arc::new(Keys::new(epoch));
        }
        keys.clone()
    }

    /// The master key that this transaction's rows are wrapped with, and the root secret. Another process may have
    /// rotated it.
    pub fn master(&self, session: &mut dyn Session) -> Result<(Arc<Master>, Secret)> {
        let wrapped = session.meta("root")?;
        let mut master = self.master.lock();
        if let Some(root) = master.unwrap(&self.id, &wrapped) {
            return Ok((master.clone(), root));
        }
        let (found, root) = Master::find(&self.key_path, master::read_all(&self.key_path)?, &self.id, &wrapped)?;
        *master = Arc::new(found);
        Ok((master.clone(), root))
    }
}
