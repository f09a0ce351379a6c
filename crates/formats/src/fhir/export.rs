//! Exports a fact as a resource: its source's original if that still says the same, and otherwise one built from its
//! fields.

use chartgate_core::{Claim, Content, Fact, FactView, Kind, Medication, Status, When, Write};
use chartgate_terms::{Flag, Number, Unit};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::drugs::{coded_name, reactions, with_drug};
use super::object::concept;
use super::patient::fhir_identifier;
use super::stamps::{FROM_REFERENCE, OPEN_CONFLICT, UNCHECKED, model_label};
use super::{CLINICAL_TYPES, Directory, EXPORTED_BY, LOINC, Object, Setting, TERMINOLOGY, UCUM, WRITTEN};
use super::{patient_id, resource_type};
use crate::Notes;

/// The only category that is ever given to a resource here.
pub(super) const LABORATORY: &str = "laboratory";

/// Makes the resources of one patient. A resource's id is its fact's number.
#[derive(Clone, Copy)]
pub struct Exporter<'a> {
    /// The store's id. Every resource is tagged with it, so that a re-import is not counted as new evidence.
    pub store: &'a str,
    /// The patient's identifier.
    pub patient: &'a str,
}

/// The type of the resource that shows a fact.
pub fn type_of(fact: &Fact) -> &'static str {
    let candidates: &[&str] = match fact.write().kind() {
        Kind::Lab => &["Observation"],
        Kind::Medication => &["MedicationStatement", "MedicationRequest"],
        Kind::Diagnosis => &["Condition"],
        Kind::Treatment => &["Procedure", "Immunization"],
        Kind::Allergy => &["AllergyIntolerance"],
    };
    let original = original(fact).and_then(|json| resource_type(json).ok()?);
    candidates.iter().find(|kind| original.as_deref() == Some(kind)).unwrap_or(&candidates[0])
}

