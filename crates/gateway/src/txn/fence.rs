//! Confines a transaction to its caller's tenant. This is the only place that does.
//!
//! Inside the fence, other tenants' patients have no entries, index rows or documents and cannot be written to, and
//! their credentials and rejected writes do not exist. Whatever concerns the whole store needs
//! `Permission::Administer`, which no caller with a namespace has.

use std::sync::Arc;

use chartgate_core::Caller;
use chartgate_store::{Fence, StoreError, View};

use super::cache::Cache;
use crate::Error;
use crate::records::{has_identifier, last_identifiers};

pub(super) fn confine(view: &mut View, cache: &Arc<Cache>, caller: &Caller) {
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
            match last_identifiers(view, scope) {
                Ok(identifiers) => Ok(has_patient(&own, &identifiers)),
                // Nothing is left to keep from anyone.
                Err(Error::Store(StoreError::Erased(_))) => Ok(true),
                Err(Error::Store(error)) => Err(error),
                Err(error) => Err(StoreError::Damaged(error.to_string())),
            }
        })
    }));
}

fn has_patient(namespace: &str, identifiers: &[String]) -> bool {
    identifiers.iter().any(|identifier| has_identifier(namespace, identifier))
}
