//! A Bloom filter over tags and their prefixes, so that most lookups of what is not there read nothing.

use crate::model::Pair;
use crate::{Scan, Tag};

/// With five bits set in one word, about 0.5% of absent items pass.
const BITS_PER_ITEM: usize = 16;

/// A range of items that share this many high bits is filtered too: callers put a day there.
const BAND_BITS: u32 = 22;
/// Space, group, band and item.
const PREFIXES: usize = 4;

#[derive(PartialEq, Eq)]
pub(super) struct Filter(Vec<u64>);

/// A hash of a prefix of a tag. It is part of the stored format.
#[derive(Clone, Copy)]
pub(super) struct Probe(u64);

impl Filter {
    pub fn empty(words: usize) -> Self {
        Self(vec![0; words.max(1)])
    }

    /// `pairs` are sorted.
    pub fn of(pairs: &[Pair]) -> Self {
        let mut filter = Self::empty(Self::words_for(pairs));
        filter.extend(pairs);
        filter
    }

    pub fn words_for(pairs: &[Pair]) -> usize {
        let items: usize = pairs.windows(2).map(|two| PREFIXES - shared_prefixes(&two[0].0, &two[1].0)).sum();
        ((items + PREFIXES) * BITS_PER_ITEM).div_ceil(64)
    }

    pub fn extend(&mut self, pairs: &[Pair]) {
        let mut previous = None;
        for (tag, _) in pairs {
            let known = previous.replace(tag).map_or(0, |previous| shared_prefixes(previous, tag));
            for probe in &Probe::all(tag)[known..] {
                let word = probe.word(self.0.len());
                self.0[word] |= probe.bits();
            }
        }
    }

    pub fn may_hold(&self, probe: Probe) -> bool {
        self.0[probe.word(self.0.len())] & probe.bits() == probe.bits()
    }

    pub fn words(&self) -> usize {
        self.0.len()
    }

    pub fn encode(&self) -> Vec<u8> {
        self.0.iter().flat_map(|word| word.to_be_bytes()).collect()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (words, rest) = bytes.as_chunks();
        (!words.is_empty() && rest.is_empty()).then(|| Self(words.iter().copied().map(u64::from_be_bytes).collect()))
    }
}

impl Probe {
    /// The longest prefix that every pair in the range has, if there is one.
    pub fn of(scan: &Scan) -> Option<Self> {
        Some(Self::all(&scan.from.0)[shared_prefixes(&scan.from.0, &scan.to.0).checked_sub(1)?])
    }

    fn all(tag: &Tag) -> [Self; PREFIXES] {
        let space = mix(tag.scope.0 << 8 | u64::from(tag.space));
        let group = mix(space ^ tag.group);
        let band = mix(group ^ band(tag));
        [space, group, band, mix(band ^ tag.item)].map(Self)
    }

    fn word(self, words: usize) -> usize {
        (((self.0 >> 32) * words as u64) >> 32) as usize
    }

    fn bits(self) -> u64 {
        (0..5).fold(0, |bits, n| bits | 1 << (self.0 >> (6 * n) & 63))
    }
}

/// How many prefixes two tags share.
fn shared_prefixes(a: &Tag, b: &Tag) -> usize {
    let space = (a.scope, a.space) == (b.scope, b.space);
    let group = space && a.group == b.group;
    [space, group, group && band(a) == band(b), group && a.item == b.item].into_iter().map(usize::from).sum()
}

fn band(tag: &Tag) -> u64 {
    tag.item >> (64 - BAND_BITS)
}

/// One step of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
