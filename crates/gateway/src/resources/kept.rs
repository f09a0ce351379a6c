//! Patients, documents and reports. They are not facts, so only an authoritative source's own words are kept of them.

use base64::prelude::{BASE64_STANDARD, Engine};
use chartgate_core::{DocumentId, Finding, Permission, Role};
use chartgate_formats::fhir::{Directory, Exporter, Object, Setting, labels, patient_id, unstamped};
use chartgate_formats::{Item, Patient};
use chartgate_reader::Format;
use chartgate_store::{EntryId, Scope, Tag};
use serde::{Deserialize, Serialize};

use super::search::found;
use super::shelf::{NO_SUCH, Shelf};
use super::transaction::{Step, Stored as Done};
use super::{Cause, Outcome, Resource, Sent, patient_named};
use crate::access::{require, require_patient, require_purpose};
use crate::documents::Filing;
use crate::patients::scope_of;
use crate::storage::{Index, Open, Record, RecordKind, Space, Span, Stored};
use crate::{Error, FilingOptions, Import, Imported, Prepared, Result, random_secret};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Kept {
    pub kind: String,
    /// The entry of the patient's profile or the document that it describes; nothing for a report.
    describes: Option<EntryId>,
    version: usize,
    source: String,
    /// Without its attachments' data.
    body: Object,
    /// The file of each attachment that had data.
    files: Vec<Option<DocumentId>>,
}

impl Record for Kept {
    const KIND: RecordKind = RecordKind::Resource;

    fn tags(&self, id: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(match self.describes {
            Some(described) => vec![Space::Descriptions.tag(index.scope, 0, described)],
            None => vec![Space::Reports.tag(index.scope, 0, id), self.content_tag(index)?],
        })
    }
}

impl Open for Kept {}

impl Kept {
    fn content_tag(&self, index: &mut Index<'_>) -> Result<Tag> {
        index.key(Space::ReportContents, &[&self.content()])
    }

    fn content(&self) -> Vec<u8> {
        // Through a `Value`, so that spacing and the order of members make no new version.
        serde_json::json!([self.source, self.body, self.files]).to_string().into_bytes()
    }
}

