//! The Merkle tree in the database: giving entries their places, signing checkpoints, and proofs.

use std::ops::Range;

use chartgate_ledger::merkle::{self, Frontier, Node};
use chartgate_ledger::{Checkpoint, Consistency, Hash, Opening, Receipt, Signer, leaf_hash};

use crate::crypto::{Domain, Key};
use crate::db::{Access, Session, Value};
use crate::error::Result;
use crate::head::Head;
use crate::model::join;
use crate::{EntryId, Store, StoreError, View};

/// Subtrees of fewer than 32 leaves are hashed again when needed.
pub(crate) const STORED_LEVEL_MIN: u32 = 5;
/// Entries placed in one transaction, which on SQLite keeps writers waiting.
const PLACED_MAX: u64 = 4096;

/// Consecutive ids at consecutive places.
pub(crate) struct Span {
    pub place: u64,
    pub ids: Range<EntryId>,
}

impl Store {
    /// The public key that checks this store's checkpoints and receipts. It never changes.
    pub fn verifier_key(&self) -> String {
        self.0.signer.verifier().to_string()
    }

    /// Gives every committed entry its place in the tree, and returns the signed checkpoint.
    pub fn checkpoint(&self) -> Result<String> {
        let mut waiting: u64 = self.read(|view| {
            Ok::<_, StoreError>(unplaced(&mut *view.session, &view.system)?.iter().map(|ids| ids.end - ids.start).sum())
        })?;
        while waiting > 0 {
            let _writer = self.0.database.lock_writer();
            match View::begin(&self.0, Access::Write, &[])?.place_entries()? {
                // Ids do not follow commits exactly, so only a short batch shows that all earlier ones are placed.
                PLACED_MAX => waiting = waiting.saturating_sub(PLACED_MAX / 2),
                _ => break,
            }
        }
        self.read(|view| Ok(view.checkpoint()?.0))
    }

    /// Proof that the entry is in the ledger, without its content.
    pub fn receipt(&self, id: EntryId) -> Result<Option<Receipt>> {
        if let Some(receipt) = self.read(|view| view.receipt(id))? {
            return Ok(Some(receipt));
        }
        self.checkpoint()?;
        self.read(|view| view.receipt(id))
    }

    /// The content that the entry's leaf commits to, unless it was erased, redacted or rewritten.
    pub fn opening(&self, id: EntryId) -> Result<Option<Opening>> {
        self.read(|view| {
            let Some(row) = view.row(id)? else { return Ok(None) };
            let Some(body) = view.decrypt(&row)?.body else { return Ok(None) };
            let salt = view.key(row.scope)?.salt(id);
            let is_original = row.leaf.ends_with(&chartgate_ledger::commitment(&salt, &row.ops, &body));
            Ok(is_original.then_some(Opening { salt, ops: row.ops, body }))
        })
    }

    /// Proof that the ledger of now extends the ledger of `old_size` entries.
    pub fn consistency(&self, old_size: u64) -> Result<Consistency> {
        self.checkpoint()?;
        self.read(|view| {
            let (checkpoint, Checkpoint { size, .. }) = view.checkpoint()?;
            let proof = match old_size {
                0 => Vec::new(),
                _ if old_size <= size => merkle::consistency_proof(old_size, size, &mut |node| view.node(node))?,
                _ => return Err(StoreError::Invalid(format!("the ledger has {size} entries, fewer than {old_size}"))),
            };
            Ok(Consistency { old_size, proof, checkpoint })
        })
    }
}

impl View {
    pub(crate) fn checkpoint(&mut self) -> Result<(String, Checkpoint)> {
        let (stored, signer) = (self.session.meta("checkpoint")?, &self.shared.signer);
        let note = String::from_utf8_lossy(&stored).into_owned();
        let checkpoint = signer.verifier().checkpoint(&note).ok().filter(|_| note.ends_with("=\n"));
        Ok((note, checkpoint.ok_or_else(|| StoreError::Damaged("its checkpoint was changed".into()))?))
    }

    /// Extends the tree, and returns by how many entries. The checkpoint is stored in the same commit as the places,
    /// and is shown to nobody before, so no crash or second sequencer can lead to two that disagree.
    fn place_entries(&mut self) -> Result<u64> {
        let name = [Value::Bytes(b"checkpoint")];
        // Only other sequencers wait for this one, and it is not run again if it times out.
        self.session.set_idle_timeout(crate::store::IDLE_TIMEOUTS[0])?;
        self.session.execute("UPDATE meta SET value = value WHERE name = $1", &name)?;
        let before = self.checkpoint()?.1;
        let mut frontier = Frontier::load(before.size, &mut |node| self.node(node))?;
        if frontier.root() != before.root {
            return Err(StoreError::Damaged("the tree does not match its last checkpoint".into()));
        }
        let (mut spans, mut nodes) = (Vec::new(), Vec::new());
        for ids in unplaced(&mut *self.session, &self.system)? {
            let place = frontier.size();
            let end = ids.end.min(ids.start + PLACED_MAX - (place - before.size));
            if end == ids.start {
                break;
            }
            for hash in self.leaf_hashes(ids.start..end)? {
                frontier.push(hash, |node, hash| nodes.extend(node_id(node).map(|id| (id, hash))));
            }
            let [place, start, length] = [place, ids.start, end - ids.start].map(Value::Number);
            self.session
                .execute("DELETE FROM unplaced WHERE start >= $1 AND start < $2", &[start, Value::Number(ids.end)])?;
            spans.push([place, start, length]);
            if end < ids.end {
                self.session.insert("unplaced", [[end, ids.end - end].map(Value::Number)])?;
            }
        }
        self.session.insert("spans", spans)?;
        self.session.insert("nodes", nodes.iter().map(|(id, hash)| [Value::Number(*id), Value::Bytes(hash)]))?;
        let note = self.shared.signer.sign(&Checkpoint { size: frontier.size(), root: frontier.root() });
        self.session.set_meta("checkpoint", note.as_bytes())?;
        self.session.commit()?;
        Ok(frontier.size() - before.size)
    }

