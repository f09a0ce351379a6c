//! On PostgreSQL, whole scopes' pairs in memory. Each copy is used only at the head that it was made for.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::unsync::Cache;

use super::table;
use crate::db::{Session, Value};
use crate::encoding::changes_of;
use crate::error::Result;
use crate::head::Head;
use crate::model::{Change, Pair, Scan, Scope};

const BYTES_MAX: u64 = 128 << 20;
/// With its share of a B-tree's nodes.
const PAIR_BYTES: u64 = 64;
const SCOPE_BYTES: u64 = 640;
/// One round trip takes about as long as reading this many entries' pairs.
const ENTRIES_PER_LOOKUP: u64 = 32;
/// About 16 MB of pairs.
const ENTRIES_MAX: u64 = 50_000;

pub(crate) struct IndexCache(Mutex<Cache<Scope, Arc<ScopeIndex>, ByBytes>>);

#[derive(Clone, Default)]
pub(crate) struct ScopeIndex {
    head: Head,
    pairs: BTreeSet<Pair>,
}

/// A scope at a committed head, with the number of lookups that a transaction has made or expects to make in it.
pub(crate) struct Wanted {
    pub scope: Scope,
    pub head: Head,
    pub lookups: u64,
}

#[derive(Clone)]
struct ByBytes;

impl IndexCache {
    /// The scopes that are cached, or that cost less to read whole than their lookups do. At most two round trips.
    pub fn load(&self, session: &mut dyn Session, wanted: &[Wanted]) -> Result<Vec<(Scope, Arc<ScopeIndex>)>> {
        let (mut loaded, mut behind, mut missing) = (Vec::new(), HashMap::default(), Vec::new());
        let mut cache = self.0.lock();
        for &Wanted { scope, head, lookups } in wanted {
            let usable = |index: &&Arc<ScopeIndex>| index.head.edition == head.edition && index.head.last <= head.last;
            match cache.get(&scope).filter(usable).cloned() {
                Some(index) if index.is_at(&head) => loaded.push((scope, index)),
                Some(index) => {
                    // So that it can be changed in place.
                    cache.remove(&scope);
                    behind.insert(scope, (Arc::unwrap_or_clone(index), head));
                }
                None if head.entries <= ENTRIES_MAX.min(lookups * ENTRIES_PER_LOOKUP) => missing.push((scope, head)),
                None => {}
            }
        }
        drop(cache);

        catch_up(session, &mut behind)?;
        // The counts differ if the database has lost commits that this process saw, as an asynchronous standby can.
        let caught_up = behind.into_iter().filter(|(_, (index, head))| index.is_at(head));
        loaded.extend(caught_up.map(|(scope, (index, _))| (scope, self.keep(scope, Arc::new(index)))));

        let pairs = table::scan_many(session, missing.iter().map(|(scope, _)| Scan::scope(*scope)))?;
        for (scope, head) in missing {
            let own = pairs[pairs.partition_point(|(tag, _)| tag.scope < scope)..].iter().copied();
            let pairs = own.take_while(|(tag, _)| tag.scope == scope).collect();
            loaded.push((scope, self.keep(scope, Arc::new(ScopeIndex { head, pairs }))));
        }
        Ok(loaded)
    }

    /// Takes in a commit that led from the index's head to this one.
    pub fn add_commit(
        &self,
        scope: Scope,
        mut index: Arc<ScopeIndex>,
        head: Head,
        changes: impl Iterator<Item = Change>,
    ) {
        self.0.lock().remove(&scope);
        if head.entries <= ENTRIES_MAX {
            let changed = Arc::make_mut(&mut index);
            changes.for_each(|change| changed.apply(change));
            changed.head = head;
            self.keep(scope, index);
        }
    }

    fn keep(&self, scope: Scope, index: Arc<ScopeIndex>) -> Arc<ScopeIndex> {
        self.0.lock().insert(scope, Arc::clone(&index));
        index
    }
}

/// Replays the entries that other gateways have added.
fn catch_up(session: &mut dyn Session, behind: &mut HashMap<Scope, (ScopeIndex, Head)>) -> Result<()> {
    let ranges = behind.iter().map(|(scope, (index, head))| [scope.0, index.head.last, head.last].map(Value::Number));
    let sql = "SELECT scope, id, ops FROM entries WHERE (scope, id) > ($1, $2) AND (scope, id) <= ($1, $3)
               ORDER BY scope, id";
    session.query_for_each(sql, &Vec::from_iter(ranges), &mut |row| {
        let (scope, id) = (Scope(row.number(0)?), row.number(1)?);
        let Some((index, _)) = behind.get_mut(&scope) else { return Ok(()) };
        (index.head.entries, index.head.last) = (index.head.entries + 1, id);
        for change in changes_of(scope, id, row.bytes(2)?) {
            let change @ ((tag, _), _) = change?;
            if tag.scope == scope {
                index.apply(change);
            }
        }
        Ok(())
    })
}

impl ScopeIndex {
    pub fn scan(&self, scan: &Scan) -> Vec<Pair> {
        scan.take_from(self.pairs.range(scan.from..=scan.to).copied())
    }

    fn is_at(&self, head: &Head) -> bool {
        (self.head.entries, self.head.last) == (head.entries, head.last)
    }

    fn apply(&mut self, (pair, is_added): Change) {
        if is_added {
            self.pairs.insert(pair);
        } else {
            self.pairs.remove(&pair);
        }
    }
}

impl Default for IndexCache {
    fn default() -> Self {
        Self(Mutex::new(Cache::with_weighter(BYTES_MAX, ByBytes)))
    }
}

impl Weighter<Scope, Arc<ScopeIndex>> for ByBytes {
    fn weight(&self, _: &Scope, index: &Arc<ScopeIndex>) -> u64 {
        SCOPE_BYTES + PAIR_BYTES * index.pairs.len() as u64
    }
}
