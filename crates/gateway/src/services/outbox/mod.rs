//! The facts that have yet to be sent to the upstream FHIR server. It sends nothing itself, and uses no other service.
//!
//! An outbox item is only a tag on the entry that changed a fact, so it commits with the change and is erased with the
//! patient. The resource is sent as it is at the time of sending, so items need no order.

mod batches;
mod deletions;

use chartgate_core::policy::Forwarding;
use chartgate_core::{Caller, FactId, Permission, Policy};
use chartgate_store::{EntryId, Scope, Tag};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use batches::{Delivery, LEASE, OutboxBatch, OutboxPatient, OutboxResource};
pub use deletions::SentResource;
pub(crate) use deletions::{delete_forwarded, delete_forwarded_if_gone, forwarded, keep_deletions};

use self::deletions::{count_deletions, parked_deletions, retry_deletions};
use crate::Result;
use crate::access::require;
use crate::records::read_profile;
use crate::storage::{AuditAction, FETCHED_TOGETHER, Index, Record, RecordKind, Space, Span, Writable, outbox_tag};
use crate::txn::{Backend, WriteTxn};

/// What is yet to be forwarded to the upstream FHIR server.
#[derive(Clone, Copy)]
pub struct Outbox<'g> {
    pub(crate) backend: &'g Backend,
}

/// How far forwarding has got.
#[derive(Clone, Debug, Serialize)]
pub struct OutboxStatus {
    /// Nothing while forwarding is off.
    pub upstream: Option<String>,
    /// The facts from before forwarding began are not all counted yet.
    pub catching_up: bool,
    /// Changes to facts.
    pub waiting: u64,
    /// Erased resources that are yet to be deleted there.
    pub deletions: u64,
    /// Resources and deletions that the server refused.
    pub parked: u64,
}

/// A resource that the upstream server did not take.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parked {
    /// The patient's identifier, or `(erased)`.
    pub patient: String,
    /// The resource's id here.
    pub fact: FactId,
    /// When it was refused.
    pub at: Timestamp,
    /// Why it was refused.
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Parking {
    fact: FactId,
    /// Nothing once it has been delivered, or is to be tried again.
    refusal: Option<(Timestamp, String)>,
}

impl Record for Parking {
    const KIND: RecordKind = RecordKind::Parking;

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(self.refusal.iter().map(|_| parked_tag(index.scope, self.fact)).collect())
    }
}

impl Writable for Parking {}

