//! Immutable sorted lists of index pairs, in memory or in the database, and merging them.
//!
//! A pair is added once and removed at most once, and both put it in a run. So it is in the index exactly when it
//! occurs once in all runs together, and merging cancels equal pairs.

use std::ops::{ControlFlow, Range};

use rusqlite::{Connection, OptionalExtension};

use crate::db::filter::{Filter, Probe};
use crate::encoding::{PAIR_BYTES, decode_pair, encode_pair};
use crate::error::Result;
use crate::model::Pair;
use crate::{Scan, StoreError};

/// Two chunks fill a database page.
const CHUNK_PAIRS: usize = 123;
/// A chunk's id is its run's id followed by this many bits of position.
const POSITION_BITS: u32 = 24;

pub(super) struct Run {
    filter: Filter,
    /// Every pair of a run in memory; the first pair of each chunk of a stored one.
    keys: Vec<Pair>,
    stored_as: Option<i64>,
}

/// Stores a run from pairs that arrive in order.
pub(super) struct RunWriter<'a> {
    connection: &'a Connection,
    id: i64,
    filter: Filter,
    firsts: Vec<Pair>,
    chunk: Vec<u8>,
}

impl Run {
    /// Sorts the pairs and cancels equal ones.
    pub fn in_memory(mut pairs: Vec<Pair>) -> Self {
        settle(&mut pairs);
        Self { filter: Filter::of(&pairs), keys: pairs, stored_as: None }
    }

    pub fn load_all(connection: &Connection) -> Result<Vec<Self>> {
        let mut statement = connection.prepare_cached("SELECT id, firsts, filter FROM runs")?;
        let (mut rows, mut runs) = (statement.query([])?, Vec::new());
        while let Some(row) = rows.next()? {
            let (id, row): (i64, &dyn super::Row) = (row.get(0)?, row);
            let keys = row.bytes(1)?.chunks(PAIR_BYTES).map(decode_pair).collect::<Result<_>>()?;
            runs.push(Self { filter: Filter::decode(row.bytes(2)?).ok_or(changed(id))?, keys, stored_as: Some(id) });
        }
        Ok(runs)
    }

    pub fn pairs_in_memory(&self) -> Option<&[Pair]> {
        self.stored_as.is_none().then_some(&self.keys)
    }

    /// The number of pairs; of a stored run, rounded up to whole chunks.
    pub fn size(&self) -> usize {
        self.keys.len() * if self.stored_as.is_some() { CHUNK_PAIRS } else { 1 }
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    pub fn delete(&self, connection: &Connection) -> Result<()> {
        if let Some(id) = self.stored_as {
            connection
                .execute("DELETE FROM chunks WHERE id BETWEEN ? AND ?", (chunk_id(id, 0), chunk_id(id + 1, 0) - 1))?;
            connection.execute("DELETE FROM runs WHERE id = ?", [id])?;
        }
        Ok(())
    }

    /// Checks that a stored run is in order and that its summary is that of its chunks. Returns their number.
    pub fn check(&self, connection: &Connection) -> Result<usize> {
        let Some(id) = self.stored_as else { return Ok(0) };
        let (mut filter, mut last) = (Filter::empty(self.filter.words()), None);
        for (position, first) in self.keys.iter().enumerate() {
            let pairs: Vec<_> =
                read_chunk(connection, id, position, |bytes| bytes.chunks(PAIR_BYTES).map(decode_pair).collect())?;
            if pairs.first() != Some(first) || last >= Some(*first) || !pairs.is_sorted_by(|a, b| a < b) {
                return Err(changed(id));
            }
            filter.extend(&pairs);
            last = pairs.last().copied();
        }
        if filter == self.filter && last.is_some() { Ok(self.keys.len()) } else { Err(changed(id)) }
    }
}

impl<'a> RunWriter<'a> {
    pub fn new(connection: &'a Connection, filter_words: usize) -> Result<Self> {
        let id = connection.query_row("SELECT coalesce(max(id), 0) + 1 FROM runs", [], |row| row.get(0))?;
        Ok(Self { connection, id, filter: Filter::empty(filter_words), firsts: Vec::new(), chunk: Vec::new() })
    }

