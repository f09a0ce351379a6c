//! Fills an empty index from another store's, whose lanes may differ.

use super::{ChunkCache, Chunks, Index, MERGED_PAIRS_MAX, loose};
use crate::Scope;
use crate::db::Session;
use crate::error::Result;
use crate::model::Pair;

pub(crate) struct Importer<'a> {
    target: &'a mut dyn Session,
    index: Index,
    waiting: Vec<Pair>,
}

impl<'a> Importer<'a> {
    pub fn new(target: &'a mut dyn Session) -> Self {
        Self { target, index: Index::empty(Scope::SYSTEM), waiting: Vec::new() }
    }

    /// Pairs must come in order.
    pub fn add(&mut self, pairs: &[Pair]) -> Result<()> {
        for pair in pairs {
            let lane = self.target.lane(pair.0.scope);
            if lane != self.index.lane || self.waiting.len() == MERGED_PAIRS_MAX {
                self.finish()?;
            }
            if lane != self.index.lane {
                self.index = Index::empty(lane);
            }
            self.waiting.push(*pair);
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        let pairs = std::mem::take(&mut self.waiting);
        match self.target.is_loose(self.index.lane) {
            true => loose::add(self.target, pairs.into_iter()),
            false => self.index.store(&mut Chunks { session: self.target, cache: &mut ChunkCache::default() }, &pairs),
        }
    }
}
