//! Rejected writes. They are stored outside every patient's record, for as long as the policy says.

use chartgate_core::{Caller, Decision, Finding, Verdict, Write};
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::records::is_inside_fence;
use crate::storage::{Event, Index, Record, RecordKind, Space, Writable};
use crate::txn::WriteTxn;

/// Of one source's rejected writes, with its agents', until they expire. Further ones are kept without their content.
const CONTENT_BYTES_MAX: u64 = 4 << 20;
/// A smaller write counts as this much, which bounds the rows that are added up.
const CONTENT_BYTES_MIN: u64 = 4 << 10;

/// A write that was turned down. It is in no patient's record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rejected {
    /// The ledger entry of the rejection.
    pub entry: EntryId,
    /// When it was rejected.
    #[cfg_attr(feature = "schema", schemars(with = "chartgate_evidence::schema::DateTime"))]
    pub at: Timestamp,
    /// Who sent it.
    pub sender: Caller,
    /// Nothing for an envelope that did not verify, or once the sender has too many.
    pub write: Option<Write>,
    /// Why it was rejected.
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
        is_inside_fence(view, self.sender.namespace.as_deref())
    }
}

impl Writable for Rejected {}

pub(crate) fn reject(
    txn: &mut WriteTxn<'_>,
    sender: &Caller,
    write: Option<&Write>,
    mut event: Event,
    findings: Vec<Finding>,
) -> Result<Decision> {
    // The same for a retry, which therefore adds nothing.
    let content = serde_json::to_vec(&(sender, write, &findings)).unwrap_or_default();
    let key = txn.index(Scope::SYSTEM).key(Space::RejectedWrites, &[&content])?;
    if txn.store.tagged(key)?.is_empty() {
        txn.store.lock(&[Scope::SYSTEM])?;
    }
    let first = txn.store.tagged(key)?.pop();
    let entry = first.map_or_else(|| txn.store.next_id(), Ok)?;
    let id = write.and_then(|write| write.id.clone());
    let decision =
        Decision { id, verdict: Verdict::Reject, repeated: first.is_some(), ..Decision::held(entry, findings) };
    if first.is_none() {
        event.decision = Some(decision.clone());
        let share = take_rejected_share(txn, sender, content.len() as u64)?;
        let rejected = Rejected {
            entry,
            at: txn.now,
            sender: sender.clone(),
            write: write.filter(|_| share.is_some()).cloned(),
            findings: decision.findings.clone(),
            patient: write.filter(|_| share.is_none()).map(|write| write.patient.clone()),
        };
        txn.insert(Scope::SYSTEM, &event, &rejected, &Vec::from_iter([key].into_iter().chain(share)))?;
    }
    Ok(decision)
}

/// The mark that counts so many bytes against the sender, if they have room for them.
fn take_rejected_share(txn: &mut WriteTxn<'_>, sender: &Caller, bytes: u64) -> Result<Option<Tag>> {
    let names = [sender.namespace.as_deref().unwrap_or_default(), sender.sponsor()].map(str::as_bytes);
    let mark =
        Tag { item: bytes.max(CONTENT_BYTES_MIN), ..txn.index(Scope::SYSTEM).key(Space::RejectedShares, &names)? };
    let kept = Space::RejectedShares.group(Scope::SYSTEM, mark.group).items(txn.store)?;
    Ok((kept.iter().sum::<u64>() + mark.item <= CONTENT_BYTES_MAX).then_some(mark))
}
