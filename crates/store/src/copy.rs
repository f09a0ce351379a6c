//! Copies a snapshot into another database, of either kind. Backups, restores and moves all rest on this.

use std::collections::BTreeMap;

use crate::crypto::random;
use crate::db::{EntryRow, Session, Value};
use crate::error::Result;
use crate::head::Head;
use crate::index::table::Rebuild;
use crate::master::Master;
use crate::tree::unplaced;
use crate::{FORMAT, Scope, StoreError, View, meta};

pub(crate) const TABLES: [&str; 9] =
    ["meta", "heads", "scopes", "entries", "blobs", "tags", "unplaced", "spans", "nodes"];

impl View {
    /// Replaces all that `target` holds, with keys wrapped by `master` and heads from `revision` on. The caller commits.
    pub(crate) fn copy_to(&mut self, target: &mut dyn Session, master: &Master, revision: u64) -> Result<()> {
        let Self { shared, session: source, system, .. } = self;
        let last = source.number("SELECT coalesce(max(id), 0) FROM entries")?;
        TABLES.iter().try_for_each(|table| target.execute(&format!("DELETE FROM {table}"), &[]))?;
        target.skip_ids_to(last)?;

        let (old_master, root) = shared.master(&mut **source)?;
        target.set_meta("format", &FORMAT.to_be_bytes())?;
        target.set_meta("id", &shared.id)?;
        target.set_meta("root", &master.wrap(&shared.id, &root)?)?;
        target.set_meta("checkpoint", &source.meta("checkpoint")?)?;
        if let Some(mark) = source.optional_meta(meta::UPGRADE_DUE)? {
            target.set_meta(meta::UPGRADE_DUE, &mark)?;
        }

        let (mut heads, edition) = (BTreeMap::new(), u64::from_be_bytes(random()?));
        source.query("SELECT * FROM scopes ORDER BY scope", &[], &mut |row| {
            let (scope, wrapped) = (Scope(row.number(0)?), row.bytes(1)?);
            let epoch = if scope == Scope::SYSTEM { edition } else { 0 };
            heads.entry(target.partition(scope)).or_insert(Head { revision, epoch, edition, ..Head::default() });
            let wrapped = old_master.rewrap(scope, wrapped, master)?;
            target.insert("scopes", [[Value::Number(scope.0), Value::Bytes(&wrapped)]])
        })?;

        let (mut index, mut next) = (Rebuild::default(), 0);
        while let rows @ [.., newest] = source.page(next..last + 1)?.as_slice() {
            for row in rows {
                let head = heads.entry(target.partition(row.scope)).or_default();
                (head.entries, head.last, head.indexed) = (head.entries + 1, row.id, row.id);
            }
            target.insert("entries", rows.iter().map(EntryRow::values))?;
            index.add(target, rows)?;
            next = newest.id + 1;
        }
        index.flush(target)?;
        // The copy gets new heads, which must not vouch for a log that the old ones would not.
        let vouched = source.all_heads(&shared.root)?.into_iter().map(|(_, head)| Ok(head?.entries));
        if vouched.sum::<Result<u64>>()? != heads.values().map(|head| head.entries).sum::<u64>() {
            return Err(StoreError::Damaged("entries were added or removed".into()));
        }

        source.query("SELECT * FROM blobs", &[], &mut |row| {
            let values = [Value::Number(row.number(0)?), Value::Bytes(row.bytes(1)?), Value::Bytes(row.bytes(2)?)];
            target.insert("blobs", [values])
        })?;
        source.query("SELECT * FROM spans", &[], &mut |row| {
            target.insert("spans", [[row.number(0)?, row.number(1)?, row.number(2)?].map(Value::Number)])
        })?;
        source.query("SELECT * FROM nodes", &[], &mut |row| {
            target.insert("nodes", [[Value::Number(row.number(0)?), Value::Bytes(row.bytes(1)?)]])
        })?;
        let waiting = unplaced(&mut **source, system)?;
        target.insert("unplaced", waiting.iter().map(|ids| [ids.start, ids.end - ids.start].map(Value::Number)))?;

        heads.entry(Scope::SYSTEM).or_default().scopes = system.scopes;
        target.write_heads(&shared.root, heads)
    }
}
