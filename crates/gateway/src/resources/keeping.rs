//! Storing what gives no fact: patients, documents, reports, and Observations that have no value.

use chartgate_core::{DocumentId, Finding, Permission, Role};
use chartgate_formats::fhir::{Directory, Object, Setting, labels, patient_id, unstamped};
use chartgate_formats::{Item, Patient};
use chartgate_store::{EntryId, Scope};

use super::kept::{Kept, with_attachments};
use super::search::found;
use super::shelf::{NO_SUCH, patient_named};
use super::transaction::{Step, Stored as Done};
use super::{Cause, Outcome, Resource, Sent};
use crate::access::{require, require_patient, require_purpose};
use crate::records::scope_of;
use crate::services::credentials::random_secret;
use crate::services::documents::{FilingOptions, Prepared, file_document};
use crate::services::writes::{Import, Imported, enrol};
use crate::storage::{AuditAction, Record, Span, Stored};
use crate::{Error, Result};

impl Step<'_, '_> {
    /// `id` is that of an update, which may also make the patient.
    pub fn store_patient(&mut self, body: Object, id: Option<&str>) -> Outcome<Done> {
        let caller = self.access.caller.clone();
        require(&caller, Permission::FileEvidence)?;
        let described = self.described(&body, id)?;
        require_patient(&caller, &described.identifier)?;
        if described.by_model {
            return Err(Error::invalid("a patient's details are not taken from a model").into());
        }
        let mut earlier = None;
        for identifier in described.identifiers() {
            earlier = earlier.or(self.work.scope_or_absence(&caller.qualify(identifier))?);
        }
        let created = !earlier
            .map(|scope| self.work.profile(scope))
            .transpose()?
            .is_some_and(|profile| profile.record.patient.established);
        if !created && id.is_none() {
            self.access.scopes.require("Patient", 'u')?;
        }
        let findings = match enrol(self.work, &mut Import::new((*caller).clone()), &described)? {
            Imported::Skipped(skipped) => skipped.findings,
            Imported::Decided { decision, .. } => return Err(self.unadmitted(decision, Sent::Patient(described))),
        };
        let scope = scope_of(self.work.store, &caller.qualify(&described.identifier))?.ok_or(NO_SUCH)?;
        let profile = self.work.profile(scope)?.id;
        if caller.has_authority() {
            let old = self.shelf().description(scope, profile)?;
            self.keep(scope, Kept { version: usize::from(!created), ..self.kept(&body, Some(profile)) }, old)?;
        }
        let id = id.map_or_else(|| self.shelf().name(scope).map(|name| patient_id(&name)), |id| Ok(id.to_owned()))?;
        let resource = self.shelf().patient(scope, &id, 1)?.pop().ok_or(NO_SUCH)?;
        Ok(Done { resource, created, findings })
    }

    pub fn store_document(
        &mut self,
        body: Object,
        old: Option<&Resource>,
        files: &[Option<Prepared>],
    ) -> Outcome<Done> {
        let (patient, is_vouched) = (self.subject(&body)?, self.vouches(&body, old));
        let status = body.get::<String>("status");
        let (id, created, findings) = match (files, old) {
            _ if status.as_deref() == Some("entered-in-error") => {
                return Err(Error::invalid("recall the document, which also withdraws what rests on it").into());
            }
            ([Some(file)], _) => self.file(&patient, &body, file)?,
            ([None], Some(old)) => (DocumentId(old.number), false, Vec::new()),
            _ => return Err(Error::invalid("send one attachment, with its `data`; a URL is not fetched").into()),
        };
        let scope = self.work.locate(&self.access.caller, &patient)?;
        if old.is_some_and(|old| (old.scope, old.number) != (scope, id.0)) {
            return Err(Error::invalid("a document's file and patient never change; create another").into());
        } else if is_vouched {
            let earlier = self.shelf().description(scope, id.0)?;
            if earlier.is_none() || old.is_some() {
                self.keep(scope, Kept { version: usize::from(!created), ..self.kept(&body, Some(id.0)) }, earlier)?;
            }
        } else if old.is_some() {
            return Err(unvouched().into());
        }
        Ok(Done { resource: self.shelf().latest("DocumentReference", &id.to_string())?, created, findings })
    }

