//! Leasing one patient's outbox items as a batch, and recording what became of them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use chartgate_core::policy::Forwarding;
use chartgate_core::{FactId, FactView, Purpose};
use chartgate_formats::fhir::{Exporter, Object, type_of};
use chartgate_store::{EntryId, Scope, Tag};

use super::deletions::{forwarded_mark, upstream_key};
use super::{Outbox, forwarder, park};
use crate::Result;
use crate::records::{FactVersions, Rendered, as_withdrawn, read_profile};
use crate::storage::{AuditAction, Event, Index, Space, Span, outbox_tag};

/// How long other gateways leave a patient's items alone. Its holder must have stopped sending by then.
pub const LEASE: Duration = Duration::from_secs(60);
const ITEMS_PER_BATCH: usize = 256;

/// A patient who has items.
#[derive(Clone, Debug)]
pub struct OutboxPatient {
    scope: Scope,
    /// All of their identifiers.
    pub identifiers: Vec<String>,
}

/// What is to be sent for one patient, under a [`LEASE`].
pub struct OutboxBatch {
    scope: Scope,
    lease: (Tag, EntryId),
    /// Each outbox row, with the numbers of the resources that must be delivered before it is removed.
    items: Vec<((Tag, EntryId), BTreeSet<FactId>)>,
    /// In the order of their ids.
    pub resources: Vec<OutboxResource>,
}

/// One resource as it stands.
pub struct OutboxResource {
    /// Its id here.
    pub number: FactId,
    /// The number with the time of admission, since a restored store gives its lost numbers out again.
    pub key: String,
    /// Its FHIR type.
    pub kind: &'static str,
    /// The resource.
    pub body: Object,
    /// For each fact that it shows. With none, it no longer stands, and matters only to a server that has it.
    pub provenances: Vec<(FactId, Object)>,
}

/// What became of a resource that was sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// The server has it.
    Done,
    /// The server will not take it, for this reason.
    Refused(String),
}

impl Outbox<'_> {
    /// The next patient with items, in a fixed order.
    pub fn next_patient(&self, after: Option<&OutboxPatient>) -> Result<Option<OutboxPatient>> {
        self.backend.read(&forwarder(), |view, _| {
            let first = outbox_tag(Scope(after.map_or(0, |waiting| waiting.scope.0 + 1)), 0);
            let rest = Span { from: (first, 0), ..Space::Outbox.all(Scope::SYSTEM) };
            let Some(scope) = rest.first(view, 1)?.pop().map(|(tag, _)| Scope(tag.group)) else { return Ok(None) };
            Ok(Some(OutboxPatient { scope, identifiers: read_profile(view, scope)?.record.patient.identifiers }))
        })
    }

    /// Nothing while another gateway has the patient's items, or if the policy no longer sends them there.
    pub fn lease_batch(&self, waiting: &OutboxPatient, to: &Forwarding) -> Result<Option<OutboxBatch>> {
        let (caller, scope) = (forwarder(), waiting.scope);
        self.backend.write(&caller, |txn| {
            let is_same_patient = txn.profile(scope)?.record.patient.identifiers == waiting.identifiers;
            let now = txn.now.as_second().unsigned_abs();
            let is_leased = Space::Leases.all(scope).last(txn.store, 1)?.pop().is_some_and(|(tag, _)| tag.item > now);
            let rows = Space::Outbox.group(Scope::SYSTEM, scope.0).first(txn.store, ITEMS_PER_BATCH)?;
            if is_leased || rows.is_empty() || !is_same_patient || txn.settings.policy.forwarding.as_ref() != Some(to) {
                return Ok(None);
            }
            let store = txn.settings.store_id.clone();
            // The sender puts the upstream server's own patient in its place.
            let exporter = Exporter { store: &store, patient: "upstream" };
            let (mut items, mut resources) = (Vec::new(), BTreeMap::new());
            for row in rows {
                items.push((row, add_resources(&mut txn.index(scope), exporter, row.0.item, &mut resources)?));
            }
            let resources: Vec<OutboxResource> = resources.into_values().collect();
            // Logged as a read before anything leaves.
            let facts = resources.iter().flat_map(|resource| &resource.provenances).map(|(fact, _)| *fact).collect();
            let event = Event { facts, ..txn.read_event(&caller, Purpose::Export) };
            let lease = Space::Leases.tag(scope, 0, now + LEASE.as_secs());
            let is_first = txn.store.tagged(forwarded_mark(scope))?.is_empty();
            let marks = Vec::from_iter([lease].into_iter().chain(is_first.then(|| forwarded_mark(scope))));
            Ok(Some(OutboxBatch { scope, lease: (lease, txn.log(scope, &event, &marks)?), items, resources }))
        })
    }

    /// Ends the lease. A resource that has no delivery stays in the outbox.
    pub fn finish_batch(&self, batch: &OutboxBatch, deliveries: &BTreeMap<FactId, Delivery>) -> Result<()> {
        let (caller, scope) = (forwarder(), batch.scope);
        self.backend.write(&caller, |txn| {
            txn.store.lock(&[Scope::SYSTEM, scope])?;
            let mut facts = Vec::new();
            for (number, delivery) in deliveries {
                facts.extend((*delivery == Delivery::Done).then_some(*number));
                let reason = if let Delivery::Refused(reason) = delivery { Some(reason.as_str()) } else { None };
                park(txn, &caller, scope, *number, reason)?;
            }
            let is_settled =
                |resources: &BTreeSet<FactId>| resources.iter().all(|number| deliveries.contains_key(number));
            let settled = batch.items.iter().filter(|(_, resources)| is_settled(resources)).map(|(row, _)| *row);
            let rows: Vec<_> = settled.chain([batch.lease]).collect();
            txn.untag(scope, &Event { facts, ..txn.event(AuditAction::Forward, &caller) }, &rows)
        })
    }
}

/// Adds every resource that a change to a fact may have changed: its own, and those of its fellow components.
fn add_resources(
    index: &mut Index<'_>,
    exporter: Exporter<'_>,
    fact: FactId,
    resources: &mut BTreeMap<FactId, OutboxResource>,
) -> Result<BTreeSet<FactId>> {
    let own = FactVersions::of(index, fact)?;
    let mut histories = BTreeMap::new();
    for version in own.versions.iter().filter(|version| version.id == fact) {
        histories
            .extend(FactVersions::siblings(index, &version.record)?.into_iter().map(|history| (history.root, history)));
    }
    histories.insert(own.root, own);
    for (&number, history) in &histories {
        if resources.contains_key(&number) {
            continue;
        }
        let (latest, kind) = (history.latest(), type_of(&history.latest().record));
        let Rendered { id, body, facts } = history.render(index, exporter, latest)?;
        let key = upstream_key(history);
        let resource = if id == number && facts.iter().all(|view| view.purposes.contains(&Purpose::Export)) {
            let provenances = facts.iter().map(|view| (view.fact.id(), exporter.provenance(&view.fact, kind)));
            OutboxResource { number, key, kind, body, provenances: provenances.collect() }
        } else {
            let body = exporter.fact(&FactView::new(as_withdrawn(&latest.record), Vec::new()));
            OutboxResource { number, key, kind, body, provenances: Vec::new() }
        };
        resources.insert(number, resource);
    }
    Ok(histories.into_keys().collect())
}
