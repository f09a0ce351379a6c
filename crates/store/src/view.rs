//! Reading: entries and blobs, as of one moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use chartgate_ledger::Leaf;
use foldhash::HashMap;

use crate::cache::{Keys, RecentDigests, lock};
use crate::crypto::{Domain, Key, to_array};
use crate::db::{Access, EntryRow, Session, Value};
use crate::error::Result;
use crate::head::{Head, Heads};
use crate::index::{ChunkCache, Index, loose};
use crate::master::{ERASED, changed_key};
use crate::model::Pair;
use crate::store::Shared;
use crate::{Entry, EntryId, Fence, Scope, StoreError};

const PREFETCHED_MAX: usize = 16_384;

/// A consistent snapshot, or, within a [`Txn`](crate::Txn), the store with that transaction's writes.
pub struct View {
    pub(crate) shared: Arc<Shared>,
    pub(crate) session: Box<dyn Session>,
    pub(crate) access: Access,
    /// The system lane's head when the transaction began, or when it locked that lane.
    pub(crate) system: Head,
    pub(crate) lanes: BTreeMap<Scope, Lane>,
    /// The lanes asked for, held or not.
    pub(crate) wanted: Vec<Scope>,
    /// The highest id in any lane read.
    pub(crate) last_id: EntryId,
    /// Whether another writer has outdated what this one has done, so that it must start again.
    pub(crate) is_overtaken: bool,
    keys: Arc<Keys>,
    /// Keys made or destroyed here, which the shared cache must not learn of before the commit.
    pub(crate) own_keys: HashMap<Scope, Option<Arc<Key>>>,
    /// Entries not yet sent to the database.
    pub(crate) rows: Vec<EntryRow>,
    /// Pairs added (`true`) and removed, which are in no lane's index yet.
    pub(crate) changes: BTreeMap<Pair, bool>,
    /// The system lane's, taken before the snapshot began, so that it cannot be ahead of it.
    pub(crate) earlier_index: Option<Arc<Index>>,
    pub(crate) chunks: ChunkCache,
    pub(crate) loose: loose::Fetched,
    pub(crate) prefetched: HashMap<EntryId, EntryRow>,
    pub(crate) fence: Option<Fence>,
    /// The fence's answers so far.
    pub(crate) admitted: HashMap<Scope, bool>,
    /// The last of `keys` to be used: one decision asks for it many times.
    recent_key: Option<(Scope, Arc<Key>)>,
    recent_digests: RecentDigests,
}

/// A head that this transaction has read, and holds if it writes.
pub(crate) struct Lane {
    pub head: Head,
    /// The head as it was read, which is what the index is loaded for.
    pub found: Head,
    pub index: Option<Arc<Index>>,
    pub changed: bool,
}

impl Lane {
    pub fn new(head: Head) -> Self {
        Self { head, found: head, index: None, changed: false }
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
        let is_missing = |id: &&EntryId| !self.prefetched.contains_key(id) && self.kept_back(**id).is_none();
        let missing: Vec<_> = ids.iter().filter(is_missing).map(|id| [Value::Number(*id)]).collect();
        let sql = "SELECT *, (SELECT wrapped FROM scopes WHERE scope = entries.scope) FROM entries WHERE id = $1";
        let mut found = Vec::new();
        self.session.query_for_each(sql, &missing, &mut |row| {
            found.push((EntryRow::read(row)?, row.bytes(5)?.to_vec()));
            Ok(())
        })?;
        for (row, wrapped) in found {
            if !self.own_keys.contains_key(&row.scope) && self.keys.get(row.scope).is_none() {
                self.unwrap_key(row.scope, &wrapped)?;
            }
            self.prefetched.insert(row.id, row);
        }
        Ok(())
    }

    pub fn entry(&mut self, id: EntryId) -> Result<Option<Entry>> {
        self.row(id)?.map_or(Ok(None), |row| self.decrypt_if_admitted(&row))
    }

