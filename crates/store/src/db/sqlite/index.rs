//! The index on SQLite: a log-structured merge of runs, written behind the log.
//!
//! A B-tree would dirty a page for nearly every hashed tag. Here a commit stores no index rows at all: the pairs of
//! entries above the head's `indexed` are kept in memory, where any process can rebuild them from those entries, and
//! are stored now and then as one sorted run.

use std::ops::ControlFlow;
use std::sync::Arc;

use rusqlite::Connection;

use super::run::{Run, RunWriter, merge, settle};
use crate::db::filter::Filter;
use crate::db::{Row, signed};
use crate::encoding::Op;
use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;
use crate::{Scan, Scope, StoreError};

/// This many runs of like size are merged into one.
const FAN_IN: usize = 8;
/// Larger runs are left as they are, which bounds how long a merge keeps writers waiting.
const MERGED_PAIRS_MAX: usize = 1 << 20;
/// The unindexed tail is read by every process that opens the store, so it grows only as the store does.
const TAIL_ENTRIES_MIN: u64 = 1 << 10;
const TAIL_ENTRIES_MAX: u64 = 1 << 16;
/// 40 bytes each.
const MEMORY_PAIRS_MAX: usize = 1 << 19;

/// The index as of one head. Cloning it shares the runs.
#[derive(Clone)]
pub(super) struct Index {
    pub head: Head,
    stored: Vec<Arc<Run>>,
    memory: Vec<Arc<Run>>,
}

impl Index {
    pub fn load(connection: &Connection, head: &Head) -> Result<Self> {
        let stored = Run::load_all(connection)?.into_iter().map(Arc::new).collect();
        Self { head: Head { last: head.indexed, ..*head }, stored, memory: Vec::new() }.catch_up(connection, head)
    }

    /// Whether reading further entries is all it takes to reach `head`.
    pub fn leads_to(&self, head: &Head) -> bool {
        (self.head.epoch, self.head.indexed) == (head.epoch, head.indexed) && self.head.last <= head.last
    }

    pub fn catch_up(mut self, connection: &Connection, head: &Head) -> Result<Self> {
        let mut statement = connection.prepare_cached("SELECT id, scope, ops FROM entries WHERE id > ? AND id <= ?")?;
        let (mut rows, mut pairs) = (statement.query((signed(self.head.last), signed(head.last)))?, Vec::new());
        while let Some(row) = rows.next()? {
            for op in Op::decode_all(Scope(row.number(1)?), row.bytes(2)?) {
                match op? {
                    Op::Add(tag) => pairs.push((tag, row.number(0)?)),
                    Op::Remove(pair) => pairs.push(pair),
                    Op::Blob(_) => {}
                }
            }
        }
        self.push(pairs, head);
        Ok(self)
    }

    pub fn scan(&self, connection: &Connection, scan: &Scan) -> Result<Vec<Pair>> {
        let mut found = Vec::new();
        merge(connection, self.stored.iter().chain(&self.memory).map(Arc::as_ref), scan, |pairs| {
            found.extend(pairs.iter().take(scan.limit - found.len()));
            Ok(if found.len() < scan.limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(found)
    }

    /// Takes in the pairs that were added or removed on the way to `head`.
    pub fn push(&mut self, pairs: Vec<Pair>, head: &Head) {
        self.head = *head;
        if !pairs.is_empty() {
            self.memory.push(Arc::new(Run::in_memory(pairs)));
        }
        while let Some(runs) = take_crowded_tier(&mut self.memory) {
            self.memory.push(Arc::new(Run::in_memory(concat(&runs))));
        }
    }

    pub fn is_due(&self) -> bool {
        let tail = self.head.last - self.head.indexed;
        tail >= (self.head.entries / 4).clamp(TAIL_ENTRIES_MIN, TAIL_ENTRIES_MAX)
            || self.memory.iter().map(|run| run.size()).sum::<usize>() >= MEMORY_PAIRS_MAX
    }

    /// Stores what is in memory. The transaction must then write the new `head.indexed`.
    pub fn flush(&mut self, connection: &Connection) -> Result<()> {
        let mut pairs = concat(&std::mem::take(&mut self.memory));
        settle(&mut pairs);
        self.stored.extend(store(connection, &pairs)?.map(Arc::new));
        self.head.indexed = self.head.last;
        while let Some(runs) = take_crowded_tier(&mut self.stored) {
            self.replace(connection, &runs, &[])?;
        }
        Ok(())
    }

    /// Rewrites the stored runs that hold any of the sorted pairs, without them.
    pub fn purge(&mut self, connection: &Connection, gone: &[Pair]) -> Result<()> {
        for run in std::mem::take(&mut self.stored) {
            if holds_any(connection, &run, gone)? {
                self.replace(connection, &[run], gone)?;
            } else {
                self.stored.push(run);
            }
        }
        Ok(())
    }

    pub fn check(&self, connection: &Connection) -> Result<()> {
        let expected = self.stored.iter().map(|run| run.check(connection)).sum::<Result<usize>>()?;
        let found: i64 = connection.query_row("SELECT count(*) FROM chunks", [], |row| row.get(0))?;
        let stray = || StoreError::Damaged("the index has chunks of no run, so one was added or a run removed".into());
        (found == expected as i64).then_some(()).ok_or_else(stray)
    }

    fn replace(&mut self, connection: &Connection, runs: &[Arc<Run>], gone: &[Pair]) -> Result<()> {
        let mut writer = RunWriter::new(connection, runs.iter().map(|run| run.filter().words()).sum())?;
        merge(connection, runs.iter().map(Arc::as_ref), &Scan::ALL, |pairs| {
            pairs.split(|pair| gone.binary_search(pair).is_ok()).try_for_each(|kept| writer.extend(kept))?;
            Ok(ControlFlow::Continue(()))
        })?;
        self.stored.extend(writer.finish()?.map(Arc::new));
        runs.iter().try_for_each(|run| run.delete(connection))
    }
}

/// Stores sorted pairs as a run.
pub(super) fn store(connection: &Connection, pairs: &[Pair]) -> Result<Option<Run>> {
    let mut writer = RunWriter::new(connection, Filter::words_for(pairs))?;
    writer.extend(pairs)?;
    writer.finish()
}

fn holds_any(connection: &Connection, run: &Run, pairs: &[Pair]) -> Result<bool> {
    for pair in pairs {
        let mut found = false;
        merge(connection, [run].into_iter(), &Scan::pair(*pair), |pairs| {
            found |= !pairs.is_empty();
            Ok(ControlFlow::Continue(()))
        })?;
        if found {
            return Ok(true);
        }
    }
    Ok(false)
}

fn concat(runs: &[Arc<Run>]) -> Vec<Pair> {
    runs.iter().filter_map(|run| run.pairs_in_memory()).collect::<Vec<_>>().concat()
}

/// Takes out the runs of about the newest one's size, if there are enough to merge.
fn take_crowded_tier(runs: &mut Vec<Arc<Run>>) -> Option<Vec<Arc<Run>>> {
    let tier = |run: &Run| (run.size() < MERGED_PAIRS_MAX).then(|| run.size().max(1).ilog(FAN_IN));
    let newest = Some(tier(runs.last()?)?);
    let crowded = runs.iter().filter(|run| tier(run) == newest).count() >= FAN_IN;
    crowded.then(|| runs.extract_if(.., |run| tier(run) == newest).collect())
}
