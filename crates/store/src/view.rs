//! Reading: entries and blobs, as of one moment.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use chartgate_ledger::Leaf;
use foldhash::HashMap;

use crate::cache::{Keys, RecentDigests};
use crate::clock::Now;
use crate::crypto::{Domain, Key, to_array};
use crate::db::{Access, EntryRow, Session, Value};
use crate::error::Result;
use crate::head::{Head, Heads};
use crate::index::backlog::Backlog;
use crate::index::cache::ScopeIndex;
use crate::master::{ERASED, changed_key};
use crate::model::Pair;
use crate::shared::Shared;
use crate::{Entry, EntryId, Scope, StoreError, Tag};

pub(crate) const PREFETCHED_MAX: usize = 16_384;

/// A consistent snapshot, or, within a [`Txn`](crate::Txn), the store with that transaction's writes.
pub struct View {
    pub(crate) shared: Arc<Shared>,
    pub(crate) session: Box<dyn Session>,
    pub(crate) access: Access,
    /// The system partition's head when the transaction began, or when it locked that partition.
    pub(crate) system: Head,
    pub(crate) partitions: BTreeMap<Scope, Partition>,
    /// The partitions asked for, held or not.
    pub(crate) wanted: Vec<Scope>,
    /// The highest id in any partition read.
    pub(crate) last_id: EntryId,
    /// Whether another writer has outdated what this one has done, so that it must start again.
    pub(crate) is_outdated: bool,
    keys: Arc<Keys>,
    /// Keys made or destroyed here, which the shared cache must not learn of before the commit.
    pub(crate) own_keys: HashMap<Scope, Option<Arc<Key>>>,
    /// Entries not yet sent to the database.
    pub(crate) rows: Vec<EntryRow>,
    /// Pairs added (`true`) and removed, which nobody else sees yet.
    pub(crate) changes: BTreeMap<Pair, bool>,
    /// On SQLite, once a lookup has needed it.
    pub(crate) backlog: Option<Backlog>,
    pub(crate) prefetched_tags: HashMap<Tag, Vec<Pair>>,
    pub(crate) prefetched: HashMap<EntryId, EntryRow>,
    fence: Option<Fence>,
    /// The fence's answers so far.
    admitted: HashMap<Scope, bool>,
    /// The last of `keys` to be used: one decision asks for it many times.
    recent_key: Option<(Scope, Arc<Key>)>,
    recent_digests: RecentDigests,
}

/// What one head covers: the whole store on SQLite, and one scope on PostgreSQL. A writer holds its lock.
pub(crate) struct Partition {
    pub head: Head,
    /// The head as it was read, which is what the index is loaded for.
    pub found: Head,
    /// On PostgreSQL, the scope's pairs, if they are worth having in memory.
    pub index: Option<Arc<ScopeIndex>>,
    pub lookups: u64,
    pub changed: bool,
}

/// Confines a transaction to some scopes, so that code which forgets to check sees and changes nothing of the others.
#[derive(Clone)]
pub struct Fence {
    name: Arc<str>,
    is_inside: Arc<ScopeTest>,
}

type ScopeTest = dyn Fn(&mut View, Scope) -> Result<bool> + Send + Sync;

impl Fence {
    /// `is_inside` is asked once for each scope, with a view that is not confined.
    pub fn new(name: &str, is_inside: impl Fn(&mut View, Scope) -> Result<bool> + Send + Sync + 'static) -> Self {
        Self { name: name.into(), is_inside: Arc::new(is_inside) }
    }
}

impl Partition {
    pub fn new(head: Head) -> Self {
        Self { head, found: head, index: None, lookups: 0, changed: false }
    }
}

impl View {
    /// A hash of `parts` under the scope's key, for use in tags.
    pub fn digest(&mut self, scope: Scope, parts: &[&[u8]]) -> Result<[u64; 2]> {
        let key = self.key(scope)?;
        Ok(self.recent_digests.of(scope, parts, || {
            let hash = key.hash(Domain::Digest, parts);
            [u64::from_be_bytes(to_array(&hash)), u64::from_be_bytes(to_array(&hash[8..]))]
        }))
    }

