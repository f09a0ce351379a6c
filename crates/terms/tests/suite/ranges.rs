use chartgate_terms::{Test, identify_listed};

fn is_usual(name: &str, range: &str, unit: &str) -> Option<bool> {
    let unit = Some(unit).filter(|unit| !unit.is_empty());
    let test = identify_listed(name, unit, None).or_else(|| identify_listed(name, None, None)).expect(name);
    let (low, high) = range.split_once("..").expect(range);
    test.range_is_usual(low.parse().ok(), high.parse().ok(), unit)
}

#[test]
fn accepts_what_laboratories_print() {
    for (name, range, unit) in [
        ("Glucose", "70..99", "mg/dL"),
        ("Glucose", "40..60", "mg/dL"),
        ("Glucose", "0..140", "mg/dL"),
        ("Glucose", "3.9..6.1", "mmol/L"),
        ("Glucose", "0.74..1.06", "g/L"),
        ("Glucose", "3.9..6.1", ""),
        ("Sodium", "135..145", "mEq/L"),
        ("Creatinine", "15..37", "µmol/L"),
        ("Hemoglobin", "14.5..22.5", "g/dL"),
        ("Hemoglobin", "8.5..11", "mmol/L"),
        ("Hemoglobin", "120..160", ""),
        ("Platelets", "1.5..4.1", "lakhs/cumm"),
        ("WBC", "4000..11000", ""),
        ("HDL", "40..", "mg/dL"),
        ("eGFR", "60..", "mL/min"),
        ("HbA1c", "20..42", "mmol/mol"),
        ("Prolactin", "102..496", "mIU/L"),
        ("INR", "0.8..1.2", "ratio"),
        ("Base excess", "-2..2", "mmol/L"),
    ] {
        assert_eq!(is_usual(name, range, unit), Some(true), "{name} {range} {unit}");
    }
}

#[test]
fn refuses_ranges_of_another_specimen_or_meaning() {
    for (name, range, unit) in [
        ("Glucose", "230..270", "mg/dL"),
        ("Glucose", "0..15", "mg/dL"),
        ("Glucose", "0..15", ""),
        ("Glucose", "100..70", "mg/dL"),
        ("Sodium", "40..220", "mmol/L"),
        ("Sodium", "20..", "mmol/L"),
        ("Potassium", "25..125", "mmol/L"),
        ("Chloride", "..30", "mmol/L"),
        ("Creatinine", "20..320", "mg/dL"),
        ("Creatinine", "20..320", ""),
        ("Total protein", "15..45", "mg/dL"),
        ("Albumin", "..30", "mg/L"),
        ("WBC", "0..5", "/µL"),
    ] {
        assert_eq!(is_usual(name, range, unit), Some(false), "{name} {range} {unit}");
    }
}

#[test]
fn says_nothing_without_data_a_bound_or_a_unit_that_converts() {
    assert_eq!(is_usual("Sirolimus", "4..12", "ng/mL"), None);
    assert_eq!(is_usual("Glucose", "..", "mg/dL"), None);
    assert_eq!(is_usual("Glucose", "NaN..99", "mg/dL"), None);
    assert_eq!(is_usual("Glucose", "70..99", "fL"), None);
    assert_eq!(is_usual("Glucose", "70..99", "zorbs"), None);
}

#[test]
fn no_usual_range_ends_far_beyond_what_a_person_can_have() {
    for test in Test::all() {
        let Some((_, most)) = test.limits() else { continue };
        assert_ne!(test.range_is_usual(None, Some(most * 1.5), test.unit()), Some(true), "{}", test.key());
    }
}
