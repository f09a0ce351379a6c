//! Finding patients and records on behalf of a caller, who gets only those that they may see.

use chartgate_core::{Caller, DocumentId, Patient};
use chartgate_store::{EntryId, Scope, View};

use super::hidden::HiddenRecords;
use super::permissions::require_patient;
use crate::records::{Filing, Item, every_merge, read_profile, scope_by_value, scope_of};
use crate::storage::{Record, Stored};
use crate::{Entity, Error, Result};

impl Filing {
    /// A document by any number that it has had, if the caller reaches the patient who has it now.
    pub fn fetch(view: &mut View, caller: &Caller, id: DocumentId) -> Result<Stored<Self>> {
        let number = Self::number(view, id)?;
        if Self::is_hidden(view, caller, Some(DocumentId(number)))? {
            return Err(Error::NotFound(Entity::Document));
        }
        fetch(view, caller, number, Entity::Document)
    }
}

/// The scope of a patient as the caller names them.
pub(crate) fn locate(view: &mut View, caller: &Caller, patient: &str) -> Result<Option<Scope>> {
    require_patient(caller, patient)?;
    match scope_of(view, &caller.qualify(patient))? {
        None if caller.is_unconfined() => scope_by_value(view, patient),
        found => Ok(found),
    }
}

pub(crate) fn sees(caller: &Caller, patient: &Patient) -> bool {
    patient.identifiers.iter().any(|identifier| sees_identifier(caller, identifier))
}

/// Whether a stored identifier is in the caller's namespace, and is of a patient whom the caller reaches.
pub(crate) fn sees_identifier(caller: &Caller, identifier: &str) -> bool {
    caller.qualify(identifier) == identifier && caller.reaches(identifier)
}

pub(crate) fn sees_scope(view: &mut View, caller: &Caller, scope: Scope) -> Result<bool> {
    let is_tenants = |view: &mut View| Ok::<_, Error>(scope != Scope::SYSTEM && view.admits(scope)?);
    Ok(caller.is_unconfined() || (is_tenants(view)? && sees(caller, &read_profile(view, scope)?.record.patient)))
}

/// A record by its id, if it belongs to a patient whom the caller reaches.
pub(crate) fn fetch<R: Record>(view: &mut View, caller: &Caller, id: EntryId, what: Entity) -> Result<Stored<R>> {
    match R::get(view, id)? {
        Some(found)
            if sees_scope(view, caller, found.scope)?
                && !belongs_to_unmerged(view, caller, found.scope, &found.record.written_for())? =>
        {
            Ok(found)
        }
        _ => Err(Error::NotFound(what)),
    }
}

/// Whether something was written only for people who have since been parted from this record, and whom the caller does
/// not reach.
pub(crate) fn belongs_to_unmerged(
    view: &mut View,
    caller: &Caller,
    scope: Scope,
    written_for: &[&str],
) -> Result<bool> {
    if caller.is_unconfined() || written_for.is_empty() {
        return Ok(false);
    }
    let own = read_profile(view, scope)?.record.patient.identifiers;
    if own.iter().any(|identifier| written_for.contains(&identifier.as_str())) {
        return Ok(false);
    }
    let mut parted = every_merge(view)?;
    parted.retain(|it| it.scope == scope && it.record.undone && !sees(caller, &it.record.absorbed_patient));
    Ok(written_for.iter().all(|identifier| parted.iter().any(|merge| merge.record.has_absorbed(identifier))))
}

pub(crate) fn sees_item(view: &mut View, caller: &Caller, item: &Stored<Item>) -> Result<bool> {
    let is_hidden = match item.record.held() {
        Some(held) => Filing::is_hidden(view, caller, held.document)?,
        None => !item.record.is_open() && HiddenRecords::of(view, caller, item.scope)?.covers_item(&item.record),
    };
    Ok(!is_hidden && sees_scope(view, caller, item.scope)?)
}

/// The item, unless the caller may not see it.
pub(crate) fn visible_item(view: &mut View, caller: &Caller, item: Stored<Item>) -> Result<Stored<Item>> {
    sees_item(view, caller, &item)?.then_some(item).ok_or(Error::NotFound(Entity::ReviewItem))
}