    /// Fetches these entries and their scopes' keys in one round trip, where the database is remote.
    pub fn prefetch_entries(&mut self, ids: &[EntryId]) -> Result<()> {
        if self.session.is_serial() {
            return Ok(());
        }
        // A long read goes through many pages, and has done with the earlier ones.
        if self.prefetched.len() > PREFETCHED_MAX {
            self.prefetched.clear();
        }
        let is_missing = |id: &&EntryId| !self.prefetched.contains_key(id) && self.unsent_row(**id).is_none();
        let missing: Vec<_> = ids.iter().filter(is_missing).map(|id| [Value::Number(*id)]).collect();
        let sql = "SELECT *, (SELECT wrapped FROM scopes WHERE scope = entries.scope) FROM entries WHERE id = $1";
        let mut found = Vec::new();
        self.session.query_for_each(sql, &missing, &mut |row| {
            found.push((EntryRow::read(row)?, row.bytes(5)?.to_vec()));
            Ok(())
        })?;
        for (row, wrapped) in found {
            if !self.own_keys.contains_key(&row.scope) && !self.keys.by_scope.contains_key(&row.scope) {
                self.unwrap_key(row.scope, &wrapped)?;
            }
            self.prefetched.insert(row.id, row);
        }
        Ok(())
    }

    /// The entry with this id, unless there is none or it is outside the fence.
    pub fn entry(&mut self, id: EntryId) -> Result<Option<Entry>> {
        self.row(id)?.map_or(Ok(None), |row| self.decrypt_if_admitted(&row))
    }

    /// Entries of every scope with ids above `after`; in reverse, below it, with 0 standing for the log's end.
    pub fn entries(&mut self, mut after: EntryId, limit: usize, reverse: bool) -> Result<Vec<Entry>> {
        self.send_entries()?;
        let mut entries = Vec::new();
        // A fence can leave a page short.
        loop {
            let (sql, from) = if reverse {
                ("SELECT * FROM entries WHERE id <= $1 ORDER BY id DESC LIMIT $2", after.wrapping_sub(1))
            } else {
                ("SELECT * FROM entries WHERE id > $1 ORDER BY id LIMIT $2", after)
            };
            let rows = self.session.rows(sql, &[Value::Number(from), Value::Number(limit as u64)], EntryRow::read)?;
            for row in &rows {
                entries.extend(self.decrypt_if_admitted(row)?);
                after = row.id;
            }
            if rows.len() < limit || entries.len() >= limit {
                entries.truncate(limit);
                return Ok(entries);
            }
        }
    }

    /// The blob with this SHA-256 digest, unless it was never stored in the scope or the scope is erased.
    pub fn blob(&mut self, scope: Scope, digest: &[u8; 32]) -> Result<Option<Vec<u8>>> {
        let is_admitted = self.admits(scope)?;
        let Some(key) = self.live_key(scope)?.filter(|_| is_admitted) else { return Ok(None) };
        let name = key.hash(Domain::BlobName, &[digest]);
        let sql = "SELECT body FROM blobs WHERE scope = $1 AND name = $2";
        let sealed = self.session.bytes(sql, &[Value::Number(scope.0), Value::Bytes(&name)])?;
        let damaged = || StoreError::Damaged("a stored document was changed".into());
        sealed.map(|sealed| key.open(&name, &sealed).ok_or_else(damaged)).transpose()
    }

    /// Whether the scope's key has been destroyed.
    pub fn is_erased(&mut self, scope: Scope) -> Result<bool> {
        Ok(self.live_key(scope)?.is_none())
    }

    /// A secret that stays the same for this store and label, through rotations, restores and moves.
    pub fn secret(&self, label: &str) -> [u8; 32] {
        self.shared.root.hash(Domain::Secret, &[label.as_bytes()])
    }

    /// Changes with each erasure, redaction, rotation and restore. Nothing cached under another one may be used.
    pub fn generation(&self) -> u64 {
        self.system.epoch
    }

    /// Stays the same, for every process, until a writer [renews](crate::Txn::renew_stamp) it. So what is read after
    /// it may be cached under it. Within a write, it locks the scope, unless that is the system's.
    pub fn stamp(&mut self, scope: Scope) -> Result<u64> {
        match scope {
            Scope::SYSTEM => Ok(self.partitions.get(&scope).map_or(&self.system, |partition| &partition.head).stamp),
            _ => Ok(self.partition(scope)?.head.stamp),
        }
    }

    /// The store's time, which does not go back.
    pub fn now(&self) -> Now {
        self.shared.clock.now()
    }

