//! Copies a snapshot into another database, of either kind. Backups, restores and moves all rest on this.

use std::collections::BTreeMap;

use crate::crypto::random;
use crate::db::{EntryRow, Session, Value};
use crate::error::Result;
use crate::head::Head;
use crate::index::Importer;
use crate::lookup::each_pair;
use crate::master::Master;
use crate::tree::unplaced;
use crate::{FORMAT, Scope, StoreError, View};

pub(crate) const TABLES: [&str; 10] =
    ["meta", "heads", "scopes", "entries", "blobs", "runs", "chunks", "unplaced", "spans", "nodes"];

impl View {
    /// Replaces all that `target` holds, with keys wrapped by `master` and heads from `revision` on. The caller commits.
    pub(crate) fn copy_to(&mut self, target: &mut dyn Session, master: &Master, revision: u64) -> Result<()> {
        let Self { shared, session: source, system, .. } = self;
        let last = source.number("SELECT coalesce(max(id), 0) FROM entries")?;
        TABLES.iter().try_for_each(|table| target.execute(&format!("DELETE FROM {table}"), &[]))?;
        target.reset(last)?;

        let (old_master, root) = shared.master(&mut **source)?;
        target.set_meta("format", &FORMAT.to_be_bytes())?;
        target.set_meta("id", &shared.id)?;
        target.set_meta("root", &master.wrap(&shared.id, &root)?)?;
        target.set_meta("checkpoint", &source.meta("checkpoint")?)?;
        if let Some(mark) = source.optional_meta(crate::format::UNSETTLED)? {
            target.set_meta(crate::format::UNSETTLED, &mark)?;
        }

        let (mut heads, edition) = (BTreeMap::new(), u64::from_be_bytes(random()?));
        source.query("SELECT * FROM scopes ORDER BY scope", &[], &mut |row| {
            let (scope, wrapped) = (Scope(row.number(0)?), row.bytes(1)?);
            let epoch = if scope == Scope::SYSTEM { edition } else { 0 };
            heads.entry(target.lane(scope)).or_insert(Head { revision, epoch, edition, ..Head::default() });
            let wrapped = old_master.rewrap(scope, wrapped, master)?;
            target.insert("scopes", [[Value::Number(scope.0), Value::Bytes(&wrapped)]])
        })?;

        let mut next = 0;
        while let rows @ [.., newest] = source.page(next..last + 1)?.as_slice() {
            for row in rows {
                let head = heads.entry(target.lane(row.scope)).or_default();
                (head.entries, head.last, head.indexed) = (head.entries + 1, row.id, row.id);
            }
            target.insert("entries", rows.iter().map(EntryRow::values))?;
            next = newest.id + 1;
        }
        // The copy gets new heads, which must not vouch for a log that the old ones would not.
        let old_heads = source.all_heads(&shared.root)?.into_iter().map(|(lane, head)| Ok((lane, head?)));
        let old_heads = old_heads.collect::<Result<Vec<_>>>()?;
        if old_heads.iter().map(|(_, head)| head.entries).sum::<u64>()
            != heads.values().map(|head| head.entries).sum::<u64>()
        {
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
        let mut importer = Importer::new(target);
        each_pair(&mut **source, old_heads, &mut |pairs| importer.add(pairs))?;
        importer.finish()?;

        heads.entry(Scope::SYSTEM).or_default().scopes = system.scopes;
        let sealed = Vec::from_iter(heads.iter().map(|(lane, head)| (lane.0, head.seal(&shared.root, *lane))));
        target.insert("heads", sealed.iter().map(|(lane, head)| [Value::Number(*lane), Value::Bytes(head)]))
    }
}
