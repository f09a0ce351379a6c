//! Extra checks on rows that were read by OCR.

use chartgate_terms::{Number, identify_listed};

use crate::Row;
use crate::layout::codes::{TEXT_DOUBTFUL, UNIT_UNEXPECTED, VALUE_IMPLAUSIBLE};

/// Marks a scanned row as unconfirmed unless its test, unit and value are known to go together, since every OCR pass
/// can make the same mistake. A claim that agrees with the row is an independent reading, and removes the doubt.
pub fn check(row: &mut Row) {
    if !row.scanned || !row.unconfirmed.is_empty() {
        return;
    }
    let test = identify_listed(&row.analyte, row.unit.as_deref(), row.specimen.as_deref());
    let finding = match (test, row.unit.as_deref()) {
        (None, _) => TEXT_DOUBTFUL.says(format!("\"{}\" comes from a scan, and is not a known test", row.analyte)),
        (Some(test), Some(unit)) if !test.read_unit(unit).is_some_and(|unit| test.is_in(&unit)) => {
            UNIT_UNEXPECTED.says(format!("\"{unit}\" comes from a scan, and is not a known unit of {}", test.name()))
        }
        (Some(test), None) if test.unit().is_some_and(|unit| unit.contains(['/', '%'])) => {
            UNIT_UNEXPECTED.says(format!("no unit of {} was read from the scan", test.name()))
        }
        // If the unit was misread then so was the range's, so a value that fits its range proves nothing here.
        (Some(test), unit)
            if Number::parse(&row.value).and_then(|value| test.is_possible(value, unit)) == Some(false) =>
        {
            let result = format!("{} {}", row.value, unit.unwrap_or_default());
            VALUE_IMPLAUSIBLE.says(format!(
                "{} comes from a scan, and is not possible for {}",
                result.trim(),
                test.name()
            ))
        }
        _ => return,
    };
    row.unconfirmed.push(finding);
}

/// Whether a scan's `read` may be `name` with one character wrong, lost or added.
pub fn may_be_misread(name: &str, read: &str) -> bool {
    let alike = |(a, b): &(char, char)| a == b;
    let before = name.chars().zip(read.chars()).take_while(alike).count();
    let after = name.chars().rev().zip(read.chars().rev()).take_while(alike).count();
    let (name, read) = (name.chars().count(), read.chars().count());
    name > 2 && name.abs_diff(read) <= 1 && before + after + 1 >= name.max(read)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scanned_value_must_be_possible_in_its_unit() {
        let held = |unit: &str| {
            let (analyte, value, unit) = ("Creatinine".into(), "1.1".into(), Some(unit.into()));
            let mut row = Row { analyte, value, unit, scanned: true, ..Row::default() };
            check(&mut row);
            !row.unconfirmed.is_empty()
        };
        assert!(held("g/dL") && !held("mg/dL"));
    }

    #[test]
    fn a_misreading_differs_in_one_character() {
        assert!(["alpha'", "alpha", "alphal1", "a1pha1"].iter().all(|read| may_be_misread("alpha1", read)));
        assert!(!["alph", "beta1", "alpha1globulin"].iter().any(|read| may_be_misread("alpha1", read)));
    }

    #[test]
    fn a_scanned_row_needs_a_known_name_and_unit() {
        let vouched = |analyte: &str, unit: Option<&str>, scanned| {
            let mut row = Row { analyte: analyte.into(), unit: unit.map(String::from), scanned, ..Row::default() };
            check(&mut row);
            row.unconfirmed.is_empty()
        };
        assert!(vouched("Creatinine", Some("mg/dL"), true) && vouched("INR", None, true));
        assert!(vouched("Cre tinino", Some("/dL"), false));
        assert!(!vouched("Cre tinino", Some("mg/dL"), true));
        assert!(!vouched("Creatinine", Some("/dL"), true) && !vouched("Creatinine", None, true));
    }
}
