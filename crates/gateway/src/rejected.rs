//! Rejected writes. They are kept under their sender, outside every patient's record, for as long as the policy says.

use chartgate_core::{Caller, Decision, Finding, Permission, Verdict, Write};
use chartgate_store::{EntryId, Scope, Tag};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::access::require;
use crate::storage::{Event, Index, Open, Record, RecordKind, Space, Span};
use crate::work::Work;
use crate::{Gateway, Result};

const EXPIRED_PER_TRANSACTION: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rejected {
    pub entry: EntryId,
    pub at: Timestamp,
    pub sender: Caller,
    /// Nothing for an envelope that did not verify.
    pub write: Option<Write>,
    pub findings: Vec<Finding>,
}

impl Record for Rejected {
    const KIND: RecordKind = RecordKind::Rejected;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let mut tags =
            vec![Space::RejectedByTime.tag(Scope::SYSTEM, 0, self.at.as_second().unsigned_abs()), self.key(index)?];
        for patient in self.write.iter().map(|write| &write.patient).chain(&self.sender.patient) {
            tags.push(index.key(Space::RejectedByPatient, &[self.sender.qualify(patient).as_bytes()])?);
        }
        Ok(tags)
    }
}

impl Open for Rejected {}

impl Rejected {
    /// The same for a retry, which therefore adds nothing.
    fn key(&self, index: &mut Index<'_>) -> Result<Tag> {
        let what = serde_json::to_vec(&(&self.sender, &self.write, &self.findings)).unwrap_or_default();
        index.key(Space::RejectedWrites, &[&what])
    }
}

impl Gateway {
    /// The newest first.
    pub fn rejected(&self, caller: &Caller, limit: usize) -> Result<Vec<Rejected>> {
        require(caller, Permission::Administer)?;
        self.read(caller, |view, _| {
            let rows = Space::RejectedByTime.all(Scope::SYSTEM).last(view, limit)?;
            Ok(Rejected::at_each(view, rows.into_iter().map(|(_, entry)| entry))?
                .into_iter()
                .map(|found| found.record)
                .collect())
        })
    }

    /// Drops the content of rejected writes that are older than the policy keeps them, and says how many there were.
    pub fn expire_rejected(&self) -> Result<usize> {
        let operator = Caller::operator();
        let mut expired = 0;
        loop {
            let due = self.read(&operator, |view, policy| {
                let cutoff =
                    Timestamp::now() - SignedDuration::from_hours(24 * i64::from(policy.retention.rejected_days));
                let tag = |second: i64| Space::RejectedByTime.tag(Scope::SYSTEM, 0, second.max(0).unsigned_abs());
                Span::between(tag(0), tag(cutoff.as_second())).first(view, EXPIRED_PER_TRANSACTION)
            })?;
            if due.is_empty() {
                return Ok(expired);
            }
            let entries: Vec<_> = due.into_iter().map(|(_, entry)| entry).collect();
            self.write(&operator, |work| Ok(work.txn.redact(&entries, work.now.as_microsecond())?))?;
            expired += entries.len();
        }
    }
}

impl Work<'_> {
    pub fn reject(
        &mut self,
        sender: &Caller,
        write: Option<&Write>,
        mut event: Event,
        findings: Vec<Finding>,
    ) -> Result<Decision> {
        let mut rejected = Rejected {
            entry: 0,
            at: self.now,
            sender: sender.clone(),
            write: write.cloned(),
            findings: findings.clone(),
        };
        let key = rejected.key(&mut self.index(Scope::SYSTEM))?;
        if self.txn.tagged(key)?.is_empty() {
            self.txn.lock(&[Scope::SYSTEM])?;
        }
        let first = self.txn.tagged(key)?.pop();
        rejected.entry = first.map_or_else(|| self.txn.next_id(), Ok)?;
        let id = write.and_then(|write| write.id.clone());
        let decision = Decision {
            id,
            verdict: Verdict::Reject,
            findings,
            entry: rejected.entry,
            fact: None,
            purposes: None,
            answer: None,
            repeated: first.is_some(),
        };
        if first.is_none() {
            event.decision = Some(decision.clone());
            self.insert(Scope::SYSTEM, &event, &rejected, &[])?;
        }
        Ok(decision)
    }

    /// Drops every rejected write that was aimed at, or sent under, one of these identifiers.
    pub fn forget_rejected(&mut self, identifiers: &[String]) -> Result<usize> {
        let mut entries = Vec::new();
        for identifier in identifiers {
            let tag = self.index(Scope::SYSTEM).key(Space::RejectedByPatient, &[identifier.as_bytes()])?;
            entries.extend(self.txn.tagged(tag)?);
        }
        entries.sort_unstable();
        entries.dedup();
        if !entries.is_empty() {
            self.txn.redact(&entries, self.now.as_microsecond())?;
        }
        Ok(entries.len())
    }
}