impl Exporter<'_> {
    /// One fact alone. A component of an Observation becomes an Observation of its own.
    pub fn fact(&self, view: &FactView) -> Object {
        self.original(&[view]).unwrap_or_else(|| self.built(view))
    }

    /// The source's original resource, if it says exactly these facts. Its id becomes the first fact's number.
    pub fn original(&self, views: &[&FactView]) -> Option<Object> {
        let fact = &views.first()?.fact;
        let mut resource: Object = serde_json::from_str(original(fact)?).ok()?;
        resource.get("resourceType").filter(|kind| CLINICAL_TYPES.contains(kind))?;
        let medication = resource.get::<Object>("medicationReference");
        if medication.is_some_and(|drug| !drug.get::<&str>("reference").is_some_and(|id| id.starts_with('#'))) {
            resource = with_drug(resource, fact.content());
        }
        // The Specimen resource is not stored, so put its type in the reference's display.
        if let Some((specimen, kind)) =
            resource.get::<Object>("specimen").zip(fact.content().lab().and_then(|it| it.specimen.as_ref()))
        {
            resource = resource.with("specimen", specimen.with("display", kind));
        }
        let resource = self.kept(super::unstamped(resource, None));
        let extensions = resource.get::<Vec<Object>>("extension").unwrap_or_default();
        let resource = resource
            .with("id", fact.id().to_string())
            .list("extension", extensions.into_iter().chain(views.iter().flat_map(|view| conflicts(view))));
        let items = Directory::new(true).read(&resource.to_string(), &Setting::default());
        let said: Vec<&Write> = items.iter().filter_map(|(_, item)| item.as_write()).collect();
        let is_said = |view: &&FactView| {
            let write = view.fact.write();
            said.iter().any(|said| {
                let keeps_panel = !view.fact.primary().is_as_printed() || said.panel == write.panel;
                says_the_same(&said.content, &view.fact) && said.status() == status(view) && keeps_panel
            })
        };
        (said.len() == views.len() && views.iter().all(is_said)).then_some(resource)
    }

    pub fn patient(&self, patient: &chartgate_core::Patient) -> Object {
        Object::resource("Patient", &patient_id(self.patient))
            .with("meta", self.meta(false))
            .list("identifier", patient.identifiers.iter().map(|identifier| fhir_identifier(identifier)))
            .list("name", patient.names.iter().map(|name| json!({ "text": name })))
            .with("gender", patient.sex)
            .with("birthDate", patient.born.first().filter(|_| patient.born.len() == 1))
    }

    /// A source's own resource, marked as this store's export and pointing at its patient.
    pub fn kept(&self, resource: Object) -> Object {
        let meta = resource.get::<Object>("meta").unwrap_or_default();
        let mut tags = meta.get::<Vec<Object>>("tag").unwrap_or_default();
        tags.retain(|tag| tag.get::<&str>("system") != Some(EXPORTED_BY));
        let resource = resource.with("meta", meta.list("tag", tags.into_iter().chain([self.tag()])));
        match resource.get::<String>("resourceType").filter(|kind| kind != "Patient") {
            Some(kind) => resource.with(subject_element(&kind), self.subject()),
            None => resource,
        }
    }

    fn built(&self, view: &FactView) -> Object {
        let (fact, kind) = (&view.fact, type_of(&view.fact));
        let (write, status) = (fact.write(), status(view));
        let mut written = ExtraFields::default();
        written.add("episode", write.episode.as_deref());
        // A page's time of day is kept beside its date.
        let moment = fact.primary().when().and_then(|when| Some(when.date.to_datetime(when.time?).to_string()));
        let is_day = write.content.when().is_some_and(|when| when.time.is_none() && when.day().is_some());
        let date = written.time("date", moment.as_deref().filter(|_| is_day).or(write.content.date()));
        let name = coded_name(&write.content);
        let resource = Object::resource(kind, &fact.id().to_string())
            .with("meta", self.meta(fact.primary().by_model))
            .with(subject_element(kind), self.subject());
        let resource = match &write.content {
            Content::Lab(claim) => {
                observation(resource, claim, fact, &mut written).with("status", status).with("effectiveDateTime", date)
            }
            Content::Medication(order) => {
                let period =
                    Object::default().with("start", date).with("end", written.time("end", order.end.as_deref()));
                written.add("duration", order.duration.as_deref());
                with_drug(medication(resource, kind, order, status, period), &write.content)
            }
            Content::Diagnosis(_) => clinical_status(resource, status, ["condition-clinical", "condition-ver-status"])
                .with("code", name)
                .with("onsetDateTime", date),
            Content::Treatment(_) => {
                let [code, time] = match kind {
                    "Immunization" => ["vaccineCode", "occurrenceDateTime"],
                    _ => ["code", "performedDateTime"],
                };
                let status = match status {
                    Status::Active => "in-progress",
                    Status::Cancelled => "not-done",
                    status => status.as_str(),
                };
                resource.with("status", status).with(code, name).with(time, date)
            }
            Content::Allergy(allergy) => {
                clinical_status(resource, status, ["allergyintolerance-clinical", "allergyintolerance-verification"])
                    .with("code", name)
                    .list("reaction", reactions(allergy))
            }
        };
        let notes = original(fact).and_then(|json| serde_json::from_str::<Notes>(json).ok()).unwrap_or_default().notes;
        resource
            .list("note", notes.iter().map(|note| concept(note)))
            .list("extension", written.0.into_iter().chain(conflicts(view)))
    }

    pub(super) fn meta(&self, by_model: bool) -> Object {
        Object::default().list("security", by_model.then(model_label)).list("tag", [self.tag()])
    }

    pub(super) fn subject(&self) -> Value {
        json!({ "reference": format!("Patient/{}", patient_id(self.patient)) })
    }

    pub(super) fn tag(&self) -> Object {
        Object::default().with("system", EXPORTED_BY).with("code", self.store)
    }
}

