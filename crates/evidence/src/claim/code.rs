//! A claimed LOINC code against a row.

use chartgate_terms::{Catalogue, Name, Specimen, Term, Test, Unit, by_loinc, neutral_name};
use chartgate_terms::{Stated as Printed, resolve};

use super::meaning::Meaning;
use super::stated::Stated;
use crate::Row;

/// `None` if the claim has no code, or it cannot be checked.
pub fn agrees(stated: &Stated, row: &Row, meaning: &Meaning) -> Option<bool> {
    let code = stated.loinc?;
    if row.as_printed {
        return Some(false);
    }
    // A model that converts the value codes either the printed property or its own.
    let units: Vec<&Unit> = meaning.unit.iter().chain(stated.parsed_unit()).collect();
    let Some(coded) = by_loinc(code) else {
        return released_agrees(Catalogue::installed()?.get(code)?, &units, row, meaning);
    };
    let is_in_table = |own: &Test| meaning.tests.iter().any(|test| test.key() == own.key());
    // The table may lack the row's test, or this name for it.
    match test_of(row).filter(|own| !is_in_table(own)) {
        Some(own) if own.key() == coded.key() => {
            (units.is_empty() || units.iter().any(|unit| coded.is_in(unit))).then_some(true)
        }
        Some(own) if own.is_listed() && coded.is_listed() => Some(false),
        _ if coded.is_listed() => listed_agrees(&coded, &units, meaning),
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

fn listed_agrees(coded: &Test, units: &[&Unit], meaning: &Meaning) -> Option<bool> {
    let property = units.is_empty() || units.iter().any(|unit| coded.is_in(unit));
    if !property || !specimen_fits(coded.specimen(), meaning) {
        return Some(false);
    }
    if meaning.tests.iter().any(|test| test.key() == coded.key()) {
        return meaning.test().map(|_| true);
    }
    (!meaning.tests.is_empty()).then_some(false)
}

fn released_agrees(term: &Term, units: &[&Unit], row: &Row, meaning: &Meaning) -> Option<bool> {
    let fits = |wanted| move |unit: &&Unit| term.fits(unit) == Some(wanted);
    if (!units.is_empty() && units.iter().all(fits(false))) || !specimen_fits(term.specimen(), meaning) {
        return Some(false);
    }
    let component = Name::parse(&term.component);
    let same_test = if component.is_known() && !meaning.tests.is_empty() {
        component.keys().any(|key| meaning.tests.iter().any(|test| test.key() == key))
    } else {
        (neutral_name(&term.component) == neutral_name(&row.analyte)).then_some(true)?
    };
    let confirmed = units.iter().any(fits(true)) && term.specimen().is_some();
    (!same_test || confirmed).then_some(same_test)
}

fn specimen_fits(coded: Option<Specimen>, meaning: &Meaning) -> bool {
    let printed = meaning.specimen.or_else(|| meaning.test()?.specimen());
    coded.zip(printed).is_none_or(|(coded, printed)| coded.agrees_with(printed))
}