    /// A DiagnosticReport, or an Observation that has no value.
    pub fn store_as_sent(
        &mut self,
        kind: &'static str,
        body: Object,
        old: Option<&Resource>,
        files: &[Option<Prepared>],
    ) -> Outcome<Done> {
        if !self.vouches(&body, old) {
            return Err(unvouched().into());
        }
        let (patient, caller) = (self.subject(&body)?, self.access.caller.clone());
        require_patient(&caller, &patient)?;
        let scope = self.work.scope_for(&caller.qualify(&patient), &caller, true)?;
        self.work.profile(scope)?;
        if old.is_some_and(|old| old.scope != scope) {
            return Err(Error::invalid("a resource's patient never changes; create another").into());
        }
        let (mut kept, mut findings) =
            (Kept { patient: caller.qualify(&patient).into_owned(), ..self.kept(&body, None) }, Vec::new());
        for file in files {
            let filed = file.as_ref().map(|file| self.file(&patient, &body, file)).transpose()?;
            kept.files.push(filed.as_ref().map(|(id, ..)| *id));
            findings.extend(filed.into_iter().flat_map(|(.., findings)| findings));
        }
        let same = kept.content_tag(&mut self.work.index(scope))?;
        let earlier = match old {
            Some(old) => Kept::get(self.work.store, old.number)?,
            None => Kept::within(self.work.store, Span::of(same))?.pop(),
        };
        let created = earlier.is_none();
        let first_id = earlier.as_ref().and_then(|earlier| earlier.record.first_id);
        let id = self.keep(scope, Kept { first_id, ..kept }, earlier)?;
        if kind == "DiagnosticReport" {
            findings.extend(self.store_contained(&body, first_id.unwrap_or(id), old.is_some())?);
            if body.get::<String>("status").as_deref() == Some("entered-in-error") {
                findings.extend(self.question_results(&body, scope)?);
            }
        }
        Ok(Done { resource: self.shelf().latest(kind, &id.to_string())?, created, findings })
    }

    /// The person that a Patient describes, under the name that the store has or will have for them.
    fn described(&mut self, body: &Object, id: Option<&str>) -> Outcome<Patient> {
        let own = match id {
            Some(id) => id.to_owned(),
            None => random_secret()?.chars().filter(char::is_ascii_alphanumeric).take(24).collect(),
        };
        let json = unstamped(body.clone(), Some(self.store())).with("id", &own).to_string();
        let mut described =
            match Directory::new(self.work.settings.policy.feeds.test_data).learn(&json, &Setting::default()).1 {
                Item::Patient(described) => described,
                Item::Error(why) => return Err(Cause::Malformed(why)),
                Item::Skip(why) => return Err(Error::invalid(why).into()),
                _ => return Err(NO_SUCH.into()),
            };
        let is_assigned = |identifier: &String| !identifier.starts_with(&format!("Patient/{own}|"));
        if let Some(id) = id {
            let name = patient_named(self.work.store, &self.access.caller, id)?;
            described.other_identifiers.retain(|other| *other != name);
            described.identifier = name;
        } else if described.other_identifiers.iter().any(is_assigned) {
            // Named by an identifier that is theirs already, so that sending them again makes no second patient.
            described.other_identifiers.retain(is_assigned);
            if described.identifier == own {
                described.identifier = described.other_identifiers.remove(0);
            }
        }
        Ok(described)
    }

    fn file(&mut self, patient: &str, body: &Object, file: &Prepared) -> Result<(DocumentId, bool, Vec<Finding>)> {
        let mut caller = (*self.access.caller).clone();
        require_patient(&caller, patient)?;
        if labels(body).by_model {
            (caller.role, caller.patient) = (Role::Untrusted, Some(patient.to_owned()));
        }
        let options = FilingOptions { extract: false, ..FilingOptions::default() };
        let filed = file_document(self.work, &caller, &caller.qualify(patient), file, options)?;
        self.filed.extend((!filed.repeated).then_some(filed.document));
        Ok((filed.document, !filed.repeated, filed.findings))
    }

    /// The store's own export vouches for nothing, unless it comes back as an update.
    pub fn vouches(&self, body: &Object, old: Option<&Resource>) -> bool {
        let labels = labels(body);
        let is_echo = old.is_none() && labels.exported_by.as_deref() == Some(self.store());
        self.access.caller.has_authority() && !labels.by_model && !is_echo
    }

    fn kept(&self, body: &Object, describes: Option<EntryId>) -> Kept {
        let body = unstamped(body.clone(), Some(self.store()));
        let body = with_attachments(body, &mut |attachment| attachment.without("data"));
        let (kind, source) = (body.get("resourceType").unwrap_or_default(), self.access.caller.source.clone());
        Kept { kind, describes, source, body, ..Kept::default() }
    }

    /// Stores it as the version after `old`, or after its own `version`, unless nothing has changed.
    fn keep(&mut self, scope: Scope, kept: Kept, old: Option<Stored<Kept>>) -> Result<EntryId> {
        let event = self.work.event(AuditAction::Keep, &self.access.caller);
        let Some(old) = old else {
            return self.work.insert(scope, &event, &Kept { version: kept.version + 1, ..kept }, &[]);
        };
        if old.record.content() != kept.content() {
            self.work.update(&old, &event, &Kept { version: old.record.version + 1, ..kept })?;
        }
        Ok(old.id)
    }

    /// The latest version of what an update names. Only a Patient can be made by one.
    pub fn updated(&mut self, kind: &'static str, id: &str) -> Outcome<Option<Resource>> {
        let mut shelf = self.shelf();
        require_purpose(&shelf.access.caller, shelf.policy, shelf.purpose())?;
        let Some(first_look) = found(shelf.latest(kind, id))? else {
            return match kind {
                "Patient" => Ok(None),
                _ => Err(Cause::NotAllowed(format!("there is no {kind}/{id}, and the server chooses ids; POST it"))),
            };
        };
        self.work.store.lock(&[first_look.scope])?;
        Ok(Some(self.shelf().latest(kind, id)?))
    }
}

fn unvouched() -> Error {
    Error::forbidden("nothing can check this resource, so it is taken only as an authoritative source's own word")
}
