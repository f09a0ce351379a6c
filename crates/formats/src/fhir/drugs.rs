//! Every name, code and ingredient that a resource gives for a drug or an allergen, read and written.

use chartgate_core::{Allergy, Coding, Content, Part};
use chartgate_drugs::{Formulary, code_words};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Object;
use super::model::{Concept, Identifier, Reference, Resource, text};
use crate::item::filled;

/// How deeply Medications may nest. Real ones go no deeper than a mixture of mixtures, and a resource may refer to
/// itself.
const DEPTH_MAX: usize = 4;
const PARTS_MAX: usize = 128;
/// The id of the Medication that an export puts inside an order.
const CONTAINED_ID: &str = "chartgate-drug";

/// A Medication resource, or a Substance.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Medication {
    code: Concept,
    identifier: Vec<Identifier>,
    ingredient: Vec<Ingredient>,
    /// Where DSTU2 has the ingredients.
    product: Option<Box<Medication>>,
    #[serde(rename = "modifierExtension")]
    modifiers: Vec<serde::de::IgnoredAny>,
}

/// R5's concept or reference, or DSTU2's plain reference.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ConceptOrReference {
    concept: Concept,
    reference: Value,
    display: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ingredient {
    #[serde(alias = "substanceCodeableConcept")]
    item_codeable_concept: Concept,
    #[serde(alias = "substanceReference")]
    item_reference: Reference,
    item: ConceptOrReference,
    is_active: Option<bool>,
}

/// What an order takes from its concept or its Medication.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Drug {
    /// Nothing for a mixture that has only its ingredients.
    pub name: Option<String>,
    pub codings: Vec<Coding>,
    pub parts: Vec<Part>,
    /// What was not understood in its Medication. It holds the order.
    pub unclear: Vec<String>,
    /// The references of the parts that are other Medications, by their place among the parts.
    links: Vec<(usize, String)>,
}

impl Drug {
    pub fn of_concept(concept: &Concept) -> Self {
        // Some systems have the drug's name for a code.
        let in_code = || concept.coding.iter().find_map(|coding| name_in(&coding.system, &coding.code));
        let name = words(concept).or_else(in_code).or_else(|| concept.key());
        Self { codings: codings(concept, name.as_deref()), name, ..Self::default() }
    }

    pub fn of_medication(medication: &Medication) -> Self {
        let mut drug = Self::of_concept(&medication.code);
        if words(&medication.code).is_none()
            && let Some(name) = medication.identifier.iter().find_map(|it| name_in(&it.system, &it.value))
        {
            (drug.codings, drug.name) = (codings(&medication.code, Some(&name)), Some(name));
        }
        for ingredient in medication.ingredient.iter().chain(medication.product.iter().flat_map(|it| &it.ingredient)) {
            let Ingredient { item_codeable_concept: concept, item_reference: reference, item, is_active } = ingredient;
            let mut part = Self::of_concept(concept).into_part();
            part.codings.extend(Self::of_concept(&item.concept).into_part().codings);
            part.codings.extend(text(&reference.display).or_else(|| text(&item.display)).map(named));
            let inner = item.reference.as_str().or(item.reference["reference"].as_str()).and_then(filled);
            drug.links.extend(text(&reference.reference).or(inner).map(|target| (drug.parts.len(), target)));
            drug.parts.push(Part { inactive: *is_active == Some(false), ..part });
        }
        // Add an unknown part, so that an order with a modifier extension counts as unchecked.
        drug.parts.extend(medication.modifiers.first().map(|_| Part::default()));
        drug
    }

    /// Fills in the ingredients that are other Medications. One that is not found stays as a part that is not known.
    pub fn linked(self, find: &impl Fn(&str) -> Option<Self>) -> Self {
        self.link(find, 0)
    }

    fn link(mut self, find: &impl Fn(&str) -> Option<Self>, depth: usize) -> Self {
        for (at, target) in std::mem::take(&mut self.links) {
            let has_room = depth < DEPTH_MAX && self.parts.len() < PARTS_MAX >> (2 * depth);
            let Some(mut inner) = has_room.then(|| find(&target)).flatten() else { continue };
            inner = inner.link(find, depth + 1);
            self.unclear.append(&mut inner.unclear);
            let inactive = self.parts[at].inactive;
            self.parts.extend(inner.parts.drain(..).map(|part| Part { inactive: inactive || part.inactive, ..part }));
            self.parts[at].codings.splice(..0, inner.into_part().codings);
        }
        if self.name.is_none() {
            let active = self.parts.iter().filter(|part| !part.inactive);
            let names: Vec<_> = active.map(|part| part.codings.first().and_then(label)).collect();
            let shown = names.iter().map(|name| name.as_deref().unwrap_or("an unnamed ingredient"));
            self.name = filled(&shown.collect::<Vec<_>>().join(" / ")).filter(|_| names.iter().any(Option::is_some));
        }
        self
    }

