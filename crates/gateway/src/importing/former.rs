//! A file that was imported before the store's upgrade. It is read more fully now, and must not be recorded twice.

use chartgate_core::{Caller, Digested, Fact, FactId, Write};
use chartgate_store::Scope;

use crate::Result;
use crate::storage::Record;
use crate::work::Work;

pub(super) enum Former {
    /// The fuller reading takes this fact's place.
    Fact(FactId),
    /// What became of it then stands.
    Settled,
}

impl Work<'_> {
    pub(super) fn received_in_format_1(&mut self, sender: &Caller, write: &Digested) -> Result<Option<Former>> {
        // A resource's id finds its earlier reading, and so does a write's own.
        if (write.record.is_some() && write.result_id.is_none()) || !write.is_named_by_content() {
            return Ok(None);
        }
        let Some(scope) = self.known_scope(&sender.qualify(&write.patient))? else { return Ok(None) };
        for former in self.former_readings(scope, write)? {
            let Some(retry) = self.retry_key(scope, sender, &Digested::new(former).named())? else { continue };
            let Some((_, decision)) = self.first_decision(retry)? else { continue };
            // A message that comes again is only a replay.
            let fact = decision.fact.filter(|_| write.result_id.is_none()).map(|id| Fact::get(self.txn, id));
            let is_alone = |fact: &Fact| fact.is_current() && fact.supports().len() == 1;
            let fact = fact.transpose()?.flatten().map(|found| found.record).filter(is_alone);
            let differs = |fact: &Fact| *fact.content() != write.content || write.panel.is_some();
            return Ok(Some(fact.filter(differs).map_or(Former::Settled, |fact| Former::Fact(fact.id()))));
        }
        Ok(None)
    }

    /// There are none for a patient who came after the upgrade.
    pub(crate) fn former_readings(&mut self, scope: Scope, write: &Write) -> Result<Vec<Write>> {
        Ok(if self.profile(scope)?.record.after_format_1 { Vec::new() } else { write.former_readings() })
    }
}
