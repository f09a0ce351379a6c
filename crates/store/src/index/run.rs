//! Immutable sorted lists of index pairs, in memory or in the database.
//!
//! A pair is added once and removed at most once, and both put it in a run. So it is in the index exactly when it
//! occurs once in all runs together, and merging cancels equal pairs.

use super::chunks::{ChunkId, Chunks, changed};
use super::filter::Filter;
use super::merge::settle;
use crate::Scope;
use crate::db::{Row, Value};
use crate::encoding::{PAIR_BYTES, decode_pair, encode_pair};
use crate::error::Result;
use crate::model::Pair;

/// Two chunks fill a database page.
pub(super) const CHUNK_PAIRS: usize = 120;

pub(super) struct Run {
    pub filter: Filter,
    /// Every pair of a run in memory; the first pair of each chunk of a stored one.
    pub keys: Vec<Pair>,
    /// Its lane and number.
    pub stored_as: Option<(Scope, u64)>,
}

/// Stores a run from pairs that arrive in order.
pub(super) struct RunWriter {
    id: (Scope, u64),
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

    /// Reads a row of `SELECT * FROM runs`.
    pub fn read(row: &dyn Row) -> Result<Self> {
        let id = (Scope(row.number(1)?), row.number(0)?);
        let keys = decode_pairs(row.bytes(2)?)?;
        Ok(Self { filter: Filter::decode(row.bytes(3)?).ok_or_else(|| changed(id))?, keys, stored_as: Some(id) })
    }

    /// The number of pairs; of a stored run, rounded up to whole chunks.
    pub fn size(&self) -> usize {
        self.keys.len() * if self.stored_as.is_some() { CHUNK_PAIRS } else { 1 }
    }

    pub fn bytes_in_memory(&self) -> usize {
        size_of::<Self>() + self.keys.capacity() * size_of::<Pair>() + self.filter.bytes()
    }

    /// Checks that a stored run is in order and that its summary is that of its chunks. Returns their number.
    pub fn check(&self, chunks: &mut Chunks<'_>) -> Result<u64> {
        let Some(id) = self.stored_as else { return Ok(0) };
        let (mut filter, mut last) = (Filter::empty(self.filter.capacity()), None);
        for (position, first) in self.keys.iter().enumerate() {
            let pairs = chunks.read(ChunkId::new(id, position), decode_pairs)?;
            if pairs.first() != Some(first) || last >= Some(*first) || !pairs.is_sorted_by(|a, b| a < b) {
                return Err(changed(id));
            }
            filter.extend(&pairs);
            last = pairs.last().copied();
        }
        if filter == self.filter && last.is_some() { Ok(self.keys.len() as u64) } else { Err(changed(id)) }
    }
}

impl RunWriter {
    pub fn new(lane: Scope, number: u64, filter_items: usize) -> Self {
        Self { id: (lane, number), filter: Filter::empty(filter_items), firsts: Vec::new(), chunk: Vec::new() }
    }

    pub fn extend(&mut self, chunks: &mut Chunks<'_>, pairs: &[Pair]) -> Result<()> {
        self.filter.extend(pairs);
        for pair in pairs {
            if self.chunk.len() == CHUNK_PAIRS * PAIR_BYTES {
                self.write_chunk(chunks)?;
            }
            if self.chunk.is_empty() {
                self.firsts.push(*pair);
            }
            self.chunk.extend_from_slice(&encode_pair(pair));
        }
        Ok(())
    }

    /// An empty run is not stored.
    pub fn finish(mut self, chunks: &mut Chunks<'_>) -> Result<Option<Run>> {
        if self.chunk.is_empty() {
            return Ok(None);
        }
        self.write_chunk(chunks)?;
        self.firsts.shrink_to_fit();
        let (firsts, filter) = (Vec::from_iter(self.firsts.iter().flat_map(encode_pair)), self.filter.encode());
        let [number, lane] = [self.id.1, self.id.0.0].map(Value::Number);
        chunks.session.insert("runs", [[number, lane, Value::Bytes(&firsts), Value::Bytes(&filter)]])?;
        Ok(Some(Run { filter: self.filter, keys: self.firsts, stored_as: Some(self.id) }))
    }

    fn write_chunk(&mut self, chunks: &mut Chunks<'_>) -> Result<()> {
        chunks.write(ChunkId::new(self.id, self.firsts.len() - 1), &self.chunk)?;
        self.chunk.clear();
        Ok(())
    }
}

fn decode_pairs(bytes: &[u8]) -> Result<Vec<Pair>> {
    bytes.chunks(PAIR_BYTES).map(decode_pair).collect()
}
