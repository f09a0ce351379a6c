//! The newest committed index that this process has seen of each recent lane.

use std::sync::Arc;

use foldhash::HashMap;

use super::Index;
use crate::Scope;
use crate::db::Access;

/// For scopes' own lanes. A whole store's index is always kept.
const BYTES_MAX: usize = 96 << 20;

#[derive(Default)]
pub(crate) struct Indexes {
    lanes: HashMap<Scope, (Arc<Index>, usize)>,
    bytes: usize,
    upcoming: Option<Arc<Index>>,
}

impl Indexes {
    pub fn get(&self, lane: Scope) -> Option<Arc<Index>> {
        self.lanes.get(&lane).map(|(index, _)| index.clone())
    }

    /// A whole store's index, just stored by a transaction that is committing. Readers can see that commit before it
    /// returns, and would each load all the runs again. Only the commit gives a head this edition.
    pub fn announce(&mut self, index: Arc<Index>) {
        self.upcoming = Some(index);
    }

    pub fn upcoming(&self) -> Option<Arc<Index>> {
        self.upcoming.clone()
    }

    /// A writer's index is the newest, whatever a restore has done to revisions. A reader's may not be.
    pub fn put(&mut self, index: Arc<Index>, access: Access) {
        let is_outdated = |(newest, _): &(Arc<Index>, _)| newest.head.revision > index.head.revision;
        if access == Access::Read && self.lanes.get(&index.lane).is_some_and(is_outdated) {
            return;
        }
        self.upcoming.take_if(|_| access == Access::Write);
        if self.bytes > BYTES_MAX {
            self.lanes.retain(|_, _| fastrand::u8(..8) != 0);
            self.bytes = self.lanes.values().map(|(_, bytes)| bytes).sum();
        }
        let bytes = if index.lane == Scope::SYSTEM { 0 } else { index.bytes_in_memory() };
        self.bytes += bytes;
        self.bytes -= self.lanes.insert(index.lane, (index, bytes)).map_or(0, |(_, bytes)| bytes);
    }
}
