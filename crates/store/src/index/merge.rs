//! Reading several runs as one.

use std::ops::{ControlFlow, Range};

use super::chunks::{ChunkId, Chunks, changed};
use super::filter::Probe;
use super::run::{CHUNK_PAIRS, Run};
use crate::Scan;
use crate::encoding::{decode_pair, encode_pair};
use crate::error::Result;
use crate::model::Pair;

/// Of each run, in one round trip.
const CHUNKS_AHEAD_MAX: usize = 32;

struct Cursor<'a> {
    run: &'a Run,
    /// Positions in the run's `keys`.
    unread: Range<usize>,
    /// Ascending, whichever way the scan goes.
    buffer: Vec<Pair>,
}

/// Hands the pairs in the scan's range to `each` in the scan's order, a few at a time, until it breaks off.
pub(super) fn merge<'a>(
    chunks: &mut Chunks<'_>,
    runs: impl Iterator<Item = &'a Run>,
    scan: &Scan,
    mut each: impl FnMut(&mut Chunks<'_>, &[Pair]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let (mut cursors, mut window) = (cursors(runs, scan), Vec::new());
    while !cursors.is_empty() {
        let must_fetch = |cursor: &Cursor<'_>| cursor.ahead(scan).next().is_some_and(|id| !chunks.has_fetched(id));
        if chunks.is_remote() && cursors.iter().any(must_fetch) {
            chunks.fetch(cursors.iter().flat_map(|cursor| cursor.ahead(scan)).collect())?;
        }
        cursors.iter_mut().try_for_each(|cursor| cursor.fill(chunks, scan))?;
        // Up to where every run has been read, all copies of a pair are at hand.
        let unfinished = cursors.iter().filter(|cursor| !cursor.unread.is_empty());
        let bound = if scan.reverse {
            unfinished.filter_map(|cursor| cursor.buffer.first().copied()).max().unwrap_or(scan.from)
        } else {
            unfinished.filter_map(|cursor| cursor.buffer.last().copied()).min().unwrap_or(scan.to)
        };
        window.clear();
        for Cursor { buffer, .. } in &mut cursors {
            window.extend(if scan.reverse {
                buffer.drain(buffer.partition_point(|pair| *pair < bound)..)
            } else {
                buffer.drain(..buffer.partition_point(|pair| *pair <= bound))
            });
        }
        settle(&mut window);
        if scan.reverse {
            window.reverse();
        }
        if each(chunks, &window)?.is_break() {
            break;
        }
        cursors.retain(|cursor| !cursor.buffer.is_empty() || !cursor.unread.is_empty());
    }
    Ok(())
}

pub(super) fn first_chunks<'a>(runs: impl Iterator<Item = &'a Run>, scan: &Scan) -> Vec<ChunkId> {
    cursors(runs, scan).iter().flat_map(|cursor| cursor.ahead(scan)).collect()
}

/// Sorts pairs that come in sorted stretches, and cancels equal ones.
pub(super) fn settle(pairs: &mut Vec<Pair>) {
    pairs.sort();
    let mut kept = 0;
    for at in 0..pairs.len() {
        if kept > 0 && pairs[kept - 1] == pairs[at] {
            kept -= 1;
        } else {
            pairs[kept] = pairs[at];
            kept += 1;
        }
    }
    pairs.truncate(kept);
}

fn cursors<'a>(runs: impl Iterator<Item = &'a Run>, scan: &Scan) -> Vec<Cursor<'a>> {
    let probe = Probe::of(scan);
    let runs = runs.filter(|run| probe.as_ref().is_none_or(|probe| run.filter.may_hold(probe)));
    runs.map(|run| Cursor::new(run, scan)).collect()
}

impl<'a> Cursor<'a> {
    fn new(run: &'a Run, scan: &Scan) -> Self {
        let start = match run.stored_as {
            Some(_) => run.keys.partition_point(|first| *first <= scan.from).saturating_sub(1),
            None => run.keys.partition_point(|pair| *pair < scan.from),
        };
        Self { run, unread: start..run.keys.partition_point(|key| *key <= scan.to), buffer: Vec::new() }
    }

    /// The chunks that the scan is likely to need next, in its order.
    fn ahead(&self, scan: &Scan) -> impl Iterator<Item = ChunkId> {
        let count = (scan.limit / CHUNK_PAIRS + 2).min(CHUNKS_AHEAD_MAX).min(self.unread.len());
        let position = |step| if scan.reverse { self.unread.end - 1 - step } else { self.unread.start + step };
        (0..count).filter_map(move |step| Some(ChunkId::new(self.run.stored_as?, position(step))))
    }

    fn fill(&mut self, chunks: &mut Chunks<'_>, scan: &Scan) -> Result<()> {
        while self.buffer.is_empty() && !self.unread.is_empty() {
            let step = if self.run.stored_as.is_some() { 1 } else { scan.limit.clamp(8, CHUNK_PAIRS) };
            let (Range { start, end }, step) = (self.unread.clone(), step.min(self.unread.len()));
            let next;
            (next, self.unread) = if scan.reverse {
                (end - step..end, start..end - step)
            } else {
                (start..start + step, start + step..end)
            };
            match self.run.stored_as {
                None => self.buffer.extend_from_slice(&self.run.keys[next]),
                Some(id) => {
                    self.buffer = chunks.read(ChunkId::new(id, next.start), |bytes| {
                        let (keys, from, to) = (bytes.as_chunks().0, encode_pair(&scan.from), encode_pair(&scan.to));
                        let keys = keys[keys.partition_point(|key| *key < from)..].iter();
                        keys.take_while(|key| **key <= to).map(|key| decode_pair(key)).collect()
                    })?;
                    // Merging makes no progress on pairs that are out of order.
                    self.buffer.is_sorted().then_some(()).ok_or_else(|| changed(id))?;
                }
            }
        }
        Ok(())
    }
}
