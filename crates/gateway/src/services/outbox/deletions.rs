//! What the upstream server must delete, because it was erased here.
//!
//! It outlives the patient's key, so it holds only each resource's type, number and time of admission.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::{Caller, FactId};
use chartgate_formats::fhir::type_of;
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Outbox, Parked, forwarder};
use crate::Result;
use crate::records::FactVersions;
use crate::storage::{AuditAction, Index, Record, RecordKind, Space, Span, Writable};
use crate::txn::WriteTxn;

const RESOURCES_PER_DELETION: usize = 64;
const WAITING: u64 = 0;
const PARKED: u64 = 1;

/// A resource that the upstream server may have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentResource {
    /// Its id here.
    pub number: FactId,
    /// Its identifier on the upstream server.
    pub key: String,
    /// Its FHIR type.
    pub kind: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Deletion {
    /// Those that are left.
    resources: Vec<SentResource>,
    /// Until this second, a gateway that holds the patient's lease may still be sending them.
    due: u64,
    refusal: Option<(Timestamp, String)>,
}

impl Record for Deletion {
    const KIND: RecordKind = RecordKind::Deletion;

    fn tags(&self, id: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        let group = if self.refusal.is_some() { PARKED } else { WAITING };
        Ok(Vec::from_iter((!self.resources.is_empty()).then(|| Space::Deletions.tag(Scope::SYSTEM, group, id))))
    }
}

impl Writable for Deletion {}

impl Outbox<'_> {
    /// The next batch that is due, with its id, which is above `after`.
    pub fn next_deletion(&self, after: EntryId) -> Result<Option<(EntryId, Vec<SentResource>)>> {
        self.backend.read(&forwarder(), |view, _| {
            let now = self.backend.now().as_second().unsigned_abs();
            let first = Space::Deletions.tag(Scope::SYSTEM, WAITING, after + 1);
            for entry in (Span { from: (first, 0), ..Space::Deletions.group(Scope::SYSTEM, WAITING) }).entries(view)? {
                if let Some(due) = Deletion::at(view, entry)?.filter(|found| found.record.due <= now) {
                    return Ok(Some((due.id, due.record.resources)));
                }
            }
            Ok(None)
        })
    }

    /// Notes which of a batch the server no longer has. With a refusal, which has no patient data, the rest are parked.
    pub fn finish_deletion(&self, id: EntryId, deleted: &[FactId], refusal: Option<&str>) -> Result<()> {
        let caller = forwarder();
        self.backend.write(&caller, |txn| {
            txn.store.lock(&[Scope::SYSTEM])?;
            let Some(old) = Deletion::get(txn.store, id)? else { return Ok(()) };
            let mut left = Deletion { refusal: refusal.map(|why| (txn.now, why.to_owned())), ..old.record.clone() };
            left.resources.retain(|resource| !deleted.contains(&resource.number));
            if left != old.record {
                txn.update(&old, &txn.event(AuditAction::ForwardErasure, &caller), &left)?;
            }
            Ok(())
        })
    }
}

/// Has everything that was forwarded of this record deleted. Call it before the record is erased.
pub(crate) fn delete_forwarded(txn: &mut WriteTxn<'_>, scope: Scope) -> Result<()> {
    let facts = Span::facts(scope).entries(txn.store)?;
    let sent = forwarded(txn, scope, facts)?;
    order_deletion(txn, scope, sent)
}

/// The resources that these facts are part of, if anything of their patient's may have been sent.
pub(crate) fn forwarded(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    facts: impl IntoIterator<Item = FactId>,
) -> Result<Vec<SentResource>> {
    let mut sent = BTreeMap::new();
    if txn.settings.policy.forwarding.is_some() || !txn.store.tagged(forwarded_mark(scope))?.is_empty() {
        for fact in facts {
            let history = FactVersions::of(&mut txn.index(scope), fact)?;
            let (key, kind) = (upstream_key(&history), type_of(&history.latest().record).to_owned());
            sent.insert(history.root, SentResource { number: history.root, key, kind });
        }
    }
    Ok(sent.into_values().collect())
}

