//! How numbers, units, ranges and dates are spelt.

use fastrand::Rng;
use jiff::civil::Date;

use crate::Language;
use crate::catalogue::{Scale, Test};
use crate::language::Wording;
use crate::random::{chance, pick};

pub(crate) struct Notation {
    pub decimal_comma: bool,
    pub si: bool,
    pub units: UnitStyle,
    pub ranges: RangeStyle,
    pub dates: DateStyle,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UnitStyle {
    Standard,
    /// `mg/dl`, `/nl`
    LowerCase,
    /// `x10E3/uL`
    Ascii,
    /// `250,000 /µL`
    WholeCounts,
}

#[derive(Clone, Copy)]
pub(crate) enum RangeStyle {
    Tight,
    Spaced,
    EnDash,
    Brackets,
    Words,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DateStyle {
    Iso,
    DayFirst(char),
    MonthFirst,
    Named,
}

impl Notation {
    pub fn draw(rng: &mut Rng, language: Language) -> Self {
        use {DateStyle::*, RangeStyle::*, UnitStyle::*};
        let local = match language {
            Language::English => pick(rng, &[MonthFirst, DayFirst('/'), Named]),
            Language::German | Language::Romanian | Language::Polish => DayFirst('.'),
            Language::Dutch => DayFirst('-'),
            _ => DayFirst('/'),
        };
        Self {
            decimal_comma: language != Language::English && chance(rng, 75),
            si: chance(rng, 40),
            units: pick(rng, &[Standard, Standard, LowerCase, Ascii, WholeCounts]),
            ranges: pick(rng, &[Tight, Spaced, Spaced, EnDash, Brackets, Words]),
            dates: pick(rng, &[local, local, local, local, Iso, Named]),
        }
    }

    /// The scale that this laboratory reports a test in.
    pub fn scale(&self, test: &Test) -> Scale {
        let scale = if self.si { test.si } else { test.conventional };
        if self.units == UnitStyle::WholeCounts && scale.unit == "10^3/µL" {
            return Scale { unit: "/µL", factor: 1000.0, decimals: 0 };
        }
        scale
    }

    pub fn unit(&self, scale: Scale) -> String {
        match (self.units, scale.unit) {
            (UnitStyle::LowerCase, "10^9/L") => "/nl".into(),
            (UnitStyle::LowerCase, "10^12/L") => "/pl".into(),
            (UnitStyle::LowerCase, unit) => unit.replace('L', "l"),
            (UnitStyle::Ascii, unit) => unit.replace("10^", "x10E").replace('µ', "u").replace('²', "2"),
            (_, unit) => unit.into(),
        }
    }

    /// Prints a number that is given with a decimal point and no grouping.
    pub fn number(&self, plain: &str) -> String {
        let (point, group) = if self.decimal_comma { (",", '.') } else { (".", ',') };
        let mut printed = plain.replace('.', point);
        if self.units == UnitStyle::WholeCounts && plain.len() > 3 && !plain.contains('.') {
            printed.insert(plain.len() - 3, group);
        }
        printed
    }

    /// Prints a range from plain limits, of which one may be empty.
    pub fn range(&self, low: &str, high: &str, wording: Wording) -> String {
        let (low, high) = (self.number(low), self.number(high));
        let (between, below, above) = match self.ranges {
            RangeStyle::Tight | RangeStyle::Brackets => ("-".into(), "<".into(), ">"),
            RangeStyle::Spaced => (" - ".into(), "< ".into(), "> "),
            RangeStyle::EnDash => (" – ".into(), "< ".into(), "> "),
            RangeStyle::Words => (format!(" {} ", wording.phrase("to")), format!("{} ", wording.phrase("below")), "> "),
        };
        let range = match (low.is_empty(), high.is_empty()) {
            (true, _) => format!("{below}{high}"),
            (_, true) => format!("{above}{low}"),
            _ => format!("{low}{between}{high}"),
        };
        if matches!(self.ranges, RangeStyle::Brackets) { format!("({range})") } else { range }
    }

    pub fn date(&self, date: Date, wording: Wording) -> String {
        let (year, month, day) = (date.year(), date.month(), date.day());
        match self.dates {
            DateStyle::Iso => date.to_string(),
            DateStyle::DayFirst(mark) => format!("{day:02}{mark}{month:02}{mark}{year}"),
            DateStyle::MonthFirst => format!("{month:02}/{day:02}/{year}"),
            DateStyle::Named => {
                let name = wording.phrase("months").split(' ').nth(month as usize - 1).unwrap_or_default();
                let dot = if wording.language == Language::German { "." } else { "" };
                format!("{day}{dot} {name} {year}")
            }
        }
    }
}
