//! Writing: entries, scopes and blobs, all kept or all dropped.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use chartgate_ledger::{Leaf, commitment, sha256};

use crate::crypto::{Domain, Key, Nonces, random, to_array};
use crate::db::{Access, EntryRow, Value};
use crate::encoding::Op;
use crate::error::Result;
use crate::head::Head;
use crate::master::Master;
use crate::model::{Pair, join};
use crate::shared::Shared;
use crate::view::Partition;
use crate::{Append, EntryId, Scope, StoreError, View, action};

/// Entries wait in memory for the commit, up to this many, which still fit the processor's cache.
const ROWS_KEPT_MAX: usize = 256;
/// About what one decision makes.
const LOOKUPS_PER_WRITE: u64 = 8;

/// A write transaction. As a [`View`], it sees its own writes.
pub struct Txn {
    view: View,
    pub(crate) nonces: Nonces,
    written_bytes: u64,
    /// Once known under the system partition's lock, which a rotation needs too.
    master: Option<Arc<Master>>,
    /// The id that `next_id` has promised.
    promised: Option<EntryId>,
    pub(crate) spans: Vec<Range<EntryId>>,
    /// Blobs that no entry names yet.
    pub(crate) unbound: Vec<(Scope, [u8; 32])>,
    /// Whether a key was overwritten, so that the database's files need wiping after the commit.
    pub(crate) needs_wipe: bool,
    /// Pairs that were erased from the log, and so from the index.
    pub(crate) dropped_pairs: Vec<Pair>,
}

impl Txn {
    /// Waits for other writers of these scopes, and keeps them out until this transaction ends.
    pub fn lock(&mut self, scopes: &[Scope]) -> Result<()> {
        self.load_partitions(scopes)?;
        self.expect_lookups(scopes, LOOKUPS_PER_WRITE)
    }

    /// Makes a scope with a new random key.
    pub fn create_scope(&mut self) -> Result<Scope> {
        let system = self.change(Scope::SYSTEM)?;
        system.scopes += 1;
        let (scope, secret) = (Scope(system.scopes), random()?);
        let View { shared, session, partitions, own_keys, .. } = &mut self.view;
        let master = match &self.master {
            Some(master) => master,
            None => self.master.insert(shared.master(&mut **session)?.0),
        };
        let wrapped = master.wrap(&scope.0.to_be_bytes(), &secret)?;
        session.insert("scopes", [[Value::Number(scope.0), Value::Bytes(&wrapped)]])?;
        own_keys.insert(scope, Some(Arc::new(Key::derive(&secret)?)));
        partitions.entry(session.partition(scope)).or_insert_with(|| Partition {
            changed: true,
            index: Some(Arc::default()),
            ..Partition::new(Head::default())
        });
        Ok(scope)
    }

    /// Gives the scope a [`stamp`](View::stamp) that it has never had. Call it after the change.
    pub fn renew_stamp(&mut self, scope: Scope) -> Result<()> {
        self.change(scope)?.stamp = u64::from_le_bytes(to_array(&self.nonces.take()));
        Ok(())
    }

    /// The id that the next entry will get.
    pub fn next_id(&mut self) -> Result<EntryId> {
        if let Some(id) = self.promised {
            return Ok(id);
        }
        let id = self.view.session.next_id(self.view.last_id)?;
        Ok(*self.promised.insert(id))
    }

    /// Adds an entry to the log, and locks its scope.
    pub fn append(&mut self, entry: Append<'_>) -> Result<EntryId> {
        if entry.action >= action::RESERVED {
            return Err(StoreError::Invalid(format!("action {} is reserved for the store", entry.action)));
        }
        self.require_admitted(entry.scope)?;
        self.append_any(entry)
    }

    /// The size of the entries and blobs that this transaction has added so far.
    pub fn written_bytes(&self) -> u64 {
        self.written_bytes
    }

