//! The elements of each clinical resource that are used or known to be harmless. Any other holds its writes.
//!
//! The lists are R4's, with those of DSTU2, STU3 and R5 that mean the same or nothing for a fact. An `extension` is
//! harmless by definition; what changes a meaning must be a `modifierExtension`.

use std::fmt;
use std::sync::LazyLock;

use foldhash::HashSet;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::model::{Meta, Resource};
use super::nested::{Key, SHOWN_MAX, says_something};
use crate::JsonError;

const OF_ALL: &str = "resourceType id meta language text contained extension modifierExtension identifier status category \
    subject patient encounter context note notes comment comments basedOn partOf fhir_comments";

/// Each type with the elements that are used, and those that are harmless.
const ELEMENTS: [(&str, &str, &str); 7] = [
    (
        "Observation",
        "code focus effectiveDateTime effectivePeriod effectiveInstant valueQuantity valueCodeableConcept valueString \
         valueBoolean valueInteger valueRange valueRatio valueSampledData valueTime valueDateTime valuePeriod \
         dataAbsentReason interpretation specimen referenceRange hasMember derivedFrom component",
        "effectiveTiming issued performer bodySite bodyStructure method device related triggeredBy \
         instantiatesCanonical instantiatesReference",
    ),
    (
        "MedicationRequest",
        "intent doNotPerform medicationCodeableConcept medicationReference authoredOn dosageInstruction",
        "statusReason priority reportedBoolean reportedReference supportingInformation requester performer \
         performerType recorder reasonCode reasonReference instantiatesCanonical instantiatesUri groupIdentifier \
         courseOfTherapyType insurance dispenseRequest substitution priorPrescription detectedIssue eventHistory \
         definition",
    ),
    (
        "MedicationStatement",
        "medicationCodeableConcept medicationReference effectiveDateTime effectivePeriod dosage taken wasNotTaken",
        "statusReason dateAsserted informationSource derivedFrom reasonCode reasonReference reasonNotTaken \
         reasonForUseCodeableConcept reasonForUseReference supportingInformation",
    ),
    (
        "Condition",
        "clinicalStatus verificationStatus code onsetDateTime onsetPeriod abatementDateTime abatementAge \
         abatementPeriod abatementRange abatementString abatementBoolean abatementQuantity",
        "severity bodySite onsetAge onsetRange onsetString onsetQuantity recordedDate recorder asserter stage evidence \
         assertedDate dateRecorded participant",
    ),
    (
        "Procedure",
        "code performedDateTime performedPeriod occurrenceDateTime notDone notPerformed",
        "instantiatesCanonical instantiatesUri statusReason performedString performedAge performedRange recorder \
         asserter performer location reasonCode reasonReference bodySite outcome report complication \
         complicationDetail followUp focalDevice usedReference usedCode definition notDoneReason reasonNotPerformed \
         reasonCodeableConcept request used recorded reason",
    ),
    (
        "Immunization",
        "vaccineCode occurrenceDateTime isSubpotent notGiven wasNotGiven",
        "statusReason occurrenceString recorded primarySource reportOrigin location manufacturer lotNumber \
         expirationDate site route doseQuantity performer reasonCode reasonReference subpotentReason education \
         programEligibility fundingSource reaction protocolApplied date practitioner explanation vaccinationProtocol \
         reported requester reason informationSource",
    ),
    (
        "AllergyIntolerance",
        "clinicalStatus verificationStatus code reaction",
        "type criticality onsetDateTime onsetAge onsetPeriod onsetRange onsetString recordedDate recorder asserter \
         lastOccurrence assertedDate participant",
    ),
];

/// Security labels of HL7's v3-ActReason that say why data may be used, and nothing about its truth.
const PURPOSES: &str = "TREAT ETREAT BTG ERTREAT COC CLINTRL POPHLTH TREATDS HPAYMT COVERAGE CLMATTCH HOPERAT HQUALIMP \
    HCOMPL HLEGAL HSYSADMIN RECORDMGT HMARKT HRESCH CLINTRCH PATRQT FAMRQT PWATRNY SUPNWK PUBHLTH DISASTER THREAT";
const TEST_LABELS: [&str; 3] = ["HTEST", "TRAIN", "SYSDEV"];
const DOUBT_LABELS: [&str; 2] = ["UNRELIABLE", "UNCERTREL"];

