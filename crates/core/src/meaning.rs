//! What a write is about, in the vocabulary's terms. The write itself keeps the source's words.

use chartgate_drugs::{Denial, Formulary, denies_allergies};
use chartgate_evidence::Claim;
use chartgate_terms::{Number, Specimen, Test, Unit, by_loinc, fold, identify, word_result};
use serde::{Deserialize, Serialize};

use crate::{Content, Context, Medication, When};

const ANY_ALLERGY: &str = "*any";
const DRUG_ALLERGY: &str = "*drug";
const NO_ALLERGY: &str = "*none";
const NO_DRUG_ALLERGY: &str = "*no-drug";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meaning {
    /// Shared by the facts of one trend: one test under any name and unit, or one drug.
    pub series: String,
    /// The test's English name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loinc: Option<String>,
    /// The unit that a reviewer mapped the source's to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ingredients: Vec<String>,
    /// The ingredients and classes by which drugs and allergies meet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allergens: Vec<String>,
    /// A drop, cream or flush, to which interaction rules do not apply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
    /// A known test in a convertible unit, or a drug known in full.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub recognised: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bad_dates: bool,
    /// A result from no report that is recorded as printed. For a report's, its row says so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
}

/// A reviewer's reading of one source's test name, code or unit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mapping {
    /// A source, or the laboratory on a report's letterhead.
    pub source: String,
    pub field: MappedField,
    pub from: String,
    /// A known test's name or LOINC code, or a known unit.
    pub to: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MappedField {
    Name,
    Code,
    Unit,
}

impl Meaning {
    /// `mappings` are those of the write's source.
    pub(crate) fn of(content: &Content, context: Context<'_>, mappings: &[&Mapping]) -> Self {
        match content {
            Content::Lab(claim) => Self::of_result(claim, mappings),
            Content::Medication(order) => Self::of_order(order, context.formulary()),
            Content::Allergy(allergy) => Self::of_allergy(&allergy.substance, context.formulary()),
            Content::Diagnosis(_) | Content::Treatment(_) => Self { series: fold(content.name()), ..Self::default() },
        }
    }

    /// A result whose test or specimen is not proved. It trends only with its like under the same heading.
    pub(crate) fn as_printed(claim: &Claim, section: Option<&str>) -> Self {
        let [section, specimen] = [section, claim.specimen.as_deref()].map(|text| fold(text.unwrap_or_default()));
        let series = format!("{}|{specimen}|{section}", unknown_series(claim, claim.unit.as_deref()));
        Self { series, ..Self::default() }
    }

