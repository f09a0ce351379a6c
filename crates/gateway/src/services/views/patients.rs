//! Finding patients, and reading their details.

use chartgate_core::{Patient, Permission};
use chartgate_store::Scope;

use super::items::Described;
use super::reader::{PatientKey, RecordReader};
use crate::access::{locate, require_patient, sees_identifier, sees_scope};
use crate::records::{identifier_for, read_profile, scope_of, short_id};
use crate::{Entity, Error, Result};

impl RecordReader<'_> {
    /// The identifier that a patient's short id stands for. A short id fits in a URL's path, as an identifier may not.
    pub fn identifier_for(&mut self, short_id: &str) -> Result<String> {
        identifier_for(self.view, self.caller, short_id)
    }

    /// The patient who has exactly this identifier. Fails if the caller is bound to another.
    pub fn find_patient(&mut self, identifier: &str) -> Result<Option<PatientKey>> {
        require_patient(self.caller, identifier)?;
        Ok(scope_of(self.view, &self.caller.qualify(identifier))?.map(PatientKey))
    }

    /// As [`Self::find_patient`], but a caller who sees everyone may leave out the identifier's system.
    pub fn search_patient(&mut self, identifier: &str) -> Result<Option<PatientKey>> {
        Ok(locate(self.view, self.caller, identifier)?.map(PatientKey))
    }

    /// The patient whom a ledger entry is about, if the caller knows them under any identifier.
    pub fn patient_of(&mut self, entry: u64) -> Result<Option<PatientKey>> {
        let entry = self.view.entry(entry)?.filter(|entry| entry.scope != Scope::SYSTEM && entry.body.is_some());
        let Some(scope) = entry.map(|entry| entry.scope) else { return Ok(None) };
        let is_known = sees_scope(self.view, self.caller, scope)? && !self.known_as(scope)?.identifiers.is_empty();
        Ok(is_known.then_some(PatientKey(scope)))
    }

    /// The identifier that the caller knows a patient by, without the caller's own namespace if that makes it short.
    pub fn patient_name(&mut self, patient: PatientKey) -> Result<String> {
        let identifier =
            self.known_as(patient.0)?.identifiers.into_iter().next().ok_or(Error::NotFound(Entity::Resource))?;
        let namespace = self.caller.namespace.as_ref();
        let bare = namespace.and_then(|namespace| identifier.strip_prefix(namespace)?.strip_prefix('|'));
        Ok(bare.filter(|bare| short_id(bare) == *bare).unwrap_or(&identifier).to_owned())
    }

    /// A patient, with up to `limit` versions of their description. A caller who may not vouch for patients gets the
    /// identifiers alone. A patient whom no trusted source knows is found only by a caller who is bound to them.
    pub fn patient(&mut self, patient: PatientKey, limit: usize) -> Result<Described<Patient>> {
        let scope = self.scope(patient)?;
        let (profile, mut details) = (read_profile(self.view, scope)?, self.known_as(scope)?);
        if !details.established && self.caller.patient.is_none() {
            return Err(Error::NotFound(Entity::Resource));
        } else if !self.caller.may(Permission::FileEvidence) {
            details = Patient { identifiers: details.identifiers, ..Patient::default() };
        }
        self.described(&profile, self.may_read().then_some(details), limit)
    }

    /// The patient, with only the identifiers that the caller reaches them under.
    fn known_as(&mut self, scope: Scope) -> Result<Patient> {
        let (mut patient, caller) = (read_profile(self.view, scope)?.record.patient, self.caller);
        patient.identifiers.retain(|identifier| sees_identifier(caller, identifier));
        patient.identifier_types.retain(|identifier, _| sees_identifier(caller, identifier));
        Ok(patient)
    }
}
