//! The proof that every word in and beside an item is explained, and that its fields fit together.

use chartgate_evidence::Finding;
use chartgate_evidence::claim::Kind;
use chartgate_evidence::layout::codes::{TEXT_DOUBTFUL, UNIT_UNEXPECTED, VALUE_IMPLAUSIBLE};
use chartgate_terms::{Number, by_key};

use super::contents::Contents;
use super::status::starts_ahead;
use crate::codes::ITEM_UNEXPLAINED;
use crate::entries::Entry;
use crate::grammar::Status;
use crate::grammar::measurement::{Measurement, parse_unit};
use crate::grammar::results::BLOOD_PRESSURE;

const SHOWN_WORDS_MAX: usize = 5;
/// Under `Vital signs`, `P` is a pulse and not phosphate.
const VITAL_SIGNS: [&str; 15] = [
    BLOOD_PRESSURE,
    "systolic-pressure",
    "diastolic-pressure",
    "mean-pressure",
    "heart-rate",
    "respiratory-rate",
    "temperature",
    "weight",
    "height",
    "bmi",
    "body-surface",
    "pulse-oximetry",
    "oxygen-saturation",
    "oxygen-saturation-arterial",
    "glucose",
];

pub fn check(contents: &Contents, entry: &Entry, status: Option<Status>) -> Vec<Finding> {
    let (reading, text) = (&entry.reading, &contents.text);
    let unexplained = |message: String| ITEM_UNEXPLAINED.says(message);
    let mut findings = Vec::new();
    if !reading.unexplained.is_empty() {
        let words: Vec<String> =
            reading.unexplained.iter().take(SHOWN_WORDS_MAX).map(|word| format!("\"{word}\"")).collect();
        findings.push(unexplained(format!(
            "{}, and nothing explains {}.",
            contents.cite(&entry.tokens),
            words.join(", ")
        )));
    }
    findings.extend(
        entry
            .beside
            .iter()
            .map(|words| unexplained(format!("{} beside it, which may apply to it.", contents.cite(words)))),
    );
    let doubt = text.doubt(contents.tokens(&entry.tokens)).or(text.doubt(contents.heading(entry.part)));
    findings.extend(doubt.map(|why| TEXT_DOUBTFUL.says(why)));
    let is_reversed = reading.start.as_ref().zip(reading.end.as_ref()).is_some_and(|(start, end)| end.is_before(start));
    let why = match entry.kind {
        _ if is_reversed => Some("ends before it starts"),
        kind if kind != Kind::Medication && starts_ahead(contents, entry) => {
            Some("has a date that may be still to come")
        }
        Kind::Medication if !reading.regimen.is_coherent() => Some("gives more than one dose or frequency"),
        Kind::Immunization | Kind::Treatment | Kind::Lab if status != Some(Status::Completed) => {
            Some("does not show that it has been done")
        }
        Kind::Lab => {
            let measurement = reading.measurement.clone().unwrap_or_default();
            findings.extend(implausible(&measurement));
            let is_vital = measurement.test.keys.iter().any(|key| VITAL_SIGNS.contains(key));
            let values = if measurement.test.keys == [BLOOD_PRESSURE] { 2 } else { 1 };
            (measurement.values.len() != values || entry.section.is_vital_signs && !is_vital)
                .then_some("is not a known test with its value")
        }
        _ => None,
    };
    findings.extend(why.map(|why| unexplained(format!("{}, which {why}.", contents.cite(&entry.tokens)))));
    findings
}

fn implausible(measurement: &Measurement) -> Option<Finding> {
    let printed = measurement.unit.as_deref()?;
    let unit = parse_unit(printed)?;
    let tests: Vec<_> = measurement.test.keys.iter().filter_map(|key| by_key(key)).collect();
    let fitting: Vec<_> =
        tests.iter().filter(|test| test.converts(Some(unit.ucum())) || test.converts(Some(printed))).collect();
    if fitting.is_empty() {
        let name = tests.first().filter(|test| test.unit().is_some())?.name();
        return Some(UNIT_UNEXPECTED.says(format!("{name} is not measured in {printed}.")));
    }
    let value = Number::parse(measurement.values.first()?)?;
    let is_impossible = fitting.iter().all(|test| test.is_possible(value, Some(unit.ucum())) == Some(false));
    is_impossible.then(|| {
        VALUE_IMPLAUSIBLE.says(format!("{} cannot be {} {printed}.", fitting[0].name(), measurement.values[0]))
    })
}
