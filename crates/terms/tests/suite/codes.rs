use std::collections::BTreeSet;

use chartgate_terms::{Number, Stated, by_key, by_loinc, identify, resolve};

/// A code, name, unit and specimen; then the series, or `!` where they disagree.
pub const CODED: &str = "\
2000-8|Potassium|mmol/L||!
2000-8|K|mmol/L||!
2000-8|Serum potassium level|mg/dL||!
2093-3|HDL Cholesterol|mg/dL||!
2085-9|Cholesterol|mg/dL||!
12183-0|HDL Cholesterol|mg/dL||!
2345-7|Urine glucose|mg/dL||!
2345-7|Glucose, Urn|mg/dL||!
2345-7|Glucose|mg/dL|urine|!
2350-7|Serum glucose|mg/dL||!
2703-7|Venous pO2|mmHg||!
1558-6|Glucose, 2 hours|mg/dL||!
5334-8|Rubella IgM|IU/mL||!
6948-4|Levetiracetam|ug/mL||!
6948-4|Digoxin|ng/mL||!
48065-7|D-dimer|ng/mL DDU||!
24111-7|Chlamydia trachomatis DNA|||!
92142-9|Influenza B RNA|||!
92142-9|Influenza A by NAA|||loinc-92142-9
2345-7|GLU|mg/dL|plasma|glucose
2345-7|Zorbic|mg/dL||glucose
2350-7|Glucose|mg/dL||urine-glucose
1558-6|Glucose|mg/dL||glucose-fasting
2345-7|Fasting glucose|mg/dL||glucose-fasting
41653-7|POC glucose|mg/dL||glucose
10334-1|CA|U/mL||ca-125
14937-7|Urea|mmol/L||urea-nitrogen
48066-5|D-dimer|ng/mL||d-dimer-ddu
48065-7|D-dimer|ng/mL||d-dimer
98979-8|eGFR|mL/min/1.73m2||egfr
48643-1|eGFR|mL/min/1.73m2||egfr-black
9318-7|ACR|mg/g||albumin-creatinine-ratio
8459-0|Systolic blood pressure|mm[Hg]||systolic-pressure
8331-1|Temperature|Cel||temperature
49765-1|Calcium|mg/dL||calcium
24323-8|Sodium|mmol/L||sodium
99999-9|Sodium|mmol/L||-";

pub fn stated(line: &str) -> (Stated<'_>, &str) {
    let [code, name, unit, specimen, wanted] = line.split('|').collect::<Vec<_>>().try_into().expect(line);
    let [unit, specimen] = [unit, specimen].map(|text| Some(text).filter(|text| !text.is_empty()));
    (Stated { name, loinc: Some(code), unit, specimen, ..Stated::default() }, wanted)
}

#[test]
fn a_code_stands_unless_the_rest_says_something_else() {
    let found = |line| resolve(&stated(line).0).map_or("!", |test| test.map_or("-", |test| test.key()));
    let wrong: Vec<_> =
        CODED.lines().map(|line| (line, found(line))).filter(|(line, key)| stated(line).1 != *key).collect();
    assert_eq!(wrong, []);
}

#[test]
fn terms_share_a_series_only_if_their_results_compare() {
    let count = |codes: &[&str]| BTreeSet::from_iter(codes.iter().map(|code| by_loinc(code).unwrap().key())).len();
    // Platelets by any count; a drug in urine by any method; glucose in pleural fluid by mass and by moles.
    for codes in [&["777-3", "778-1", "49497-1"][..], &["9835-0", "16998-7"], &["2346-5", "14747-0"]] {
        assert_eq!(count(codes), 1, "{codes:?}");
    }
    // CRP and its sensitive assay; pH and pH at body temperature; sitting and standing; two fluids; a day and 12 hours.
    for codes in [
        ["1988-5", "30522-7"],
        ["2744-1", "33254-4"],
        ["8459-0", "8460-8"],
        ["2346-5", "2344-0"],
        ["25550-5", "74082-9"],
    ] {
        assert_eq!(count(&codes), 2, "{codes:?}");
    }
}

#[test]
fn a_term_outside_the_table_is_a_whole_test() {
    let coded = by_loinc("20636-7").unwrap();
    assert_eq!(coded.loinc().unwrap().name, "Alanine [Moles/volume] in Serum or Plasma");
    assert_eq!(identify("Alanine", Some("nmol/mL"), Some("plasma")).unwrap().key(), coded.key());
    assert_eq!(by_key(coded.key()).unwrap().name(), "Alanine");
    assert_eq!([Some("mmol/L"), Some("mg/dL"), None].map(|unit| coded.converts(unit)), [true, false, false]);
    // Glucose three hours after a dose has the limits of any glucose in blood.
    let possible = |value| by_loinc("20437-0")?.is_possible(Number::parse(value)?, Some("mmol/L"));
    assert_eq!([possible("7.1"), possible("710")], [Some(true), Some(false)]);
}

#[test]
fn only_a_built_in_result_code_is_a_test() {
    for code in ["", "-", "2345", "2345-8", "02345-7", "+2345-7", "2345-77", "0-0", "4294967295-9", "24323-8"] {
        assert!(by_loinc(code).is_none(), "{code}");
    }
    assert!(by_loinc("1-8").is_some());
}
