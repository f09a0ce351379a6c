//! The facts that the upstream FHIR server has yet to hear of.
//!
//! An item is only a tag on the entry that changed a fact, so it commits with the change and is erased with the
//! patient. What is sent is the resource as it stands by then, so items need no order.

mod deletions;
mod parcels;

use chartgate_core::policy::Forwarding;
use chartgate_core::{Caller, Conflict, Fact, FactId, Party, Permission, Policy};
use chartgate_store::{EntryId, Scope, Tag};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use deletions::SentResource;
pub use parcels::{Consignment, Delivery, LEASE, Parcel, Waiting};

use crate::access::require;
use crate::patients::profile;
use crate::storage::{FETCHED_TOGETHER, Index, Open, Record, RecordKind, Space, Span};
use crate::work::Work;
use crate::{Gateway, Result};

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
    pub parked: u64,
}

/// A resource that the upstream server did not take.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parked {
    pub patient: String,
    /// The resource's id here.
    pub fact: FactId,
    pub at: Timestamp,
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

impl Open for Parking {}

/// The tag that puts a fact in the outbox.
pub(crate) fn item(scope: Scope, fact: FactId) -> Tag {
    Space::Outbox.tag(Scope::SYSTEM, scope.0, fact)
}

/// The facts that carry a conflict while it is open, and so must be sent again when it opens or ends.
pub(crate) fn facts_in(index: &mut Index<'_>, conflict: &Conflict) -> Result<Vec<FactId>> {
    let mut facts = Vec::new();
    for party in &conflict.parties {
        let members = index.members(party, conflict.during)?;
        let members = Fact::at_each(index.view, members)?.into_iter().filter(|it| conflict.touches(&it.record));
        facts.extend(members.map(|member| member.id));
        if let Party::Fact(id) = party {
            facts.extend(Fact::get_in(index.view, index.scope, *id)?.map(|found| found.id));
        }
    }
    Ok(facts)
}

/// The mark on the entry after which every fact must be put in the outbox.
fn catch_up_mark() -> Tag {
    Space::OutboxCatchUp.tag(Scope::SYSTEM, 0, 0)
}

impl Gateway {
    pub fn outbox(&self, caller: &Caller) -> Result<OutboxStatus> {
        require(caller, Permission::Administer)?;
        self.read(caller, |view, policy| {
            Ok(OutboxStatus {
                upstream: policy.forwarding.as_ref().map(|forwarding| forwarding.url.as_str().to_owned()),
                catching_up: !view.tagged(catch_up_mark())?.is_empty(),
                waiting: Space::Outbox.all(Scope::SYSTEM).count(view)?,
                deletions: deletions::count_waiting(view)?,
                parked: Space::Parked.all(Scope::SYSTEM).count(view)? + deletions::parked(view)?.len() as u64,
            })
        })
    }

    /// The upstream server's reasons may quote a result, so this is for someone who may read them.
    pub fn parked(&self, caller: &Caller, limit: usize) -> Result<Vec<Parked>> {
        require(caller, Permission::Administer).and(require(caller, Permission::Review))?;
        self.read(caller, |view, _| {
            let rows = Space::Parked.all(Scope::SYSTEM).first(view, limit)?;
            let mut parked = Vec::new();
            for stored in Parking::at_each(view, rows.into_iter().map(|(_, entry)| entry))? {
                let (patient, fact) = (profile(view, stored.scope)?.record.patient.id().to_owned(), stored.record.fact);
                parked.extend(stored.record.refusal.map(|(at, reason)| Parked { patient, fact, at, reason }));
            }
            parked.extend(deletions::parked(view)?);
            parked.truncate(limit);
            Ok(parked)
        })
    }

