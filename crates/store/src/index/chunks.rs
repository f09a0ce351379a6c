//! The rows that hold stored runs' pairs.

use foldhash::HashMap;

use crate::db::{Session, Value};
use crate::error::Result;
use crate::tree::join;
use crate::{Scope, StoreError};

/// A chunk's number is its run's followed by this many bits of position.
const POSITION_BITS: u32 = 24;
/// 4 KB each.
const CACHED_MAX: usize = 4096;
const SELECT: &str = "SELECT * FROM chunks WHERE id = $1 AND lane = $2";

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ChunkId(Scope, u64);

/// What one transaction has fetched from a remote database.
pub(crate) type ChunkCache = HashMap<ChunkId, Vec<u8>>;

pub(crate) struct Chunks<'a> {
    pub session: &'a mut dyn Session,
    pub cache: &'a mut ChunkCache,
}

impl ChunkId {
    pub(super) fn new((lane, run): (Scope, u64), position: usize) -> Self {
        Self(lane, run << POSITION_BITS | position as u64)
    }

    fn key(self) -> [Value<'static>; 2] {
        [self.1, self.0.0].map(Value::Number)
    }
}

impl Chunks<'_> {
    pub fn is_remote(&self) -> bool {
        !self.session.is_serial()
    }

    /// Gets these in one round trip.
    pub fn fetch(&mut self, mut ids: Vec<ChunkId>) -> Result<()> {
        if self.cache.len() > CACHED_MAX {
            self.cache.clear();
        }
        ids.retain(|id| !self.cache.contains_key(id));
        ids.sort_unstable();
        ids.dedup();
        self.session.query_for_each(SELECT, &Vec::from_iter(ids.into_iter().map(ChunkId::key)), &mut |row| {
            self.cache.insert(ChunkId(Scope(row.number(1)?), row.number(0)?), row.bytes(2)?.to_vec());
            Ok(())
        })
    }

    pub(super) fn has_fetched(&self, id: ChunkId) -> bool {
        self.cache.contains_key(&id)
    }

    pub(super) fn read<T>(&mut self, id: ChunkId, mut read: impl FnMut(&[u8]) -> Result<T>) -> Result<T> {
        match self.cache.get(&id) {
            Some(bytes) => read(bytes),
            None => {
                let found = self.session.rows(SELECT, &id.key(), |row| read(row.bytes(2)?))?.pop();
                found.ok_or_else(|| changed((id.0, id.1 >> POSITION_BITS)))
            }
        }
    }

    pub(super) fn write(&mut self, id: ChunkId, pairs: &[u8]) -> Result<()> {
        let [number, lane] = id.key();
        self.session.insert("chunks", [[number, lane, Value::Bytes(pairs)]])
    }

    pub(super) fn delete_runs(&mut self, lane: Scope, mut runs: Vec<u64>) -> Result<()> {
        runs.sort_unstable();
        let mut ranges = Vec::new();
        runs.into_iter().for_each(|run| join(&mut ranges, run..run + 1));
        for runs in ranges {
            for (table, shift) in [("chunks", POSITION_BITS), ("runs", 0)] {
                let sql = format!("DELETE FROM {table} WHERE lane = $1 AND id >= $2 AND id < $3");
                self.session.execute(&sql, &[lane.0, runs.start << shift, runs.end << shift].map(Value::Number))?;
            }
        }
        Ok(())
    }
}

pub(super) fn changed((lane, run): (Scope, u64)) -> StoreError {
    StoreError::Damaged(format!("run {run} of the index of scope {} was changed", lane.0))
}
