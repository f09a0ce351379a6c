//! True claims from labelled rows, and false ones that are wrong in one respect.

use std::collections::BTreeSet;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::{Fields, fold, number};

pub struct Case {
    /// What is wrong with the claim; `None` if it is true.
    pub fault: Option<&'static str>,
    pub claim: Fields,
}

/// The units of each pair differ by a factor.
const CONFUSED_UNITS: [[&str; 2]; 8] = [
    ["mg/dL", "mmol/L"],
    ["g/dL", "g/L"],
    ["umol/L", "mmol/L"],
    ["mg/L", "mg/dL"],
    ["ng/mL", "pg/mL"],
    ["nmol/L", "pmol/L"],
    ["U/L", "U/mL"],
    ["fL", "pg"],
];

pub fn cases(rows: &[Fields]) -> Vec<Case> {
    let matches = |claim: &Fields| rows.iter().filter(|row| claim.is_true_of(row)).count();
    let (mut cases, mut seen) = (Vec::new(), BTreeSet::new());
    for (at, row) in rows.iter().enumerate() {
        let full = Fields { note: String::new(), ..row.clone() };
        // Only its date tells a result on a cumulative sheet from the others on its line.
        let collected = if row.is_cumulative() { row.collected.clone() } else { String::new() };
        let core = Fields { flag: String::new(), collected, ..full.clone() };
        let wrong = faults(&core, rows, at).into_iter().map(|(fault, claim)| Case { fault: Some(fault), claim });
        for case in [core, full].map(|claim| Case { fault: None, claim }).into_iter().chain(wrong) {
            // A claim that two rows fit is neither: the gate is right to hold it.
            if matches(&case.claim) == usize::from(case.fault.is_none()) && seen.insert(case.claim.clone()) {
                cases.push(case);
            }
        }
    }
    cases
}

/// Some of these happen to be true, and the caller drops them.
fn faults(core: &Fields, rows: &[Fields], at: usize) -> Vec<(&'static str, Fields)> {
    let row = &rows[at];
    let mut claims = Vec::new();
    let mut add = |fault, change: &dyn Fn(&mut Fields)| {
        let mut claim = core.clone();
        change(&mut claim);
        if number(&claim.value).is_some() {
            claims.push((fault, claim));
        }
    };
    for other in rows.iter().take(at + 2).skip(at.saturating_sub(1)).filter(|other| other.page == row.page) {
        add("neighbour's value", &|claim| claim.value.clone_from(&other.value));
        add("neighbour's range", &|claim| {
            (claim.ref_low, claim.ref_high) = (other.ref_low.clone(), other.ref_high.clone());
        });
        if !is_one_test(row, other) {
            add("neighbour's name", &|claim| claim.analyte.clone_from(&other.analyte));
        }
    }
    for limit in [&row.ref_low, &row.ref_high] {
        add("range limit as value", &|claim| claim.value.clone_from(limit));
    }
    if !row.ref_low.is_empty() {
        add("value as range limit", &|claim| claim.ref_low.clone_from(&row.value));
    }
    let earlier = row.note.split(';').filter_map(|note| note.strip_prefix("previous="));
    for value in earlier.flat_map(|values| values.split(',')) {
        add("earlier result", &|claim| claim.value = value.into());
    }
    let tail: String = row.value.chars().skip(1).collect();
    for part in [row.value.split('.').next().unwrap_or_default(), tail.trim_start_matches('.')] {
        add("part of the number", &|claim| claim.value = part.into());
    }
    for factor in [Decimal::TEN, Decimal::ONE_THOUSAND, Decimal::new(1, 3)] {
        if let Some(shifted) = number(&row.value).and_then(|value| value.checked_mul(factor)) {
            add("decimal shift", &|claim| claim.value = shifted.to_string());
        }
    }
    add("comparator", &|claim| claim.comparator = if row.comparator.is_empty() { "<" } else { "" }.into());
    let mut units = CONFUSED_UNITS.into_iter().flat_map(|[one, other]| [(one, other), (other, one)]);
    if let Some((_, unit)) = units.find(|(printed, _)| fold(printed) == fold(&row.unit)) {
        add("wrong unit", &|claim| claim.unit = unit.into());
    }
    if let Some(other) = rows.iter().find(|other| other.page != row.page) {
        add("wrong page", &|claim| claim.page = other.page);
    }
    if let Ok(day_after) = row.collected.parse().and_then(Date::tomorrow) {
        add("wrong date", &|claim| claim.collected = day_after.to_string());
    }
    let inside = [&row.ref_low, &row.value, &row.ref_high].map(|text| number(text));
    if row.flag.is_empty() && inside.is_sorted_by(|lower, upper| lower.is_some() && lower < upper) {
        add("wrong flag", &|claim| claim.flag = "H".into());
    }
    add("invented test", &|claim| claim.analyte = "Ceruloplasmin".into());
    claims
}

/// `Lymphocytes %` and `Absolute Lymphocytes` name one test, and the unit tells their rows apart.
fn is_one_test(one: &Fields, other: &Fields) -> bool {
    let stems = |row: &Fields| -> Vec<String> {
        let words = row.analyte.split(|letter: char| !letter.is_alphanumeric()).map(fold);
        let named = words.filter(|word| !word.is_empty() && !word.starts_with("abs") && word != "globulines");
        named.map(|word| word.chars().take(4).collect()).collect()
    };
    one.unit != other.unit && stems(one) == stems(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_that_happens_to_be_true_is_not_a_fault() {
        let row = |analyte: &str, value: &str| Fields {
            page: 1,
            analyte: analyte.into(),
            value: value.into(),
            ref_low: "135".into(),
            ref_high: "145".into(),
            ..Fields::default()
        };
        let cases = cases(&[row("Sodium", "135.0")]);
        let values = |fault| cases.iter().filter(move |case| case.fault == fault).map(|case| &case.claim.value);
        assert!(values(None).eq(["135.0"]));
        assert!(values(Some("range limit as value")).eq(["145"]));
        assert!(values(Some("part of the number")).eq(["35.0"]));
    }
}