/// After an erasure within a record, has those of them deleted that no longer stand as they were sent.
pub(crate) fn delete_forwarded_if_gone(txn: &mut WriteTxn<'_>, scope: Scope, sent: Vec<SentResource>) -> Result<()> {
    let mut gone = Vec::new();
    for resource in sent {
        let history = FactVersions::of(&mut txn.index(scope), resource.number)?;
        gone.extend(
            (!history.latest().record.is_current() || upstream_key(&history) != resource.key).then_some(resource),
        );
    }
    order_deletion(txn, scope, gone)
}

/// Takes over the deletions that the store which a restore replaces had yet to make.
pub(crate) fn keep_deletions(txn: &mut WriteTxn<'_>, replaced: &mut View) -> Result<()> {
    let all = |view: &mut View| Deletion::within(view, Space::Deletions.all(Scope::SYSTEM));
    let known: BTreeSet<_> = all(txn.store)?.into_iter().flat_map(|it| it.record.resources).map(|it| it.key).collect();
    for mut deletion in all(replaced)?.into_iter().map(|found| found.record) {
        deletion.resources.retain(|resource| !known.contains(&resource.key));
        if !deletion.resources.is_empty() {
            txn.insert(Scope::SYSTEM, &txn.event(AuditAction::Enqueue, &forwarder()), &deletion, &[])?;
        }
    }
    Ok(())
}

/// Puts parked deletions, or those of some facts, back in the outbox, and says how many there were.
pub(super) fn retry_deletions(txn: &mut WriteTxn<'_>, caller: &Caller, facts: &[FactId]) -> Result<usize> {
    txn.store.lock(&[Scope::SYSTEM])?;
    let mut parked = Deletion::within(txn.store, Space::Deletions.group(Scope::SYSTEM, PARKED))?;
    parked.retain(|old| facts.is_empty() || old.record.resources.iter().any(|it| facts.contains(&it.number)));
    for old in &parked {
        txn.update(old, &txn.event(AuditAction::Unpark, caller), &Deletion { refusal: None, ..old.record.clone() })?;
    }
    Ok(parked.iter().map(|old| old.record.resources.len()).sum())
}

fn order_deletion(txn: &mut WriteTxn<'_>, scope: Scope, resources: Vec<SentResource>) -> Result<()> {
    let due = Space::Leases.all(scope).last(txn.store, 1)?.pop().map_or(0, |(lease, _)| lease.item);
    for resources in resources.chunks(RESOURCES_PER_DELETION) {
        let deletion = Deletion { resources: resources.to_vec(), due, refusal: None };
        txn.store.lock(&[Scope::SYSTEM])?;
        txn.insert(Scope::SYSTEM, &txn.event(AuditAction::Enqueue, &forwarder()), &deletion, &[])?;
    }
    Ok(())
}

/// The mark on the entry that first sent something of a patient's.
pub(super) fn forwarded_mark(scope: Scope) -> Tag {
    Space::Forwarded.tag(scope, 0, 0)
}

pub(super) fn count_deletions(view: &mut View) -> Result<u64> {
    let waiting = Deletion::within(view, Space::Deletions.group(Scope::SYSTEM, WAITING))?;
    Ok(waiting.iter().map(|found| found.record.resources.len() as u64).sum())
}

pub(super) fn parked_deletions(view: &mut View) -> Result<Vec<Parked>> {
    let mut parked = Vec::new();
    for stored in Deletion::within(view, Space::Deletions.group(Scope::SYSTEM, PARKED))? {
        let Deletion { resources, refusal: Some((at, why)), .. } = stored.record else { continue };
        parked.extend(resources.into_iter().map(|SentResource { number, key, kind }| Parked {
            patient: "(erased)".into(),
            fact: number,
            at,
            reason: format!("the {kind} with the identifier {key} is not deleted: {why}"),
        }));
    }
    Ok(parked)
}

pub(super) fn upstream_key(history: &FactVersions) -> String {
    format!("{}-{}", history.root, history.versions[0].record.primary().at.as_microsecond())
}
