//! Several changes in one transaction. Each is checked as it would be on its own.

use chartgate_core::{Caller, Decision, DocumentId, Fact, FactId, Permission, Role, Write};
use chartgate_formats::Patient;
use chartgate_formats::fhir::Object;
use chartgate_store::{EntryId, Scope};

use super::items::Verbatim;
use super::reader::{PatientKey, RecordReader};
use crate::access::{require, require_patient};
use crate::pipeline::submit_write;
use crate::records::{Filing, VerbatimKind, VerbatimRecord};
use crate::services::documents::{Documents, Filed, FilingOptions, Prepared, file_document};
use crate::services::writes::{Import, Imported, enrol, has_fact_to_negate};
use crate::storage::{AuditAction, Record, Span, Stored};
use crate::txn::WriteTxn;
use crate::{Entity, Error, Forbidden, Invalid, Result};

/// Changes the record for one caller.
pub struct RecordWriter<'a, 'w> {
    pub(super) txn: &'a mut WriteTxn<'w>,
    pub(super) caller: &'a Caller,
}

/// Where a report or a panel was stored.
#[derive(Clone, Copy, Debug)]
pub struct StoredVerbatim {
    /// Whose record it is in.
    pub patient: PatientKey,
    /// Its id in that record.
    pub id: u64,
    /// Its id before any merge moved it.
    pub first_id: u64,
    /// False if it is a new version of one that was there, or the same again.
    pub created: bool,
}

