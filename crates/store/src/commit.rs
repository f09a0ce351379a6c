//! Ending a write: its entries, its changes to the index, and the heads that vouch for both.

use std::sync::Arc;

use crate::cache::lock;
use crate::db::{Access, Value};
use crate::error::Result;
use crate::index::{Chunks, Index, loose};
use crate::model::Pair;
use crate::{Append, Scan, Scope, Tag, Txn, View, action, scrub};

impl Txn {
    /// Returns once the transaction is durable.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.check_not_overtaken()?;
        while let Some(&(scope, _)) = self.unbound.first() {
            self.append_any(Append { scope, at_micros: 0, action: action::BLOBS, body: &[], add: &[], remove: &[] })?;
        }
        self.lanes.retain(|_, lane| lane.changed);
        self.lanes.values_mut().for_each(|lane| lane.head.revision += 1);
        self.index_changes(&[])?;
        self.spill()?;
        // Where writers are serial, ids have no gaps, so commits need not list theirs.
        if !self.session.is_serial() {
            let spans: Vec<_> =
                self.spans.iter().map(|ids| [ids.start, ids.end - ids.start].map(Value::Number)).collect();
            self.session.insert("unplaced", spans)?;
        }
        if self.scrub {
            self.session.set_meta(scrub::DUE, &[1])?;
        }
        let View { shared, session, lanes, .. } = &mut **self;
        if let Some(lane) = lanes.get(&Scope::SYSTEM).filter(|lane| lane.head.edition != lane.found.edition) {
            lane.index.iter().for_each(|index| lock(&shared.indexes).announce(index.clone()));
        }
        session.commit_heads(&shared.root, lanes.iter().map(|(scope, lane)| (*scope, lane.head)))?;
        for index in std::mem::take(lanes).into_values().filter_map(|lane| lane.index) {
            lock(&shared.indexes).put(index, Access::Write);
        }
        if self.scrub { scrub::scrub(&self.shared.database) } else { Ok(()) }
    }

    /// Moves the changes so far into the index, then removes every trace of the sorted pairs in `gone`, whose lanes
    /// must be marked as changed. Those indexes are nobody else's until the commit.
    pub(crate) fn index_changes(&mut self, gone: &[Pair]) -> Result<()> {
        let changed: Vec<_> = self.lanes.iter().filter(|(_, lane)| lane.changed).map(|(scope, _)| *scope).collect();
        self.load_indexes(&changed)?;
        let (changes, is_serial) = (std::mem::take(&mut self.changes), self.session.is_serial());
        let range = |lane: Scope| match is_serial {
            true => Scan::ALL.from..=Scan::ALL.to,
            false => (Tag { scope: lane, ..Scan::ALL.from.0 }, 0)..=(Tag { scope: lane, ..Scan::ALL.to.0 }, u64::MAX),
        };
        let gone_in = |lane| Vec::from_iter(gone.iter().copied().filter(|pair| range(lane).contains(pair)));
        let View { session, lanes, chunks, loose: fetched, .. } = &mut **self;
        if !is_serial {
            *fetched = loose::Fetched::default();
            let removed = gone_in(Scope::SYSTEM).into_iter().map(|pair| (pair, false));
            let changed = changes.range(range(Scope::SYSTEM)).map(|(pair, added)| (*pair, *added));
            loose::change(&mut **session, changed.chain(removed))?;
        }
        let chunks = &mut Chunks { session: &mut **session, cache: chunks };
        for (scope, lane) in lanes.iter_mut().filter(|(_, lane)| lane.changed) {
            let Some(index): Option<&mut Index> = lane.index.as_mut().map(Arc::make_mut) else { continue };
            index.push(changes.range(range(*scope)).map(|(pair, _)| *pair).collect(), &lane.head);
            match gone_in(*scope).as_slice() {
                [] if index.is_due(is_serial) => index.flush(chunks)?,
                [] => {}
                gone => index.purge(chunks, gone)?,
            }
            lane.head = index.head;
        }
        Ok(())
    }
}
