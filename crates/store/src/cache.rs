//! Keys and hashes that are worth remembering.

use std::sync::Arc;

use quick_cache::sync::Cache;

use crate::Scope;
use crate::crypto::Key;

/// About 1 KB each.
const KEYS_MAX: usize = 50_000;

/// The unwrapped keys of one epoch.
pub(crate) struct Keys {
    pub epoch: u64,
    pub by_scope: Cache<Scope, Arc<Key>>,
}

/// A decision looks up the tags that its entry then adds, so it asks for each digest twice.
#[derive(Default)]
pub(crate) struct RecentDigests {
    /// Each with its scope and parts, encoded as `asked` is.
    known: [(Vec<u8>, [u64; 2]); 8],
    oldest: usize,
    asked: Vec<u8>,
}

impl RecentDigests {
    pub fn of(&mut self, scope: Scope, parts: &[&[u8]], compute: impl FnOnce() -> [u64; 2]) -> [u64; 2] {
        self.asked.clear();
        self.asked.extend(scope.0.to_le_bytes());
        for part in parts {
            self.asked.extend(part.len().to_le_bytes());
            self.asked.extend_from_slice(part);
        }
        if let Some((_, digest)) = self.known.iter().find(|(asked, _)| *asked == self.asked) {
            return *digest;
        }
        self.oldest = (self.oldest + 1) % self.known.len();
        let (asked, digest) = &mut self.known[self.oldest];
        std::mem::swap(asked, &mut self.asked);
        *digest = compute();
        *digest
    }
}

impl Keys {
    pub fn new(epoch: u64) -> Self {
        Self { epoch, by_scope: Cache::new(KEYS_MAX) }
    }
}
