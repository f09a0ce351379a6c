//! One claim against one row, field by field.

use chartgate_terms::{Conversion, Dimension, Flag, Number, Specimen, Unit, fold, word_result};

use super::amount::Amount;
use super::interpretation::{against_range, against_words, flag_implies};
use super::parsed_claim::{Collected, ParsedClaim};
use super::parsed_row::ParsedRow;
use super::{amount, code};
use crate::Row;
use crate::lexicon::{Sense, mentioned};

const RANGE_FIELDS: [&str; 3] = ["ref_low", "ref_high", "ref_text"];

/// A way in which a claim can differ from a row that has its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Page,
    Value,
    Comparator,
    Unit,
    Range,
    Flag,
    Date,
    Specimen,
    Code,
    Quote,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    differences: u16,
    /// The claim is in another unit.
    pub converted: bool,
    /// Which of [`RANGE_FIELDS`] differ.
    range_faults: [bool; 3],
}

impl Comparison {
    /// Compares every field but the name and the quote.
    pub fn new(stated: &ParsedClaim, row: &Row, parsed_row: &ParsedRow) -> Self {
        let mut comparison = Self::default();
        let units = conversion(stated, row, parsed_row);
        let mut conversion = units.flatten();
        let mut value = value_agrees(stated, row, parsed_row, conversion);
        // The printed number with another unit is reported as a wrong unit, not a wrong value.
        let relabelled = !value && conversion.is_some() && value_agrees(stated, row, parsed_row, None);
        if relabelled {
            (value, conversion) = (true, None);
        }
        comparison.converted = conversion.is_some();
        comparison.require(Difference::Page, stated.claim.page.is_none_or(|page| page == row.page));
        comparison.require(Difference::Value, value);
        comparison.require(Difference::Comparator, stated.comparator == row.comparator && !stated.two_comparators);
        comparison.require(Difference::Unit, units.is_some() && !relabelled);
        comparison.range_faults = range_faults(stated, row, parsed_row, conversion);
        comparison.require(Difference::Range, !comparison.range_faults.contains(&true));
        comparison.require(Difference::Flag, stated.flag.is_none_or(|flag| flag_agrees(flag, row, parsed_row)));
        comparison.require(Difference::Date, date_agrees(stated.collected, row));
        comparison
            .require(Difference::Specimen, stated.specimen.is_none_or(|text| specimen_agrees(text, row, parsed_row)));
        comparison.require(Difference::Code, code::agrees(stated, row, parsed_row) != Some(false));
        comparison
    }

    pub fn require(&mut self, difference: Difference, agrees: bool) {
        self.differences |= u16::from(!agrees) << difference as u16;
    }

    pub fn has(self, difference: Difference) -> bool {
        self.differences & (1 << difference as u16) != 0
    }

    pub fn agrees(self) -> bool {
        self.differences == 0
    }

    pub fn has_only(self, difference: Difference) -> bool {
        self.differences == 1 << difference as u16
    }

    /// The fields that differ.
    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        use Difference::*;
        let named = [
            (Value, "value"),
            (Comparator, "comparator"),
            (Unit, "unit"),
            (Flag, "flag"),
            (Date, "collected"),
            (Code, "loinc"),
            (Specimen, "specimen"),
            (Page, "page"),
            (Quote, "quote"),
        ];
        let differing = named.into_iter().filter(move |(difference, _)| self.has(*difference));
        differing.map(|(_, field)| field).chain(self.range_fields())
    }

    /// The fields behind a [`Difference::Range`].
    pub fn range_fields(self) -> impl Iterator<Item = &'static str> {
        RANGE_FIELDS.into_iter().zip(self.range_faults).filter(|(_, differs)| *differs).map(|(field, _)| field)
    }

    /// How far the claim is from the row. A row that has the value is nearer than one that has all but the value.
    pub fn distance(self) -> u32 {
        self.differences.count_ones() * 2 + u32::from(self.has(Difference::Value))
    }
}

