//! Findings that say what the page has instead.

use super::code;
use super::codes::*;
use super::compare::{Comparison, Difference};
use super::parsed_claim::{Collected, ParsedClaim};
use super::parsed_row::ParsedRow;
use super::quote::QuotePlace;
use crate::{Finding, Row};

/// One finding for each difference, and a note for each field that had to be dropped.
pub fn differences(
    stated: &ParsedClaim,
    row: &Row,
    parsed_row: &ParsedRow,
    comparison: Comparison,
    quote: Option<&QuotePlace>,
) -> Vec<Finding> {
    use Difference::*;
    let all = [Page, Value, Comparator, Unit, Range, Flag, Date, Specimen, Code, Quote];
    let found = all.into_iter().filter(|&difference| comparison.has(difference));
    let mut findings: Vec<Finding> =
        found.map(|difference| explain(difference, comparison, stated, row, parsed_row, quote)).collect();
    if let Some(code) = stated.loinc.filter(|_| code::agrees(stated, row, parsed_row).is_none()) {
        findings.push(CODE_DROPPED.says(format!("{code} could not be checked against {}.", row.analyte)).on("loinc"));
    }
    if matches!(stated.collected, Some(Collected::On(_, Some(_))))
        && row.collected_time.is_none()
        && !comparison.has(Date)
    {
        findings.push(TIME_DROPPED.says("The report gives this row a date but no time.").on("collected"));
    }
    findings
}

/// `nearest` is a row of another test that has the claimed value.
pub fn absent(stated: &ParsedClaim, nearest: Option<&Row>) -> Finding {
    let instead =
        nearest.map_or(String::new(), |row| format!(" Page {} has {} for {}.", row.page, result(row), row.analyte));
    TEST_ABSENT.says(format!("No result for {} was found.{instead}", stated.claim.analyte)).on("analyte")
}

/// The value with its comparator and unit.
pub fn result(row: &Row) -> String {
    let comparator = row.comparator.map_or("", |comparator| comparator.as_str());
    let space = if row.unit.is_some() { " " } else { "" };
    [comparator, &row.value, space, row.unit.as_deref().unwrap_or("")].concat()
}

fn explain(
    difference: Difference,
    comparison: Comparison,
    stated: &ParsedClaim,
    row: &Row,
    parsed_row: &ParsedRow,
    quote: Option<&QuotePlace>,
) -> Finding {
    let has = |what: &str| format!("Page {} has {what} for {}.", row.page, row.analyte);
    match difference {
        Difference::Page => PAGE_DIFFERS.says(format!("{} is on page {}.", row.analyte, row.page)).on("page"),
        Difference::Value => VALUE_DIFFERS.says(has(&result(row))).on("value"),
        Difference::Comparator => COMPARATOR_DIFFERS.says(has(&result(row))).on("comparator"),
        Difference::Unit if row.unit.is_none() => UNIT_DIFFERS.says(has("no unit")).on("unit"),
        Difference::Unit => UNIT_DIFFERS.says(has(&result(row))).on("unit"),
        Difference::Range => {
            RANGE_DIFFERS.says(has(&range(row))).on(comparison.range_fields().next().unwrap_or("ref_low"))
        }
        Difference::Flag => {
            let flag = row.flag.as_ref().map_or("no flag".to_owned(), |flag| format!("the flag {flag}"));
            FLAG_DIFFERS.says(has(&format!("{}, {flag} and {}", result(row), range(row)))).on("flag")
        }
        Difference::Date => date(stated, row).on("collected"),
        Difference::Specimen => {
            let specimen = parsed_row.specimen.map(|specimen| format!("the specimen {}", specimen.as_str()));
            SPECIMEN_DIFFERS.says(has(specimen.as_deref().unwrap_or("no specimen"))).on("specimen")
        }
        Difference::Code if row.as_printed => {
            let message =
                format!("Page {} does not prove which test {} is, or in which specimen.", row.page, row.analyte);
            CODE_UNPROVED.says(message).on("loinc")
        }
        Difference::Code => {
            let code = stated.loinc.unwrap_or_default();
            let own = parsed_row.test().and_then(|test| test.loinc());
            let own = own.map_or(String::new(), |loinc| format!(" That is {} ({}).", loinc.code, loinc.name));
            let message = format!("{code} is {}. {}{own}", code::name(code).unwrap_or_default(), has(&result(row)));
            CODE_CONTRADICTS.says(message).on("loinc")
        }
        Difference::Quote => {
            let (code, problem) = match quote {
                Some(QuotePlace::Repeated) => (QUOTE_REPEATED, "occurs more than once"),
                Some(QuotePlace::Once { .. }) => (QUOTE_ELSEWHERE, "is not on this row alone"),
                _ => (QUOTE_ABSENT, "is not on the page"),
            };
            code.says(format!("The quote {problem}. The row reads: {}", row.text)).on("quote")
        }
    }
}

fn date(stated: &ParsedClaim, row: &Row) -> Finding {
    let time = row.collected_time.map_or(String::new(), |time| format!(" at {}", time.strftime("%H:%M")));
    let when =
        row.collected.map_or("on a date that the report does not settle".to_owned(), |date| format!("on {date}{time}"));
    let collected = format!("{} {} was collected {when}", row.analyte, result(row));
    match stated.collected {
        None => EARLIER_RESULT.says(format!("{collected}, before the report's own results.")),
        Some(Collected::Unreadable(text)) => DATE_DIFFERS
            .says(format!("{text} is not one certain date; write it in ISO form, as YYYY-MM-DD. {collected}.")),
        Some(Collected::On(..)) => DATE_DIFFERS.says(format!("{collected}.")),
    }
}

fn range(row: &Row) -> String {
    match (&row.ref_low, &row.ref_high, &row.ref_text) {
        (Some(low), Some(high), _) => format!("the range {low} to {high}"),
        (Some(low), None, _) => format!("a range from {low}"),
        (None, Some(high), _) => format!("a range up to {high}"),
        (None, None, Some(text)) => format!("the range {text}"),
        (None, None, None) => "no single range".to_owned(),
    }
}