    /// The vocabulary's entry for a result, and the unit to read its value in.
    pub fn measure<'a>(&'a self, claim: &'a Claim) -> (Option<Test>, Option<&'a str>) {
        let test = self.test.as_ref().and_then(|_| {
            self.loinc.as_deref().and_then(by_loinc).or_else(|| Test::all().find(|test| test.key() == self.series))
        });
        (test, self.unit.as_deref().or(claim.unit.as_deref()))
    }

    /// The allergy keys that contradict this allergy or denial.
    pub(crate) fn contrary_allergens(&self) -> impl Iterator<Item = &'static str> {
        [(ANY_ALLERGY, NO_ALLERGY), (DRUG_ALLERGY, NO_DRUG_ALLERGY)]
            .into_iter()
            .flat_map(|(allergy, denial)| [(allergy, denial), (denial, allergy)])
            .filter(|(ours, _)| self.allergens.iter().any(|key| key == ours))
            .map(|(_, theirs)| theirs)
    }

    fn of_result(claim: &Claim, mappings: &[&Mapping]) -> Self {
        let mapped = |field, printed: Option<&str>| {
            let mapping = mappings.iter().find(|mapping| mapping.covers(field, printed))?;
            Some(mapping.to.as_str())
        };
        let mapped_unit = mapped(MappedField::Unit, claim.unit.as_deref());
        let unit = mapped_unit.or(claim.unit.as_deref());
        let named = |name: &str| identify(name, unit, claim.specimen.as_deref());
        let mapped_test =
            mapped(MappedField::Code, claim.loinc.as_deref()).or(mapped(MappedField::Name, Some(&claim.analyte)));
        let test = match (mapped_test, claim.loinc.as_deref()) {
            (Some(target), _) => by_loinc(target).or_else(|| named(target)),
            // A code outside the table may be a variant that the name does not show, so the name does not stand in.
            (None, Some(code)) => by_loinc(code),
            (None, None) => named(&claim.analyte),
        };
        let convertible = |test: &Test| match (Number::parse(&claim.value), test.unit(), unit) {
            (None, usual, _) => usual.is_none() || word_result(&claim.value).is_some(),
            (_, None, None) => true,
            (Some(number), Some(usual), Some(unit)) => (test.read_unit(unit).zip(test.read_unit(usual)))
                .is_some_and(|(from, to)| chartgate_terms::convert(number, &from, &to, Some(test)).is_some()),
            _ => false,
        };
        Self {
            series: test.map_or_else(|| unknown_series(claim, unit), |test| test.key().to_owned()),
            test: test.map(|test| test.name().to_owned()),
            loinc: test.and_then(|test| test.loinc()).map(|loinc| loinc.code.to_owned()),
            unit: mapped_unit.map(str::to_owned),
            recognised: test.as_ref().is_some_and(convertible),
            ..Self::default()
        }
    }

    fn of_order(order: &Medication, formulary: &Formulary) -> Self {
        let resolution = formulary.resolve(&order.drug);
        let ingredients: Vec<String> = resolution.ingredients.iter().map(|found| found.name().to_owned()).collect();
        let mut allergens: Vec<String> = ingredients.iter().flat_map(|name| formulary.allergen_keys(name)).collect();
        let series = if resolution.complete { ingredients.join(" + ") } else { fold(&order.drug) };
        allergens.extend(ingredients.is_empty().then(|| series.clone()));
        allergens.sort_unstable();
        allergens.dedup();
        let moment = |text: &Option<String>| text.as_deref().and_then(When::parse);
        Self {
            series,
            ingredients,
            allergens,
            local: !resolution.systemic,
            recognised: resolution.complete,
            bad_dates: moment(&order.start)
                .zip(moment(&order.end))
                .is_some_and(|(start, end)| end.latest() < start.earliest()),
            ..Self::default()
        }
    }

    fn of_allergy(substance: &str, formulary: &Formulary) -> Self {
        let series = fold(substance);
        let allergens = match denies_allergies(substance) {
            Some(Denial::All) => vec![NO_ALLERGY.into()],
            Some(Denial::Drugs) => vec![NO_DRUG_ALLERGY.into()],
            None => {
                let mut keys = formulary.allergens(substance);
                // An unknown substance still meets an order that has the same name.
                keys.push(if keys.is_empty() { series.clone() } else { DRUG_ALLERGY.into() });
                keys.push(ANY_ALLERGY.into());
                keys
            }
        };
        Self { series, allergens, ..Self::default() }
    }
}

/// An unknown test trends under its code or printed name, apart from other specimens and other kinds of unit.
fn unknown_series(claim: &Claim, unit: Option<&str>) -> String {
    let name = claim.loinc.clone().unwrap_or_else(|| fold(&claim.analyte));
    let specimen = claim.specimen.as_deref().and_then(Specimen::parse).filter(|specimen| !specimen.is_blood());
    let unit = unit.map(|unit| Unit::parse(unit).map_or_else(|| fold(unit), |unit| unit.ucum().to_owned()));
    format!("{name}|{}|{}", specimen.map_or("", Specimen::as_str), unit.unwrap_or_default())
}

impl Mapping {
    /// Says why the mapping's target is unknown, if it is.
    pub fn fault(&self) -> Option<&'static str> {
        match self.field {
            MappedField::Unit => Unit::parse(&self.to).is_none().then_some("the unit to map to is not a known one"),
            _ => (by_loinc(&self.to).is_none() && !chartgate_terms::is_test_name(&self.to))
                .then_some("the test to map to is neither a known name nor a known LOINC code"),
        }
    }

    pub fn covers(&self, field: MappedField, printed: Option<&str>) -> bool {
        self.field == field
            && printed.is_some_and(|printed| match field {
                // `G/L` and `g/L` differ by a factor.
                MappedField::Unit => printed == self.from,
                _ => fold(printed) == fold(&self.from),
            })
    }
}