    fn receipt(&mut self, entry: EntryId) -> Result<Option<Receipt>> {
        let sql = "SELECT * FROM spans WHERE start <= $1 ORDER BY start DESC LIMIT 1";
        let span =
            spans(&mut *self.session, sql, &[Value::Number(entry)])?.pop().filter(|span| span.ids.contains(&entry));
        let (Some(span), Some(row)) = (span, self.row(entry)?) else { return Ok(None) };
        let (place, (checkpoint, Checkpoint { size, .. })) =
            (span.place + (entry - span.ids.start), self.checkpoint()?);
        let proof = merkle::inclusion_proof(place, size, &mut |node| self.node(node))?;
        let receipt = Receipt { entry, place, leaf: row.leaf.to_vec(), proof, checkpoint, opening: None };
        match receipt.verify(self.shared.signer.verifier()) {
            Ok(_) => Ok(Some(receipt)),
            Err(_) => Err(StoreError::Damaged(format!("entry {entry} does not match the tree"))),
        }
    }

    fn node(&mut self, node: Node) -> Result<Hash> {
        let damaged = || StoreError::Damaged("part of the tree is missing".into());
        if let Some(id) = node_id(node) {
            let hash = self.session.bytes("SELECT hash FROM nodes WHERE id = $1", &[Value::Number(id)])?;
            return hash.and_then(|hash| hash.try_into().ok()).ok_or_else(damaged);
        }
        let (start, end) = (node.index << node.level, (node.index + 1) << node.level);
        let sql = "SELECT * FROM spans WHERE place >= (SELECT max(place) FROM spans WHERE place <= $1) AND place < $2
                   ORDER BY place";
        let mut subtree = Frontier::default();
        for Span { place, ids } in spans(&mut *self.session, sql, &[start, end].map(Value::Number))? {
            let ids = ids.start + start.saturating_sub(place)..ids.end.min(ids.start + (end - place));
            self.leaf_hashes(ids)?.into_iter().for_each(|hash| subtree.push(hash, |_, _| {}));
        }
        (subtree.size() == end - start).then(|| subtree.root()).ok_or_else(damaged)
    }

    fn leaf_hashes(&mut self, ids: Range<EntryId>) -> Result<Vec<Hash>> {
        let sql = "SELECT leaf FROM entries WHERE id >= $1 AND id < $2 ORDER BY id";
        let hashes =
            self.session.rows(sql, &[ids.start, ids.end].map(Value::Number), |row| row.bytes(0).map(leaf_hash))?;
        let missing = || StoreError::Damaged(format!("an entry from {} on was removed", ids.start));
        (hashes.len() as u64 == ids.end.saturating_sub(ids.start)).then_some(hashes).ok_or_else(missing)
    }
}

pub(crate) fn signer(root: &Key, store_id: &[u8]) -> Result<Signer> {
    let signer = Signer::new(&format!("chartgate/{}", hex::encode(store_id)), &root.hash(Domain::SigningKey, &[]));
    signer.map_err(|error| StoreError::Database(error.to_string()))
}

/// The row of a stored node. Rows are in the order in which appending completes their nodes.
pub(crate) fn node_id(node: Node) -> Option<u64> {
    (node.level >= STORED_LEVEL_MIN).then(|| ((node.index + 1) << node.level) * 64 + u64::from(node.level))
}

pub(crate) fn spans(session: &mut dyn Session, sql: &str, parameters: &[Value<'_>]) -> Result<Vec<Span>> {
    session.rows(sql, parameters, |row| Ok(Span { place: row.number(0)?, ids: range(row.number(1)?, row.number(2)?)? }))
}

/// The ids of committed entries that have no place yet, ascending.
pub(crate) fn unplaced(session: &mut dyn Session, system: &Head) -> Result<Vec<Range<EntryId>>> {
    let mut all = Vec::new();
    session.query("SELECT * FROM unplaced ORDER BY start", &[], &mut |row| {
        range(row.number(0)?, row.number(1)?).map(|ids| join(&mut all, ids))
    })?;
    if session.is_serial() {
        let placed = spans(session, "SELECT * FROM spans ORDER BY start DESC LIMIT 1", &[])?;
        let next = placed.iter().map(|span| span.ids.end).chain(all.last().map(|ids| ids.end)).max().unwrap_or(1);
        join(&mut all, next..system.last + 1);
    }
    Ok(all)
}

fn range(start: u64, length: u64) -> Result<Range<EntryId>> {
    let end = start.checked_add(length).filter(|end| length > 0 && i64::try_from(*end).is_ok());
    end.map(|end| start..end).ok_or_else(|| StoreError::Damaged("a span of the tree was changed".into()))
}
