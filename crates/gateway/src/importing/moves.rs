//! A FHIR resource whose next version is another patient's. It must not stay with the first.

use chartgate_core::{Caller, Fact, Finding, Status, Write, codes};
use chartgate_formats::{Found, Version};
use chartgate_store::{Scope, Tag, View};

use crate::Result;
use crate::storage::{Index, Record, Space};
use crate::work::Work;

/// A resource has a few versions. More entries than this mean that many systems use its id.
const ENTRIES_MAX: usize = 8;

pub(super) enum Move {
    None,
    /// An earlier version was another patient's.
    From(Finding),
    /// A later version is.
    Stale,
}

/// The store-wide tag of a resource's type and id. Only a source that may name any patient moves anything.
pub(super) fn mark(view: &mut View, caller: &Caller, write: &Write) -> Result<Option<Tag>> {
    let is_resource = write.result_id.is_none() && write.original.is_some() && write.exported_by.is_none();
    let may_move = caller.has_authority() && caller.patient.is_none() && write.origin.is_none();
    let Some(record) = write.record.as_ref().filter(|_| is_resource && may_move) else { return Ok(None) };
    let parts = [caller.namespace.as_deref().unwrap_or_default(), &caller.source, record];
    Index::new(view, Scope::SYSTEM).key(Space::ResourceIds, &parts.map(str::as_bytes)).map(Some)
}

/// On a remote database, each lookup on its own would be a round trip.
pub(super) fn prefetch(view: &mut View, caller: &Caller, batch: &[Found]) -> Result<()> {
    let mut tags = Vec::new();
    for write in batch.iter().filter_map(|found| found.item.as_write()).filter(|write| may_have_versions(write)) {
        tags.extend(mark(view, caller, write)?);
    }
    Ok(view.prefetch(&tags)?)
}

fn may_have_versions(write: &Write) -> bool {
    write.is_correction() || Version::may_be_in(write)
}

impl Work<'_> {
    /// Withdraws the earlier version from another patient, or asks a reviewer to where that is not sure.
    pub(super) fn follow_move(&mut self, caller: &Caller, write: &Write) -> Result<Move> {
        let tag = may_have_versions(write).then(|| mark(self.txn, caller, write)).transpose()?.flatten();
        let Some((tag, record)) = tag.zip(write.record.as_ref()) else { return Ok(Move::None) };
        let mut scopes = Vec::new();
        for entry in self.txn.tagged(tag)?.into_iter().rev().take(ENTRIES_MAX) {
            scopes.extend(self.txn.entry(entry)?.map(|entry| entry.scope));
        }
        if scopes.is_empty() {
            return Ok(Move::None);
        }
        let own = self.known_scope(&caller.qualify(&write.patient))?;
        for scope in scopes.iter().copied().filter(|scope| Some(*scope) != own) {
            let patient = self.profile(scope)?.record.patient.id().to_owned();
            let key = self.index(scope).record_key(&caller.source, record)?;
            let entry = self.txn.tagged(key)?.pop();
            let Some(fact) = Fact::at_each(self.txn, entry)?.pop().map(|found| found.record) else { continue };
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
            let is_related = same_name || (same_date && write.content.date().is_some());
            let was_seen = own.is_some_and(|own| scopes.first() == Some(&own));
            if was_seen || !is_related || !(is_later || write.is_correction()) {
                continue;
            }
            let is_sure = is_alike && is_later && write.content.when().is_some_and(|when| when.time.is_some());
            let unclear = (!is_sure).then(|| format!("its source has since sent {record} for another patient"));
            let withdrawal = Write {
                id: None,
                patient,
                status: Some(Status::EnteredInError),
                replaces: Some(fact.id()),
                unclear: unclear.into_iter().collect(),
                ..theirs.clone()
            };
            self.submit(caller, &withdrawal)?;
            let done = if is_sure { "is withdrawn" } else { "is queued to be withdrawn" };
            return Ok(Move::From(
                codes::RECORD_MOVED.says(format!("it was another patient's fact {}, which {done}", fact.id())),
            ));
        }
        Ok(Move::None)
    }
}