    /// Notes that something was refused because this time has passed. See [`record_time`](crate::Store::record_time).
    pub fn rely_on_time(&self, passed: SystemTime) {
        self.shared.clock.rely_on(passed);
    }

    /// From here on, scopes outside the fence have no entries, index rows or blobs, and take none.
    pub fn confine(&mut self, fence: Option<Fence>) {
        self.fence = fence;
        self.admitted.clear();
    }

    /// The name of the fence in force, if any.
    pub fn fence_name(&self) -> Option<&str> {
        self.fence.as_ref().map(|fence| &*fence.name)
    }

    /// The system scope and those that this transaction has made are always inside.
    pub fn admits(&mut self, scope: Scope) -> Result<bool> {
        if self.fence.is_none() || scope == Scope::SYSTEM || self.own_keys.contains_key(&scope) {
            return Ok(true);
        } else if let Some(known) = self.admitted.get(&scope) {
            return Ok(*known);
        }
        let fence = self.fence.take();
        let answer = fence.as_ref().map_or(Ok(true), |fence| (fence.is_inside)(self, scope));
        self.fence = fence;
        answer.inspect(|answer| _ = self.admitted.insert(scope, *answer))
    }

    pub(crate) fn require_admitted(&mut self, scope: Scope) -> Result<()> {
        let refusal = || StoreError::Invalid("the credential does not reach this record".into());
        self.admits(scope)?.then_some(()).ok_or_else(refusal)
    }

    /// A writer starts out holding the partitions of `scopes`, which are ascending.
    pub(crate) fn begin(shared: &Arc<Shared>, access: Access, scopes: &[Scope]) -> Result<Self> {
        Self::on(shared, shared.database.clone().begin(access)?, access, scopes)
    }

    /// A write transaction beside which there is no other.
    pub(crate) fn begin_alone(shared: &Arc<Shared>) -> Result<Self> {
        let mut session = shared.database.clone().begin(Access::Write)?;
        session.exclude_writers()?;
        Self::on(shared, session, Access::Write, &[])
    }

    /// Reads a copy of this store in a transaction that has not committed it yet.
    pub(crate) fn of_copy(shared: &Arc<Shared>, session: Box<dyn Session>) -> Result<Self> {
        Self::on(shared, session, Access::Read, &[]).map(Self::without_cached_keys)
    }

    /// Keys that the handle has cached would hide changes to the stored ones.
    pub(crate) fn without_cached_keys(self) -> Self {
        Self { keys: Arc::new(Keys::new(0)), ..self }
    }

    fn on(shared: &Arc<Shared>, mut session: Box<dyn Session>, access: Access, scopes: &[Scope]) -> Result<Self> {
        let Heads { system, partitions } = shared.read_heads(&mut *session, scopes)?;
        let mut view = Self {
            shared: shared.clone(),
            session,
            access,
            system,
            partitions: BTreeMap::new(),
            wanted: scopes.to_vec(),
            last_id: system.last,
            is_outdated: false,
            keys: shared.keys_of(system.epoch),
            own_keys: HashMap::default(),
            rows: Vec::new(),
            changes: BTreeMap::new(),
            backlog: None,
            prefetched_tags: HashMap::default(),
            prefetched: HashMap::default(),
            fence: None,
            admitted: HashMap::default(),
            recent_key: None,
            recent_digests: RecentDigests::default(),
        };
        view.hold(partitions);
        Ok(view)
    }

    pub(crate) fn partition(&mut self, scope: Scope) -> Result<&mut Partition> {
        let partition = self.session.partition(scope);
        if !self.partitions.contains_key(&partition) {
            self.load_partitions(&[scope])?;
        }
        self.partitions.get_mut(&partition).ok_or_else(|| no_such_scope(scope))
    }

    pub(crate) fn load_partitions(&mut self, scopes: &[Scope]) -> Result<()> {
        let partitions = scopes.iter().map(|scope| self.session.partition(*scope));
        let mut partitions: Vec<_> = partitions.filter(|partition| !self.partitions.contains_key(partition)).collect();
        partitions.sort_unstable();
        partitions.dedup();
        if partitions.is_empty() {
            return Ok(());
        }
        self.wanted.extend(&partitions);
        let heads = self.shared.read_heads(&mut *self.session, &partitions)?;
        // A recall revokes, then goes through the patients. A write confirmed before must not land behind it.
        self.is_outdated |= (heads.system.epoch, heads.system.stamp) != (self.system.epoch, self.system.stamp);
        self.hold(heads.partitions);
        self.check_not_outdated()
    }