/// How to convert the row's unit to the claim's: `Some(None)` if they are the same, and `None` if there is no way.
fn conversion(stated: &ParsedClaim, row: &Row, parsed_row: &ParsedRow) -> Option<Option<Conversion>> {
    let Some(claimed) = stated.unit.filter(|&claimed| row.unit.as_deref() != Some(claimed)) else { return Some(None) };
    match (stated.parsed_unit(), &parsed_row.unit, &row.unit) {
        (Some(claimed), Some(printed), _) if claimed.same_as(printed) => Some(None),
        (None, _, Some(printed)) if continues(claimed, printed, row) => Some(None),
        (Some(claimed), Some(printed), _) => Conversion::between(printed, claimed, parsed_row.test()).map(Some),
        (_, _, Some(printed)) => same_words(claimed, printed).then_some(None),
        (parsed, _, None) => {
            let is_plain_number = parsed.is_some_and(|unit| unit.dimension() == Dimension::NONE);
            let is_word = parsed.is_none() && claimed.contains(char::is_alphabetic) && Flag::parse(claimed).is_none();
            let is_printed = same_words(claimed, &row.analyte) || (is_word && is_among_fields(claimed, row));
            (is_plain_number || matches!(claimed, "-" | "1") || is_printed).then_some(None)
        }
    }
}

/// Whether the claimed unit is the printed one plus a remark that the row also prints: `mg/dL (calc)`, `% of total
/// Hgb`.
fn continues(claimed: &str, unit: &str, row: &Row) -> bool {
    claimed.strip_prefix(unit).is_some_and(|rest| rest.starts_with([' ', '('])) && row.text.contains(claimed)
}

/// Whether the row prints these very words outside its name.
fn is_among_fields(words: &str, row: &Row) -> bool {
    format!(" {} ", row.text.replacen(&row.analyte, "", 1)).contains(&format!(" {words} "))
}

fn value_agrees(stated: &ParsedClaim, row: &Row, parsed_row: &ParsedRow, conversion: Option<Conversion>) -> bool {
    match parsed_row.value {
        Some(printed) => amount::agrees(&stated.value, printed, conversion, &row.text),
        None => conversion.is_none() && same_result(stated.value.text, &row.value),
    }
}

/// Which of [`RANGE_FIELDS`] differ from the row's best-matching range.
fn range_faults(stated: &ParsedClaim, row: &Row, parsed_row: &ParsedRow, conversion: Option<Conversion>) -> [bool; 3] {
    let limit_agrees = |claimed: &Option<Amount>, printed: Option<Number>| match (claimed, printed) {
        (None, _) => true,
        (Some(claimed), Some(printed)) => amount::agrees(claimed, printed, conversion, &row.text),
        (Some(claimed), None) => {
            claimed.numbers().next().is_none()
                && row.ref_text.as_ref().is_some_and(|text| same_result(claimed.text, text))
        }
    };
    let text_agrees = |low: Option<Number>, high: Option<Number>| {
        let Some((text, limits)) = &stated.ref_text else { return true };
        let is_copied = row.ref_text.as_ref().is_some_and(|printed| same_result(text, printed));
        let Some(limits) = limits else { return is_copied };
        // A range is in the claim's unit, unless it names the row's.
        let is_in = |unit: Option<&Unit>| limits.unit.as_ref().zip(unit).is_some_and(|(own, unit)| own.same_as(unit));
        let conversion = match limits.unit {
            Some(_) if is_in(parsed_row.unit.as_ref()) => None,
            Some(_) if !is_in(stated.parsed_unit()) => return is_copied,
            _ => conversion,
        };
        let agrees = |claimed: Option<Amount>, printed: Option<Number>| match claimed.zip(printed) {
            Some((claimed, printed)) => amount::agrees(&claimed, printed, conversion, &row.text),
            None => claimed.is_none() && printed.is_none(),
        };
        (is_copied && conversion.is_none()) || (agrees(limits.low, low) && agrees(limits.high, high))
    };
    let faults = parsed_row.ranges.iter().map(|&(low, high)| {
        [!limit_agrees(&stated.ref_low, low), !limit_agrees(&stated.ref_high, high), !text_agrees(low, high)]
    });
    faults.min_by_key(|faults| faults.iter().filter(|differs| **differs).count()).unwrap_or_default()
}

