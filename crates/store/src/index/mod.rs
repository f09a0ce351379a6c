//! One lane's index: a log-structured merge of runs, written behind the log.
//!
//! A B-tree would dirty a page for nearly every hashed tag. Here a commit stores no index rows at all: the pairs of
//! entries above the head's `indexed` are kept in memory, where any process can rebuild them from those entries, and
//! are stored now and then as one sorted run.

mod cache;
mod chunks;
mod filter;
mod import;
mod load;
pub(crate) mod loose;
mod merge;
mod run;

use std::ops::ControlFlow;
use std::sync::Arc;

pub(crate) use self::cache::Indexes;
pub(crate) use self::chunks::{ChunkCache, Chunks};
use self::filter::Filter;
pub(crate) use self::import::Importer;
use self::merge::merge;
use self::run::{Run, RunWriter};
use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;
use crate::{Scan, Scope};

/// This many runs of like size are merged into one.
const FAN_IN: usize = 8;
/// Larger runs are left as they are, which bounds how long a merge keeps writers waiting.
const MERGED_PAIRS_MAX: usize = 1 << 20;
/// Where each scope has a lane, its tail is read whenever a gateway meets the scope anew.
const SCOPE_TAIL_ENTRIES: u64 = 32;
/// A whole store's tail is read by every process that opens it, so it grows only as the store does.
const TAIL_ENTRIES_MIN: u64 = 1 << 10;
const TAIL_ENTRIES_MAX: u64 = 1 << 16;
/// 40 bytes each.
const MEMORY_PAIRS_MAX: usize = 1 << 19;

/// The index as of one head. Cloning it shares the runs.
#[derive(Clone)]
pub(crate) struct Index {
    pub lane: Scope,
    pub head: Head,
    stored: Vec<Arc<Run>>,
    memory: Vec<Arc<Run>>,
    /// The entries that `memory` comes from.
    tail_entries: u64,
    last_run: u64,
}