/// The source's original resource. A model's is never used, since only its checked fields can be trusted.
pub(super) fn original(fact: &Fact) -> Option<&str> {
    fact.write().original.as_deref().filter(|_| !fact.primary().by_model).map(RawValue::get)
}

/// A concept with one code of one of HL7's systems.
pub(super) fn coded(system: &str, code: &str) -> Value {
    json!({ "coding": [{ "system": format!("{TERMINOLOGY}{system}"), "code": code }] })
}

fn status(view: &FactView) -> Status {
    match view.fact.state() {
        chartgate_core::State::Withdrawn { .. } => Status::EnteredInError,
        _ => view.status(),
    }
}

pub(super) fn subject_element(kind: &str) -> &'static str {
    if matches!(kind, "Immunization" | "AllergyIntolerance") { "patient" } else { "subject" }
}

fn conflicts(view: &FactView) -> impl Iterator<Item = Object> {
    let unchecked = view.fact.primary().unchecked().map(|finding| extension(UNCHECKED, &finding.message));
    let open = view.conflicts.iter().map(|conflict| format!("{}: {}", conflict.code, conflict.message));
    open.map(|text| extension(OPEN_CONFLICT, &text)).chain(unchecked)
}

/// Whether a resource still says what its fact does. Format 1 took no codings, frequency or duration from it.
fn says_the_same(said: &Content, fact: &Fact) -> bool {
    match (said.uncoded(), fact.content().uncoded()) {
        (Content::Medication(said), Content::Medication(kept))
            if fact.primary().basis == chartgate_core::Basis::Source =>
        {
            kept == said || kept == Medication { frequency: None, duration: None, ..said }
        }
        (said, kept) => said == kept,
    }
}

fn extension(url: &str, value: &str) -> Object {
    Object::default().with("url", url).with("valueString", &concept(value)["text"])
}

fn observation(resource: Object, claim: &Claim, fact: &Fact, written: &mut ExtraFields) -> Object {
    let loinc = claim.loinc.as_ref().or(fact.meaning().loinc.as_ref());
    let code = Object::default()
        .list("coding", loinc.map(|code| json!({ "system": LOINC, "code": code })))
        .with("text", &concept(&fact.primary().label())["text"]);
    let as_printed = fact.primary().is_as_printed();
    written.add("as_printed", as_printed.then_some(claim.analyte.as_str()));
    written.add("panel", fact.primary().section().filter(|_| as_printed));
    let unit = claim.unit.as_deref();
    let test = chartgate_terms::identify(&claim.analyte, unit, claim.specimen.as_deref()).filter(|_| !as_printed);
    let known = unit.and_then(|unit| test.map_or_else(|| Unit::parse(unit), |test| test.read_unit(unit)));
    let quantity = |number: &str| {
        let number = RawValue::from_string(Number::parse(number)?.to_string()).ok()?;
        let quantity =
            Object::default().with("value", number).with("unit", unit.map(|unit| concept(unit)["text"].take()));
        Some(quantity.with("system", known.as_ref().map(|_| UCUM)).with("code", known.as_ref().map(Unit::ucum)))
    };
    let resource = match quantity(&claim.value) {
        Some(value) => resource.with("valueQuantity", value.with("comparator", claim.comparator)),
        None => {
            written.add("unit", unit);
            let sign = claim.comparator.map_or("", |sign| sign.as_str());
            resource.with("valueString", &concept(&format!("{sign}{}", claim.value))["text"])
        }
    };
    let mut range = Object::default();
    for (field, element, limit) in [("ref_low", "low", &claim.ref_low), ("ref_high", "high", &claim.ref_high)] {
        match limit.as_deref().and_then(quantity) {
            Some(limit) => range = range.with(element, limit),
            None => written.add(field, limit.as_deref()),
        }
    }
    let range = range.with("text", claim.ref_text.as_ref().map(|text| concept(text)["text"].take()));
    written.add("ref_text", claim.ref_text.as_deref());
    let flag = claim.flag.as_deref().and_then(Flag::parse).map(Flag::code);
    let interpretation = claim.interpretation().map(|found| {
        let mut concept = coded("v3-ObservationInterpretation", found.code());
        if flag.is_none() {
            concept["text"] = FROM_REFERENCE.into();
        }
        concept
    });
    written.add("flag", claim.flag.as_deref().filter(|printed| Some(*printed) != flag));
    written.add("specimen", claim.specimen.as_deref());
    let documents = fact.primary().document().map(|id| json!({ "reference": format!("DocumentReference/{id}") }));
    resource
        .list("category", (test.is_some() || as_printed).then(|| coded("observation-category", LABORATORY)))
        .with("code", code)
        .list("interpretation", interpretation)
        .list("referenceRange", range.filled())
        .with("specimen", claim.specimen.as_ref().map(|specimen| json!({ "display": concept(specimen)["text"] })))
        .list("derivedFrom", documents)
}

