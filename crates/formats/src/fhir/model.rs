//! The parts of FHIR's resources that are interpreted. The rest stays in a write's `original`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{EXPORTED_BY, LOINC, WRITTEN};
use crate::item::{filled, is_loinc_system, plain_number};

/// Declares structs whose every element is optional, as FHIR's JSON names them.
macro_rules! elements {
    ($($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name { $($(#[$note])* pub $field: $type,)* }
    )*};
}

type Text = Option<String>;

elements! {
    /// What every resource has.
    Header { resource_type: String, id: Text, meta: Meta, }

    /// Any clinical resource, or a component of an Observation. One struct serves all, since an element has the same
    /// type in each.
    Resource {
        resource_type: String,
        id: Text,
        meta: Meta,
        identifier: Vec<Identifier>,
        contained: Vec<Box<RawValue>>,
        extension: Vec<Extension>,
        modifier_extension: Vec<IgnoredAny>,
        /// The names of its elements that its type does not have.
        #[serde(skip)]
        unknown: Vec<String>,
        status: Text,
        clinical_status: Concept,
        verification_status: Concept,
        code: Concept,
        subject: Option<Reference>,
        patient: Option<Reference>,
        focus: Vec<Reference>,
        encounter: Reference,

        effective_date_time: Text,
        effective_instant: Text,
        effective_period: Period,
        value_quantity: Option<Quantity>,
        value_codeable_concept: Option<Concept>,
        value_string: Text,
        value_boolean: Option<bool>,
        value_integer: Option<i64>,
        value_range: Option<Range>,
        value_ratio: Option<Ratio>,
        value_time: Text,
        value_date_time: Text,
        value_period: Option<Period>,
        value_sampled_data: Option<IgnoredAny>,
        data_absent_reason: Option<IgnoredAny>,
        interpretation: Vec<Concept>,
        reference_range: Vec<Range>,
        component: Vec<Resource>,
        has_member: Vec<IgnoredAny>,
        derived_from: Vec<Reference>,
        /// These have other types in other resources, and are read only for what they say of a specimen.
        category: Option<Box<RawValue>>,
        body_site: Option<Box<RawValue>>,
        method: Option<Box<RawValue>>,
        note: Option<Box<RawValue>>,

        intent: Text,
        do_not_perform: bool,
        taken: Text,
        #[serde(alias = "wasNotTaken", alias = "notPerformed", alias = "notGiven", alias = "wasNotGiven")]
        not_done: bool,
        #[serde(alias = "reasonNotTaken", alias = "reasonNotPerformed")]
        not_done_reason: Option<IgnoredAny>,
        is_subpotent: bool,
        #[serde(alias = "abatementAge", alias = "abatementPeriod", alias = "abatementRange", alias = "abatementString")]
        #[serde(alias = "abatementBoolean", alias = "abatementQuantity")]
        abatement_date_time: Option<Box<RawValue>>,
        medication_codeable_concept: Concept,
        medication_reference: Option<Reference>,
        authored_on: Text,
        dosage_instruction: Vec<Dosage>,
        dosage: Vec<Dosage>,
        onset_date_time: Text,
        onset_period: Period,
        performed_date_time: Text,
        performed_period: Period,
        vaccine_code: Concept,
        occurrence_date_time: Text,
        reaction: Vec<Reaction>,

        specimen: Option<Box<RawValue>>,
        doc_status: Text,
        content: Vec<DocumentContent>,
        presented_form: Vec<Attachment>,
    }

    Patient {
        id: Text,
        meta: Meta,
        identifier: Vec<Identifier>,
        name: Vec<HumanName>,
        gender: Text,
        birth_date: Text,
        multiple_birth_integer: Option<i64>,
        modifier_extension: Vec<IgnoredAny>,
        implicit_rules: Text,
    }

    Specimen { meta: Meta, status: Text, r#type: Concept, subject: Reference, collection: Collection, }
    Collection { collected_date_time: Text, collected_period: Period, body_site: Concept, }
    Group {
        meta: Meta,
        status: Text,
        subject: Reference,
        category: Option<Box<RawValue>>,
        code: Concept,
        specimen: Option<Box<RawValue>>,
        #[serde(alias = "hasMember")]
        result: Vec<Reference>,
    }

    HumanName { r#use: Text, text: Text, family: Text, given: Vec<Text>, }
    Meta { security: Vec<Coding>, tag: Vec<Coding>, }
    Extension { url: String, value_string: Text, }
    Identifier { r#use: Text, r#type: Concept, system: Text, value: Text, assigner: Option<Box<Reference>>, }
    Reference { reference: Text, r#type: Text, identifier: Option<Identifier>, display: Text, }
    Concept { text: Text, coding: Vec<Coding>, }
    Coding { system: Text, code: Text, display: Text, }
    Quantity { value: Option<Box<RawValue>>, comparator: Text, unit: Text, system: Text, code: Text, }
    Range { low: Quantity, high: Quantity, r#type: Concept, text: Text, }
    Ratio { numerator: Quantity, denominator: Quantity, }
    Period { start: Text, end: Text, }
    Reaction { substance: Concept, manifestation: Vec<Concept>, }
    DocumentContent { attachment: Attachment, }
    Attachment { data: Text, title: Text, }
}

impl Meta {
    pub fn is_by_model(&self) -> bool {
        self.security.iter().chain(&self.tag).any(|label| label.code.as_deref() == Some("AIAST"))
    }

    pub fn exported_by(&self) -> Option<&str> {
        self.tag.iter().find(|tag| tag.system.as_deref() == Some(EXPORTED_BY))?.code.as_deref()
    }
}

impl Resource {
    /// The value of a field that an export stored in an extension.
    pub fn written(&self, field: &str) -> Option<String> {
        let extension = self.extension.iter().find(|extension| extension.url.strip_prefix(WRITTEN) == Some(field))?;
        extension.value_string.clone()
    }

    /// A time from an element, with the time of day that an export left out of it.
    pub fn time(&self, field: &str, element: Option<&String>) -> Option<String> {
        let element = filled(element?)?;
        let is_same_day = |written: &String| {
            chartgate_core::When::parse(written).is_some_and(|when| when.date.to_string() == element)
        };
        self.written(field).filter(is_same_day).or(Some(element))
    }

    pub fn effective(&self) -> Option<&String> {
        self.effective_date_time.as_ref().or(self.effective_instant.as_ref()).or(self.effective_period.start.as_ref())
    }
}

impl Concept {
    /// Its text, or else a coding's display, or else a code with its system.
    pub fn name(&self) -> Option<String> {
        let displays = self.coding.iter().map(|coding| &coding.display);
        std::iter::once(&self.text).chain(displays).find_map(text).or_else(|| self.key())
    }

    pub fn key(&self) -> Option<String> {
        self.coding.iter().find_map(|coding| {
            let code = text(&coding.code)?;
            Some(coding.system.as_ref().map(|system| format!("{system}|{code}")).unwrap_or(code))
        })
    }

    pub fn code_in(&self, is_system: impl Fn(&str) -> bool) -> Option<&str> {
        self.coding.iter().find(|coding| coding.system.as_deref().is_some_and(&is_system))?.code.as_deref()
    }

    pub fn loinc(&self) -> Option<&str> {
        self.code_in(|system| system == LOINC).or_else(|| self.code_in(is_loinc_system))
    }

    /// Its text and its displays.
    pub fn words(&self) -> impl Iterator<Item = String> {
        std::iter::once(&self.text).chain(self.coding.iter().map(|coding| &coding.display)).filter_map(text)
    }

    /// The words of an element that is one concept or annotation, or a list of them.
    pub fn words_in(element: &Option<Box<RawValue>>) -> Vec<String> {
        let Some(json) = element.as_ref().map(|json| json.get()) else { return Vec::new() };
        let listed = if json.starts_with('[') {
            serde_json::from_str(json)
        } else {
            serde_json::from_str(json).map(|one| vec![one])
        };
        listed.unwrap_or_default().iter().flat_map(Self::words).collect()
    }

    /// The code of a status, which some senders give only as text.
    pub fn status(&self) -> Option<String> {
        let own = self.code_in(|system| system.contains("hl7.org"));
        let code = own.or_else(|| self.coding.iter().find_map(|coding| coding.code.as_deref()));
        code.or(self.text.as_deref()).map(str::to_ascii_lowercase)
    }
}

impl Quantity {
    /// The value with its digits. One too large or small to write out keeps its exponent.
    pub fn number(&self) -> Option<String> {
        let raw = self.value.as_ref()?.get().trim_matches('"').trim();
        plain_number(raw).or_else(|| raw.parse::<f64>().ok().filter(|value| value.is_finite()).map(|_| raw.to_owned()))
    }

    /// The unit as it is shown, unless only its UCUM code can be understood.
    pub fn unit(&self) -> Option<String> {
        let is_known = |unit: &str| chartgate_terms::Unit::parse(unit).is_some();
        let code = text(&self.code).filter(|_| self.system.as_deref().is_none_or(|system| system == super::UCUM));
        match (text(&self.unit), code) {
            (Some(unit), Some(code)) if unit != code && !is_known(&unit) && is_known(&code) => Some(code),
            (unit, code) => unit.or(code).or_else(|| text(&self.code)),
        }
    }

    /// As in `5 mg`.
    pub fn phrase(&self) -> Option<String> {
        let number = self.number()?;
        Some(text(&self.unit).or_else(|| self.unit()).map(|unit| format!("{number} {unit}")).unwrap_or(number))
    }
}

pub(super) fn text(element: &Text) -> Text {
    element.as_deref().and_then(filled)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Dosage {
    pub sequence: Option<i64>,
    pub text: Option<String>,
    pub route: Concept,
    pub timing: Timing,
    pub as_needed_boolean: bool,
    pub as_needed_codeable_concept: Concept,
    pub dose_and_rate: Vec<Dose>,
    /// Before R4 the dose was not in `doseAndRate`.
    #[serde(alias = "quantityQuantity")]
    pub dose_quantity: Quantity,
    #[serde(alias = "quantityRange")]
    pub dose_range: Range,
    pub rate_quantity: Quantity,
    pub rate_ratio: Ratio,
    pub patient_instruction: Option<String>,
    pub additional_instruction: Option<Box<serde_json::value::RawValue>>,
    pub max_dose_per_period: Ratio,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Timing {
    pub event: Vec<Option<String>>,
    pub repeat: Repeat,
    pub code: Concept,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Repeat {
    pub bounds_period: Period,
    pub bounds_duration: Quantity,
    pub bounds_range: Range,
    pub count: Option<f64>,
    pub count_max: Option<f64>,
    pub duration: Option<f64>,
    pub duration_max: Option<f64>,
    #[serde(alias = "durationUnits")]
    pub duration_unit: Option<String>,
    pub frequency: Option<f64>,
    pub frequency_max: Option<f64>,
    pub period: Option<f64>,
    pub period_max: Option<f64>,
    #[serde(alias = "periodUnits")]
    pub period_unit: Option<String>,
    pub day_of_week: Vec<String>,
    pub time_of_day: Vec<String>,
    pub when: Vec<String>,
    pub offset: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Dose {
    pub dose_quantity: Quantity,
    pub dose_range: Range,
    pub rate_quantity: Quantity,
    pub rate_range: Range,
    pub rate_ratio: Ratio,
}