    pub(crate) fn check_not_outdated(&self) -> Result<()> {
        (!self.is_outdated).then_some(()).ok_or_else(StoreError::lost_race)
    }

    fn hold(&mut self, heads: Vec<(Scope, Head)>) {
        for (partition, head) in heads {
            if partition == Scope::SYSTEM {
                // What was read without its lock may be out of date.
                self.prefetched_tags.clear();
                self.system = head;
            }
            self.last_id = self.last_id.max(head.last);
            self.partitions.insert(partition, Partition::new(head));
        }
    }

    pub(crate) fn key(&mut self, scope: Scope) -> Result<Arc<Key>> {
        self.live_key(scope)?.ok_or(StoreError::Erased(scope))
    }

    pub(crate) fn live_key(&mut self, scope: Scope) -> Result<Option<Arc<Key>>> {
        if let Some(key) = self.own_keys.get(&scope) {
            return Ok(key.clone());
        }
        if self.recent_key.as_ref().is_none_or(|(recent, _)| *recent != scope) {
            self.recent_key = self.keys.by_scope.get(&scope).map(|key| (scope, key));
        }
        if let Some((_, key)) = &self.recent_key {
            return Ok(Some(key.clone()));
        }
        let wrapped = self.session.bytes("SELECT wrapped FROM scopes WHERE scope = $1", &[Value::Number(scope.0)])?;
        self.unwrap_key(scope, &wrapped.ok_or_else(|| no_such_scope(scope))?)
    }

    fn unwrap_key(&mut self, scope: Scope, wrapped: &[u8]) -> Result<Option<Arc<Key>>> {
        if wrapped == ERASED {
            return Ok(None);
        }
        let owner = scope.0.to_be_bytes();
        let known = self.shared.master.lock().unwrap(&owner, wrapped);
        let secret = match known {
            None => self.shared.master(&mut *self.session)?.0.unwrap(&owner, wrapped),
            known => known,
        };
        let secret = secret.ok_or_else(|| changed_key(scope))?;
        let key = Arc::new(Key::derive(&secret)?);
        self.keys.by_scope.insert(scope, key.clone());
        Ok(Some(key))
    }

    pub(crate) fn row(&mut self, id: EntryId) -> Result<Option<EntryRow>> {
        if let Some(row) = self.unsent_row(id).or_else(|| self.prefetched.get(&id)) {
            return Ok(Some(row.clone()));
        }
        Ok(self.session.rows("SELECT * FROM entries WHERE id = $1", &[Value::Number(id)], EntryRow::read)?.pop())
    }

    fn unsent_row(&self, id: EntryId) -> Option<&EntryRow> {
        self.rows.get(self.rows.binary_search_by_key(&id, |row| row.id).ok()?)
    }

    /// Sends the entries kept back so far, so that SQL sees them.
    pub(crate) fn send_entries(&mut self) -> Result<()> {
        self.session.insert("entries", self.rows.iter().map(EntryRow::values))?;
        self.rows.clear();
        Ok(())
    }

    fn decrypt_if_admitted(&mut self, row: &EntryRow) -> Result<Option<Entry>> {
        self.session.keep_alive()?;
        let entry = self.decrypt(row)?;
        Ok(self.admits(entry.scope)?.then_some(entry))
    }

    pub(crate) fn decrypt(&mut self, row: &EntryRow) -> Result<Entry> {
        let damaged = || StoreError::Damaged(format!("entry {} was changed", row.id));
        let leaf = Leaf::decode(&row.leaf).filter(|leaf| leaf.id == row.id).ok_or_else(damaged)?;
        let scope = Scope(leaf.scope);
        let body = match row.body.as_slice() {
            [] => None,
            sealed => self.live_key(scope)?.map(|key| key.open(&row.leaf, sealed).ok_or_else(damaged)).transpose()?,
        };
        Ok(Entry { id: leaf.id, scope, at_micros: leaf.at_micros, action: leaf.action, body })
    }
}

fn no_such_scope(scope: Scope) -> StoreError {
    StoreError::Invalid(format!("the store has no scope {}", scope.0))
}
