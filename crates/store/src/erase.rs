//! Erasing a scope and redacting entries. Leaves stay, so the ledger still verifies.

use crate::crypto::{Domain, Key, random, to_array};
use crate::db::Value;
use crate::encoding::Op;
use crate::error::Result;
use crate::master::ERASED;
use crate::model::Pair;
use crate::{Append, EntryId, Scope, StoreError, Txn, View, action};

impl Txn {
    /// Destroys the scope's key, bodies, blobs and index rows. Erasing it again only wipes the files again.
    pub fn erase(&mut self, scope: Scope, at_micros: i64) -> Result<()> {
        if scope == Scope::SYSTEM {
            return Err(StoreError::Invalid("the system scope cannot be erased".into()));
        }
        self.require_admitted(scope)?;
        self.lock(&[Scope::SYSTEM, scope])?;
        self.needs_wipe = true;
        if self.is_erased(scope)? {
            return Ok(());
        }
        self.send_entries()?;
        let View { shared, session, .. } = &mut **self;
        let (mut ids, mut leaves, mut gone) = (Vec::new(), 0u128, Vec::new());
        session.query("SELECT id, leaf, ops FROM entries WHERE scope = $1", &[Value::Number(scope.0)], &mut |row| {
            let id = row.number(0)?;
            ids.push(id);
            leaves = leaves.wrapping_add(erased_leaf_hash(&shared.root, row.bytes(1)?));
            for op in Op::decode_all(scope, row.bytes(2)?) {
                if let Op::Add(tag) = op? {
                    gone.push((tag, id));
                }
            }
            Ok(())
        })?;
        self.renew_stamp(scope)?;
        self.drop_content(&ids, gone)?;
        self.session.execute("DELETE FROM blobs WHERE scope = $1", &[Value::Number(scope.0)])?;
        let tombstone = [Value::Bytes(&ERASED), Value::Number(scope.0)];
        self.session.execute("UPDATE scopes SET wrapped = $1 WHERE scope = $2", &tombstone)?;
        self.unbound.retain(|(owner, _)| *owner != scope);
        self.own_keys.insert(scope, None);
        self.record(action::ERASE, at_micros, &[&scope.0.to_be_bytes()[..], &leaves.to_be_bytes()].concat())
    }

    /// Drops the bodies and index rows of entries that only added tags, none of which has been removed since.
    /// Entries that are already without a body are skipped.
    pub fn redact(&mut self, ids: &[EntryId], at_micros: i64) -> Result<()> {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids.dedup();
        self.lock(&[Scope::SYSTEM])?;
        self.send_entries()?;
        let (mut redacted, mut record, mut gone) = (Vec::new(), Vec::new(), Vec::new());
        for id in ids {
            let refused = |why| StoreError::Invalid(format!("entry {id} cannot be redacted: {why}"));
            let row = self.row(id)?.ok_or_else(|| refused("there is no such entry"))?;
            match self.decrypt(&row)? {
                entry if entry.body.is_none() => continue,
                entry if entry.action >= action::RESERVED => return Err(refused("it is the store's own")),
                _ => self.change(row.scope)?,
            };
            for op in Op::decode_all(row.scope, &row.ops) {
                match op? {
                    Op::Add(tag) if self.contains((tag, id))? => gone.push((tag, id)),
                    _ => return Err(refused("it revises another entry, was revised, or holds a document")),
                };
            }
            redacted.push(id);
            record.extend(row.leaf);
        }
        if redacted.is_empty() {
            return Ok(());
        }
        self.drop_content(&redacted, gone)?;
        self.record(action::REDACT, at_micros, &record)
    }

    pub(crate) fn drop_content(&mut self, ids: &[EntryId], mut gone: Vec<Pair>) -> Result<()> {
        // Others share what is loaded, so it must be read before any entry changes.
        self.load_backlog()?;
        self.prefetched.clear();
        let edition = u64::from_be_bytes(random()?);
        self.change(Scope::SYSTEM)?.epoch = edition;
        for pair in &gone {
            self.change(pair.0.scope)?.edition = edition;
            self.changes.insert(*pair, false);
        }
        gone.sort_unstable();
        self.dropped_pairs.extend(gone);
        let sql = "UPDATE entries SET ops = $1, body = $1 WHERE id = $2";
        ids.iter().try_for_each(|id| self.session.execute(sql, &[Value::Bytes(&[]), Value::Number(*id)]))
    }

    fn record(&mut self, action: u8, at_micros: i64, body: &[u8]) -> Result<()> {
        self.append_any(Append { scope: Scope::SYSTEM, at_micros, action, body, add: &[], remove: &[] }).map(drop)
    }
}

/// An erasure records the sum of these over the scope's leaves, which no key can vouch for afterwards.
pub(crate) fn erased_leaf_hash(root: &Key, leaf: &[u8]) -> u128 {
    u128::from_be_bytes(to_array(&root.hash(Domain::ErasedLeaf, &[leaf])))
}
