//! Reading resources and their versions. The gateway decides what the caller may see of them.

use chartgate_core::{Document, DocumentId, FactId};
use chartgate_formats::fhir::{Exporter, Object, identifier_of, patient_id};
use chartgate_gateway::Result;
use chartgate_gateway::views::{Described, FactGroup, PatientKey, RecordReader, Verbatim, VerbatimKind, Version};

use super::attachments::with_data;
use super::model::{Answer, Interaction, Resource};
use super::refusal::{Cause, NOT_FOUND, optional};

pub(super) struct ResourceReader<'a> {
    pub record: RecordReader<'a>,
    /// The store's id, which tags every resource.
    pub store: &'a str,
}

impl ResourceReader<'_> {
    pub fn answer(&mut self, interaction: &Interaction) -> Result<Answer, Cause> {
        self.record.require_reading()?;
        Ok(match interaction {
            Interaction::Read { of, id, version: None } => {
                let latest = Some(self.latest(of.name, id)?).filter(|resource| resource.body.is_some());
                Answer::Read(with_data(&mut self.record, latest.ok_or(NOT_FOUND)?)?)
            }
            Interaction::Read { of, id, version: Some(wanted) } => {
                let found = self.history(of.name, id)?.into_iter().find(|found| found.version == *wanted);
                Answer::Read(found.ok_or(NOT_FOUND)?)
            }
            Interaction::History { of, id } => Answer::History(self.history(of.name, id)?),
            Interaction::Search(search) => Answer::Page(self.search(search)?),
            Interaction::Create { .. } | Interaction::Update { .. } => {
                return Err(Cause::NotAllowed("a write needs a transaction".into()));
            }
        })
    }

    /// The latest version, whose body is there only if the caller may read it.
    pub fn latest(&mut self, kind: &'static str, id: &str) -> Result<Resource> {
        self.versions(kind, id, 1)?.pop().ok_or(NOT_FOUND)
    }

    /// The patient who has this FHIR id.
    pub fn find_patient(&mut self, id: &str) -> Result<Option<PatientKey>> {
        let identifier = self.record.identifier_for(id)?;
        self.record.find_patient(&identifier)
    }

    /// The FHIR id that the caller knows a patient by.
    pub fn patient_id(&mut self, patient: PatientKey) -> Result<String> {
        Ok(patient_id(&self.record.patient_name(patient)?))
    }

    /// The latest version of the clinical resource that shows a fact.
    pub fn showing(&mut self, fact: FactId) -> Result<Resource> {
        let patient = &self.patient_name_at(fact)?;
        let latest = self.record.fact_group(fact, Exporter { store: self.store, patient }, 1)?.pop();
        latest.map(clinical).ok_or(NOT_FOUND)
    }

    /// The Provenance of one of the facts that `target` shows.
    pub fn provenance(&mut self, fact: FactId, target: &Resource) -> Result<Resource> {
        let exporter = Exporter { store: self.store, patient: &self.record.patient_name(target.patient)? };
        let mut version = self.record.fact(fact)?;
        version.content.take_if(|_| target.body.is_none());
        let resource = Resource::new("Provenance", version, |fact| exporter.provenance(&fact, &target.reference()));
        Ok(Resource { facts: vec![fact], ..resource }.stamped())
    }

    /// Up to `limit` versions of a Patient, under one of their FHIR ids.
    pub fn patient(&mut self, patient: PatientKey, id: &str, limit: usize) -> Result<Vec<Resource>> {
        let (described, name) = (self.record.patient(patient, limit)?, self.record.patient_name(patient)?);
        let exporter = Exporter { store: self.store, patient: id };
        let built = Resource::new("Patient", described.item, |details| exporter.patient(&details));
        let mut versions = described_versions(&built, described.descriptions, Exporter { patient: &name, ..exporter });
        if let Some((latest, built)) = versions.first_mut().zip(built.body) {
            latest.body = latest.body.take().map(|body| with_identity(body, &built, id));
        }
        let named = |resource| Resource { id: id.to_owned(), number: patient.number(), ..resource }.stamped();
        Ok(versions.into_iter().map(named).collect())
    }

    /// Up to `limit` versions, newest first.
    fn versions(&mut self, kind: &'static str, id: &str, limit: usize) -> Result<Vec<Resource>> {
        let number = match kind {
            "Patient" => {
                let patient = self.find_patient(id)?.ok_or(NOT_FOUND)?;
                return self.patient(patient, id, limit);
            }
            "DocumentReference" => id.parse::<DocumentId>().map_err(|_| NOT_FOUND)?.0,
            _ => id.parse::<u64>().ok().filter(|number| number.to_string() == id).ok_or(NOT_FOUND)?,
        };
        let exporter = Exporter { store: self.store, patient: &self.patient_name_at(number)? };
        if kind == "DocumentReference" {
            return Ok(document(self.record.document(DocumentId(number), limit)?, exporter));
        } else if kind == "Provenance" {
            let target = self.showing(number)?;
            return Ok(vec![self.provenance(number, &target)?]);
        } else if let Some(stored_as) = verbatim_kind(kind)
            && let Some(versions) = optional(self.record.verbatim(stored_as, number, limit))?
        {
            return Ok(versions.into_iter().map(|version| verbatim(kind, version, exporter).stamped()).collect());
        }
        let versions = Vec::from_iter(self.record.fact_group(number, exporter, limit)?.into_iter().map(clinical));
        let is_it = versions.first().is_some_and(|latest| (latest.kind, latest.number) == (kind, number));
        is_it.then_some(versions).ok_or(NOT_FOUND)
    }

    fn history(&mut self, kind: &'static str, id: &str) -> Result<Vec<Resource>> {
        let mut versions = self.versions(kind, id, if self.record.sees_unchecked() { usize::MAX } else { 1 })?;
        versions.retain(|version| version.body.is_some());
        Some(versions).filter(|versions| !versions.is_empty()).ok_or(NOT_FOUND)
    }

    /// The name of the patient whom a ledger entry is about.
    fn patient_name_at(&mut self, entry: u64) -> Result<String> {
        let patient = self.record.patient_of(entry)?.ok_or(NOT_FOUND)?;
        self.record.patient_name(patient)
    }
}

