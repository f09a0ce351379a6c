//! Parses a reference range from one piece of text: `135-145`, `< 5 mg/L`, `3,5 bis 5,1`.

use chartgate_terms::{Number, Unit};

use super::amount::Amount;
use crate::lexicon::{Sense, Senses};
use crate::{Comparator, spreadsheet};

/// No real range is longer. The limit matters because every position is tried as the start of a unit.
const BYTES_MAX: usize = 80;
const BETWEEN: [&str; 7] = ["...", "..", "…", "–", "—", "~", "-"];

pub struct Limits<'a> {
    pub low: Option<Amount<'a>>,
    pub high: Option<Amount<'a>>,
    pub unit: Option<Unit>,
}

impl<'a> Limits<'a> {
    /// Returns `None` unless all of the text is understood, so a labelled range or a list of ranges has no limits.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']).trim();
        if text.len() > BYTES_MAX {
            return None;
        }
        let with_unit = |(at, _)| {
            let (numbers, unit) = text.split_at(at);
            Some(Self { unit: Some(Unit::parse(unit.trim())?), ..Self::bare(numbers.trim())? })
        };
        Self::bare(text).or_else(|| text.match_indices(|c: char| !c.is_ascii_digit()).find_map(with_unit))
    }

    /// The limits of a range on a page, unless one of them depends on the page's decimal mark.
    pub fn certain(&self) -> Option<(Option<Number>, Option<Number>)> {
        let certain = |limit: Option<Amount>| {
            let Some(limit) = limit else { return Some(None) };
            let mut readings = spreadsheet::number(limit.text).into_iter().flatten().map(|text| Number::parse(&text));
            readings.next().flatten().filter(|first| readings.all(|other| other == Some(*first))).map(Some)
        };
        let (low, high) = (certain(self.low)?, certain(self.high)?);
        low.zip(high).is_none_or(|(low, high)| low < high).then_some((low, high))
    }

    fn bare(text: &'a str) -> Option<Self> {
        let limits = |low, high| Self { low, high, unit: None };
        let between = |(low, high)| Some(limits(Some(number(low)?), Some(number(high)?)));
        match Comparator::split(text) {
            (Some(Comparator::Below | Comparator::AtMost), high) => return Some(limits(None, Some(number(high)?))),
            (Some(_), low) => return Some(limits(Some(number(low)?), None)),
            (None, _) => {}
        }
        if let Some(start) = text.find(char::is_alphabetic) {
            let end = start + text[start..].find(|c: char| c.is_ascii_digit() || c == '-')?;
            let (before, words, after) = (&text[..start], Senses::of(&text[start..end]), &text[end..]);
            return match before {
                "" if words.is_any(&[Sense::Below, Sense::AtMost]) => Some(limits(None, Some(number(after)?))),
                "" if words.is_any(&[Sense::Above, Sense::AtLeast]) => Some(limits(Some(number(after)?), None)),
                _ => between((before, after)).filter(|_| words.is(Sense::To)),
            };
        }
        let marks = BETWEEN.iter().flat_map(|mark| text.match_indices(mark));
        // Limits in two columns have only space between them.
        let apart = text.split_once(' ').filter(|(_, high)| !high.trim().contains(' '));
        marks.map(|(at, mark)| (&text[..at], &text[at + mark.len()..])).chain(apart).find_map(between)
    }
}

/// A decimal mark with nothing after it, as in `0.-129`, changes no digit.
fn number(text: &str) -> Option<Amount<'_>> {
    let text = text.trim();
    Some(Amount::new(text.strip_suffix(['.', ',']).unwrap_or(text))).filter(|amount| amount.numbers().next().is_some())
}
