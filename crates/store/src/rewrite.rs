//! Taking content out of a scope that goes on. Leaves stay, and an entry says what each changed row now holds, so the
//! ledger still verifies.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_ledger::{Hash, commitment, sha256};

use crate::crypto::{Domain, Key};
use crate::db::{EntryRow, Value};
use crate::encoding::Op;
use crate::error::Result;
use crate::model::Pair;
use crate::{Append, EntryId, Scope, StoreError, Txn, action};

/// The digest of a row that holds nothing.
pub(crate) const EMPTY: Hash = [0; 32];

/// Changes to one scope's entries.
#[derive(Debug, Default)]
pub struct Rewrite {
    /// These lose their bodies, the index rows that they added, and the blobs that came with them.
    pub dropped: BTreeSet<EntryId>,
    /// These get another body, and keep their index rows.
    pub replaced: BTreeMap<EntryId, Vec<u8>>,
    /// The digests of blobs that stay, even if they came with a dropped entry.
    pub kept_blobs: BTreeSet<[u8; 32]>,
}

impl Txn {
    /// The changed entries keep their receipts, and can no longer be opened.
    pub fn rewrite(&mut self, scope: Scope, rewrite: &Rewrite, at_micros: i64) -> Result<()> {
        self.require_admitted(scope)?;
        self.lock(&[Scope::SYSTEM, scope])?;
        self.send_entries()?;
        let key = self.key(scope)?;
        let dropped = rewrite.dropped.iter().map(|id| self.own_row(scope, *id)).collect::<Result<Vec<_>>>()?;
        let gone = self.pairs_to_drop(&dropped)?;
        let kept = BTreeSet::from_iter(rewrite.kept_blobs.iter().map(|digest| key.hash(Domain::BlobName, &[digest])));
        let (mut changes, mut blobs) = (Vec::new(), Vec::new());
        for row in dropped {
            // What pairs off with an operation of an entry that stays must stay too.
            let mut ops = Vec::new();
            for op in Op::decode_all(scope, &row.ops) {
                match op? {
                    Op::Add(tag) if gone.contains(&(tag, row.id)) => {}
                    Op::Remove(pair) if gone.contains(&pair) => {}
                    Op::Blob(name) if !kept.contains(&name) => blobs.push(name),
                    op => op.encode(&mut ops),
                }
            }
            changes.push((row, ops, None));
        }
        for (id, body) in rewrite.replaced.iter().filter(|(id, _)| !rewrite.dropped.contains(id)) {
            let row = self.own_row(scope, *id)?;
            changes.push((row.clone(), row.ops, Some(body.as_slice())));
        }
        if changes.is_empty() {
            return Ok(());
        }
        self.renew_stamp(scope)?;
        self.drop_content(&[], Vec::from_iter(gone))?;
        let mut record = Vec::new();
        for (row, ops, body) in changes {
            let old = self.decrypt(&row)?.body;
            let digests = [(&row.ops, old.as_deref()), (&ops, body)].map(|(ops, body)| digest(&key, row.id, ops, body));
            record.extend(row.leaf.iter().chain(digests.as_flattened()));
            let sealed = body.map(|body| key.seal(&mut self.nonces, &row.leaf, body)).transpose()?.unwrap_or_default();
            let values = [Value::Bytes(&ops), Value::Bytes(&sealed), Value::Number(row.id)];
            self.session.execute("UPDATE entries SET ops = $1, body = $2 WHERE id = $3", &values)?;
        }
        for name in blobs {
            let values = [Value::Number(scope.0), Value::Bytes(&name)];
            self.session.execute("DELETE FROM blobs WHERE scope = $1 AND name = $2", &values)?;
        }
        self.needs_wipe = true;
        self.append_any(Append { scope, at_micros, action: action::REWRITE, body: &record, add: &[], remove: &[] })?;
        Ok(())
    }

    /// The pairs that these rows added, except those that another entry has removed.
    fn pairs_to_drop(&mut self, rows: &[EntryRow]) -> Result<BTreeSet<Pair>> {
        let (mut added, mut removed, mut gone) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for row in rows {
            for op in Op::decode_all(row.scope, &row.ops) {
                match op? {
                    Op::Add(tag) => added.push((tag, row.id)),
                    Op::Remove(pair) => drop(removed.insert(pair)),
                    Op::Blob(_) => {}
                }
            }
        }
        for pair in added {
            if removed.contains(&pair) || self.contains(pair)? {
                gone.insert(pair);
            }
        }
        Ok(gone)
    }

    fn own_row(&mut self, scope: Scope, id: EntryId) -> Result<EntryRow> {
        match self.row(id)?.filter(|row| row.scope == scope) {
            Some(row) if self.decrypt(&row)?.action < action::RESERVED => Ok(row),
            _ => Err(StoreError::Invalid(format!("entry {id} is not one that scope {} can rewrite", scope.0))),
        }
    }
}

/// What a row holds. Until it is rewritten, this is its leaf's commitment.
pub(crate) fn digest(key: &Key, id: EntryId, ops: &[u8], body: Option<&[u8]>) -> Hash {
    match body {
        Some(body) => commitment(&key.salt(id), ops, body),
        None if ops.is_empty() => EMPTY,
        None => sha256(&[b"no body", &key.salt(id), ops]),
    }
}
