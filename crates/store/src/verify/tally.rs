//! Compares two multisets of any size in fixed memory.
//!
//! Each item adds its hash to a bucket or takes it away. The hash is keyed afresh for each verification, so nobody
//! can prepare differences that cancel. Only if a bucket is left unbalanced does a second pass keep its items.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, RandomState};

const BUCKETS: usize = 1 << 16;
/// Enough to name more differences than a report lists.
const WATCHED_MAX: usize = 128;

pub(super) struct Tally<T> {
    hasher: RandomState,
    sums: Vec<u64>,
    watched: Vec<usize>,
    kept: BTreeMap<T, i64>,
}

impl<T: Hash + Ord> Tally<T> {
    pub fn new() -> Self {
        Self { hasher: RandomState::new(), sums: vec![0; BUCKETS], watched: Vec::new(), kept: BTreeMap::new() }
    }

    pub fn count(&mut self, item: T, times: i64) {
        let hash = self.hasher.hash_one(&item);
        let bucket = hash as usize % BUCKETS;
        self.sums[bucket] = self.sums[bucket].wrapping_add(hash.wrapping_mul(times.cast_unsigned()));
        if self.watched.binary_search(&bucket).is_ok() {
            *self.kept.entry(item).or_default() += times;
        }
    }

    /// The tally for a second pass, if anything differs.
    pub fn second_pass(self) -> Option<Self> {
        let watched: Vec<_> = (0..BUCKETS).filter(|bucket| self.sums[*bucket] != 0).take(WATCHED_MAX).collect();
        (!watched.is_empty()).then(|| Self { watched, sums: vec![0; BUCKETS], ..self })
    }

    /// After the second pass, the items that do not balance.
    pub fn differences(self) -> impl Iterator<Item = (T, i64)> {
        self.kept.into_iter().filter(|(_, times)| *times != 0)
    }
}