fn medication(resource: Object, kind: &str, order: &Medication, status: Status, period: Object) -> Object {
    let dosage = Object::default()
        .with("text", order.dose.as_ref().map(|dose| concept(dose)["text"].take()))
        .with("route", order.route.as_deref().map(concept));
    let timing = Object::default().with("code", order.frequency.as_deref().map(concept));
    if kind == "MedicationRequest" {
        let timing = timing.with("repeat", Object::default().with("boundsPeriod", period));
        let dosage = dosage.with("timing", timing).filled();
        return resource.with("status", status).with("intent", "order").list("dosageInstruction", dosage);
    }
    let days = order.duration.as_deref().and_then(chartgate_core::duration_seconds).map(|seconds| {
        json!({ "boundsDuration": { "value": seconds as f64 / 86_400.0, "unit": "days", "system": UCUM, "code": "d" } })
    });
    let dosage = dosage.with("timing", timing.with("repeat", days));
    let status = if status == Status::Cancelled { "not-taken" } else { status.as_str() };
    resource.with("status", status).with("effectivePeriod", period).list("dosage", dosage.filled())
}

fn clinical_status(resource: Object, status: Status, [clinical, verification]: [&str; 2]) -> Object {
    let (state, certainty) = match status {
        Status::Provisional => (Some("active"), Some("unconfirmed")),
        Status::Refuted => (Some("inactive"), Some("refuted")),
        Status::EnteredInError => (None, Some(status.as_str())),
        status => (Some(status.as_str()), None),
    };
    resource
        .with("clinicalStatus", state.map(|code| coded(clinical, code)))
        .with("verificationStatus", certainty.map(|code| coded(verification, code)))
}

/// Extensions for the fields that no FHIR element can hold unchanged.
#[derive(Default)]
struct ExtraFields(Vec<Object>);

impl ExtraFields {
    fn add(&mut self, field: &str, value: Option<&str>) {
        self.0.extend(value.map(|value| extension(&format!("{WRITTEN}{field}"), value)));
    }

    /// A date or time for a FHIR element. FHIR forbids a time without a zone, so such a time is cut to its day and kept
    /// whole in an extension.
    fn time(&mut self, field: &str, text: Option<&str>) -> Option<String> {
        let text = text?;
        let when = When::parse(text)?;
        let zone = text.get(19..).map(|rest| rest.trim_start_matches(|c: char| c == '.' || c.is_ascii_digit()));
        let is_zoned =
            zone.is_some_and(|zone| zone == "Z" || matches!(zone.as_bytes(), [b'+' | b'-', _, _, b':', _, _]));
        if when.day().is_none() || (is_zoned && matches!(text.as_bytes()[10..], [b'T', _, _, b':', _, _, b':', ..])) {
            return Some(text.to_owned());
        }
        let day = when.date.to_string();
        self.add(field, Some(text).filter(|text| *text != day));
        Some(day)
    }
}
