//! A small LRU cache that a document's threads share. Each value is computed once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

/// Enough for a letterhead, a watermark, a footer and the icons that come again on every page.
const COUNT_MAX: usize = 32;
/// Two pages in colour at 300 dpi. Keeping several finer scans would pass the limit on memory.
const BYTES_MAX: usize = 64 << 20;

/// The most recently used values, newest first.
pub(super) struct SharedCache<K, V>(Mutex<VecDeque<(K, Slot<V>)>>);

/// A value with its size in bytes. Another thread that wants it waits for it.
type Slot<V> = Arc<OnceLock<Option<(V, usize)>>>;

impl<K: PartialEq, V: Clone> SharedCache<K, V> {
    /// `make` gives the value and its size in bytes.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Option<(V, usize)>) -> Option<V> {
        Some(self.slot(key)?.get_or_init(make).as_ref()?.0.clone())
    }

    fn slot(&self, key: K) -> Option<Slot<V>> {
        let mut kept = self.0.lock().ok()?;
        let known = kept.iter().position(|(other, _)| *other == key).and_then(|index| kept.remove(index));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        let mut bytes = 0;
        kept.truncate(COUNT_MAX);
        kept.retain(|(_, slot)| {
            bytes += slot.get().and_then(Option::as_ref).map_or(0, |(_, size)| *size);
            bytes <= BYTES_MAX
        });
        kept.push_front((key, Arc::clone(&slot)));
        Some(slot)
    }
}

impl<K, V> Default for SharedCache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