    /// Entries of every scope with ids above `after`; in reverse, below it, with 0 standing for the log's end.
    pub fn entries(&mut self, mut after: EntryId, limit: usize, reverse: bool) -> Result<Vec<Entry>> {
        self.spill()?;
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
            Scope::SYSTEM => Ok(self.lanes.get(&scope).map_or(&self.system, |lane| &lane.head).stamp),
            _ => Ok(self.lane(scope)?.head.stamp),
        }
    }

    /// A writer starts out holding the lanes of `scopes`, which are ascending.
    pub(crate) fn begin(shared: &Arc<Shared>, access: Access, scopes: &[Scope]) -> Result<Self> {
        let earlier_index = lock(&shared.indexes).get(Scope::SYSTEM);
        let mut view = Self::on(shared, shared.database.clone().begin(access)?, access, scopes)?;
        view.earlier_index = earlier_index;
        Ok(view)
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
        Self { keys: Arc::default(), ..self }
    }

    fn on(shared: &Arc<Shared>, mut session: Box<dyn Session>, access: Access, scopes: &[Scope]) -> Result<Self> {
        let Heads { system, lanes } = shared.read_heads(&mut *session, scopes)?;
        let mut view = Self {
            shared: shared.clone(),
            session,
            access,
            system,
            lanes: BTreeMap::new(),
            wanted: scopes.to_vec(),
            last_id: system.last,
            is_overtaken: false,
            keys: shared.keys_of(system.epoch),
            own_keys: HashMap::default(),
            rows: Vec::new(),
            changes: BTreeMap::new(),
            earlier_index: None,
            chunks: ChunkCache::default(),
            loose: loose::Fetched::default(),
            prefetched: HashMap::default(),
            fence: None,
            admitted: HashMap::default(),
            recent_key: None,
            recent_digests: RecentDigests::default(),
        };
        view.hold(lanes);
        Ok(view)
    }

    pub(crate) fn lane(&mut self, scope: Scope) -> Result<&mut Lane> {
        let lane = self.session.lane(scope);
        if !self.lanes.contains_key(&lane) {
            self.load_lanes(&[scope])?;
        }
        self.lanes.get_mut(&lane).ok_or_else(|| no_such_scope(scope))
    }

    pub(crate) fn load_lanes(&mut self, scopes: &[Scope]) -> Result<()> {
        let lanes = scopes.iter().map(|scope| self.session.lane(*scope));
        let mut lanes: Vec<_> = lanes.filter(|lane| !self.lanes.contains_key(lane)).collect();
        lanes.sort_unstable();
        lanes.dedup();
        if lanes.is_empty() {
            return Ok(());
        }
        self.wanted.extend(&lanes);
        let heads = self.shared.read_heads(&mut *self.session, &lanes)?;
        // A recall revokes, then goes through the patients. A write confirmed before must not land behind it.
        self.is_overtaken |= (heads.system.epoch, heads.system.stamp) != (self.system.epoch, self.system.stamp);
        self.hold(heads.lanes);
        self.check_not_overtaken()
    }

    pub(crate) fn check_not_overtaken(&self) -> Result<()> {
        (!self.is_overtaken).then_some(()).ok_or_else(StoreError::overtaken)
    }

    fn hold(&mut self, heads: Vec<(Scope, Head)>) {
        for (lane, head) in heads {
            if lane == Scope::SYSTEM {
                self.loose = loose::Fetched::default();
                self.system = head;
            }
            self.last_id = self.last_id.max(head.last);
            self.lanes.insert(lane, Lane::new(head));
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
            self.recent_key = self.keys.get(scope).map(|key| (scope, key));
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
        let known = lock(&self.shared.master).unwrap(&owner, wrapped);
        let secret = match known {
            None => self.shared.master(&mut *self.session)?.0.unwrap(&owner, wrapped),
            known => known,
        };
        let secret = secret.ok_or_else(|| changed_key(scope))?;
        let key = Arc::new(Key::derive(&secret)?);
        self.keys.insert(scope, key.clone());
        Ok(Some(key))
    }

    pub(crate) fn row(&mut self, id: EntryId) -> Result<Option<EntryRow>> {
        if let Some(row) = self.kept_back(id).or_else(|| self.prefetched.get(&id)) {
            return Ok(Some(row.clone()));
        }
        Ok(self.session.rows("SELECT * FROM entries WHERE id = $1", &[Value::Number(id)], EntryRow::read)?.pop())
    }

    fn kept_back(&self, id: EntryId) -> Option<&EntryRow> {
        self.rows.get(self.rows.binary_search_by_key(&id, |row| row.id).ok()?)
    }

    /// Sends the entries kept back so far, so that SQL sees them.
    pub(crate) fn spill(&mut self) -> Result<()> {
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
