//! Resolves a write's names, codes and units against the vocabulary. The write itself keeps the source's words.

use chartgate_evidence::Claim;
use chartgate_terms::{Number, Resolved, Specimen, Stated, Test, Unit, by_key, by_loinc, fold, identify, word_result};
use serde::{Deserialize, Serialize};

use crate::{Content, Context, MappedField, Mapping};

/// What a write is about, as far as the vocabulary can tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Meaning {
    /// Shared by the facts of one trend: one test under any name and unit, or one drug.
    pub series: String,
    /// The test's English name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The test's LOINC code, whether the source stated it or it was looked up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loinc: Option<String>,
    /// The unit that a reviewer mapped the source's to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The recognised ingredients of a drug or an allergy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ingredients: Vec<String>,
    /// The ingredient and class keys by which drugs are matched with allergies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allergens: Vec<String>,
    /// A drop, cream or flush, to which interaction rules do not apply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
    /// A known test in a convertible unit, or a drug or an allergy known in full.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub recognised: bool,
    /// Its date is impossible, or it ends before it starts. That keeps it out of trends and care.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bad_dates: bool,
    /// The result is recorded as printed. This is set only for results without a document; the others use
    /// [`CitedRow::as_printed`](crate::CitedRow::as_printed).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_printed: bool,
    /// The result's name, specimen or unit contradicts its LOINC code, so its test is unknown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disputed: bool,
}

impl Meaning {
    /// `mappings` are those of the write's source.
    pub(crate) fn of(content: &Content, context: Context<'_>, mappings: &[&Mapping]) -> Self {
        match content {
            Content::Lab(claim) => Self::of_result(claim, mappings),
            Content::Medication(order) => Self::of_order(order, context.formulary()),
            Content::Allergy(allergy) => Self::of_allergy(allergy, context.formulary()),
            Content::Diagnosis(_) | Content::Treatment(_) => Self { series: fold(content.name()), ..Self::default() },
        }
    }

    /// The meaning of a result whose test or specimen is not proved. Its series has only results with the same name and
    /// heading.
    pub(crate) fn as_printed(claim: &Claim, section: Option<&str>) -> Self {
        let [section, specimen] = [section, claim.specimen.as_deref()].map(|text| fold(text.unwrap_or_default()));
        let series = format!("{}|{specimen}|{section}", unknown_series(claim, claim.unit.as_deref()));
        Self { series, ..Self::default() }
    }

    /// The vocabulary's entry for a result, and the unit to read its value in.
    pub fn measure<'a>(&'a self, claim: &'a Claim) -> (Option<Test>, Option<&'a str>) {
        let test = self.test.as_ref().and_then(|_| {
            let key = self.series.split('|').next()?;
            self.loinc.as_deref().and_then(by_loinc).filter(|test| test.key() == key).or_else(|| by_key(key))
        });
        (test, self.unit.as_deref().or(claim.unit.as_deref()))
    }

    fn of_result(claim: &Claim, mappings: &[&Mapping]) -> Self {
        let mapped = |field, printed: Option<&str>| {
            let mapping = mappings.iter().find(|mapping| mapping.covers(field, printed))?;
            Some(mapping.to.as_str())
        };
        let mapped_unit = mapped(MappedField::Unit, claim.unit.as_deref());
        let unit = mapped_unit.or(claim.unit.as_deref());
        let mapped_test =
            mapped(MappedField::Code, claim.loinc.as_deref()).or(mapped(MappedField::Name, Some(&claim.analyte)));
        let resolved = match mapped_test {
            Some(target) => Ok(by_loinc(target).or_else(|| identify(target, unit, claim.specimen.as_deref()))),
            None => resolve(claim, unit),
        };
        let test = resolved.ok().flatten();
        let convertible = |test: &Test| match Number::parse(&claim.value) {
            None => test.unit().is_none() || !test.is_listed() || word_result(&claim.value).is_some(),
            Some(_) => test.converts(unit),
        };
        Self {
            series: match resolved {
                Ok(Some(test)) => known_series(claim, &test),
                Ok(None) => unknown_series(claim, unit),
                Err(_) => format!("{}?{}", fold(&claim.analyte), unknown_series(claim, unit)),
            },
            test: test.map(|test| test.name().to_owned()),
            loinc: test.and_then(|test| test.loinc()).map(|loinc| loinc.code.to_owned()),
            unit: mapped_unit.map(str::to_owned),
            recognised: test.as_ref().is_some_and(convertible),
            disputed: resolved.is_err(),
            ..Self::default()
        }
    }
}

/// The test that a result would be recorded as, if no mapping applied.
pub fn test_of(claim: &Claim) -> Option<Test> {
    resolve(claim, claim.unit.as_deref()).ok()?
}

/// The test that all of a result's fields fit, with its value in `unit`.
pub(crate) fn resolve(claim: &Claim, unit: Option<&str>) -> Resolved {
    chartgate_terms::resolve(&Stated {
        name: &claim.analyte,
        loinc: claim.loinc.as_deref(),
        value: &claim.value,
        unit,
        specimen: claim.specimen.as_deref(),
        range: [claim.ref_low.as_deref(), claim.ref_high.as_deref()],
    })
}

/// The series of a known test. If its code leaves the specimen open, each stated specimen gets a series of its own.
fn known_series(claim: &Claim, test: &Test) -> String {
    let is_open = !test.is_listed() && test.specimen().is_none_or(|specimen| specimen == Specimen::BodyFluid);
    let stated = claim.specimen.as_deref().filter(|_| is_open).map(|text| match Specimen::parse_whole(text) {
        Some(specimen) if specimen.is_blood() => Specimen::Blood.as_str().to_owned(),
        // These categories cover many sites and fluids, so keep the source's own words.
        Some(Specimen::Swab | Specimen::Tissue | Specimen::BodyFluid) | None => fold(text),
        Some(specimen) => specimen.as_str().to_owned(),
    });
    match stated.filter(|stated| !matches!(stated.as_str(), "body fluid" | "fluid" | "blood")) {
        Some(specimen) => format!("{}|{specimen}", test.key()),
        None => test.key().to_owned(),
    }
}

/// The series of an unknown test: its code or name, its specimen and its unit.
fn unknown_series(claim: &Claim, unit: Option<&str>) -> String {
    let name = claim.loinc.clone().unwrap_or_else(|| fold(&claim.analyte));
    let specimen = claim.specimen.as_deref().and_then(Specimen::parse).filter(|specimen| !specimen.is_blood());
    let unit = unit.map(|unit| Unit::parse(unit).map_or_else(|| fold(unit), |unit| unit.ucum().to_owned()));
    format!("{name}|{}|{}", specimen.map_or("", Specimen::as_str), unit.unwrap_or_default())
}
