//! Filters over the tags of recently written scopes. Most lookups of a decision find nothing, and these answer them
//! without a round trip. A filter is used only by the holder of its scope's lock, once it has reached the scope's head.

use foldhash::HashMap;

use crate::db::filter::{Filter, Probe};
use crate::head::Head;
use crate::model::Pair;
use crate::{EntryId, Scan, Scope};

/// Reading more entries than this costs more than the round trips that it saves.
const CATCH_UP_ENTRIES_MAX: u64 = 256;
const FIRST_WORDS: usize = 64;
/// 64 MB.
const CACHED_WORDS_MAX: usize = 8 << 20;

/// Holds every tag that a scope's entries added, up to `last`.
#[derive(Default)]
pub(super) struct Summary {
    pub last: EntryId,
    entries: u64,
    /// Each is twice as large as the one before, and takes over when that is full.
    filters: Vec<Filter>,
    free_words: usize,
}

#[derive(Default)]
pub(super) struct Summaries {
    epoch: u64,
    words: usize,
    scopes: HashMap<Scope, Summary>,
}

impl Summary {
    pub fn may_hold(&self, scan: &Scan) -> bool {
        Probe::of(scan).is_none_or(|probe| self.filters.iter().any(|filter| filter.may_hold(probe)))
    }

    /// Takes in the sorted pairs that were added on the way to `head`.
    pub fn advance(&mut self, pairs: &[Pair], head: &Head) {
        (self.last, self.entries) = (head.last, head.entries);
        let needed = Filter::words_for(pairs);
        if needed > self.free_words {
            self.free_words = self.filters.last().map_or(FIRST_WORDS, |full| 2 * full.words()).max(needed);
            self.filters.push(Filter::empty(self.free_words));
        }
        self.free_words -= needed;
        if let Some(filter) = self.filters.last_mut() {
            filter.extend(pairs);
        }
    }

    fn words(&self) -> usize {
        self.filters.iter().map(Filter::words).sum::<usize>().max(FIRST_WORDS)
    }
}

impl Summaries {
    /// The scope's summary, or an empty one, unless it is too far behind `head`.
    pub fn take(&mut self, epoch: u64, scope: Scope, head: &Head) -> Option<Summary> {
        if epoch != self.epoch {
            *self = Self { epoch, ..Self::default() };
        }
        let summary = self.scopes.remove(&scope).inspect(|summary| self.words -= summary.words()).unwrap_or_default();
        (head.entries.checked_sub(summary.entries)? <= CATCH_UP_ENTRIES_MAX).then_some(summary)
    }

    pub fn put(&mut self, epoch: u64, scope: Scope, summary: Summary) {
        if epoch != self.epoch {
            return;
        }
        if self.words >= CACHED_WORDS_MAX {
            self.scopes.retain(|_, _| fastrand::u8(..4) != 0);
            self.words = self.scopes.values().map(Summary::words).sum();
        }
        self.words += summary.words();
        self.words -= self.scopes.insert(scope, summary).map_or(0, |replaced| replaced.words());
    }
}
