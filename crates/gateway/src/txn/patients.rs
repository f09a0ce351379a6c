//! Finding, creating and changing patients inside a transaction.

use std::sync::Arc;

use chartgate_core::{Caller, Patient};
use chartgate_store::Scope;

use super::write_txn::WriteTxn;
use crate::records::{Profile, has_identifier, read_profile, scope_of};
use crate::storage::{AuditAction, Event, Stored};
use crate::validate::check_label;
use crate::{Entity, Error, Result};

impl WriteTxn<'_> {
    /// The locked scope of a qualified identifier, made if there is none.
    pub fn scope_for(&mut self, identifier: &str, caller: &Caller, established: bool) -> Result<Scope> {
        if self.store.fence_name().is_some_and(|namespace| !has_identifier(namespace, identifier)) {
            return Err(Error::NotFound(Entity::Patient));
        } else if let Some(scope) = self.scope_or_absence(identifier)? {
            return Ok(scope);
        }
        check_label("a patient's identifier", identifier)?;
        let scope = self.store.create_scope()?;
        let patient = Patient { identifiers: vec![identifier.to_owned()], established, ..Patient::default() };
        let profile = Profile { patient, after_format_1: true, ..Profile::default() };
        self.insert(scope, &self.event(AuditAction::Patient, caller), &profile, &[])?;
        self.learned.scopes.insert(identifier.to_owned(), scope);
        Ok(scope)
    }

    /// As [`Self::known_scope`], and where there is none, no other writer can make one until this one ends.
    pub fn scope_or_absence(&mut self, identifier: &str) -> Result<Option<Scope>> {
        self.known_scope(identifier)?.map_or_else(|| self.settled_scope(identifier), |scope| Ok(Some(scope)))
    }

    /// The locked scope of a qualified identifier.
    pub fn known_scope(&mut self, identifier: &str) -> Result<Option<Scope>> {
        let cached = self.learned.scope(identifier).or_else(|| self.cache.known().scope(identifier));
        let Some(scope) = cached.map_or_else(|| scope_of(self.store, identifier), |scope| Ok(Some(scope)))? else {
            return Ok(None);
        };
        // They may have been merged since.
        if !self.profile(scope)?.record.patient.identifiers.iter().any(|own| own == identifier) {
            return self.settled_scope(identifier);
        }
        self.learned.scopes.extend(cached.is_none().then(|| (identifier.to_owned(), scope)));
        Ok(Some(scope))
    }

    /// The same under the system's lock, which making and merging patients need too.
    fn settled_scope(&mut self, identifier: &str) -> Result<Option<Scope>> {
        self.store.lock(&[Scope::SYSTEM])?;
        let Some(scope) = scope_of(self.store, identifier)? else { return Ok(None) };
        self.store.lock(&[scope])?;
        self.learned.scopes.insert(identifier.to_owned(), scope);
        Ok(Some(scope))
    }

    /// Locks the patient, and gives their profile as it stands.
    pub fn profile(&mut self, scope: Scope) -> Result<Arc<Stored<Profile>>> {
        if !self.store.admits(scope)? {
            return Err(Error::NotFound(Entity::Patient));
        }
        let stamp = self.store.stamp(scope)?;
        if let Some(cached) = self.cache.profile(scope, stamp) {
            return Ok(cached);
        }
        Ok(self.cache.keep_profile(stamp, read_profile(self.store, scope)?))
    }

    pub fn change_profile(&mut self, scope: Scope, event: &Event, change: impl FnOnce(&mut Profile)) -> Result<()> {
        let old = self.profile(scope)?;
        let before = old.record.clone().upgraded();
        let mut new = before.clone();
        change(&mut new);
        if new != before {
            self.update(&old, event, &new)?;
        }
        Ok(())
    }
}
