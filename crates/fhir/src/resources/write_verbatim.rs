//! Storing what gives no fact: patients, documents, reports, and Observations that have no value.

use chartgate_core::{DocumentId, Permission};
use chartgate_formats::fhir::{Directory, Object, Setting, labels, unstamped};
use chartgate_formats::{Item, Patient};
use chartgate_gateway::views::Verbatim;
use chartgate_gateway::{Entity, Error, Filed, Forbidden, Imported, Prepared, random_secret};

use super::attachments::{Files, without_data};
use super::model::{Resource, Written};
use super::read::verbatim_kind;
use super::refusal::{Cause, NOT_FOUND, Result, Sent};
use super::writer::ResourceWriter;

impl ResourceWriter<'_, '_> {
    /// `id` is that of an update, which may also make the patient.
    pub fn store_patient(&mut self, body: Object, id: Option<&str>) -> Result<Written> {
        self.access.require(Permission::FileEvidence)?;
        let person = self.person(&body, id)?;
        let created = !self.record.is_enrolled(&person)?;
        if !created && id.is_none() {
            self.access.scopes.require("Patient", 'u')?;
        }
        let findings = match self.record.enrol(&person)? {
            Imported::Skipped(skipped) => skipped.findings,
            Imported::Decided { decision, .. } => {
                return Err(Cause::Unadmitted(vec![self.unadmitted(decision, Sent::Patient(person))]));
            }
        };
        let patient = self.record.reader().find_patient(&person.identifier)?.ok_or(NOT_FOUND)?;
        if self.access.caller.has_authority() {
            self.record.describe_patient(patient, self.as_stored(&body), created)?;
        }
        let id = id.map_or_else(|| self.reader().patient_id(patient), |id| Ok(id.to_owned()))?;
        let resource = self.reader().patient(patient, &id, 1)?.pop().ok_or(NOT_FOUND)?;
        Ok(Written { resource, created, findings })
    }

    pub fn store_document(&mut self, body: Object, old: Option<&Resource>, files: &Files) -> Result<Written> {
        let (subject, is_vouched_for) = (self.subject(&body)?, self.is_vouched_for(&body, old));
        let (id, created, findings) = match (files.as_slice(), old) {
            _ if is_entered_in_error(&body) => {
                return Err(Cause::invalid("recall the document, which also withdraws what rests on it"));
            }
            ([Some(file)], _) => self.file(&subject, &body, file).map(|it| (it.document, !it.repeated, it.findings))?,
            ([None], Some(old)) => (DocumentId(old.number), false, Vec::new()),
            _ => return Err(Cause::invalid("send one attachment, with its `data`; a URL is not fetched")),
        };
        let patient = self.record.lock_patient(&subject)?.ok_or(Error::NotFound(Entity::Patient))?;
        if old.is_some_and(|old| (old.patient, old.number) != (patient, id.0)) {
            return Err(Cause::invalid("a document's file and patient never change; create another"));
        } else if old.is_some() && !is_vouched_for {
            return Err(Cause::Failed(Forbidden::Unverifiable.into()));
        } else if is_vouched_for && (old.is_some() || self.record.reader().document(id, 1)?.descriptions.is_empty()) {
            self.record.describe_document(id, self.as_stored(&body), created)?;
        }
        Ok(Written { resource: self.reader().latest("DocumentReference", &id.to_string())?, created, findings })
    }

    /// A DiagnosticReport, or an Observation that has no value.
    pub fn store_verbatim(
        &mut self,
        kind: &'static str,
        body: Object,
        old: Option<&Resource>,
        files: &Files,
    ) -> Result<Written> {
        if !self.is_vouched_for(&body, old) {
            return Err(Cause::Failed(Forbidden::Unverifiable.into()));
        }
        let subject = self.subject(&body)?;
        let patient = self.record.reader().find_patient(&subject)?;
        if old.is_some_and(|old| Some(old.patient) != patient) {
            return Err(Cause::invalid("a resource's patient never changes; create another"));
        }
        let (mut verbatim, mut findings) = (Verbatim { body: self.as_stored(&body), files: Vec::new() }, Vec::new());
        for file in files {
            let filed = file.as_ref().map(|file| self.file(&subject, &body, file)).transpose()?;
            verbatim.files.push(filed.as_ref().map(|filed| filed.document));
            findings.extend(filed.into_iter().flat_map(|filed| filed.findings));
        }
        let stored_as = verbatim_kind(kind).ok_or(NOT_FOUND)?;
        let stored = self.record.store_verbatim(&subject, stored_as, verbatim, old.map(|old| old.number))?;
        if kind == "DiagnosticReport" {
            findings.extend(self.store_contained(&body, stored.first_id, old.is_some())?);
            if is_entered_in_error(&body) {
                findings.extend(self.propose_withdrawals(&body, stored.patient)?);
            }
        }
        Ok(Written { resource: self.reader().latest(kind, &stored.id.to_string())?, created: stored.created, findings })
    }

    /// The person that a Patient describes, under the identifier that the store has or will have for them.
    fn person(&mut self, body: &Object, id: Option<&str>) -> Result<Patient> {
        let own = match id {
            Some(id) => id.to_owned(),
            None => random_secret()?.chars().filter(char::is_ascii_alphanumeric).take(24).collect(),
        };
        let json = unstamped(body.clone(), Some(self.store)).with("id", &own).to_string();
        let mut record = self.record.reader();
        let mut person = match Directory::new(record.policy().feeds.test_data).learn(&json, &Setting::default()).1 {
            Item::Patient(person) => person,
            Item::Error(why) => return Err(Cause::Malformed(why)),
            Item::Skip(why) => return Err(Cause::invalid(why)),
            _ => return Err(NOT_FOUND.into()),
        };
        let is_assigned = |identifier: &String| !identifier.starts_with(&format!("Patient/{own}|"));
        if let Some(id) = id {
            let identifier = record.identifier_for(id)?;
            person.other_identifiers.retain(|other| *other != identifier);
            person.identifier = identifier;
        } else if person.other_identifiers.iter().any(is_assigned) {
            // Named by an identifier that is theirs already, so that sending them again makes no second patient.
            person.other_identifiers.retain(is_assigned);
            if person.identifier == own {
                person.identifier = person.other_identifiers.remove(0);
            }
        }
        Ok(person)
    }

    fn file(&mut self, patient: &str, body: &Object, file: &Prepared) -> Result<Filed> {
        let filed = self.record.file(patient, file, labels(body).by_model)?;
        self.filed.extend((!filed.repeated).then_some(filed.document));
        Ok(filed)
    }

    fn as_stored(&self, body: &Object) -> Object {
        without_data(unstamped(body.clone(), Some(self.store)))
    }
}

fn is_entered_in_error(body: &Object) -> bool {
    body.get::<String>("status").as_deref() == Some("entered-in-error")
}