impl RecordWriter<'_, '_> {
    /// Reads the record as this transaction has left it so far.
    pub fn reader(&mut self) -> RecordReader<'_> {
        RecordReader { view: self.txn.store, caller: self.caller, policy: &self.txn.settings.policy }
    }

    /// Decides a write.
    pub fn submit(&mut self, write: &Write) -> Result<Decision> {
        submit_write(self.txn, self.caller, write)
    }

    /// Whether the record has a fact that this write would take back.
    pub fn has_fact_to_negate(&mut self, write: &Write) -> Result<bool> {
        require_patient(self.caller, &write.patient)?;
        has_fact_to_negate(self.txn, self.caller, write)
    }

    /// The facts that an update would replace, whatever their purposes. They are for making its writes, not to be shown.
    pub fn facts_to_replace(&mut self, patient: PatientKey, ids: &[FactId]) -> Result<Vec<Fact>> {
        require(self.caller, Permission::Write)?;
        let scope = self.reader().scope(patient)?;
        let facts = ids.iter().filter_map(|id| Fact::get_in(self.txn.store, scope, *id).transpose());
        facts.map(|fact| Ok(fact?.record)).collect()
    }

    /// Keeps other writers out of a patient's record until this transaction ends.
    pub fn lock(&mut self, patient: PatientKey) -> Result<()> {
        let scope = self.reader().scope(patient)?;
        Ok(self.txn.store.lock(&[scope])?)
    }

    /// Finds and locks a patient. If there is none, no other writer can make one until this transaction ends.
    pub fn lock_patient(&mut self, identifier: &str) -> Result<Option<PatientKey>> {
        require_patient(self.caller, identifier)?;
        self.txn.scope_or_absence(&self.caller.qualify(identifier))?;
        match self.txn.locate(self.caller, identifier) {
            Err(Error::NotFound(_)) => Ok(None),
            found => Ok(Some(PatientKey(found?))),
        }
    }

    /// Keeps other writers from making or merging patients until this transaction ends.
    pub fn lock_patient_list(&mut self) -> Result<()> {
        Ok(self.txn.store.lock(&[Scope::SYSTEM])?)
    }

    /// Whether a trusted source knows this person already, under any of their identifiers.
    pub fn is_enrolled(&mut self, person: &Patient) -> Result<bool> {
        self.require_enrolling(person)?;
        let mut known = None;
        for identifier in person.identifiers() {
            known = known.or(self.txn.scope_or_absence(&self.caller.qualify(identifier))?);
        }
        let profile = known.map(|scope| self.txn.profile(scope)).transpose()?;
        Ok(profile.is_some_and(|profile| profile.record.patient.established))
    }

    /// Makes a patient, or adds to what is known of one. Details that contradict the record are held for review.
    pub fn enrol(&mut self, person: &Patient) -> Result<Imported> {
        self.require_enrolling(person)?;
        enrol(self.txn, &mut Import::new(self.caller.clone()), person)
    }

    /// Preserves a file, and records no results from it. One that a model made is filed as an untrusted caller's.
    pub fn file(&mut self, patient: &str, prepared: &Prepared, by_model: bool) -> Result<Filed> {
        Documents::check_may_file(self.caller, patient)?;
        let mut filer = self.caller.clone();
        if by_model {
            (filer.role, filer.patient) = (Role::Untrusted, Some(patient.to_owned()));
        }
        let options = FilingOptions { extract: false, ..FilingOptions::default() };
        file_document(self.txn, &filer, &filer.qualify(patient), prepared, options)
    }

    /// Stores the caller's description of a patient. Unless the patient `is_new`, the record's own counts as version 1.
    pub fn describe_patient(&mut self, patient: PatientKey, body: Object, is_new: bool) -> Result<()> {
        let scope = self.reader().scope(patient)?;
        let profile = self.txn.profile(scope)?.id;
        self.describe(scope, profile, VerbatimKind::Patient, body, is_new)
    }

    /// As [`Self::describe_patient`], for a document.
    pub fn describe_document(&mut self, id: DocumentId, body: Object, is_new: bool) -> Result<()> {
        let scope = self.txn.fetch::<Filing>(self.caller, id.0, Entity::Resource)?.scope;
        self.describe(scope, id.0, VerbatimKind::Document, body, is_new)
    }

    /// Stores a report or a panel, as the next version of `replaces` if that is given. The same again adds nothing.
    pub fn store_verbatim(
        &mut self,
        patient: &str,
        kind: VerbatimKind,
        Verbatim { body, files }: Verbatim,
        replaces: Option<u64>,
    ) -> Result<StoredVerbatim> {
        require_patient(self.caller, patient)?;
        let patient = self.caller.qualify(patient).into_owned();
        let record = VerbatimRecord { patient, files, ..self.verbatim_record(kind, body)? };
        let scope = self.txn.scope_for(&record.patient, self.caller, true)?;
        self.txn.profile(scope)?;
        let old = match replaces {
            Some(id) => {
                Some(VerbatimRecord::get_in(self.txn.store, scope, id)?.ok_or(Error::NotFound(Entity::Resource))?)
            }
            None => {
                let same = record.content_tag(&mut self.txn.index(scope))?;
                VerbatimRecord::within(self.txn.store, Span::of(same))?.pop()
            }
        };
        let (created, first_id) = (old.is_none(), old.as_ref().and_then(|old| old.record.first_id));
        let id = self.put(scope, VerbatimRecord { first_id, ..record }, old)?;
        Ok(StoredVerbatim { patient: PatientKey(scope), id, first_id: first_id.unwrap_or(id), created })
    }

    fn require_enrolling(&self, person: &Patient) -> Result<()> {
        require(self.caller, Permission::FileEvidence)?;
        require_patient(self.caller, &person.identifier)?;
        (!person.by_model).then_some(()).ok_or(Invalid::PatientFromModel.into())
    }

    fn describe(&mut self, scope: Scope, id: EntryId, kind: VerbatimKind, body: Object, is_new: bool) -> Result<()> {
        let record = self.verbatim_record(kind, body)?;
        let old = VerbatimRecord::describing(self.txn.store, scope, id)?;
        self.put(scope, VerbatimRecord { describes: Some(id), version: usize::from(!is_new), ..record }, old).map(drop)
    }

    fn verbatim_record(&self, kind: VerbatimKind, body: Object) -> Result<VerbatimRecord> {
        if !self.caller.has_authority() {
            return Err(Forbidden::Unverifiable.into());
        }
        Ok(VerbatimRecord { kind, source: self.caller.source.clone(), body, ..VerbatimRecord::default() })
    }

    /// Stores it as the version after `old`, or else after its own `version`, unless nothing has changed.
    fn put(&mut self, scope: Scope, record: VerbatimRecord, old: Option<Stored<VerbatimRecord>>) -> Result<EntryId> {
        let event = self.txn.event(AuditAction::Keep, self.caller);
        let Some(old) = old else {
            return self.txn.insert(scope, &event, &VerbatimRecord { version: record.version + 1, ..record }, &[]);
        };
        if old.record.content() != record.content() {
            self.txn.update(&old, &event, &VerbatimRecord { version: old.record.version + 1, ..record })?;
        }
        Ok(old.id)
    }
}
