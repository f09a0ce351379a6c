//! A FHIR resource or an HL7 result whose next version is another patient's. It must not stay with the first.

use chartgate_core::{Caller, Chart, Finding, RecordName, Status, Write, codes};
use chartgate_formats::{Found, Version};
use chartgate_store::{Scope, Tag, View};

use super::same_record;
use crate::Result;
use crate::pipeline::{load_version, submit_write};
use crate::storage::{Index, Space};
use crate::txn::WriteTxn;

/// A resource has a few versions. More entries than this mean that many systems use its id.
const ENTRIES_MAX: usize = 8;

pub(super) enum Move {
    None,
    /// An earlier version was another patient's.
    From(Finding),
    /// A later version is.
    Stale,
}

/// The store-wide tag of a resource's type and id, or of a result's order.
///
/// Only a source that may name any patient moves anything.
pub(super) fn resource_mark(view: &mut View, caller: &Caller, write: &Write) -> Result<Option<Tag>> {
    let is_named = if write.result_id.is_some() { write.accession.is_some() } else { write.original.is_some() };
    let is_resource = is_named && write.exported_by.is_none();
    let may_move = caller.has_authority() && caller.patient.is_none() && write.origin.is_none();
    let Some(record) = write.record.as_deref().filter(|_| is_resource && may_move) else { return Ok(None) };
    let record = order_of(write).unwrap_or(record);
    let parts = [caller.namespace.as_deref().unwrap_or_default(), &caller.source, record];
    Index::new(view, Scope::SYSTEM).key(Space::ResourceIds, &parts.map(str::as_bytes)).map(Some)
}

/// On a remote database, each lookup on its own would be a round trip.
pub(super) fn prefetch_marks(view: &mut View, caller: &Caller, batch: &[Found]) -> Result<()> {
    let mut tags = Vec::new();
    for write in batch.iter().filter_map(|found| found.item.as_write()).filter(|write| may_have_versions(write)) {
        tags.extend(resource_mark(view, caller, write)?);
    }
    Ok(view.prefetch(&tags)?)
}

/// For a result from a message. One mark serves all the results of its order.
pub(super) fn order_of(write: &Write) -> Option<&str> {
    write.result_id.as_ref().and(RecordName::of(write)).map(|name| name.order)
}

/// A resource need not say that it is a new version. A message does.
fn may_have_versions(write: &Write) -> bool {
    write.result_id.is_none() || write.is_correction() || Version::may_be_in(write)
}

/// Withdraws the earlier version from another patient, or asks a reviewer to where that is not sure.
pub(super) fn follow_move(txn: &mut WriteTxn<'_>, caller: &Caller, write: &Write) -> Result<Move> {
    let tag = may_have_versions(write).then(|| resource_mark(txn.store, caller, write)).transpose()?.flatten();
    let Some(tag) = tag else { return Ok(Move::None) };
    let mut scopes = Vec::new();
    for entry in txn.store.tagged(tag)?.into_iter().rev().take(ENTRIES_MAX) {
        scopes.extend(txn.store.entry(entry)?.map(|entry| entry.scope));
    }
    if scopes.is_empty() {
        return Ok(Move::None);
    }
    let own = txn.known_scope(&caller.qualify(&write.patient))?;
    for scope in scopes.iter().copied().filter(|scope| Some(*scope) != own) {
        let patient = txn.profile(scope)?.record.patient.id().to_owned();
        let mut chart = Chart::default();
        load_version(&mut txn.index(scope), &caller.source, write, &mut chart)?;
        let Some(fact) = chart.same_record else { continue };
        let Some(theirs) = fact.supports().iter().map(|it| &it.write).rfind(|it| it.record == write.record) else {
            continue;
        };
        // Two systems may both have an `Observation/1`, so the id alone shows nothing.
        let same_name = write.content.name() == theirs.content.name();
        let same_date = write.content.date() == theirs.content.date();
        let is_alike = same_name && same_date;
        let versions = Version::of(write).zip(Version::of(theirs));
        if is_alike && versions.as_ref().is_some_and(|(ours, theirs)| ours.is_before(theirs)) {
            return Ok(Move::Stale);
        }
        let is_later = versions.is_some_and(|(ours, theirs)| theirs.is_before(&ours));
        // Order numbers are used again, so a message must agree in more.
        let (is_related, was_seen) = match write.result_id {
            Some(_) => (is_alike, same_record(txn, caller, write)?.is_some()),
            None => (same_name || (same_date && write.content.date().is_some()), scopes.first() == own.as_ref()),
        };
        // Where nothing says which is the later, it must be the same statement, and new to this patient.
        let values = write.content.lab().zip(theirs.content.lab());
        let is_resent = write.result_id.is_none()
            && own.is_none_or(|own| !scopes.contains(&own))
            && values.map_or(is_alike, |(ours, theirs)| {
                ours.value == theirs.value || (is_alike && ours.collected.is_some())
            });
        if was_seen || !is_related || !(is_later || write.is_correction() || is_resent) {
            continue;
        }
        let is_sure = is_alike && is_later && write.content.when().is_some_and(|when| when.time.is_some());
        let unclear = (!is_sure).then(|| "its source has since sent it for another patient".to_owned());
        let withdrawal = Write {
            id: None,
            patient,
            status: Some(Status::EnteredInError),
            replaces: Some(fact.id()),
            unclear: unclear.into_iter().collect(),
            ..theirs.clone()
        };
        submit_write(txn, caller, &withdrawal)?;
        let done = if is_sure { "is withdrawn" } else { "is queued to be withdrawn" };
        return Ok(Move::From(
            codes::RECORD_MOVED.says(format!("it was another patient's fact {}, which {done}", fact.id())),
        ));
    }
    Ok(Move::None)
}
