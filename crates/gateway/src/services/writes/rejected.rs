//! Listing rejected writes, and expiring old ones.

use chartgate_core::{Caller, Permission};
use chartgate_store::{EntryId, Scope};
use jiff::{SignedDuration, Timestamp};

use super::Writes;
use crate::Result;
use crate::access::require;
use crate::pipeline::Rejected;
use crate::storage::{FETCHED_TOGETHER, Record, Space, Span};
use crate::txn::WriteTxn;

const EXPIRED_PER_TRANSACTION: usize = 500;

impl Writes<'_> {
    /// The newest first.
    pub fn rejected(&self, caller: &Caller, limit: usize) -> Result<Vec<Rejected>> {
        require(caller, Permission::Manage)?;
        self.backend.read(caller, |view, _| {
            let (mut found, mut span) = (Vec::new(), Space::RejectedByTime.all(Scope::SYSTEM));
            while found.len() < limit {
                let rows = span.last(view, limit.max(FETCHED_TOGETHER))?;
                let Some(last) = rows.last() else { break };
                span = span.before(*last);
                found.extend(Rejected::at_each(view, rows.iter().map(|(_, entry)| *entry))?);
            }
            Ok(found.into_iter().take(limit).map(|found| found.record).collect())
        })
    }

    /// Drops the content of rejected writes that are older than the policy keeps them, and says how many there were.
    pub fn expire_rejected(&self) -> Result<usize> {
        let operator = Caller::operator();
        let due = self.backend.read(&operator, |view, policy| {
            let cutoff = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(policy.retention.rejected_days));
            let tag = |second: i64| Space::RejectedByTime.tag(Scope::SYSTEM, 0, second.max(0).unsigned_abs());
            Span::between(tag(0), tag(cutoff.as_second())).entries(view)
        })?;
        let batches = Vec::from_iter(due.chunks(EXPIRED_PER_TRANSACTION));
        let redact =
            |txn: &mut WriteTxn<'_>, entries: &&[EntryId]| Ok(txn.store.redact(entries, txn.now.as_microsecond())?);
        self.backend.in_steps(&operator, &batches, |_, _| Ok(()), redact).map(|_| due.len())
    }
}
