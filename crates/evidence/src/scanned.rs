//! What the reader asks of a scanned row before it vouches for it alone.

use chartgate_terms::identify;

use crate::Row;
use crate::layout::codes::{TEXT_DOUBTFUL, UNIT_UNEXPECTED};

/// Every reading of a scan can misspell a word alike, so its name and unit must be ones that are known together.
/// A claim that agrees with the row is a further reading, and overcomes this.
pub fn vet(row: &mut Row) {
    if !row.scanned || !row.unconfirmed.is_empty() {
        return;
    }
    let finding = match (identify(&row.analyte, row.unit.as_deref(), row.specimen.as_deref()), row.unit.as_deref()) {
        (None, _) => TEXT_DOUBTFUL.says(format!("\"{}\" comes from a scan, and is not a known test", row.analyte)),
        (Some(test), Some(unit)) if !test.read_unit(unit).is_some_and(|unit| test.is_in(&unit)) => {
            UNIT_UNEXPECTED.says(format!("\"{unit}\" comes from a scan, and is not a known unit of {}", test.name()))
        }
        (Some(test), None) if test.unit().is_some_and(|unit| unit.contains(['/', '%'])) => {
            UNIT_UNEXPECTED.says(format!("no unit of {} was read from the scan", test.name()))
        }
        _ => return,
    };
    row.unconfirmed.push(finding);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scanned_row_needs_a_known_name_and_unit() {
        let vouched = |analyte: &str, unit: Option<&str>, scanned| {
            let mut row = Row { analyte: analyte.into(), unit: unit.map(String::from), scanned, ..Row::default() };
            vet(&mut row);
            row.unconfirmed.is_empty()
        };
        assert!(vouched("Creatinine", Some("mg/dL"), true) && vouched("INR", None, true));
        assert!(vouched("Cre tinino", Some("/dL"), false));
        assert!(!vouched("Cre tinino", Some("mg/dL"), true));
        assert!(!vouched("Creatinine", Some("/dL"), true) && !vouched("Creatinine", None, true));
    }
}
