//! On SQLite, the index changes of the latest entries, which are not in the table yet.
//!
//! Writing each commit's changes at once would rewrite a page for nearly every entry. So they wait in memory, where
//! any process can rebuild them from the log. When enough entries have come, they make a batch, and each later commit
//! writes the next slice of it in key order. The head says how far that has got.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::overlay::Overlay;
use super::table;
use crate::db::{Access, Session, Value};
use crate::encoding::changes_of;
use crate::error::Result;
use crate::head::{Batch, Head};
use crate::model::{Change, EntryId, Pair, Scan, Scope};

/// A batch is a quarter of the store, within these bounds. Every process that opens the store reads up to two.
const BATCH_ENTRIES_MIN: u64 = 16;
const BATCH_ENTRIES_MAX: u64 = 1 << 15;
const SLICE_CHANGES_MIN: usize = 64;
/// The batch, the entries after it, and the batch before it, which a reader may still ask for.
const SEGMENTS_MAX: usize = 3;
const NEVER: EntryId = EntryId::MAX;

/// The backlog as of one head.
pub(crate) struct Backlog {
    head: Head,
    batch: Option<Arc<Segment>>,
    newer: Arc<Segment>,
}

/// The segments that this process's transactions share.
#[derive(Default)]
pub(crate) struct Segments(Mutex<VecDeque<Arc<Segment>>>);

/// The committed changes of the entries after `after`. It only grows, and each snapshot skips what is too new for it.
struct Segment {
    edition: u64,
    after: EntryId,
    changes: RwLock<Changes>,
}

struct Changes {
    last: EntryId,
    /// Each pair that was added or removed, with the entry from which on it is gone.
    by_scope: BTreeMap<Scope, BTreeMap<Pair, EntryId>>,
}

impl Backlog {
    pub fn load(segments: &Segments, session: &mut dyn Session, head: Head, access: Access) -> Result<Self> {
        if access == Access::Write {
            // Nothing is ahead of a writer, unless the file was put back to an earlier state.
            segments.0.lock().retain(|segment| segment.changes.read().last <= head.last);
        }
        let mut load = |after, last| {
            let segment = segments.get(head.edition, after);
            segment.catch_up(session, last).map(|()| segment)
        };
        let batch = head.batch.map(|batch| load(head.indexed, batch.last)).transpose()?;
        Ok(Self { head, batch, newer: load(head.last_batched(), head.last)? })
    }

    pub fn add_to(&self, overlay: &mut Overlay) {
        self.newer.add_to(overlay, overlay.rest.from, self.head.last);
        if let Some((segment, batch)) = self.batch.as_ref().zip(self.head.batch) {
            segment.add_to(overlay, overlay.rest.from.max(batch.next), batch.last);
        }
    }

    /// Writes the next slice if a batch is due, and notes that in `head`. The commit itself makes `new_changes`.
    pub fn write_slice(&self, session: &mut dyn Session, head: &mut Head, new_changes: usize) -> Result<()> {
        let batch_entries = (self.head.entries / 4).clamp(BATCH_ENTRIES_MIN, BATCH_ENTRIES_MAX);
        let (segment, batch) = match self.batch.as_ref().zip(self.head.batch) {
            Some(under_way) => under_way,
            None if self.head.last - self.head.indexed < batch_entries => return Ok(()),
            None => (&self.newer, Batch { last: self.head.last, next: Scan::ALL.from }),
        };
        let changes = segment.changes.read();
        let pairs = changes.by_scope.range(batch.next.0.scope..).flat_map(|(_, pairs)| pairs.range(batch.next..));
        let mut unwritten = pairs.filter_map(|pair| segment.as_of(batch.last, pair));
        // More than comes in, so that a batch is done before the next one is due.
        table::write(session, unwritten.by_ref().take(SLICE_CHANGES_MIN + new_changes * 5 / 4))?;
        head.batch = unwritten.next().map(|(next, _)| Batch { next, ..batch });
        if head.batch.is_none() {
            head.indexed = batch.last;
        }
        Ok(())
    }
}

impl Segments {
    /// Takes in a commit that went from one head to the other, which saves reading it back from the log.
    pub fn add_commit(&self, before: &Head, after: &Head, committed: BTreeMap<Pair, bool>) {
        if before.edition != after.edition {
            return;
        }
        let segment = self.get(after.edition, after.last_batched());
        let mut changes = segment.changes.write();
        if changes.last == before.last {
            committed.into_iter().for_each(|change| changes.insert(change, after.last));
            changes.last = after.last;
        }
    }

    fn get(&self, edition: u64, after: EntryId) -> Arc<Segment> {
        let mut segments = self.0.lock();
        if let Some(known) = segments.iter().find(|segment| (segment.edition, segment.after) == (edition, after)) {
            return Arc::clone(known);
        }
        let changes = RwLock::new(Changes { last: after, by_scope: BTreeMap::new() });
        let segment = Arc::new(Segment { edition, after, changes });
        segments.truncate(SEGMENTS_MAX - 1);
        segments.push_front(Arc::clone(&segment));
        segment
    }
}

impl Segment {
    fn catch_up(&self, session: &mut dyn Session, last: EntryId) -> Result<()> {
        if self.changes.read().last >= last {
            return Ok(());
        }
        let mut changes = self.changes.write();
        let sql = "SELECT scope, id, ops FROM entries WHERE id > $1 AND id <= $2 ORDER BY id";
        session.query(sql, &[changes.last, last].map(Value::Number), &mut |row| {
            let id = row.number(1)?;
            changes_of(Scope(row.number(0)?), id, row.bytes(2)?)
                .try_for_each(|change| change.map(|change| changes.insert(change, id)))
        })?;
        changes.last = changes.last.max(last);
        Ok(())
    }

    fn add_to(&self, overlay: &mut Overlay, from: Pair, last: EntryId) {
        let (changes, to) = (self.changes.read(), overlay.rest.to);
        if let Some(pairs) = changes.by_scope.get(&from.0.scope).filter(|_| from <= to) {
            overlay.add(pairs.range(from..=to).filter_map(|pair| self.as_of(last, pair)));
        }
    }

    /// What the entries up to `last` have done to the pair, if anything.
    fn as_of(&self, last: EntryId, (&pair, &gone_from): (&Pair, &EntryId)) -> Option<Change> {
        let was_added = self.after < pair.1 && pair.1 <= last;
        (was_added || gone_from <= last).then_some((pair, gone_from > last))
    }
}

impl Changes {
    fn insert(&mut self, (pair, is_added): Change, by: EntryId) {
        let gone_from = self.by_scope.entry(pair.0.scope).or_default().entry(pair).or_insert(NEVER);
        if !is_added {
            *gone_from = by;
        }
    }
}
