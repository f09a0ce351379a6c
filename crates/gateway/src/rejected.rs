//! Rejected writes. They are kept under their sender, outside every patient's record, for as long as the policy says.

use chartgate_core::{Caller, Decision, Finding, Permission, Verdict, Write};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::access::require;
use crate::storage::{Event, FETCHED_TOGETHER, Index, Open, Record, RecordKind, Space, Span};
use crate::work::Work;
use crate::{Gateway, Result, tenant};

const EXPIRED_PER_TRANSACTION: usize = 500;
/// Of one source's rejected writes, with its agents', until they expire. Further ones are kept without their content.
const CONTENT_BYTES_MAX: u64 = 4 << 20;
/// A smaller write counts as this much, which bounds the rows that are added up.
const CONTENT_BYTES_MIN: u64 = 4 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rejected {
    pub entry: EntryId,
    pub at: Timestamp,
    pub sender: Caller,
    /// Nothing for an envelope that did not verify, or once the sender has too many.
    pub write: Option<Write>,
    pub findings: Vec<Finding>,
    /// Whom a write that is not kept was about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
}

impl Record for Rejected {
    const KIND: RecordKind = RecordKind::Rejected;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let mut tags = vec![Space::RejectedByTime.tag(Scope::SYSTEM, 0, self.at.as_second().unsigned_abs())];
        for patient in self.write.iter().map(|write| &write.patient).chain(&self.patient).chain(&self.sender.patient) {
            tags.push(index.key(Space::RejectedByPatient, &[self.sender.qualify(patient).as_bytes()])?);
        }
        Ok(tags)
    }

    fn is_inside(&self, view: &View) -> bool {
        tenant::is_inside(view, self.sender.namespace.as_deref())
    }
}

impl Open for Rejected {}

impl Gateway {
    /// The newest first.
    pub fn rejected(&self, caller: &Caller, limit: usize) -> Result<Vec<Rejected>> {
        require(caller, Permission::Manage)?;
        self.read(caller, |view, _| {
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
        let due = self.read(&operator, |view, policy| {
            let cutoff = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(policy.retention.rejected_days));
            let tag = |second: i64| Space::RejectedByTime.tag(Scope::SYSTEM, 0, second.max(0).unsigned_abs());
            Span::between(tag(0), tag(cutoff.as_second())).entries(view)
        })?;
        let batches = Vec::from_iter(due.chunks(EXPIRED_PER_TRANSACTION));
        let redact =
            |work: &mut Work<'_>, entries: &&[EntryId]| Ok(work.txn.redact(entries, work.now.as_microsecond())?);
        self.in_steps(&operator, true, &batches, |_, _| Ok(()), redact).map(|_| due.len())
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
            patient: None,
        };
        // The same for a retry, which therefore adds nothing.
        let content = serde_json::to_vec(&(sender, write, &findings)).unwrap_or_default();
        let key = self.index(Scope::SYSTEM).key(Space::RejectedWrites, &[&content])?;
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
            let share = self.take_rejected_share(sender, content.len() as u64)?;
            if share.is_none() {
                rejected.patient = rejected.write.take().map(|write| write.patient);
            }
            self.insert(Scope::SYSTEM, &event, &rejected, &Vec::from_iter([key].into_iter().chain(share)))?;
        }
        Ok(decision)
    }

    /// The mark that counts so many bytes against the sender, if they have room for them.
    fn take_rejected_share(&mut self, sender: &Caller, bytes: u64) -> Result<Option<Tag>> {
        let names = [sender.namespace.as_deref().unwrap_or_default(), sender.sponsor()].map(str::as_bytes);
        let mark =
            Tag { item: bytes.max(CONTENT_BYTES_MIN), ..self.index(Scope::SYSTEM).key(Space::RejectedShares, &names)? };
        let kept = Space::RejectedShares.group(Scope::SYSTEM, mark.group).first(self.txn, usize::MAX)?;
        Ok((kept.iter().map(|(tag, _)| tag.item).sum::<u64>() + mark.item <= CONTENT_BYTES_MAX).then_some(mark))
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