    /// Stores the bytes once in this scope, and returns their SHA-256 digest. The scope's next entry names the blob.
    pub fn put_blob(&mut self, scope: Scope, bytes: &[u8]) -> Result<[u8; 32]> {
        self.require_admitted(scope)?;
        self.partition(scope)?;
        let (key, digest) = (self.key(scope)?, sha256(&[bytes]));
        let name = key.hash(Domain::BlobName, &[&digest]);
        let (number, stored_name) = (Value::Number(scope.0), Value::Bytes(&name));
        let sql = "SELECT name FROM blobs WHERE scope = $1 AND name = $2";
        if self.session.bytes(sql, &[number, stored_name])?.is_none() {
            let sealed = key.seal(&mut self.nonces, &name, bytes)?;
            self.session.insert("blobs", [[number, stored_name, Value::Bytes(&sealed)]])?;
            self.written_bytes += sealed.len() as u64;
            self.unbound.push((scope, name));
        }
        Ok(digest)
    }

    pub(crate) fn begin(shared: &Arc<Shared>, scopes: &[Scope]) -> Result<Self> {
        let (view, nonces) = (View::begin(shared, Access::Write, scopes)?, Nonces::new()?);
        let (master, promised, spans, unbound, needs_wipe, dropped_pairs) = Default::default();
        Ok(Self { view, nonces, written_bytes: 0, master, promised, spans, unbound, needs_wipe, dropped_pairs })
    }

    pub(crate) fn lost_race(&self) -> bool {
        self.is_outdated || self.session.lost_race()
    }

    /// The head of the scope's partition, to be written at the commit.
    pub(crate) fn change(&mut self, scope: Scope) -> Result<&mut Head> {
        let partition = self.partition(scope)?;
        partition.changed = true;
        Ok(&mut partition.head)
    }

    pub(crate) fn append_any(&mut self, entry: Append<'_>) -> Result<EntryId> {
        let Append { scope, at_micros, action, body, add, remove } = entry;
        let mut tags = add.iter().chain(remove.iter().map(|(tag, _)| tag));
        if tags.any(|tag| tag.scope != scope && tag.scope != Scope::SYSTEM) {
            return Err(StoreError::Invalid("an entry may change tags only in its own scope and the system's".into()));
        }
        let last = self.partition(scope)?.head.last;
        let key = self.key(scope)?;
        let remove = self.removable(scope, remove)?;
        let id = self.next_id()?;
        // An id that was promised before this partition was locked can be too low for it.
        self.is_outdated |= id <= last;
        self.check_not_outdated()?;

        let mut ops = Vec::with_capacity(18 * add.len());
        for tag in add {
            if self.changes.insert((*tag, id), true).is_none() {
                Op::Add(*tag).encode(&mut ops);
            }
        }
        for pair in remove {
            Op::Remove(pair).encode(&mut ops);
            if self.changes.remove(&pair).is_none() {
                self.changes.insert(pair, false);
            }
        }
        for (_, name) in self.unbound.extract_if(.., |(owner, _)| *owner == scope) {
            Op::Blob(name).encode(&mut ops);
        }
        let leaf =
            Leaf { id, scope: scope.0, at_micros, action, commitment: commitment(&key.salt(id), &ops, body) }.encode();
        let body = key.seal(&mut self.nonces, &leaf, body)?;
        self.written_bytes += (leaf.len() + ops.len() + body.len()) as u64;
        self.rows.push(EntryRow { id, scope, leaf, ops, body });
        let head = self.change(scope)?;
        (head.entries, head.last) = (head.entries + 1, id);
        (self.promised, self.last_id) = (None, id.max(self.last_id));
        join(&mut self.spans, id..id + 1);
        if self.rows.len() >= ROWS_KEPT_MAX {
            self.send_entries()?;
        }
        Ok(id)
    }

    /// Each pair that is in the index, once: verification relies on every removal undoing exactly one addition.
    fn removable(&mut self, scope: Scope, pairs: &[Pair]) -> Result<Vec<Pair>> {
        let mut present = Vec::new();
        for &(tag, id) in pairs {
            if !self.contains((tag, id))? {
                continue;
            }
            if tag.scope == Scope::SYSTEM {
                if self.row(id)?.is_none_or(|row| row.scope != scope) {
                    return Err(StoreError::Invalid("an entry may remove only tags that its own scope added".into()));
                }
                // Whoever holds the system's partition relies on the store-wide tags that it has found.
                self.change(Scope::SYSTEM)?;
            }
            present.push((tag, id));
        }
        present.sort_unstable();
        present.dedup();
        Ok(present)
    }
}

impl Deref for Txn {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}

impl DerefMut for Txn {
    fn deref_mut(&mut self) -> &mut View {
        &mut self.view
    }
}
