//! An item of a list or a row of a table, as callers see it.

use chartgate_evidence::claim::Kind;
use chartgate_evidence::{Comparator, Finding};
use serde::Serialize;

use crate::entries::Entry;
use crate::grammar::drugs::ingredients;
use crate::grammar::{Status, When};
use crate::text::Excerpt;
use crate::vaccines::cvx;

/// One thing that a document lists. It is proved if it has no findings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ListedItem"))]
pub struct Item {
    /// What it says.
    #[serde(flatten)]
    pub fields: ItemFields,
    /// Its words, and where they are.
    #[serde(flatten)]
    pub excerpt: Excerpt,
    /// The heading above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// It was read by OCR.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub scanned: bool,
    /// Why it is not proved.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// An item's fields, under a claim's names for them. Names, doses and frequencies are as printed. Dates are ISO, to
/// the year, month, day or minute.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ItemFields {
    /// A drug.
    Medication {
        /// Its name.
        drug: String,
        /// The formulary's names of its ingredients. Empty if the drug is not known.
        ingredients: Vec<String>,
        /// Each strength and amount, such as `25 mg, 2 tablets`.
        dose: Option<String>,
        /// In English, such as `oral`.
        route: Option<String>,
        /// Such as `b.i.d.` or `1-0-1`.
        frequency: Option<String>,
        /// What the frequency comes to, if that is one number.
        times_per_day: Option<f64>,
        /// It is taken only when needed.
        as_needed: bool,
        /// `active`, `stopped` or `on-hold`, on the document's date.
        status: Option<&'static str>,
        /// When it was started.
        start: Option<String>,
        /// When it ended, or is to end.
        end: Option<String>,
    },
    /// An allergy or an intolerance.
    Allergy {
        /// What causes it.
        substance: String,
        /// What it causes.
        reaction: Option<String>,
        /// `active` or `resolved`.
        status: Option<&'static str>,
    },
    /// A condition.
    Diagnosis {
        /// Its name.
        condition: String,
        /// When it began.
        onset: Option<String>,
        /// `active` or `resolved`.
        status: Option<&'static str>,
    },
    /// A vaccine that was given.
    Immunization {
        /// Its name.
        vaccine: String,
        /// When it was given.
        performed: Option<String>,
        /// Its CVX code, if the name or a printed code proves one.
        cvx: Option<String>,
    },
    /// A procedure that was done.
    Treatment {
        /// Its name.
        procedure: String,
        /// When it was done.
        performed: Option<String>,
    },
    /// A result or a vital sign.
    Lab {
        /// The test's name.
        analyte: String,
        /// The `<` or `>` before the value.
        comparator: Option<Comparator>,
        /// With a decimal dot. A blood pressure is `120/80`.
        value: String,
        /// Its unit.
        unit: Option<String>,
        /// When it was measured.
        collected: Option<String>,
    },
}

impl ItemFields {
    pub(crate) fn of(entry: &Entry, status: Option<Status>) -> Self {
        let (reading, name, status) = (&entry.reading, entry.name().to_owned(), status.map(Status::as_str));
        let date = |when: &Option<When>| when.as_ref().map(|it| it.0.clone()).filter(|it| !it.is_empty());
        let (regimen, start) = (&reading.regimen, date(&reading.start));
        match entry.kind {
            Kind::Medication => Self::Medication {
                drug: name,
                ingredients: ingredients(reading.name_tokens()).iter().map(|it| it.name().to_owned()).collect(),
                dose: joined(regimen.amounts.iter().map(|it| it.printed.as_str()), ", "),
                route: joined(regimen.routes.iter().copied(), ", "),
                frequency: joined(regimen.frequency.printed.iter().map(String::as_str), " "),
                times_per_day: regimen.frequency.times_per_day(),
                as_needed: regimen.frequency.as_needed,
                status,
                start,
                end: date(&reading.end),
            },
            Kind::Allergy => {
                Self::Allergy { substance: name, reaction: joined([&*reading.reaction.printed], ""), status }
            }
            Kind::Diagnosis => Self::Diagnosis { condition: name, onset: start, status },
            Kind::Immunization => {
                Self::Immunization { vaccine: name, performed: start, cvx: cvx(reading).map(|it| format!("{it:02}")) }
            }
            Kind::Treatment => Self::Treatment { procedure: name, performed: start },
            Kind::Lab => {
                let measurement = reading.measurement.clone().unwrap_or_default();
                let is_half = entry
                    .is_variant
                    .then(|| measurement.test.keys.first().and_then(|key| chartgate_terms::by_key(key)))
                    .flatten();
                Self::Lab {
                    analyte: is_half.map_or(name, |test| test.name().to_owned()),
                    comparator: measurement.comparator,
                    value: measurement.values.join("/"),
                    unit: measurement.unit,
                    collected: start,
                }
            }
        }
    }
}

fn joined<'a>(parts: impl IntoIterator<Item = &'a str>, between: &str) -> Option<String> {
    let mut parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.dedup();
    (!parts.is_empty()).then(|| parts.join(between))
}