    pub fn extend(&mut self, pairs: &[Pair]) -> Result<()> {
        self.filter.extend(pairs);
        for pair in pairs {
            if self.chunk.len() == CHUNK_PAIRS * PAIR_BYTES {
                self.write_chunk()?;
            }
            if self.chunk.is_empty() {
                self.firsts.push(*pair);
            }
            self.chunk.extend_from_slice(&encode_pair(pair));
        }
        Ok(())
    }

    /// An empty run is not stored.
    pub fn finish(mut self) -> Result<Option<Run>> {
        if self.chunk.is_empty() {
            return Ok(None);
        }
        self.write_chunk()?;
        let firsts: Vec<u8> = self.firsts.iter().flat_map(encode_pair).collect();
        self.connection.execute("INSERT INTO runs VALUES (?, ?, ?)", (self.id, firsts, self.filter.encode()))?;
        Ok(Some(Run { filter: self.filter, keys: self.firsts, stored_as: Some(self.id) }))
    }

    fn write_chunk(&mut self) -> Result<()> {
        let id = chunk_id(self.id, self.firsts.len() - 1);
        self.connection.prepare_cached("INSERT INTO chunks VALUES (?, ?)")?.execute((id, &self.chunk))?;
        self.chunk.clear();
        Ok(())
    }
}

/// Hands the pairs in the scan's range to `each` in the scan's order, a few at a time, until it breaks off.
pub(super) fn merge<'a>(
    connection: &Connection,
    runs: impl Iterator<Item = &'a Run>,
    scan: &Scan,
    mut each: impl FnMut(&[Pair]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let probe = Probe::of(scan);
    let runs = runs.filter(|run| probe.is_none_or(|probe| run.filter.may_hold(probe)));
    let mut cursors: Vec<_> = runs.map(|run| Cursor::new(run, scan)).collect();
    let mut window = Vec::new();
    while !cursors.is_empty() {
        cursors.iter_mut().try_for_each(|cursor| cursor.fill(connection, scan))?;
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
        if each(&window)?.is_break() {
            break;
        }
        cursors.retain(|cursor| !cursor.buffer.is_empty() || !cursor.unread.is_empty());
    }
    Ok(())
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

struct Cursor<'a> {
    run: &'a Run,
    /// Positions in the run's `keys`.
    unread: Range<usize>,
    /// Ascending, whichever way the scan goes.
    buffer: Vec<Pair>,
}

impl<'a> Cursor<'a> {
    fn new(run: &'a Run, scan: &Scan) -> Self {
        let start = match run.stored_as {
            Some(_) => run.keys.partition_point(|first| *first <= scan.from).saturating_sub(1),
            None => run.keys.partition_point(|pair| *pair < scan.from),
        };
        Self { run, unread: start..run.keys.partition_point(|key| *key <= scan.to), buffer: Vec::new() }
    }

    fn fill(&mut self, connection: &Connection, scan: &Scan) -> Result<()> {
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
                    self.buffer = read_chunk(connection, id, next.start, |bytes| {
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

fn read_chunk<T>(
    connection: &Connection,
    run: i64,
    position: usize,
    read: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    let mut statement = connection.prepare_cached("SELECT pairs FROM chunks WHERE id = ?")?;
    let chunk = statement.query_row([chunk_id(run, position)], |row| Ok(super::Row::bytes(row, 0).and_then(read)));
    chunk.optional()?.ok_or_else(|| changed(run))?
}

fn chunk_id(run: i64, position: usize) -> i64 {
    run << POSITION_BITS | position as i64
}

fn changed(run: i64) -> StoreError {
    StoreError::Damaged(format!("run {run} of the index was changed"))
}
