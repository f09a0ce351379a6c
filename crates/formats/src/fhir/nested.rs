//! Finds unknown members inside a resource's elements. Any of them may change the meaning.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// A modifier extension is looked for apart from these.
const OF_ALL: &str = "id extension modifierExtension fhir_comments";

/// The names of the elements of one type, and that type's members from DSTU2 to R5.
const TYPES: [(&str, &str); 19] = [
    (
        "code valueCodeableConcept interpretation clinicalStatus verificationStatus medicationCodeableConcept \
         vaccineCode substance route asNeededCodeableConcept additionalInstruction itemCodeableConcept category \
         method bodySite type",
        "coding text",
    ),
    ("manifestation", "coding text concept reference"),
    ("coding", "system version code display userSelected"),
    (
        "valueQuantity low high numerator denominator doseQuantity rateQuantity quantityQuantity boundsDuration",
        "value comparator unit system code",
    ),
    ("valueRange doseRange rateRange quantityRange boundsRange", "low high"),
    ("referenceRange", "low high type appliesTo age text meaning normalValue"),
    ("valueRatio rateRatio maxDosePerPeriod", "numerator denominator"),
    ("effectivePeriod valuePeriod onsetPeriod performedPeriod boundsPeriod", "start end"),
    ("subject patient specimen focus medicationReference itemReference", "reference type identifier display"),
    ("identifier", "use type system value period assigner"),
    ("name", "use text family given prefix suffix period"),
    ("note", "authorReference authorString time text"),
    (
        "component",
        "code valueQuantity valueCodeableConcept valueString valueBoolean valueInteger valueRange valueRatio \
         valueSampledData valueTime valueDateTime valuePeriod valueAttachment valueReference dataAbsentReason \
         interpretation referenceRange",
    ),
    (
        "dosage dosageInstruction",
        "sequence text additionalInstruction additionalInstructions patientInstruction timing asNeededBoolean \
         asNeededCodeableConcept site siteCodeableConcept siteReference route method doseAndRate doseQuantity \
         doseRange quantityQuantity quantityRange rateQuantity rateRatio rateRange maxDosePerPeriod \
         maxDosePerAdministration maxDosePerLifetime",
    ),
    ("doseAndRate", "type doseQuantity doseRange rateQuantity rateRange rateRatio"),
    ("timing", "event repeat code"),
    (
        "repeat",
        "boundsDuration boundsRange boundsPeriod count countMax duration durationMax durationUnit durationUnits \
         frequency frequencyMax period periodMax periodUnit periodUnits dayOfWeek timeOfDay when offset",
    ),
    // An immunization's has the last three.
    ("reaction", "substance manifestation description onset severity exposureRoute note date detail reported"),
    (
        "ingredient",
        "item itemCodeableConcept itemReference substanceCodeableConcept substanceReference isActive strength amount \
         quantity strengthRatio strengthCodeableConcept strengthQuantity",
    ),
];

type Members = HashSet<&'static str>;

static MEMBERS: LazyLock<HashMap<&str, Members>> = LazyLock::new(|| {
    let of_type = |(names, members): (&'static str, &'static str)| {
        let members: Members = [OF_ALL, members].into_iter().flat_map(str::split_whitespace).collect();
        names.split_whitespace().map(move |name| (name, members.clone()))
    };
    TYPES.into_iter().flat_map(of_type).collect()
});

/// One reason to hold for each unknown member. `whose` starts each message, and is usually `its`.
pub(super) fn unclear(json: &str, whose: &str) -> Vec<String> {
    let mut unknown = Vec::new();
    let walk = MemberCheck { element: None, unknown: &mut unknown };
    if walk.deserialize(&mut serde_json::Deserializer::from_str(json)).is_err() {
        return vec![format!("{whose} elements are not laid out as FHIR's are")];
    }
    unknown
        .iter()
        .map(|name| format!("{whose} element `{name:.60}` is not understood, and may change its meaning"))
        .collect()
}

struct MemberCheck<'a> {
    /// `None` for a resource, whose own members are checked elsewhere by its type.
    element: Option<(&'static str, &'static Members)>,
    unknown: &'a mut Vec<String>,
}

impl<'de> DeserializeSeed<'de> for MemberCheck<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for MemberCheck<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an element")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(Key(name)) = members.next_key()? {
            if let Some((parent, _)) = self.element.filter(|(_, known)| !known.contains(&*name)) {
                let (value, path): (&RawValue, _) = (members.next_value()?, format!("{parent}.{name}"));
                if says_something(&name, value) && self.unknown.len() < SHOWN_MAX && !self.unknown.contains(&path) {
                    self.unknown.push(path);
                }
                continue;
            }
            let element = MEMBERS.get_key_value(&*name).map(|(name, known)| (*name, known));
            if element.is_some() || name == "contained" {
                members.next_value_seed(MemberCheck { element, unknown: self.unknown })?;
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(MemberCheck { element: self.element, unknown: self.unknown })?.is_some() {}
        Ok(())
    }

    // One name can be a plain value in one place and an element in another, as `code` is.
    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}

#[derive(Deserialize)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// How many unknown members are named.
pub(super) const SHOWN_MAX: usize = 4;

/// Whether a member has content. A name such as `_status` only holds the extensions of `status`.
pub(super) fn says_something(name: &str, value: &serde_json::value::RawValue) -> bool {
    !name.starts_with('_') && !matches!(value.get(), "null" | "[]")
}
