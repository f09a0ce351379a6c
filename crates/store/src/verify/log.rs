//! The part of the audit that reads the entries, in the tree's order.

use std::ops::Range;

use chartgate_ledger::merkle::Frontier;
use chartgate_ledger::{Checkpoint, Hash, Leaf, leaf_hash};

use super::{Audit, Item};
use crate::db::{EntryRow, Value};
use crate::encoding::{Fields, Op};
use crate::erase::erased_leaf_hash;
use crate::error::Result;
use crate::model::join;
use crate::rewrite::{EMPTY, digest};
use crate::tree::{node_id, spans, unplaced};
use crate::{EntryId, Scope, StoreError, action};

const NODES_PAGE: usize = 1024;

/// The tree as recomputed from the entries.
#[derive(Default)]
struct Tree {
    frontier: Frontier,
    /// Completed nodes not yet compared, and the id from which stored ones have not been.
    nodes: Vec<(u64, Hash)>,
    next_node: u64,
    differs: bool,
    earlier_size: Option<u64>,
    earlier_root: Option<Hash>,
}

impl Audit<'_> {
    pub(super) fn log(&mut self, earlier: Option<Checkpoint>) -> Result<()> {
        let signed = self.view.checkpoint();
        let signed = self.report.note(signed)?;
        let (mut placed, mut next_place) = (Vec::new(), 0u64);
        for span in spans(&mut *self.view.session, "SELECT * FROM spans ORDER BY place", &[])? {
            if span.place != next_place {
                self.report.problem(format!("the order of entries was changed at place {next_place}"));
            }
            next_place = span.place.saturating_add(span.ids.end - span.ids.start);
            join(&mut placed, span.ids);
        }
        let mut tree = Tree { earlier_size: earlier.map(|earlier| earlier.size), ..Tree::default() };
        tree.watch();
        for ids in &placed {
            self.entries(ids.clone(), Some(&mut tree))?;
        }
        self.compare_nodes(&mut tree, u64::MAX)?;
        let computed = Checkpoint { size: tree.frontier.size(), root: tree.frontier.root() };
        if signed.as_ref().is_some_and(|(_, checkpoint)| *checkpoint != computed) {
            self.report.problem("the entries do not match the signed checkpoint".into());
        } else if tree.differs {
            self.report.problem("a stored node of the tree was changed, added or removed".into());
        }
        self.report.checkpoint = signed.map(|(note, _)| note).unwrap_or_default();
        match earlier {
            Some(Checkpoint { size, .. }) if size > computed.size => self.report.problem(format!(
                "the store was rolled back: the earlier checkpoint has {size} entries, and the ledger {}",
                computed.size
            )),
            Some(Checkpoint { size, root }) if tree.earlier_root != Some(root) => self
                .report
                .problem(format!("the store was rewritten: its first {size} entries are not the earlier checkpoint's")),
            _ => {}
        }

        let waiting = unplaced(&mut *self.view.session, &self.view.system)?;
        for ids in &waiting {
            self.entries(ids.clone(), None)?;
        }
        self.strays([placed, waiting].concat())?;
        self.totals();
        Ok(())
    }

    fn entries(&mut self, ids: Range<EntryId>, mut tree: Option<&mut Tree>) -> Result<()> {
        let mut next = ids.start;
        while next < ids.end {
            let rows = self.view.session.page(next..ids.end)?;
            if rows.is_empty() {
                break;
            }
            for row in rows {
                self.removed(next..row.id);
                next = row.id + 1;
                let outcome = self.entry(&row);
                self.report.note(outcome)?;
                if let Some(tree) = &mut tree {
                    tree.push(leaf_hash(&row.leaf));
                }
            }
            if let Some(tree) = tree.as_mut().filter(|tree| tree.nodes.len() >= NODES_PAGE) {
                self.compare_nodes(tree, (tree.frontier.size() + 1) * 64)?;
            }
        }
        self.removed(next..ids.end);
        Ok(())
    }

    fn entry(&mut self, row: &EntryRow) -> Result<()> {
        let EntryRow { id, scope, .. } = *row;
        let changed = || StoreError::Damaged(format!("entry {id} was changed"));
        self.report.entries += 1;
        let (count, last) = self.partitions.entry(self.view.session.partition(scope)).or_default();
        (*count, *last) = (*count + 1, id.max(*last));
        let (has_backlog, system) = (self.view.session.is_serial(), &self.view.system);
        let is_in_table = |pair| i64::from(!has_backlog || system.is_written(pair, id));
        for op in Op::decode_all(scope, &row.ops) {
            match op.map_err(|_| changed())? {
                Op::Add(tag) => self.tally.count(Item::Pair((tag, id)), is_in_table((tag, id))),
                Op::Remove(pair) => self.tally.count(Item::Pair(pair), -is_in_table(pair)),
                Op::Blob(name) => self.tally.count(Item::Blob(scope, name), 1),
            }
        }
        let leaf = Leaf::decode(&row.leaf).filter(|leaf| (leaf.id, leaf.scope) == (id, scope.0));
        let leaf = leaf.filter(|_| scope.0 <= self.view.system.scopes).ok_or_else(changed)?;
        let is_empty = row.ops.is_empty() && row.body.is_empty();
        if let Some((hashes, _)) = self.erased.get_mut(&scope) {
            *hashes = hashes.wrapping_add(erased_leaf_hash(&self.view.shared.root, &row.leaf));
            return is_empty.then_some(()).ok_or_else(changed);
        }
        if is_empty {
            self.tally.count(Item::Redacted(row.leaf), -1);
        }
        if is_empty || self.unreadable.contains(&scope) {
            return Ok(());
        }
        let key = self.view.key(scope)?;
        let sealed = Some(&row.body).filter(|sealed| !sealed.is_empty());
        let body = sealed.map(|sealed| key.open(&row.leaf, sealed).ok_or_else(changed)).transpose()?;
        let held = digest(&key, id, &row.ops, body.as_deref());
        self.count_change(row.leaf, held, -1);
        let Some(body) = body.filter(|_| held == leaf.commitment) else { return Ok(()) };
        match leaf.action {
            action::ERASE => self.erasure(&body).ok_or_else(changed),
            action::REWRITE => self.rewrite(&body).ok_or_else(changed),
            action::REDACT => {
                for leaf in body.as_chunks().0 {
                    if Leaf::decode(leaf).is_some_and(|leaf| !self.erased.contains_key(&Scope(leaf.scope))) {
                        self.tally.count(Item::Redacted(*leaf), 1);
                    }
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn rewrite(&mut self, body: &[u8]) -> Option<()> {
        let mut fields = Fields(body);
        while let Some(leaf) = fields.array() {
            self.count_change(leaf, fields.array()?, -1);
            self.count_change(leaf, fields.array()?, 1);
        }
        Some(())
    }

    /// Counts a row that holds something else than its leaf commits to.
    fn count_change(&mut self, leaf: [u8; Leaf::BYTES], held: Hash, times: i64) {
        if held == EMPTY {
            self.tally.count(Item::Redacted(leaf), times);
        } else if !leaf.ends_with(&held) {
            self.tally.count(Item::Rewritten(leaf, held), times);
        }
    }

    fn erasure(&mut self, body: &[u8]) -> Option<()> {
        let mut fields = Fields(body);
        let (scope, hashes) = (Scope(fields.number()?), u128::from_be_bytes(fields.array()?));
        match self.erased.get_mut(&scope) {
            Some((_, recorded)) => *recorded = Some(hashes),
            None => self.report.problem(format!("scope {} was erased, and its key is back", scope.0)),
        }
        Some(())
    }

    fn removed(&mut self, ids: Range<EntryId>) {
        match ids.end - ids.start {
            0 => {}
            1 => self.report.problem(format!("entry {} was removed", ids.start)),
            _ => self.report.problem(format!("entries {} to {} were removed", ids.start, ids.end - 1)),
        }
    }

    /// Compares the stored nodes with ids below `end`.
    fn compare_nodes(&mut self, tree: &mut Tree, end: u64) -> Result<()> {
        let mut expected = tree.nodes.drain(..);
        // From the start, this takes in negative ids too.
        let sql = match tree.next_node {
            0 => "SELECT * FROM nodes WHERE (id >= $1 OR id < $1) AND id <= $2 ORDER BY id",
            _ => "SELECT * FROM nodes WHERE id >= $1 AND id <= $2 ORDER BY id",
        };
        self.view.session.query(sql, &[tree.next_node, end - 1].map(Value::Number), &mut |row| {
            let stored = (row.number(0)?, row.bytes(1)?);
            tree.differs |= expected.next().is_none_or(|(id, hash)| stored != (id, &hash));
            Ok(())
        })?;
        tree.differs |= expected.next().is_some();
        tree.next_node = end;
        Ok(())
    }

    /// Finds entries that are in no span, and spans that overlap.
    fn strays(&mut self, mut covered: Vec<Range<EntryId>>) -> Result<()> {
        covered.sort_unstable_by_key(|ids| ids.start);
        for two in covered.windows(2).filter(|two| two[1].start < two[0].end) {
            self.report.problem(format!("entry {} has two places in the ledger", two[1].start));
        }
        if self.view.session.number("SELECT count(*) FROM entries")? == self.report.entries {
            return Ok(());
        }
        self.view.session.query("SELECT id FROM entries", &[], &mut |row| {
            let id = row.number(0)?;
            if !covered.get(covered.partition_point(|ids| ids.end <= id)).is_some_and(|ids| ids.contains(&id)) {
                self.report.problem(format!("entry {id} was added, or its place in the ledger removed"));
            }
            Ok(())
        })
    }

    fn totals(&mut self) {
        for (partition, head) in &self.heads {
            let expected = (head.entries, head.last);
            let found = self.partitions.get(partition).copied().unwrap_or_default();
            if found != expected {
                self.report.problem(format!(
                    "the head of scope {} counts {} entries up to entry {}, but there are {} up to entry {}",
                    partition.0, expected.0, expected.1, found.0, found.1
                ));
            }
        }
        for (scope, (hashes, recorded)) in &self.erased {
            match recorded {
                None => self.report.problem(format!("the key of scope {} was removed without an erasure", scope.0)),
                Some(recorded) if recorded != hashes => {
                    self.report.problem(format!("an entry of erased scope {} was changed, added or removed", scope.0));
                }
                Some(_) => {}
            }
        }
    }
}

impl Tree {
    fn push(&mut self, hash: Hash) {
        self.frontier.push(hash, |node, hash| self.nodes.extend(node_id(node).map(|id| (id, hash))));
        self.watch();
    }

    fn watch(&mut self) {
        if self.earlier_size == Some(self.frontier.size()) {
            self.earlier_root = Some(self.frontier.root());
        }
    }
}
