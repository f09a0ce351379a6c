//! A claimed LOINC code against a row.

use chartgate_terms::{Catalogue, Name, Specimen, Term, Test, Unit, by_loinc, neutral_name};
use chartgate_terms::{Stated as Printed, resolve};

use super::parsed_claim::ParsedClaim;
use super::parsed_row::ParsedRow;
use crate::Row;

/// Whether the claim's code fits the row. `None` if it has no code, or the code cannot be checked.
pub fn agrees(stated: &ParsedClaim, row: &Row, parsed_row: &ParsedRow) -> Option<bool> {
    let code = stated.loinc?;
    if row.as_printed {
        return Some(false);
    }
    // A model that converts the value may give the code for either the printed unit or its own.
    let units: Vec<&Unit> = parsed_row.unit.iter().chain(stated.parsed_unit()).collect();
    let Some(coded) = by_loinc(code) else {
        return catalogue_term_agrees(Catalogue::installed()?.get(code)?, &units, row, parsed_row);
    };
    let is_in_table = |own: &Test| parsed_row.tests.iter().any(|test| test.key() == own.key());
    // The table may lack the row's test, or this name for it.
    match test_of(row).filter(|own| !is_in_table(own)) {
        Some(own) if own.key() == coded.key() => {
            (units.is_empty() || units.iter().any(|unit| coded.is_in(unit))).then_some(true)
        }
        Some(own) if own.is_listed() && coded.is_listed() => Some(false),
        _ if coded.is_listed() => listed_agrees(&coded, &units, parsed_row),
        _ => resolve(&Printed { loinc: Some(code), ..printed(row) }).is_err().then_some(false),
    }
}

/// The test that the row would be recorded as.
pub fn test_of(row: &Row) -> Option<Test> {
    resolve(&printed(row)).ok()?
}

fn printed(row: &Row) -> Printed<'_> {
    Printed {
        name: &row.analyte,
        loinc: None,
        value: &row.value,
        unit: row.unit.as_deref(),
        specimen: row.specimen.as_deref(),
        range: [row.ref_low.as_deref(), row.ref_high.as_deref()],
    }
}

/// The code's own name.
pub fn name(code: &str) -> Option<&'static str> {
    let listed = by_loinc(code).and_then(|test| test.loinc()).map(|loinc| loinc.name);
    listed.or_else(|| Some(Catalogue::installed()?.get(code)?.name.as_str()))
}

fn listed_agrees(coded: &Test, units: &[&Unit], parsed_row: &ParsedRow) -> Option<bool> {
    let property = units.is_empty() || units.iter().any(|unit| coded.is_in(unit));
    if !property || !specimen_fits(coded.specimen(), parsed_row) {
        return Some(false);
    }
    if parsed_row.tests.iter().any(|test| test.key() == coded.key()) {
        return parsed_row.test().map(|_| true);
    }
    (!parsed_row.tests.is_empty()).then_some(false)
}

fn catalogue_term_agrees(term: &Term, units: &[&Unit], row: &Row, parsed_row: &ParsedRow) -> Option<bool> {
    let fits = |wanted| move |unit: &&Unit| term.fits(unit) == Some(wanted);
    if (!units.is_empty() && units.iter().all(fits(false))) || !specimen_fits(term.specimen(), parsed_row) {
        return Some(false);
    }
    let component = Name::parse(&term.component);
    let same_test = if component.is_known() && !parsed_row.tests.is_empty() {
        component.keys().any(|key| parsed_row.tests.iter().any(|test| test.key() == key))
    } else {
        (neutral_name(&term.component) == neutral_name(&row.analyte)).then_some(true)?
    };
    let confirmed = units.iter().any(fits(true)) && term.specimen().is_some();
    (!same_test || confirmed).then_some(same_test)
}

fn specimen_fits(coded: Option<Specimen>, parsed_row: &ParsedRow) -> bool {
    let printed = parsed_row.specimen.or_else(|| parsed_row.test()?.specimen());
    coded.zip(printed).is_none_or(|(coded, printed)| coded.agrees_with(printed))
}
