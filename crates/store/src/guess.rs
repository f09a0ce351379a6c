//! While no other gateway has been writing to the same patients, a write starts from the heads that this one remembers.
//! Its commit then replaces them only if they are still those, which takes one round trip in all instead of two.

use std::sync::Arc;

use crate::Scope;
use crate::cache::lock;
use crate::db::{SealedHeads, Session};
use crate::error::Result;
use crate::head::{Head, Heads};
use crate::index::Index;
use crate::store::Shared;

/// A wrong guess wastes a transaction's work. Whatever the share of wrong ones, this keeps the waste near 2%.
const RIGHT_IN_A_ROW_MIN: u32 = 16;

#[derive(Default)]
pub(crate) struct Guesses {
    system: Head,
    /// Counts the guesses that were only compared, too.
    right_in_a_row: u32,
}

impl Guesses {
    pub fn doubt(&mut self) {
        self.right_in_a_row = 0;
    }
}

impl Shared {
    /// The heads that a write starts from. `scopes` are ascending. Assumed heads come with their indexes, which
    /// could not be loaded soundly without the locks.
    pub fn first_heads(&self, session: &mut dyn Session, scopes: &[Scope]) -> Result<(Heads, Vec<Arc<Index>>)> {
        let Some(indexes) = self.remembered(session, scopes) else {
            return Ok((self.read_heads(session, scopes)?, Vec::new()));
        };
        let Guesses { system, right_in_a_row } = *lock(&self.guesses);
        let guess = Heads { system, lanes: indexes.iter().map(|index| (index.lane, index.head)).collect() };
        if right_in_a_row >= RIGHT_IN_A_ROW_MIN && session.assume(self.seal(&guess)) {
            return Ok((guess, indexes));
        }
        let found = self.read_heads(session, scopes)?;
        let mut guesses = lock(&self.guesses);
        guesses.right_in_a_row = if found == guess { guesses.right_in_a_row.saturating_add(1) } else { 0 };
        guesses.system = found.system;
        Ok((found, Vec::new()))
    }

    /// Nothing unless each scope has a lane of its own, and its index is at hand.
    fn remembered(&self, session: &dyn Session, scopes: &[Scope]) -> Option<Vec<Arc<Index>>> {
        scopes.first().filter(|first| session.lane(**first) != Scope::SYSTEM)?;
        let indexes = lock(&self.indexes);
        scopes.iter().map(|scope| indexes.get(*scope)).collect()
    }

    fn seal(&self, heads: &Heads) -> SealedHeads {
        SealedHeads {
            system: Some(heads.system.seal(&self.root, Scope::SYSTEM)),
            lanes: heads.lanes.iter().map(|(lane, head)| (*lane, head.seal(&self.root, *lane))).collect(),
        }
    }
}