    fn into_part(self) -> Part {
        let name = self.name.filter(|name| self.codings.iter().all(|coding| label(coding).as_ref() != Some(name)));
        let name = name.map(|name| Coding::in_name(&name).unwrap_or_else(|| named(name)));
        Part { codings: name.into_iter().chain(self.codings).collect(), inactive: false }
    }
}

pub(super) fn allergy(resource: &Resource) -> Option<Allergy> {
    let reacted_to: Vec<_> =
        resource.reaction.iter().map(|it| &it.substance).filter(|it| it.name().is_some()).collect();
    let (concept, others) = match resource.code.name() {
        Some(_) => (&resource.code, &reacted_to[..]),
        None => reacted_to.split_first().map(|(first, rest)| (*first, rest))?,
    };
    let is_denial = |text: &str| Formulary::built_in().read_allergy(text, &[], &[]).is_denial();
    let denial = codings(concept, None).iter().filter_map(code_words).find(|words| is_denial(words));
    // A code that denies allergies never takes the place of words that do not.
    let denial = denial.filter(|_| words(concept).is_none_or(|words| is_denial(&words)));
    let substance = denial.map(str::to_owned).or_else(|| concept.name())?;
    let signs = resource.reaction.iter().flat_map(|reaction| &reaction.manifestation).filter_map(|sign| sign.name());
    let mut parts: Vec<_> = others.iter().map(|other| Drug::of_concept(other).into_part()).collect();
    parts.dedup();
    Some(Allergy {
        codings: codings(concept, Some(&substance)),
        parts,
        substance,
        reaction: filled(&signs.collect::<Vec<_>>().join("; ")),
        quote: None,
    })
}

/// A concept's codings, without what only repeats its `name`.
pub(super) fn codings(concept: &Concept, name: Option<&str>) -> Vec<Coding> {
    let all = concept.coding.iter().map(|coding| Coding {
        system: text(&coding.system),
        code: text(&coding.code),
        display: text(&coding.display).filter(|display| Some(display.as_str()) != name),
    });
    all.filter(|coding| label(coding).is_some_and(|label| Some(label.as_str()) != name)).collect()
}

/// A fact's name as a concept, with its codings.
pub(super) fn coded_name(content: &Content) -> Value {
    let mut concept = super::object::concept(content.name());
    if !content.codings().is_empty() {
        concept["coding"] = json!(content.codings());
    }
    concept
}

/// Sets an order's drug: as a concept, or as a contained Medication if it has parts.
pub(super) fn with_drug(resource: Object, content: &Content) -> Object {
    if content.parts().is_empty() {
        return resource.without("medicationReference").with("medicationCodeableConcept", coded_name(content));
    }
    let ingredients = content.parts().iter().map(|part| {
        let item =
            if part.codings.is_empty() { json!({ "text": "unknown" }) } else { json!({ "coding": part.codings }) };
        Object::default().with("itemCodeableConcept", item).with("isActive", part.inactive.then_some(false))
    });
    let drug = Object::resource("Medication", CONTAINED_ID).with("code", coded_name(content));
    let contained = resource.get::<Vec<Object>>("contained").unwrap_or_default();
    resource
        .list("contained", contained.into_iter().chain([drug.list("ingredient", ingredients)]))
        .with("medicationReference", json!({ "reference": format!("#{CONTAINED_ID}") }))
}

/// An allergy's reactions. FHIR requires a manifestation, so a reaction with only a substance marks it as absent.
pub(super) fn reactions(allergy: &Allergy) -> Vec<Value> {
    let absent = json!({ "url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown" });
    let signs = allergy.reaction.iter().map(|sign| json!({ "manifestation": [super::object::concept(sign)] }));
    let parts = allergy.parts.iter().filter(|part| !part.codings.is_empty());
    let substances = parts
        .map(|part| json!({ "substance": { "coding": part.codings }, "manifestation": [{ "extension": [absent] }] }));
    signs.chain(substances).collect()
}

fn words(concept: &Concept) -> Option<String> {
    concept.words().next()
}

/// A code or an identifier that is a name: its system says so, or it is a known drug spelt out.
fn name_in(system: &Option<String>, value: &Option<String>) -> Option<String> {
    /// Shorter codes, such as `ASA` or `TMP`, may mean anything in a local list.
    const LETTERS_MIN: usize = 6;
    let value = text(value)?;
    let is_spelt_out = value.split(|c: char| !c.is_alphabetic()).any(|word| word.len() >= LETTERS_MIN);
    let is_name = system.as_ref().is_some_and(|system| system.to_ascii_lowercase().ends_with("name"));
    (is_name || (is_spelt_out && Formulary::built_in().resolve(&value).complete)).then_some(value)
}

fn named(display: String) -> Coding {
    Coding { display: Some(display), ..Coding::default() }
}

/// Its display, or else its code with its system.
fn label(coding: &Coding) -> Option<String> {
    coding.display.clone().or_else(|| {
        let code = coding.code.as_ref()?;
        Some(coding.system.as_ref().map_or_else(|| code.clone(), |system| format!("{system}|{code}")))
    })
}
