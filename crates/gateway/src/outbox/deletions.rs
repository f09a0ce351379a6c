//! What the upstream server must delete, because it was erased here.
//!
//! It outlives the patient's key, so it holds only each resource's type, number and time of admission.

use std::collections::{BTreeMap, BTreeSet};

use chartgate_core::{Caller, FactId};
use chartgate_formats::fhir::type_of;
use chartgate_store::{EntryId, Scope, Tag, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::parcels::upstream_key;
use super::{Parked, forwarder};
use crate::resources::Line;
use crate::storage::{Index, Open, Record, RecordKind, Space, Span};
use crate::work::Work;
use crate::{Gateway, Result};

const RESOURCES_PER_DELETION: usize = 64;
const WAITING: u64 = 0;
const PARKED: u64 = 1;

/// A resource that the upstream server may have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentResource {
    /// Its id here.
    pub number: FactId,
    pub key: String,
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

impl Open for Deletion {}

impl Gateway {
    /// The next batch that is due, with its id, which is above `after`.
    pub fn next_deletion(&self, after: EntryId) -> Result<Option<(EntryId, Vec<SentResource>)>> {
        self.read(&forwarder(), |view, _| {
            let now = self.now().as_second().unsigned_abs();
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
    pub fn settle_deletion(&self, id: EntryId, deleted: &[FactId], refusal: Option<&str>) -> Result<()> {
        let caller = forwarder();
        self.write(&caller, |work| {
            work.txn.lock(&[Scope::SYSTEM])?;
            let Some(old) = Deletion::get(work.txn, id)? else { return Ok(()) };
            let mut left = Deletion { refusal: refusal.map(|why| (work.now, why.to_owned())), ..old.record.clone() };
            left.resources.retain(|resource| !deleted.contains(&resource.number));
            if left != old.record {
                work.update(&old, &work.event("forward-erasure", &caller), &left)?;
            }
            Ok(())
        })
    }
}

impl Work<'_> {
    /// Has everything that was forwarded of this record deleted. Call it before the record is erased.
    pub fn delete_forwarded(&mut self, scope: Scope) -> Result<()> {
        let facts = Span::of(Space::Log.tag(scope, 1, 0)).entries(self.txn)?;
        let sent = self.forwarded(scope, facts)?;
        self.order_deletion(scope, sent)
    }

    /// The resources that these facts are part of, if anything of their patient's may have been sent.
    pub fn forwarded(&mut self, scope: Scope, facts: impl IntoIterator<Item = FactId>) -> Result<Vec<SentResource>> {
        let mut sent = BTreeMap::new();
        if self.settings.policy.forwarding.is_some() || !self.txn.tagged(forwarded_mark(scope))?.is_empty() {
            for fact in facts {
                let line = Line::of(&mut self.index(scope), fact)?;
                let (key, kind) = (upstream_key(&line), type_of(&line.latest().record).to_owned());
                sent.insert(line.root, SentResource { number: line.root, key, kind });
            }
        }
        Ok(sent.into_values().collect())
    }

    /// After an erasure within a record, has those of them deleted that no longer stand as they were sent.
    pub fn delete_forwarded_if_gone(&mut self, scope: Scope, sent: Vec<SentResource>) -> Result<()> {
        let mut gone = Vec::new();
        for resource in sent {
            let line = Line::of(&mut self.index(scope), resource.number)?;
            gone.extend(
                (!line.latest().record.is_current() || upstream_key(&line) != resource.key).then_some(resource),
            );
        }
        self.order_deletion(scope, gone)
    }

    /// Takes over the deletions that the store which a restore replaces had yet to make.
    pub fn keep_deletions(&mut self, replaced: &mut View) -> Result<()> {
        let all = |view: &mut View| Deletion::within(view, Space::Deletions.all(Scope::SYSTEM));
        let known: BTreeSet<_> =
            all(self.txn)?.into_iter().flat_map(|it| it.record.resources).map(|it| it.key).collect();
        for mut deletion in all(replaced)?.into_iter().map(|found| found.record) {
            deletion.resources.retain(|resource| !known.contains(&resource.key));
            if !deletion.resources.is_empty() {
                self.insert(Scope::SYSTEM, &self.event("enqueue", &forwarder()), &deletion, &[])?;
            }
        }
        Ok(())
    }

    /// Puts parked deletions, or those of some facts, back in the outbox, and says how many there were.
    pub(super) fn retry_deletions(&mut self, caller: &Caller, facts: &[FactId]) -> Result<usize> {
        self.txn.lock(&[Scope::SYSTEM])?;
        let mut parked = Deletion::within(self.txn, Space::Deletions.group(Scope::SYSTEM, PARKED))?;
        parked.retain(|old| facts.is_empty() || old.record.resources.iter().any(|it| facts.contains(&it.number)));
        for old in &parked {
            self.update(old, &self.event("unpark", caller), &Deletion { refusal: None, ..old.record.clone() })?;
        }
        Ok(parked.iter().map(|old| old.record.resources.len()).sum())
    }

    fn order_deletion(&mut self, scope: Scope, resources: Vec<SentResource>) -> Result<()> {
        let due = Space::Leases.all(scope).last(self.txn, 1)?.pop().map_or(0, |(lease, _)| lease.item);
        for resources in resources.chunks(RESOURCES_PER_DELETION) {
            let deletion = Deletion { resources: resources.to_vec(), due, refusal: None };
            self.txn.lock(&[Scope::SYSTEM])?;
            self.insert(Scope::SYSTEM, &self.event("enqueue", &forwarder()), &deletion, &[])?;
        }
        Ok(())
    }
}

/// The mark on the entry that first sent something of a patient's.
pub(super) fn forwarded_mark(scope: Scope) -> Tag {
    Space::Forwarded.tag(scope, 0, 0)
}

pub(super) fn count_waiting(view: &mut View) -> Result<u64> {
    let waiting = Deletion::within(view, Space::Deletions.group(Scope::SYSTEM, WAITING))?;
    Ok(waiting.iter().map(|found| found.record.resources.len() as u64).sum())
}

pub(super) fn parked(view: &mut View) -> Result<Vec<Parked>> {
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
