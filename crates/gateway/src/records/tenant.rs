//! Which tenant a patient or a credential belongs to. A tenant is a namespace, and its identifiers start `NAMESPACE|`.

use chartgate_core::{Caller, Patient};
use chartgate_store::{Scope, View};

use super::patient::{Profile, read_profile};
use crate::Result;
use crate::storage::{Record, Span};

/// Whether something that belongs to a namespace, or to none, is inside the transaction's fence.
pub(crate) fn is_inside_fence(view: &View, namespace: Option<&str>) -> bool {
    view.fence_name().is_none_or(|own| Some(own) == namespace)
}

pub(crate) fn has_identifier(namespace: &str, identifier: &str) -> bool {
    identifier.strip_prefix(namespace).is_some_and(|rest| rest.starts_with('|'))
}

/// Every namespace that has this patient. There are several if the whole store has joined two tenants' records.
pub(crate) fn namespaces_of(view: &mut View, scope: Scope) -> Result<Vec<String>> {
    let identifiers = last_identifiers(view, scope)?;
    let prefixes = identifiers.iter().flat_map(|name| name.match_indices('|').filter_map(|(at, _)| name.get(..at)));
    Ok(prefixes.map(str::to_owned).collect())
}

/// The patient, without the identifiers that are not the caller's tenant's.
pub(crate) fn as_known_to(caller: &Caller, mut patient: Patient) -> Patient {
    if let Some(namespace) = &caller.namespace {
        patient.identifiers.retain(|identifier| has_identifier(namespace, identifier));
        patient.identifier_types.retain(|identifier, _| has_identifier(namespace, identifier));
    }
    patient
}

/// A record that was merged into another has no identifiers, and belongs to whoever had its last ones.
pub(crate) fn last_identifiers(view: &mut View, scope: Scope) -> Result<Vec<String>> {
    let latest = read_profile(view, scope)?;
    if !latest.record.patient.identifiers.is_empty() {
        return Ok(latest.record.patient.identifiers);
    }
    let versions = Span::later_versions(scope, latest.id).entries(view)?;
    for entry in versions.into_iter().rev().chain([latest.id]) {
        let earlier = Profile::at(view, entry)?.map(|version| version.record.patient.identifiers);
        if let Some(earlier) = earlier.filter(|earlier| !earlier.is_empty()) {
            return Ok(earlier);
        }
    }
    Ok(Vec::new())
}
