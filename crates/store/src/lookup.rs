//! Reading the index, as a transaction sees it.

use std::sync::Arc;

use crate::cache::lock;
use crate::db::{Access, Session};
use crate::error::Result;
use crate::head::Head;
use crate::index::{ChunkCache, Chunks, Index, loose};
use crate::model::Pair;
use crate::{EntryId, Scan, Scope, StoreError, Tag, View};

/// Bounds the memory that going through many pairs takes.
const PAGE_PAIRS: usize = 65_536;
/// A read that goes through many scopes lets go of the earlier ones' indexes.
const READ_LANES_MAX: usize = 256;

impl View {
    /// The entries that have this tag, ascending.
    pub fn tagged(&mut self, tag: Tag) -> Result<Vec<EntryId>> {
        Ok(self.scan(Scan::tag(tag))?.into_iter().map(|(_, id)| id).collect())
    }

    /// Within a write, it locks the scope, unless that is the system's.
    pub fn scan(&mut self, mut scan: Scan) -> Result<Vec<(Tag, EntryId)>> {
        self.session.keep_alive()?;
        if scan.from > scan.to || scan.limit == 0 || !self.admits(scan.from.0.scope)? {
            return Ok(Vec::new());
        }
        let (mut changes, mut own, mut removed) = (self.changes.range(scan.from..=scan.to), Vec::new(), 0);
        while let Some((pair, is_added)) = if scan.reverse { changes.next_back() } else { changes.next() } {
            if *is_added {
                own.push(*pair)
            } else {
                removed += 1
            }
            // Nothing beyond can be in the answer. Looking there would make a long transaction quadratic.
            if own.len() == scan.limit {
                *(if scan.reverse { &mut scan.from } else { &mut scan.to }) = *pair;
                break;
            }
        }
        let mut pairs = self.scan_committed(&Scan { limit: scan.limit.saturating_add(removed), ..scan })?;
        if own.len() + removed > 0 {
            pairs.retain(|pair| !self.changes.contains_key(pair));
            pairs.extend(own);
            pairs.sort_by(|a, b| if scan.reverse { b.cmp(a) } else { a.cmp(b) });
            pairs.truncate(scan.limit);
        }
        Ok(pairs)
    }

    /// How many pairs lie in the inclusive range.
    pub fn count(&mut self, from: (Tag, EntryId), to: (Tag, EntryId)) -> Result<u64> {
        let mut count = 0;
        let mut add = |page: &[Pair]| {
            count += page.len() as u64;
            Ok(())
        };
        each_page(Scan { from, to, ..Scan::ALL }, |scan| self.scan(*scan), &mut add)?;
        Ok(count)
    }

    /// Fetches these tags in a few round trips, where the database is remote.
    pub fn prefetch(&mut self, tags: &[Tag]) -> Result<()> {
        if self.session.is_serial() {
            return Ok(());
        }
        let (loose, laned): (Vec<Tag>, Vec<Tag>) = tags.iter().partition(|tag| tag.scope == Scope::SYSTEM);
        self.loose.fetch(&mut *self.session, loose)?;
        self.load_indexes(&Vec::from_iter(laned.iter().map(|tag| tag.scope)))?;
        let indexes = laned.iter().filter_map(|tag| Some((self.lanes.get(&tag.scope)?.index.as_ref()?, *tag)));
        let wanted = indexes.flat_map(|(index, tag)| index.first_chunks(&Scan::tag(tag))).collect();
        Chunks { session: &mut *self.session, cache: &mut self.chunks }.fetch(wanted)
    }

    pub(crate) fn contains(&mut self, pair: Pair) -> Result<bool> {
        Ok(!self.scan(Scan::pair(pair))?.is_empty())
    }