impl Shelf<'_> {
    pub fn report(&mut self, kept: &Stored<Kept>, limit: usize) -> Result<Vec<Resource>> {
        Ok(self.kept_versions("DiagnosticReport", kept, limit)?.into_iter().map(Resource::stamped).collect())
    }

    /// The versions of a source's description of a record. `built` stands in where there is none to show.
    pub fn kept_beside<R>(
        &mut self,
        kind: &'static str,
        described: &Stored<R>,
        built: Object,
        limit: usize,
    ) -> Result<Vec<Resource>> {
        let mut versions = match self.description(described.scope, described.id)? {
            Some(kept) => self.kept_versions(kind, &kept, limit)?,
            None => vec![self.resource(kind, described, 1, None)?],
        };
        if let Some(latest) = versions.first_mut() {
            latest.body.get_or_insert(built);
        }
        Ok(versions)
    }

    /// Puts the data back into a resource's attachments.
    pub fn with_files(&mut self, mut resource: Resource) -> Result<Resource> {
        let files = match resource.kind {
            _ if !self.sees_unchecked() => return Ok(resource),
            "DocumentReference" => vec![Some(DocumentId(resource.number))],
            "DiagnosticReport" => Kept::get(self.view, resource.number)?.ok_or(NO_SUCH)?.record.files,
            _ => return Ok(resource),
        };
        let mut contents = Vec::new();
        for file in files {
            let filing = file.map(|id| Filing::get(self.view, id.0)).transpose()?.flatten();
            let read = |filing: Stored<Filing>| Ok((filing.record.document.format, filing.original(self.view)?));
            contents.push(filing.map(read).transpose().map_err(|error: Error| error)?);
        }
        let mut contents = contents.into_iter();
        let mut fill = |attachment: Object| match contents.next().flatten() {
            Some((format, bytes)) => {
                let stated = attachment.get::<String>("contentType");
                let attachment =
                    attachment.with("contentType", stated.as_deref().unwrap_or(media_type(format, &bytes)));
                attachment.with("data", BASE64_STANDARD.encode(bytes))
            }
            None => attachment,
        };
        resource.body = resource.body.map(|body| with_attachments(body, &mut fill));
        Ok(resource)
    }

    fn description(&mut self, scope: Scope, described: EntryId) -> Result<Option<Stored<Kept>>> {
        Ok(Kept::within(self.view, Span::of(Space::Descriptions.tag(scope, 0, described)))?.pop())
    }

    fn kept_versions(&mut self, kind: &'static str, kept: &Stored<Kept>, limit: usize) -> Result<Vec<Resource>> {
        let later = Space::Versions.group(kept.scope, kept.id).last(self.view, limit)?;
        let entries = later.into_iter().map(|(_, entry)| entry).chain([kept.id]).take(limit);
        let (patient, caller) = (self.name(kept.scope)?, &self.access.caller);
        // A Patient lists identifiers that a bound credential may not know.
        let is_unbound = caller.patient.is_none() && caller.namespace.is_none();
        let mut versions = Vec::new();
        for stored in Kept::at_each(self.view, entries)? {
            let Kept { source, body, version, .. } = &stored.record;
            let may_see = self.sees_unchecked() && (kind != "Patient" || is_unbound || *source == caller.source);
            let exporter = Exporter { store: self.store, patient: &patient };
            let mut resource = self.resource(kind, &stored, *version, may_see.then(|| exporter.kept(body.clone())))?;
            if crate::providers::is_recalled_since(self.view, source, stored.entry, resource.updated)? {
                resource.body = None;
            }
            versions.push(resource);
        }
        Ok(versions)
    }
}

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
            earlier = earlier.or(scope_of(self.work.txn, &caller.qualify(identifier))?);
        }
        let created = !earlier
            .map(|scope| self.work.profile(scope))
            .transpose()?
            .is_some_and(|profile| profile.record.patient.established);
        if !created && id.is_none() {
            self.access.scopes.require("Patient", 'u')?;
        }
        let findings = match self.work.enrol(&mut Import::new((*caller).clone()), &described)? {
            Imported::Skipped(skipped) => skipped.findings,
            Imported::Decided { decision, .. } => return Err(self.unadmitted(decision, Sent::Patient(described))),
        };
        let scope = scope_of(self.work.txn, &caller.qualify(&described.identifier))?.ok_or(NO_SUCH)?;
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

    pub fn store_report(&mut self, body: Object, old: Option<&Resource>, files: &[Option<Prepared>]) -> Outcome<Done> {
        if !self.vouches(&body, old) {
            return Err(unvouched().into());
        }
        let (patient, caller) = (self.subject(&body)?, self.access.caller.clone());
        require_patient(&caller, &patient)?;
        let scope = self.work.scope_for(&caller.qualify(&patient), &caller, true)?;
        self.work.profile(scope)?;
        if old.is_some_and(|old| old.scope != scope) {
            return Err(Error::invalid("a report's patient never changes; create another").into());
        }
        let (mut kept, mut findings) = (self.kept(&body, None), Vec::new());
        for file in files {
            let filed = file.as_ref().map(|file| self.file(&patient, &body, file)).transpose()?;
            kept.files.push(filed.as_ref().map(|(id, ..)| *id));
            findings.extend(filed.into_iter().flat_map(|(.., findings)| findings));
        }
        let same = kept.content_tag(&mut self.work.index(scope))?;
        let earlier = match old {
            Some(old) => Kept::get(self.work.txn, old.number)?,
            None => Kept::within(self.work.txn, Span::of(same))?.pop(),
        };
        let created = earlier.is_none();
        let id = self.keep(scope, kept, earlier)?;
        findings.extend(self.store_contained(&body, id, old.is_some())?);
        Ok(Done { resource: self.shelf().latest("DiagnosticReport", &id.to_string())?, created, findings })
    }

    /// The person that a Patient describes, under the name that the store has or will have for them.
    fn described(&mut self, body: &Object, id: Option<&str>) -> Outcome<Patient> {
        let own = match id {
            Some(id) => id.to_owned(),
            None => random_secret()?.chars().filter(char::is_ascii_alphanumeric).take(24).collect(),
        };
        let json = unstamped(body.clone(), Some(self.store())).with("id", &own).to_string();
        let mut described = match Directory::default().learn(&json, &Setting::default()).1 {
            Item::Patient(described) => described,
            Item::Error(why) => return Err(Cause::Malformed(why)),
            _ => return Err(NO_SUCH.into()),
        };
        let is_assigned = |identifier: &String| !identifier.starts_with(&format!("Patient/{own}|"));
        if let Some(id) = id {
            let name = patient_named(self.work.txn, &self.access.caller, id)?;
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
        let filed = self.work.file(&caller, &caller.qualify(patient), file, options)?;
        self.filed.extend((!filed.repeated).then_some(filed.document));
        Ok((filed.document, !filed.repeated, filed.findings))
    }

    /// The store's own export vouches for nothing, unless it comes back as an update.
    fn vouches(&self, body: &Object, old: Option<&Resource>) -> bool {
        let labels = labels(body);
        let is_echo = old.is_none() && labels.exported_by.as_deref() == Some(self.store());
        self.access.caller.has_authority() && !labels.by_model && !is_echo
    }

    fn kept(&self, body: &Object, describes: Option<EntryId>) -> Kept {
        let body = unstamped(body.clone(), Some(self.store()));
        let body = with_attachments(body, &mut |attachment| attachment.without("data"));
        let (kind, source) = (body.get("resourceType").unwrap_or_default(), self.access.caller.source.clone());
        Kept { kind, describes, version: 0, source, body, files: Vec::new() }
    }

    /// Stores it as the version after `old`, or after its own `version`, unless nothing has changed.
    fn keep(&mut self, scope: Scope, kept: Kept, old: Option<Stored<Kept>>) -> Result<EntryId> {
        let event = self.work.event("keep", &self.access.caller);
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
        self.work.txn.lock(&[first_look.scope])?;
        Ok(Some(self.shelf().latest(kind, id)?))
    }
}

/// Passes each attachment of a DocumentReference or a DiagnosticReport through `change`.
pub(super) fn with_attachments(body: Object, change: &mut impl FnMut(Object) -> Object) -> Object {
    if let Some(contents) = body.get::<Vec<Object>>("content") {
        let changed = contents.into_iter().map(|content| {
            let attachment = change(content.get("attachment").unwrap_or_default());
            content.with("attachment", attachment)
        });
        return body.list("content", changed);
    }
    match body.get::<Vec<Object>>("presentedForm") {
        Some(forms) => body.list("presentedForm", forms.into_iter().map(change)),
        None => body,
    }
}

fn unvouched() -> Error {
    Error::forbidden("nothing can check this resource, so it is taken only as an authoritative source's own word")
}

fn media_type(format: Format, bytes: &[u8]) -> &'static str {
    match format {
        Format::Pdf => "application/pdf",
        Format::Text => "text/plain",
        Format::Image if bytes.starts_with(b"\x89PNG") => "image/png",
        Format::Image => "image/jpeg",
    }
}
