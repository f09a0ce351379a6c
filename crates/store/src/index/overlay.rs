//! A scan of the table together with changes that are not in it yet.

use crate::model::{Change, Pair, Scan};

pub(crate) struct Overlay {
    /// What is left to ask of older changes, and in the end of the table.
    pub rest: Scan,
    limit: usize,
    added: Vec<Pair>,
    removed: Vec<Pair>,
}

impl Overlay {
    pub fn new(scan: Scan) -> Self {
        Self { rest: scan, limit: scan.limit, added: Vec::new(), removed: Vec::new() }
    }

    /// Takes in ascending changes within [`Self::rest`]. Call it for newer changes before older ones.
    pub fn add(&mut self, mut changes: impl DoubleEndedIterator<Item = Change>) {
        let Scan { reverse, limit, .. } = self.rest;
        let mut added = 0;
        while let Some((pair, is_added)) = if reverse { changes.next_back() } else { changes.next() } {
            if !is_added {
                self.removed.push(pair);
                self.rest.limit = self.rest.limit.saturating_add(1);
                continue;
            }
            self.added.push(pair);
            added += 1;
            // Nothing beyond can be in the answer. Looking there would make a long transaction quadratic.
            if added == limit {
                *(if reverse { &mut self.rest.from } else { &mut self.rest.to }) = pair;
                break;
            }
        }
    }

    /// The scan's answer, given the table's answer to [`Self::rest`].
    pub fn apply_to(mut self, mut pairs: Vec<Pair>) -> Vec<Pair> {
        pairs.append(&mut self.added);
        // A pair is never added again once it has been removed.
        self.removed.sort_unstable();
        pairs.retain(|pair| self.removed.binary_search(pair).is_err());
        pairs.sort_by(|a, b| if self.rest.reverse { b.cmp(a) } else { a.cmp(b) });
        pairs.truncate(self.limit);
        pairs
    }
}
