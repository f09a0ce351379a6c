//! A namespace is a tenant. This is the one place that confines a caller to theirs.
//!
//! Every transaction confirms its caller, and that puts a fence around it. Inside, other tenants' patients have no
//! entries, index rows or documents and take none, and their credentials and rejected writes do not exist. What concerns
//! the whole store needs `Permission::Administer`, which nobody with a namespace has.

use std::sync::Arc;

use chartgate_core::{Caller, Patient};
use chartgate_store::{Fence, Scope, StoreError, View};

use crate::cache::Cache;
use crate::patients::{Profile, profile};
use crate::storage::{Record, Space, Span};
use crate::work::Work;
use crate::{Error, Result};

pub(crate) fn confine(view: &mut View, cache: &Arc<Cache>, caller: &Caller) {
    if view.fence_name() == caller.namespace.as_deref() {
        return;
    }
    view.confine(caller.namespace.as_ref().map(|namespace| {
        let (cache, own) = (Arc::clone(cache), namespace.clone());
        Fence::new(namespace, move |view, scope| {
            let cached = cache.profile(scope, view.stamp(scope)?);
            if cached.is_some_and(|profile| has_patient(&own, &profile.record.patient.identifiers)) {
                return Ok(true);
            }
            match identifiers(view, scope) {
                Ok(identifiers) => Ok(has_patient(&own, &identifiers)),
                // Nothing is left to keep from anyone.
                Err(Error::Store(StoreError::Erased(_))) => Ok(true),
                Err(Error::Store(error)) => Err(error),
                Err(error) => Err(StoreError::Damaged(error.to_string())),
            }
        })
    }));
}

/// Whether something that belongs to a namespace, or to none, is inside the transaction's fence.
pub(crate) fn is_inside(view: &View, namespace: Option<&str>) -> bool {
    view.fence_name().is_none_or(|own| Some(own) == namespace)
}

pub(crate) fn has_identifier(namespace: &str, identifier: &str) -> bool {
    identifier.strip_prefix(namespace).is_some_and(|rest| rest.starts_with('|'))
}

/// Every namespace that has this patient. There are several if the whole store has joined two tenants' records.
pub(crate) fn namespaces_of(view: &mut View, scope: Scope) -> Result<Vec<String>> {
    let identifiers = identifiers(view, scope)?;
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

impl Work<'_> {
    /// Lifts the fence for an erasure in this patient's record, which must reach the copies that merges have left
    /// anywhere. A tenant may not erase what is someone else's too.
    pub fn prepare_erasure(&mut self, scope: Scope) -> Result<()> {
        let Some(namespace) = self.txn.fence_name().map(str::to_owned) else { return Ok(()) };
        if !identifiers(self.txn, scope)?.iter().all(|identifier| has_identifier(&namespace, identifier)) {
            return Err(Error::forbidden(
                "this patient is known outside the namespace too, so erasing needs an admin who has no namespace",
            ));
        }
        self.txn.confine(None);
        Ok(())
    }
}

fn has_patient(namespace: &str, identifiers: &[String]) -> bool {
    identifiers.iter().any(|identifier| has_identifier(namespace, identifier))
}

/// A record that was merged into another has no identifiers, and belongs to whoever had its last ones.
fn identifiers(view: &mut View, scope: Scope) -> Result<Vec<String>> {
    let latest = profile(view, scope)?;
    if !latest.record.patient.identifiers.is_empty() {
        return Ok(latest.record.patient.identifiers);
    }
    let versions = Span::of(Space::Versions.tag(scope, latest.id, 0)).entries(view)?;
    for entry in versions.into_iter().rev().chain([latest.id]) {
        let earlier = Profile::at(view, entry)?.map(|version| version.record.patient.identifiers);
        if let Some(earlier) = earlier.filter(|earlier| !earlier.is_empty()) {
            return Ok(earlier);
        }
    }
    Ok(Vec::new())
}
