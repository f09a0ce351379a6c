//! Test support: makes vocabulary lookups miss at random, to check that knowing fewer words never admits a wrong fact.

use std::cell::Cell;

use crate::phrase::hash;

thread_local! {
    /// The seed and the share of keys that are lost.
    static FORGETTING: Cell<Option<(u64, f64)>> = const { Cell::new(None) };
}

/// On this thread, every lookup misses for that share of its keys, chosen by the seed. `None` restores them.
#[doc(hidden)]
pub fn forget(seed: Option<u64>, share: f64) {
    FORGETTING.set(seed.map(|seed| (seed, share)));
}

/// Whether a word list should act as if it lacked this key.
#[doc(hidden)]
#[inline]
pub fn is_forgotten(key: &str) -> bool {
    FORGETTING.get().is_some_and(|(seed, share)| {
        let drawn = mix(mix(seed) ^ u64::from(hash(key))) >> 11;
        (drawn as f64) < share * (1_u64 << 53) as f64
    })
}

/// Runs `work` with the full vocabulary, for results that are cached or that must not depend on what was forgotten.
pub fn without_forgetting<T>(work: impl FnOnce() -> T) -> T {
    let forgetting = FORGETTING.take();
    let done = work();
    FORGETTING.set(forgetting);
    done
}

/// Whether lookups are being made to miss on this thread. Caches must be bypassed while they are.
pub fn is_forgetting() -> bool {
    FORGETTING.get().is_some()
}

/// SplitMix64, so that neighbouring seeds lose unrelated keys.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