impl Index {
    pub fn scan(&self, chunks: &mut Chunks<'_>, scan: &Scan) -> Result<Vec<Pair>> {
        let mut found = Vec::new();
        merge(chunks, self.stored.iter().chain(&self.memory).map(Arc::as_ref), scan, |_, pairs| {
            found.extend(pairs.iter().take(scan.limit - found.len()));
            Ok(if found.len() < scan.limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(found)
    }

    /// The chunks that a scan would start with.
    pub fn first_chunks(&self, scan: &Scan) -> Vec<chunks::ChunkId> {
        merge::first_chunks(self.stored.iter().map(Arc::as_ref), scan)
    }

    /// Takes in the pairs that were added or removed on the way to `head`.
    pub fn push(&mut self, pairs: Vec<Pair>, head: &Head) {
        self.tail_entries += head.entries.saturating_sub(self.head.entries);
        self.head = *head;
        if !pairs.is_empty() {
            self.memory.push(Arc::new(Run::in_memory(pairs)));
        }
        while let Some(runs) = take_crowded_tier(&mut self.memory) {
            let pairs = Vec::from_iter(runs.iter().map(|run| run.keys.as_slice())).concat();
            self.memory.push(Arc::new(Run::in_memory(pairs)));
        }
    }

    pub fn is_due(&self, is_whole_store: bool) -> bool {
        let longest = match is_whole_store {
            true => (self.head.entries / 4).clamp(TAIL_ENTRIES_MIN, TAIL_ENTRIES_MAX),
            false => SCOPE_TAIL_ENTRIES,
        };
        self.tail_entries >= longest || self.memory.iter().map(|run| run.size()).sum::<usize>() >= MEMORY_PAIRS_MAX
    }

    /// Stores what is in memory. The transaction must then write the new `head`.
    pub fn flush(&mut self, chunks: &mut Chunks<'_>) -> Result<()> {
        let tail = std::mem::take(&mut self.memory);
        self.replace(chunks, &tail, &[])?;
        drop(tail);
        (self.head.indexed, self.head.edition, self.tail_entries) = (self.head.last, fastrand::u64(..), 0);
        while let Some(runs) = take_crowded_tier(&mut self.stored) {
            self.replace(chunks, &runs, &[])?;
        }
        Ok(())
    }

    /// Flushes, then rewrites the stored runs that hold any of the sorted pairs, without them.
    pub fn purge(&mut self, chunks: &mut Chunks<'_>, gone: &[Pair]) -> Result<()> {
        self.flush(chunks)?;
        for run in std::mem::take(&mut self.stored) {
            if holds_any(chunks, &run, gone)? {
                self.replace(chunks, &[run], gone)?;
            } else {
                self.stored.push(run);
            }
        }
        Ok(())
    }

    /// Checks the stored runs, and returns how many runs and chunks they are.
    pub fn check(&self, chunks: &mut Chunks<'_>) -> Result<[u64; 2]> {
        Ok([self.stored.len() as u64, self.stored.iter().map(|run| run.check(chunks)).sum::<Result<_>>()?])
    }

    fn empty(lane: Scope) -> Self {
        Self { lane, head: Head::default(), stored: Vec::new(), memory: Vec::new(), tail_entries: 0, last_run: 0 }
    }

    fn bytes_in_memory(&self) -> usize {
        size_of::<Self>() + self.stored.iter().chain(&self.memory).map(|run| run.bytes_in_memory()).sum::<usize>()
    }

    fn new_run(&mut self, filter_items: usize) -> RunWriter {
        self.last_run += 1;
        RunWriter::new(self.lane, self.last_run, filter_items)
    }

    /// Stores sorted pairs as a run.
    fn store(&mut self, chunks: &mut Chunks<'_>, pairs: &[Pair]) -> Result<()> {
        let mut writer = self.new_run(Filter::items_in(pairs));
        writer.extend(chunks, pairs)?;
        self.stored.extend(writer.finish(chunks)?.map(Arc::new));
        Ok(())
    }

    /// Stores the runs as one, without the sorted pairs in `gone`.
    fn replace(&mut self, chunks: &mut Chunks<'_>, runs: &[Arc<Run>], gone: &[Pair]) -> Result<()> {
        let mut writer = self.new_run(runs.iter().map(|run| run.filter.capacity()).sum());
        merge(chunks, runs.iter().map(Arc::as_ref), &Scan::ALL, |chunks, pairs| {
            pairs.split(|pair| gone.binary_search(pair).is_ok()).try_for_each(|kept| writer.extend(chunks, kept))?;
            Ok(ControlFlow::Continue(()))
        })?;
        self.stored.extend(writer.finish(chunks)?.map(Arc::new));
        chunks.delete_runs(self.lane, runs.iter().filter_map(|run| run.stored_as).map(|(_, id)| id).collect())
    }
}

fn holds_any(chunks: &mut Chunks<'_>, run: &Run, pairs: &[Pair]) -> Result<bool> {
    for pair in pairs {
        let mut found = false;
        merge(chunks, [run].into_iter(), &Scan::pair(*pair), |_, pairs| {
            found |= !pairs.is_empty();
            Ok(ControlFlow::Continue(()))
        })?;
        if found {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes out the runs of about the newest one's size, if there are enough to merge.
fn take_crowded_tier(runs: &mut Vec<Arc<Run>>) -> Option<Vec<Arc<Run>>> {
    let tier = |run: &Run| (run.size() < MERGED_PAIRS_MAX).then(|| run.size().max(1).ilog(FAN_IN));
    let newest = Some(tier(runs.last().filter(|_| runs.len() >= FAN_IN)?)?);
    let crowded = runs.iter().filter(|run| tier(run) == newest).count() >= FAN_IN;
    crowded.then(|| runs.extract_if(.., |run| tier(run) == newest).collect())
}
