//! Recognises a file that was already imported in store format 1.
//!
//! More of its fields are read now, so it looks new, but it must not be recorded twice.

use chartgate_core::{Caller, DigestedWrite, Fact, FactId};

use crate::Result;
use crate::pipeline::{first_decision, former_readings, retry_key};
use crate::storage::Record;
use crate::txn::WriteTxn;

pub(super) enum Format1Match {
    /// The fuller reading takes this fact's place.
    Fact(FactId),
    /// What became of it then stands.
    Settled,
}

pub(super) fn received_in_format_1(
    txn: &mut WriteTxn<'_>,
    sender: &Caller,
    write: &DigestedWrite,
) -> Result<Option<Format1Match>> {
    // A resource's id finds its earlier reading, and so does a write's own.
    if (write.record.is_some() && write.result_id.is_none()) || !write.is_named_by_content() {
        return Ok(None);
    }
    let Some(scope) = txn.known_scope(&sender.qualify(&write.patient))? else { return Ok(None) };
    for former in former_readings(txn, scope, write)? {
        let Some(retry) = retry_key(txn, scope, sender, &DigestedWrite::new(former).named())? else { continue };
        let Some((_, decision)) = first_decision(txn, retry)? else { continue };
        // A message that comes again is only a replay.
        let fact = decision.fact.filter(|_| write.result_id.is_none()).map(|id| Fact::get(txn.store, id));
        let is_alone = |fact: &Fact| fact.is_current() && fact.supports().len() == 1;
        let fact = fact.transpose()?.flatten().map(|found| found.record).filter(is_alone);
        let differs = |fact: &Fact| *fact.content() != write.content || write.panel.is_some();
        return Ok(Some(fact.filter(differs).map_or(Format1Match::Settled, |fact| Format1Match::Fact(fact.id()))));
    }
    Ok(None)
}
