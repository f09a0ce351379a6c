//! Ending a write: its entries, its changes to the index, and the heads that vouch for both.

use crate::db::Value;
use crate::error::Result;
use crate::index::table;
use crate::model::{Append, Scan, Scope, action};
use crate::txn::Txn;
use crate::view::View;
use crate::{meta, wipe};

impl Txn {
    /// Returns once the transaction is durable.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.check_not_outdated()?;
        while let Some(&(scope, _)) = self.unbound.first() {
            self.append_any(Append { scope, at_micros: 0, action: action::BLOBS, body: &[], add: &[], remove: &[] })?;
        }
        self.partitions.retain(|_, partition| partition.changed);
        self.partitions.values_mut().for_each(|partition| partition.head.revision += 1);
        self.write_index()?;
        self.send_entries()?;
        // Where writers are serial, ids have no gaps, so commits need not list theirs.
        if !self.session.is_serial() {
            let spans =
                Vec::from_iter(self.spans.iter().map(|ids| [ids.start, ids.end - ids.start].map(Value::Number)));
            self.session.insert("unplaced", spans)?;
        }
        if self.needs_wipe {
            self.session.set_meta(meta::WIPE_DUE, &[1])?;
        }
        let View { shared, session, partitions, .. } = &mut **self;
        session.write_heads(&shared.root, partitions.iter().map(|(scope, partition)| (*scope, partition.head)))?;
        session.commit()?;
        self.share_changes();
        if self.needs_wipe { wipe::run(&self.shared.database) } else { Ok(()) }
    }

    fn write_index(&mut self) -> Result<()> {
        if self.partitions.is_empty() {
            return Ok(());
        }
        self.load_backlog()?;
        let dropped = std::mem::take(&mut self.dropped_pairs);
        let View { session, partitions, changes, backlog, .. } = &mut **self;
        match backlog.as_ref().zip(partitions.get_mut(&Scope::SYSTEM)) {
            None => table::write(&mut **session, changes.iter().map(|(pair, is_added)| (*pair, *is_added))),
            Some((backlog, partition)) => {
                backlog.write_slice(&mut **session, &mut partition.head, changes.len())?;
                // These cannot wait in the backlog, since the log no longer says anything of them.
                table::write(&mut **session, dropped.into_iter().map(|pair| (pair, false)))
            }
        }
    }

    /// Brings what this process keeps of the index up to the commit.
    fn share_changes(&mut self) {
        let View { shared, session, partitions, changes, .. } = &mut **self;
        for (scope, partition) in std::mem::take(partitions) {
            if session.is_serial() {
                shared.segments.add_commit(&partition.found, &partition.head, std::mem::take(changes));
            } else if let Some(index) = partition.index {
                let Scan { from, to, .. } = Scan::scope(scope);
                let own = changes.range(from..=to).map(|(pair, is_added)| (*pair, *is_added));
                shared.indexes.add_commit(scope, index, partition.head, own);
            }
        }
    }
}