/// How a resource of this type is stored, if it can stand alone without giving a fact.
pub(super) fn verbatim_kind(kind: &str) -> Option<VerbatimKind> {
    match kind {
        "DiagnosticReport" => Some(VerbatimKind::Report),
        "Observation" => Some(VerbatimKind::Panel),
        _ => None,
    }
}

pub(super) fn clinical(group: FactGroup) -> Resource {
    Resource { facts: group.facts, ..Resource::new(group.type_name, group.version, |body| body) }.stamped()
}

/// It is not stamped yet.
pub(super) fn verbatim(kind: &'static str, version: Version<Verbatim>, exporter: Exporter<'_>) -> Resource {
    let files = version.content.as_ref().map(|content| content.files.clone()).unwrap_or_default();
    Resource { files, ..Resource::new(kind, version, |content| exporter.kept(content.body)) }
}

/// The versions of a DocumentReference, newest first.
pub(super) fn document(described: Described<Document>, exporter: Exporter<'_>) -> Vec<Resource> {
    let id = DocumentId(described.item.id);
    let is_recalled = described.item.content.as_ref().is_some_and(|document| document.recalled);
    let body = |document: Document| exporter.document(id).with("date", document.filed_at);
    let built = Resource::new("DocumentReference", described.item, body);
    let mut versions = described_versions(&built, described.descriptions, exporter);
    if let Some(latest) = versions.first_mut().filter(|_| is_recalled) {
        latest.body = latest.body.take().map(|body| body.with("status", "entered-in-error"));
    }
    let named = |resource| Resource { id: id.to_string(), number: id.0, files: vec![Some(id)], ..resource }.stamped();
    versions.into_iter().map(named).collect()
}

/// The versions of a source's description. `built`, the record's own, stands in if there is none to show.
fn described_versions(built: &Resource, descriptions: Vec<Version<Verbatim>>, exporter: Exporter<'_>) -> Vec<Resource> {
    let mut versions = Vec::from_iter(descriptions.into_iter().map(|version| verbatim(built.kind, version, exporter)));
    match versions.first_mut() {
        Some(latest) => latest.body = latest.body.take().or_else(|| built.body.clone()),
        None => versions.push(built.clone()),
    }
    versions
}

/// A source's Patient, with the identifiers and the birth date that the store has come to know since.
fn with_identity(sent: Object, built: &Object, id: &str) -> Object {
    let name = |identifier: &Object| {
        let [system, value] = ["system", "value"].map(|key| identifier.get::<String>(key).unwrap_or_default());
        (identifier_of(&system, &value), value)
    };
    let mut identifiers = sent.get::<Vec<Object>>("identifier").unwrap_or_default();
    let known: Vec<_> = identifiers.iter().map(name).collect();
    let is_new = |identifier: &Object| {
        let (name, value) = name(identifier);
        let repeats = |(other, its): &(String, String)| *other == name || (*other == *its && *its == value);
        name.rsplit('|').next() != Some(id) && !known.iter().any(repeats)
    };
    identifiers.extend(built.get::<Vec<Object>>("identifier").into_iter().flatten().filter(is_new));
    let born = built.get::<String>("birthDate").or_else(|| sent.get("birthDate"));
    sent.with("identifier", identifiers).with("birthDate", born)
}