    /// Gives the lanes of these scopes their indexes.
    pub(crate) fn load_indexes(&mut self, scopes: &[Scope]) -> Result<()> {
        let laned = scopes.iter().filter(|scope| !self.session.is_loose(**scope));
        let mut lanes: Vec<_> = laned.map(|scope| self.session.lane(*scope)).collect();
        lanes.sort_unstable();
        lanes.dedup();
        if self.access == Access::Read && self.lanes.len() > READ_LANES_MAX {
            self.lanes.clear();
        }
        self.load_lanes(&lanes)?;
        let mut wanted = Vec::new();
        let cache = lock(&self.shared.indexes);
        for (scope, lane) in lanes.iter().filter_map(|lane| self.lanes.get_key_value(lane)) {
            if lane.index.is_none() {
                let mut known = cache.get(*scope).into_iter().chain(self.earlier_index.take()).chain(cache.upcoming());
                wanted.push((*scope, lane.found, known.find(|index| index.leads_to(&lane.found))));
            }
        }
        drop(cache);
        for index in Index::load_all(&mut *self.session, wanted)? {
            lock(&self.shared.indexes).put(index.clone(), self.access);
            self.lanes.entry(index.lane).and_modify(|lane| lane.index = Some(index));
        }
        Ok(())
    }

    fn scan_committed(&mut self, scan: &Scan) -> Result<Vec<Pair>> {
        let scope = scan.from.0.scope;
        if self.session.is_loose(scope) {
            return self.loose.scan(&mut *self.session, scan);
        }
        let lane = self.session.lane(scope);
        if self.lanes.get(&lane).is_none_or(|lane| lane.index.is_none()) {
            self.load_indexes(&[scope])?;
        }
        match self.lanes.get(&lane).and_then(|lane| lane.index.as_ref()) {
            Some(index) => index.scan(&mut Chunks { session: &mut *self.session, cache: &mut self.chunks }, scan),
            None => Ok(Vec::new()),
        }
    }
}

/// Goes through the whole index in order, as it is stored and whatever is cached, and checks its runs on the way.
pub(crate) fn each_pair(
    session: &mut dyn Session,
    heads: impl IntoIterator<Item = (Scope, Head)>,
    each: &mut dyn FnMut(&[Pair]) -> Result<()>,
) -> Result<()> {
    let mut counts = [0, 0];
    let is_serial = session.is_serial();
    for (lane, head) in heads {
        // No lookup would find a pair in another scope's lane.
        let misplaced = || StoreError::Damaged(format!("the index of scope {} has another's rows", lane.0));
        let each = &mut |pairs: &[Pair]| match is_serial || pairs.iter().all(|(tag, _)| tag.scope == lane) {
            true => each(pairs),
            false => Err(misplaced()),
        };
        if session.is_loose(lane) {
            loose::check(session)?;
            each_page(Scan::ALL, |scan| loose::Fetched::default().scan(session, scan), each)?;
            continue;
        }
        for index in Index::load_all(session, vec![(lane, head, None)])?.iter().map(Arc::as_ref) {
            let chunks = &mut Chunks { session, cache: &mut ChunkCache::default() };
            each_page(Scan::ALL, |scan| index.scan(chunks, scan), each)?;
            let [runs, chunks] = index.check(chunks)?;
            counts = [counts[0] + runs, counts[1] + chunks];
        }
    }
    let stored = [session.number("SELECT count(*) FROM runs")?, session.number("SELECT count(*) FROM chunks")?];
    let stray = || StoreError::Damaged("the index has rows of no run or scope, so some were added or removed".into());
    (stored == counts).then_some(()).ok_or_else(stray)
}

fn each_page(
    mut range: Scan,
    mut scan: impl FnMut(&Scan) -> Result<Vec<Pair>>,
    each: &mut dyn FnMut(&[Pair]) -> Result<()>,
) -> Result<()> {
    range.limit = PAGE_PAIRS + 1;
    loop {
        let pairs = scan(&range)?;
        each(&pairs[..PAGE_PAIRS.min(pairs.len())])?;
        match pairs.get(PAGE_PAIRS) {
            Some(next) if *next > range.from => range.from = *next,
            Some(_) => return Err(StoreError::Damaged("the index is out of order".into())),
            None => return Ok(()),
        }
    }
}
