//! A Bloom filter over the prefixes of tags, so that most lookups of what is not there read nothing.

use crate::model::Pair;
use crate::{Scan, Tag};

/// With eight bits set in one block, about 0.1% of absent items pass.
const BLOCK_ITEMS: usize = 16;

/// Items that share this many high bits are filtered as one: callers put a day there.
const BAND_BITS: u32 = 22;
/// Space, group and band.
const PREFIXES: usize = 3;

#[derive(PartialEq, Eq)]
pub(super) struct Filter(Vec<Block>);

/// Aligned, so that a lookup reads one cache line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(32))]
struct Block([u32; 8]);

/// A hash of a prefix of a tag. It is part of the stored format.
pub(super) struct Probe {
    place: u64,
    bits: Block,
}

impl Filter {
    pub fn empty(items: usize) -> Self {
        Self(vec![Block::default(); items.div_ceil(BLOCK_ITEMS).max(1)])
    }

    /// `pairs` are sorted, here and below.
    pub fn of(pairs: &[Pair]) -> Self {
        let mut filter = Self::empty(Self::items_in(pairs));
        filter.extend(pairs);
        filter
    }

    pub fn items_in(pairs: &[Pair]) -> usize {
        PREFIXES + pairs.windows(2).map(|two| PREFIXES - shared_prefixes(&two[0].0, &two[1].0)).sum::<usize>()
    }

    pub fn extend(&mut self, pairs: &[Pair]) {
        let mut previous = None;
        for (tag, _) in pairs {
            let known = previous.replace(tag).map_or(0, |previous| shared_prefixes(previous, tag));
            for probe in hashes(tag)[known..].iter().map(|hash| Probe::new(*hash)) {
                let at = probe.block(self.0.len());
                self.0[at].0.iter_mut().zip(probe.bits.0).for_each(|(word, bit)| *word |= bit);
            }
        }
    }

    pub fn may_hold(&self, probe: &Probe) -> bool {
        let words = self.0[probe.block(self.0.len())].0;
        words.into_iter().zip(probe.bits.0).fold(0, |missing, (word, bit)| missing | bit & !word) == 0
    }

    pub fn capacity(&self) -> usize {
        self.0.len() * BLOCK_ITEMS
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }

    pub fn encode(&self) -> Vec<u8> {
        Vec::from_iter(self.0.iter().map(|block| block.0.map(u32::to_be_bytes))).into_flattened().into_flattened()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (blocks, rest) = bytes.as_chunks::<32>();
        let block = |bytes: &[u8; 32]| Block(std::array::from_fn(|at| u32::from_be_bytes(bytes.as_chunks().0[at])));
        (!blocks.is_empty() && rest.is_empty()).then(|| Self(blocks.iter().map(block).collect()))
    }
}

impl Probe {
    /// The longest prefix that every pair in the range has, if there is one.
    pub fn of(scan: &Scan) -> Option<Self> {
        Some(Self::new(hashes(&scan.from.0)[shared_prefixes(&scan.from.0, &scan.to.0).checked_sub(1)?]))
    }

    fn new(hash: u64) -> Self {
        Self { place: hash >> 40, bits: Block(std::array::from_fn(|word| 1 << (hash >> (5 * word) & 31))) }
    }

    fn block(&self, blocks: usize) -> usize {
        ((self.place * blocks as u64) >> 24) as usize
    }
}

fn hashes(tag: &Tag) -> [u64; PREFIXES] {
    let space = mix(tag.scope.0 << 8 | u64::from(tag.space));
    let group = mix(space ^ tag.group);
    [space, group, mix(group ^ band(tag))]
}

/// How many prefixes two tags share.
fn shared_prefixes(a: &Tag, b: &Tag) -> usize {
    let space = (a.scope, a.space) == (b.scope, b.space);
    let group = space && a.group == b.group;
    [space, group, group && band(a) == band(b)].into_iter().map(usize::from).sum()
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
