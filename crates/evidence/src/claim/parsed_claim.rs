//! Parses a claim's fields once, before it is compared with any row.

use std::cell::OnceCell;

use chartgate_terms::{Name, Unit, by_loinc};
use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;

use super::Claim;
use super::amount::Amount;
use super::quote::Quote;
use super::range::Limits;
use crate::Comparator;
use crate::dates::find_dates;
use crate::methods::without_method;
use crate::names::split_unit;

pub struct ParsedClaim<'a> {
    pub claim: &'a Claim,
    pub comparator: Option<Comparator>,
    /// `comparator` and the sign in `value` disagree, so no row can agree with both.
    pub two_comparators: bool,
    pub value: Amount<'a>,
    pub unit: Option<&'a str>,
    pub ref_low: Option<Amount<'a>>,
    pub ref_high: Option<Amount<'a>>,
    /// With its limits, if it is a plain range.
    pub ref_text: Option<(&'a str, Option<Limits<'a>>)>,
    pub flag: Option<&'a str>,
    pub collected: Option<Collected<'a>>,
    pub loinc: Option<&'a str>,
    pub specimen: Option<&'a str>,
    pub quote: Option<Quote>,
    name: OnceCell<Name>,
    parsed_unit: OnceCell<Option<Unit>>,
}

#[derive(Clone, Copy)]
pub enum Collected<'a> {
    On(Date, Option<Time>),
    Unreadable(&'a str),
}

impl<'a> ParsedClaim<'a> {
    pub fn new(claim: &'a Claim) -> Self {
        let field = |text: &'a Option<String>| text.as_deref().and_then(non_blank);
        let limit = |text| field(text).map(|text| Amount::new(Comparator::split(text).1));
        let (inside, value) = Comparator::split(claim.value.trim());
        let (value, unit) = with_unit(Amount::new(value), field(&claim.unit));
        // `Glucose (mmol/L)` states a unit too.
        let unit =
            unit.or_else(|| split_unit(claim.analyte.trim()).map(|(_, unit)| unit).filter(|unit| unit.contains('/')));
        Self {
            claim,
            comparator: inside.or(claim.comparator),
            two_comparators: inside.zip(claim.comparator).is_some_and(|(inside, apart)| inside != apart),
            value,
            unit,
            ref_low: limit(&claim.ref_low),
            ref_high: limit(&claim.ref_high),
            ref_text: field(&claim.ref_text).map(|text| (text, Limits::parse(text))),
            flag: field(&claim.flag),
            collected: field(&claim.collected).map(Collected::new),
            loinc: field(&claim.loinc),
            specimen: field(&claim.specimen),
            quote: field(&claim.quote).map(Quote::new),
            name: OnceCell::new(),
            parsed_unit: OnceCell::new(),
        }
    }

    /// The analyte in the vocabulary. A LOINC code may stand for the name.
    pub fn name(&self) -> &Name {
        let analyte = self.claim.analyte.trim();
        self.name.get_or_init(|| {
            let whole = Name::parse(by_loinc(analyte).map_or(analyte, |test| test.name()));
            if whole.is_known() { whole } else { without_method(analyte).map(Name::parse).unwrap_or_default() }
        })
    }

    /// The names of the fields that it states.
    pub fn fields(&self) -> impl Iterator<Item = &'static str> {
        let fields = [
            ("analyte", true),
            ("value", true),
            ("comparator", self.claim.comparator.is_some()),
            ("unit", self.claim.unit.as_deref().and_then(non_blank).is_some()),
            ("ref_low", self.ref_low.is_some()),
            ("ref_high", self.ref_high.is_some()),
            ("ref_text", self.ref_text.is_some()),
            ("flag", self.flag.is_some()),
            ("collected", self.collected.is_some()),
            ("loinc", self.loinc.is_some()),
            ("specimen", self.specimen.is_some()),
            ("page", self.claim.page.is_some()),
            ("quote", self.quote.is_some()),
        ];
        fields.into_iter().filter(|(_, stated)| *stated).map(|(name, _)| name)
    }

    pub fn parsed_unit(&self) -> Option<&Unit> {
        self.parsed_unit.get_or_init(|| Unit::parse(self.unit?)).as_ref()
    }
}

/// `None` for the ways in which models write that a field is empty.
pub fn non_blank(text: &str) -> Option<&str> {
    let text = text.trim();
    let empty = ["", "null", "none", "n/a", "unknown"].iter().any(|word| text.eq_ignore_ascii_case(word));
    (!empty).then_some(text)
}

impl<'a> Collected<'a> {
    /// Keeps the date and time as written, since reports have no time zone to convert to. Midnight is taken as "no
    /// time".
    pub fn new(text: &'a str) -> Self {
        let iso = Pieces::parse(text).ok().map(|pieces| (pieces.date(), pieces.time()));
        let as_printed = || match find_dates(text).as_slice() {
            [(bytes, date)] if bytes.len() == text.len() && !date.short_year => Some((date.settled(None)?, date.time)),
            _ => None,
        };
        match iso.or_else(as_printed) {
            Some((date, time)) => Self::On(date, time.filter(|&time| time != Time::midnight())),
            None => Self::Unreadable(text),
        }
    }
}

/// Splits a value such as `139 mmol/L` into its number and unit, unless the claim states a different unit too.
fn with_unit<'a>(value: Amount<'a>, unit: Option<&'a str>) -> (Amount<'a>, Option<&'a str>) {
    let parted = || {
        let end = value.text.find(|letter: char| !letter.is_ascii_digit() && !"-.,".contains(letter))?;
        let (number, inside) = (Amount::new(&value.text[..end]), value.text[end..].trim());
        number.numbers().next()?;
        Unit::parse(inside)?;
        unit.is_none_or(|unit| unit == inside).then_some((number, Some(inside)))
    };
    parted().unwrap_or((value, unit))
}