    /// Puts the parked items, or those of some facts, back in the outbox, and says how many there were.
    pub fn retry_parked(&self, caller: &Caller, facts: &[FactId]) -> Result<usize> {
        require(caller, Permission::Administer)?;
        let mut rows = self.read(caller, |view, _| Space::Parked.all(Scope::SYSTEM).first(view, usize::MAX))?;
        rows.retain(|(tag, _)| facts.is_empty() || facts.contains(&tag.item));
        for rows in rows.chunk_by(|(one, _), (other, _)| one.group == other.group) {
            self.write(caller, |work| {
                let scope = Scope(rows[0].0.group);
                work.txn.lock(&[Scope::SYSTEM, scope])?;
                let items: Vec<_> = rows.iter().map(|(tag, _)| item(scope, tag.item)).collect();
                work.log(scope, &work.event("enqueue", caller), &items)?;
                rows.iter().try_for_each(|(tag, _)| work.park(caller, scope, tag.item, None))
            })?;
        }
        Ok(rows.len() + self.write(caller, |work| work.retry_deletions(caller, facts))?)
    }

    /// Puts every fact in the outbox, if the policy has named a new upstream server since that was last done.
    pub fn catch_up_outbox(&self) -> Result<()> {
        let caller = forwarder();
        let marks = self.read(&caller, |view, _| Span::of(catch_up_mark()).first(view, usize::MAX))?;
        if marks.is_empty() {
            return Ok(());
        }
        let missing = self.for_each_patient(&caller, true, |work, scope| {
            let waiting = Space::Outbox.group(Scope::SYSTEM, scope.0).first(work.txn, usize::MAX)?;
            let facts = Span::of(Space::Log.tag(scope, 1, 0)).entries(work.txn)?;
            let mut items: Vec<_> = facts.into_iter().map(|fact| item(scope, fact)).collect();
            items.retain(|item| waiting.binary_search_by_key(item, |(tag, _)| *tag).is_err());
            Ok(items)
        })?;
        let batches = Vec::from_iter(missing.iter().flat_map(|items| items.chunks(FETCHED_TOGETHER)));
        let enqueue = |work: &mut Work<'_>, items: &&[Tag]| {
            work.log(Scope(items[0].group), &work.event("enqueue", &caller), items)
        };
        self.in_steps(&caller, true, &batches, |_, _| Ok(()), enqueue)?;
        self.write(&caller, |work| work.untag(Scope::SYSTEM, &work.event("enqueue", &caller), &marks))
    }
}

impl Work<'_> {
    /// Notes that every fact must be sent, if the next policy sends them somewhere else than this one.
    pub fn begin_forwarding(&mut self, caller: &Caller, next: &Policy) -> Result<()> {
        let destination =
            |policy: &Policy| policy.forwarding.clone().map(|to| Forwarding { client_credentials: None, ..to });
        self.txn.lock(&[Scope::SYSTEM])?;
        if next.forwarding.is_some() && destination(next) != destination(&self.settings.policy) {
            self.log(Scope::SYSTEM, &self.event("enqueue", caller), &[catch_up_mark()])?;
        }
        Ok(())
    }

    /// Records why a resource was refused, or with no reason that it no longer is.
    fn park(&mut self, caller: &Caller, scope: Scope, fact: FactId, reason: Option<&str>) -> Result<()> {
        let parking = Parking { fact, refusal: reason.map(|reason| (self.now, reason.to_owned())) };
        let event = self.event(if reason.is_some() { "park" } else { "unpark" }, caller);
        match Parking::within(self.txn, Span::of(parked_tag(scope, fact)))?.pop() {
            Some(old) => self.update(&old, &event, &parking).map(drop),
            None if reason.is_some() => self.insert(scope, &event, &parking, &[]).map(drop),
            None => Ok(()),
        }
    }
}

fn forwarder() -> Caller {
    Caller { source: "forwarding".into(), ..Caller::operator() }
}

fn parked_tag(scope: Scope, fact: FactId) -> Tag {
    Space::Parked.tag(Scope::SYSTEM, scope.0, fact)
}