/// A claimed flag may be less specific than the printed one (`H` for `HH`). With no printed flag, it may follow from
/// the range.
fn flag_agrees(claimed: &str, row: &Row, parsed_row: &ParsedRow) -> bool {
    if row.flag.as_ref().is_some_and(|printed| same_words(claimed, printed)) {
        return true;
    }
    let Some(claimed) = Flag::parse(claimed) else {
        // An unknown flag is accepted if the row prints it and the value is out of range.
        let is_mark =
            claimed.chars().count() <= 2 && !claimed.contains(|c: char| c.is_lowercase() || c.is_numeric() || c == '%');
        let outside = position(row, parsed_row).is_some_and(|place| place != Flag::Normal);
        return row.flag.is_none() && is_mark && outside && is_among_fields(claimed, row);
    };
    let shown = match (parsed_row.flag, position(row, parsed_row)) {
        (None, Some(Flag::Normal)) if row.flag.is_some() => None,
        (Some(Flag::Abnormal | Flag::Critical), None | Some(Flag::Normal)) => parsed_row.flag,
        (None | Some(Flag::Abnormal | Flag::Critical), position) => position,
        (printed, _) => printed,
    };
    shown.is_some_and(|shown| flag_implies(shown, claimed))
}

/// Whether the value is low, normal or high by the row's range or its normal band, if that is certain.
fn position(row: &Row, parsed_row: &ParsedRow) -> Option<Flag> {
    let Some(value) = parsed_row.value else { return against_words(&row.value, row.ref_text.as_ref()?) };
    let own = parsed_row.ranges.first().filter(|range| **range != (None, None));
    against_range(row.comparator, value, *own.or_else(|| parsed_row.ranges.get(1 + row.normal_band?))?)
}

fn date_agrees(claimed: Option<Collected>, row: &Row) -> bool {
    match claimed {
        None => !row.earlier,
        Some(Collected::Unreadable(_)) => false,
        Some(Collected::On(date, time)) => {
            let mut times = time.zip(row.collected_time).into_iter();
            row.collected == Some(date)
                && times.all(|(ours, theirs)| (ours.hour(), ours.minute()) == (theirs.hour(), theirs.minute()))
        }
    }
}

/// A report that names no specimen means the test's usual one, unless the row is recorded as printed.
fn specimen_agrees(claimed: &str, row: &Row, parsed_row: &ParsedRow) -> bool {
    let is_printed = |printed: &Option<String>| printed.as_ref().is_some_and(|printed| same_words(claimed, printed));
    if row.as_printed && is_printed(&row.section) {
        return true;
    }
    let is_own = mentioned(claimed, &[Sense::OtherSubject]).is_none();
    let Some(claimed) = Specimen::parse(claimed).filter(|_| is_own) else { return is_printed(&row.specimen) };
    if row.as_printed {
        return parsed_row.specimen == Some(claimed);
    }
    let usual = || parsed_row.tests.first().and_then(|test| test.specimen()).unwrap_or(Specimen::Blood);
    let printed = parsed_row.specimen.unwrap_or_else(usual);
    let is_special = matches!(claimed, Specimen::ArterialBlood | Specimen::CapillaryBlood | Specimen::CordBlood);
    claimed == printed || (claimed.agrees_with(printed) && !is_special)
}

fn same_result(one: &str, other: &str) -> bool {
    let titre = |text: &str| text.replacen("1/", "1:", 1);
    word_result(one).is_some_and(|word| word_result(other) == Some(word)) || same_words(&titre(one), &titre(other))
}

fn same_words(one: &str, other: &str) -> bool {
    fold(one).replace(' ', "") == fold(other).replace(' ', "")
}