impl Outbox<'_> {
    /// Counts what is yet to be forwarded.
    pub fn status(&self, caller: &Caller) -> Result<OutboxStatus> {
        require(caller, Permission::Administer)?;
        self.backend.read(caller, |view, policy| {
            Ok(OutboxStatus {
                upstream: policy.forwarding.as_ref().map(|forwarding| forwarding.url.as_str().to_owned()),
                catching_up: !view.tagged(catch_up_mark())?.is_empty(),
                waiting: Space::Outbox.all(Scope::SYSTEM).count(view)?,
                deletions: count_deletions(view)?,
                parked: Space::Parked.all(Scope::SYSTEM).count(view)? + parked_deletions(view)?.len() as u64,
            })
        })
    }

    /// The upstream server's reasons may quote a result, so this is for someone who may read them.
    pub fn parked(&self, caller: &Caller, limit: usize) -> Result<Vec<Parked>> {
        require(caller, Permission::Administer).and(require(caller, Permission::Review))?;
        self.backend.read(caller, |view, _| {
            let mut parked = Vec::new();
            for stored in Parking::first_within(view, Space::Parked.all(Scope::SYSTEM), limit)? {
                let (patient, fact) =
                    (read_profile(view, stored.scope)?.record.patient.id().to_owned(), stored.record.fact);
                parked.extend(stored.record.refusal.map(|(at, reason)| Parked { patient, fact, at, reason }));
            }
            parked.extend(parked_deletions(view)?);
            parked.truncate(limit);
            Ok(parked)
        })
    }

    /// Puts the parked items, or those of some facts, back in the outbox, and says how many there were.
    pub fn retry_parked(&self, caller: &Caller, facts: &[FactId]) -> Result<usize> {
        require(caller, Permission::Administer)?;
        let mut rows = self.backend.read(caller, |view, _| Space::Parked.all(Scope::SYSTEM).rows(view))?;
        rows.retain(|(tag, _)| facts.is_empty() || facts.contains(&tag.item));
        for rows in rows.chunk_by(|(one, _), (other, _)| one.group == other.group) {
            self.backend.write(caller, |txn| {
                let scope = Scope(rows[0].0.group);
                txn.store.lock(&[Scope::SYSTEM, scope])?;
                let items: Vec<_> = rows.iter().map(|(tag, _)| outbox_tag(scope, tag.item)).collect();
                txn.log(scope, &txn.event(AuditAction::Enqueue, caller), &items)?;
                rows.iter().try_for_each(|(tag, _)| park(txn, caller, scope, tag.item, None))
            })?;
        }
        Ok(rows.len() + self.backend.write(caller, |txn| retry_deletions(txn, caller, facts))?)
    }

    /// Puts every fact in the outbox, if the policy has named a new upstream server since that was last done.
    pub fn catch_up(&self) -> Result<()> {
        let caller = forwarder();
        let marks = self.backend.read(&caller, |view, _| Span::of(catch_up_mark()).rows(view))?;
        if marks.is_empty() {
            return Ok(());
        }
        let missing = self.backend.for_each_patient(&caller, |txn, scope| {
            let waiting = Space::Outbox.group(Scope::SYSTEM, scope.0).rows(txn.store)?;
            let facts = Span::facts(scope).entries(txn.store)?;
            let mut items: Vec<_> = facts.into_iter().map(|fact| outbox_tag(scope, fact)).collect();
            items.retain(|item| waiting.binary_search_by_key(item, |(tag, _)| *tag).is_err());
            Ok(items)
        })?;
        let batches = Vec::from_iter(missing.iter().flat_map(|items| items.chunks(FETCHED_TOGETHER)));
        let enqueue = |txn: &mut WriteTxn<'_>, items: &&[Tag]| {
            txn.log(Scope(items[0].group), &txn.event(AuditAction::Enqueue, &caller), items)
        };
        self.backend.in_steps(&caller, &batches, |_, _| Ok(()), enqueue)?;
        self.backend.write(&caller, |txn| txn.untag(Scope::SYSTEM, &txn.event(AuditAction::Enqueue, &caller), &marks))
    }
}

/// The mark on the entry after which every fact must be put in the outbox.
fn catch_up_mark() -> Tag {
    Space::OutboxCatchUp.tag(Scope::SYSTEM, 0, 0)
}

/// Notes that every fact must be sent, if the next policy sends them somewhere else than this one.
pub(crate) fn begin_forwarding(txn: &mut WriteTxn<'_>, caller: &Caller, next: &Policy) -> Result<()> {
    let destination =
        |policy: &Policy| policy.forwarding.clone().map(|to| Forwarding { client_credentials: None, ..to });
    txn.store.lock(&[Scope::SYSTEM])?;
    if next.forwarding.is_some() && destination(next) != destination(&txn.settings.policy) {
        txn.log(Scope::SYSTEM, &txn.event(AuditAction::Enqueue, caller), &[catch_up_mark()])?;
    }
    Ok(())
}

/// Records why a resource was refused, or with no reason that it no longer is.
fn park(txn: &mut WriteTxn<'_>, caller: &Caller, scope: Scope, fact: FactId, reason: Option<&str>) -> Result<()> {
    let parking = Parking { fact, refusal: reason.map(|reason| (txn.now, reason.to_owned())) };
    let event = txn.event(if reason.is_some() { AuditAction::Park } else { AuditAction::Unpark }, caller);
    match Parking::within(txn.store, Span::of(parked_tag(scope, fact)))?.pop() {
        Some(old) => txn.update(&old, &event, &parking).map(drop),
        None if reason.is_some() => txn.insert(scope, &event, &parking, &[]).map(drop),
        None => Ok(()),
    }
}

fn forwarder() -> Caller {
    Caller { source: "forwarding".into(), ..Caller::operator() }
}

fn parked_tag(scope: Scope, fact: FactId) -> Tag {
    Space::Parked.tag(Scope::SYSTEM, scope.0, fact)
}
