//! Reading the index, as a transaction sees it.

use crate::db::Access;
use crate::error::{Result, StoreError};
use crate::index::backlog::Backlog;
use crate::index::cache::Wanted;
use crate::index::overlay::Overlay;
use crate::index::table;
use crate::model::{EntryId, Pair, Scan, Scope, Tag};
use crate::view::{PREFETCHED_MAX, View};

/// Bounds the memory that counting many pairs takes.
const PAGE_PAIRS: usize = 65_536;
/// A read that goes through many scopes lets go of the earlier ones' indexes.
const READ_PARTITIONS_MAX: usize = 256;

impl View {
    /// The entries that have this tag, ascending.
    pub fn tagged(&mut self, tag: Tag) -> Result<Vec<EntryId>> {
        Ok(self.scan(Scan::tag(tag))?.into_iter().map(|(_, id)| id).collect())
    }

    /// The pairs in a range of the index. Within a write, it locks the scope, unless that is the system's.
    pub fn scan(&mut self, scan: Scan) -> Result<Vec<(Tag, EntryId)>> {
        self.session.keep_alive()?;
        if scan.from > scan.to || scan.limit == 0 || !self.admits(scan.from.0.scope)? {
            return Ok(Vec::new());
        }
        let mut overlay = Overlay::new(scan);
        overlay.add(self.changes.range(scan.from..=scan.to).map(|(pair, is_added)| (*pair, *is_added)));
        if let Some(backlog) = self.load_backlog()? {
            backlog.add_to(&mut overlay);
        }
        let stored = match self.scan_cached(&overlay.rest)? {
            Some(pairs) => pairs,
            None => table::scan(&mut *self.session, &overlay.rest)?,
        };
        Ok(overlay.apply_to(stored))
    }

    /// How many pairs lie in the inclusive range.
    pub fn count(&mut self, mut from: (Tag, EntryId), to: (Tag, EntryId)) -> Result<u64> {
        let mut count = 0;
        loop {
            let page = self.scan(Scan { from, to, reverse: false, limit: PAGE_PAIRS + 1 })?;
            count += page.len().min(PAGE_PAIRS) as u64;
            match page.get(PAGE_PAIRS) {
                Some(next) if *next > from => from = *next,
                Some(_) => return Err(StoreError::Damaged("the index is out of order".into())),
                None => return Ok(count),
            }
        }
    }

    /// Fetches these tags in a few round trips, where the database is remote.
    pub fn prefetch(&mut self, tags: &[Tag]) -> Result<()> {
        if self.session.is_serial() {
            return Ok(());
        }
        self.expect_lookups(&Vec::from_iter(tags.iter().map(|tag| tag.scope)), 0)?;
        if self.prefetched_tags.len() > PREFETCHED_MAX {
            self.prefetched_tags.clear();
        }
        let is_cached = |tag: &Tag| self.partitions.get(&tag.scope).is_some_and(|partition| partition.index.is_some());
        let mut missing = tags.to_vec();
        missing.retain(|tag| !is_cached(tag) && !self.prefetched_tags.contains_key(tag));
        missing.sort_unstable();
        missing.dedup();
        let pairs = table::scan_many(&mut *self.session, missing.iter().map(|tag| Scan::tag(*tag)))?;
        self.prefetched_tags.extend(missing.into_iter().map(|tag| (tag, Vec::new())));
        pairs.into_iter().for_each(|pair| self.prefetched_tags.entry(pair.0).or_default().push(pair));
        Ok(())
    }

    pub(crate) fn contains(&mut self, pair: Pair) -> Result<bool> {
        Ok(!self.scan(Scan::pair(pair))?.is_empty())
    }

    /// Nothing on PostgreSQL, which has none.
    pub(crate) fn load_backlog(&mut self) -> Result<Option<&Backlog>> {
        if self.backlog.is_none() && self.session.is_serial() {
            self.backlog = Some(Backlog::load(&self.shared.segments, &mut *self.session, self.system, self.access)?);
        }
        Ok(self.backlog.as_ref())
    }

    /// On PostgreSQL, reads the heads of these scopes, and their whole indexes where so many more lookups justify it.
    pub(crate) fn expect_lookups(&mut self, scopes: &[Scope], lookups: u64) -> Result<()> {
        if self.session.is_serial() {
            return Ok(());
        } else if self.access == Access::Read && self.partitions.len() > READ_PARTITIONS_MAX {
            self.partitions.clear();
        }
        // Any writer adds pairs to the system scope without changing its head, so they cannot be cached.
        let mut scopes = Vec::from_iter(scopes.iter().copied().filter(|scope| *scope != Scope::SYSTEM));
        scopes.sort_unstable();
        scopes.dedup();
        self.load_partitions(&scopes)?;
        let mut wanted = Vec::new();
        for scope in scopes {
            let Some(partition) = self.partitions.get_mut(&scope) else { continue };
            // A new edition means that this transaction has changed entries, which others must not learn of yet.
            if partition.index.is_none() && partition.head.edition == partition.found.edition {
                partition.lookups += lookups;
                wanted.push(Wanted { scope, head: partition.found, lookups: partition.lookups });
            }
        }
        for (scope, index) in self.shared.indexes.load(&mut *self.session, &wanted)? {
            self.partitions.entry(scope).and_modify(|partition| partition.index = Some(index));
        }
        Ok(())
    }

    /// The table's answer, if it can be given without a round trip of its own.
    fn scan_cached(&mut self, scan: &Scan) -> Result<Option<Vec<Pair>>> {
        let tag = scan.from.0;
        if self.session.is_serial() {
            return Ok(None);
        } else if let Some(pairs) = self.prefetched_tags.get(&tag).filter(|_| tag == scan.to.0) {
            return Ok(Some(scan.take_from(pairs.iter().copied().filter(|pair| (scan.from..=scan.to).contains(pair)))));
        }
        let cached = |view: &Self| Some(view.partitions.get(&tag.scope)?.index.as_ref()?.scan(scan));
        match cached(self) {
            None => self.expect_lookups(&[tag.scope], 1).map(|()| cached(self)),
            found => Ok(found),
        }
    }
}