/// Parses a resource in one pass, and notes on it the elements that its type does not have.
pub(super) fn parse(json: &str, kind: &str) -> Result<Resource, JsonError> {
    static KNOWN: LazyLock<Vec<HashSet<&str>>> = LazyLock::new(|| {
        let names =
            |(_, used, harmless)| [OF_ALL, used, harmless].into_iter().flat_map(str::split_whitespace).collect();
        ELEMENTS.into_iter().map(names).collect()
    });
    let Some(at) = ELEMENTS.iter().position(|(name, ..)| *name == kind) else { return super::parse(json) };
    let mut reader = serde_json::Deserializer::from_str(json);
    let resource =
        reader.deserialize_map(ResourceVisitor(&KNOWN[at])).and_then(|resource| reader.end().map(|()| resource));
    Ok(resource?)
}

/// The reasons to hold a resource's writes: unknown elements, modifier extensions and doubtful labels.
pub(super) fn unclear(resource: &Resource, json: &str) -> Vec<String> {
    let mut unclear: Vec<String> = (resource.unknown.iter())
        .map(|name| format!("its element `{name:.40}` is not understood, and may change its meaning"))
        .collect();
    unclear.extend(super::nested::unclear(json, "its"));
    if has_inner_modifier(json) {
        unclear.push("a part of it has a modifier extension, which may reverse its meaning".into());
    }
    let is_in = |list: &str, code: &str| list.split_whitespace().any(|known| known == code);
    let doubtful = resource.meta.security.iter().filter_map(|label| {
        let code = label.code.as_deref().filter(|code| !TEST_LABELS.contains(code))?;
        let is_reason = label.system.as_deref().is_some_and(|system| system.ends_with("ActReason"));
        (DOUBT_LABELS.contains(&code) || (is_reason && !is_in(PURPOSES, code))).then_some(code)
    });
    unclear.extend(
        doubtful.take(1).map(|code| format!("its security label {code:.40} may mean that it is not to be relied on")),
    );
    if resource.intent.as_deref().is_some_and(|intent| !is_in(INTENTS, intent)) {
        unclear.push("its intent is not one of FHIR R4's".into());
    }
    if resource.taken.as_deref().is_some_and(|taken| !matches!(taken, "y" | "n" | "na")) {
        unclear.push("it does not say that the drug is taken".into());
    }
    let is_denied = resource.not_done || resource.taken.as_deref() == Some("n");
    if resource.not_done_reason.is_some() && !is_denied {
        unclear.push("it gives a reason for not being taken or done".into());
    }
    if resource.resource_type == "Procedure" && resource.status.as_deref() == Some("unknown") {
        unclear.push("its status does not say that it was done".into());
    }
    if resource.is_subpotent {
        unclear.push("the dose was subpotent, so it may not count as given".into());
    }
    unclear
}

const INTENTS: &str = "plan order original-order reflex-order filler-order instance-order";

impl Meta {
    pub fn is_test_data(&self) -> bool {
        self.security
            .iter()
            .chain(&self.tag)
            .any(|label| label.code.as_deref().is_some_and(|it| TEST_LABELS.contains(&it)))
    }
}

/// Whether any nested element has a modifier extension. Components are skipped, since each is checked separately.
pub(super) fn has_inner_modifier(json: &str) -> bool {
    static NAME: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("\"modifierExtension\""));
    fn has_one(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_one),
            Value::Object(members) => members.iter().any(|(name, value)| match name.as_str() {
                "modifierExtension" => value.as_array().map_or(!value.is_null(), |list| !list.is_empty()),
                "component" => false,
                _ => has_one(value),
            }),
            _ => false,
        }
    }
    NAME.find(json.as_bytes()).is_some() && serde_json::from_str(json).map_or(true, |value| has_one(&value))
}

struct ResourceVisitor<'a>(&'a HashSet<&'static str>);

impl<'de> Visitor<'de> for ResourceVisitor<'_> {
    type Value = Resource;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Resource, A::Error> {
        let mut watched = KnownMembers { members, known: self.0, unknown: Vec::new() };
        let resource = Resource::deserialize(MapAccessDeserializer::new(&mut watched))?;
        Ok(Resource { unknown: watched.unknown, ..resource })
    }
}

/// Passes an object's known members on, and keeps the names of the rest.
struct KnownMembers<'a, A> {
    members: A,
    known: &'a HashSet<&'static str>,
    unknown: Vec<String>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for KnownMembers<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        while let Some(Key(name)) = self.members.next_key()? {
            if self.known.contains(&*name) {
                return seed.deserialize(StrDeserializer::new(&name)).map(Some);
            }
            let value: &serde_json::value::RawValue = self.members.next_value()?;
            if says_something(&name, value) && self.unknown.len() < SHOWN_MAX {
                self.unknown.push(name.into_owned());
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.members.next_value_seed(seed)
    }
}
