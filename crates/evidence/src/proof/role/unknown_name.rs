//! Tells a result from a band, a goal or prose by layout alone, for names that are not in the vocabulary.

use chartgate_terms::{Base, Unit, is_test_name};

use super::case::RoleCheck;
use super::place::{is_period, is_spaced};
use crate::layout::{Entry, Pairing, same_unit};
use crate::lexicon::{self, Sense, mentioned};
use crate::names::{is_minutes, mentions_band, split_unit};
use crate::tokens::{Kind, Token};

impl RoleCheck<'_, '_, '_> {
    pub fn is_set_as_row(&self) -> bool {
        let (entry, value) = (self.entry, &self.reading.value);
        let is_sentence = !self.is_ranged() && (entry.name.ends_with('.') || lexicon::words(&entry.name).count() > 10);
        let next = entry.own.iter().find(|next| next.start > value.start);
        let ends_cell = next.is_none_or(|next| next.starts_cell || !(next.is_word() || is_period(entry, value)));
        let is_letterhead = self.is_in_letterhead() && value.is_number();
        let stands_apart = ends_cell || is_spaced(entry, value);
        !is_sentence && !is_letterhead && !self.is_cut_from_line() && stands_apart && self.has_result_shape()
    }

    /// Whether it was split off as a side-by-side table's row without good evidence that the line has two tables.
    fn is_cut_from_line(&self) -> bool {
        let start = &self.entry.own[0];
        let is_unit = |cell: &str| cell.contains('/') && cell.contains(char::is_alphabetic);
        let follows_row = self.is_ranged() && start.flat.text[..start.start].split('\t').any(is_unit);
        let is_untitled = self.reading.column.is_none() && self.entry.pairing != Pairing::Card;
        start.follows_gap() && start.start > 0 && is_untitled && !follows_row
    }

    /// Whether the value has a result's form. Bands are also made of bounds and words, so those must be beside their
    /// name.
    fn has_result_shape(&self) -> bool {
        let (entry, reading, value) = (self.entry, self.reading, &self.reading.value);
        let is_wrapped = entry.pairing == Pairing::Beside && entry.top != entry.line;
        let is_beside = entry.pairing != Pairing::Under && (!is_wrapped || self.has_unit());
        let is_span = |word: &Token<'_>| {
            !word.bracketed && (word.is_bound() || word.is_range() || (word.is_number() && !self.is_ranged()))
        };
        match value.kind {
            // `60-69 years  < 3.3`.
            Kind::Number(Some(_), _) if entry.name_lines[0].iter().any(is_span) => false,
            Kind::Number(Some(_), _) if self.is_ranged() && reading.bands[0].first.is_bound() => {
                is_beside && (self.has_unit() || self.is_titled())
            }
            Kind::Number(Some(_), _) => {
                let is_labelled = entry.name_lines[0].last().is_some_and(|last| last.text() == ":");

                is_beside && self.has_unit() && !is_labelled && !self.is_set_off() && is_spaced(entry, value)
            }
            // `-35` can be an upper limit and a round number a score, unless something else shows that this is a
            // laboratory table.
            Kind::Number(None, numeral) => {
                let is_concentration = reading.unit.is_some_and(|unit| unit.text().contains('/'));
                let is_laboratory = self.grid.has_tests() || !value.is_round() || is_concentration;
                self.is_ranged() || (is_laboratory && !numeral.is_negative())
            }
            _ => {
                let is_in_line = !self.is_set_off() || self.grid.has_name_in_line(entry);
                is_beside && (entry.pairing == Pairing::Labelled || is_in_line || !entry.fields.range.is_empty())
            }
        }
    }

    /// Whether a value with no range is a measurement, and not a grade, a goal, a dose or a threshold for the row
    /// above.
    pub fn is_measurement(&self) -> bool {
        let (entry, value) = (self.entry, &self.reading.value);
        let unit = self.reading.unit.map(|unit| unit.text()).or(split_unit(&entry.name).map(|(_, unit)| unit));
        // A whole number of `mg` is more likely a dose: laboratories measure concentrations.
        let is_amount = |unit: &str| {
            !unit.contains(['/', '%']) && Unit::parse(unit).is_some_and(|unit| unit.dimension().0 == Base::Mass)
        };
        let is_measured = match unit {
            Some(unit) if !unit.contains(['/', '%']) && Unit::parse(unit).is_none() => !value.is_whole_number(),
            Some(unit) => !(is_period(entry, value) || (is_amount(unit) && value.is_whole_number())),
            None if self.is_titled() && entry.fields.range.iter().any(Token::is_number) => return true,
            None => self.reading.flag.is_some() || (!value.is_whole_number() && value.is_plain_number()),
        };
        let is_graded = mentions_band(&entry.name) || mentioned(&entry.name, &[Sense::Goals]).is_some();
        let is_series = entry.fields.readings.len() > 1 && unit.is_some();
        let is_own_test =
            || is_series || is_minutes(&entry.name) || self.reading.flag.is_some() || names_substance(&entry.name);
        is_measured && !is_graded && (!self.may_be_threshold() || is_own_test())
    }

    /// It has the unit of the row above, and is set under that row or is a round figure among ranges.
    fn may_be_threshold(&self) -> bool {
        let above = self.above.and_then(Entry::reading);
        let shares_unit = above.is_some_and(|above| match (self.reading.unit, above.unit) {
            (Some(own), Some(other)) => same_unit(&own, &other),
            (own, other) => own.is_none() && (other.is_none() || self.is_set_off()),
        });
        let follows_range = self.above.is_some_and(Entry::is_known) && self.grid.has_ranges();
        shares_unit && (self.is_set_off() || (follows_range && self.reading.value.is_round()))
    }
}

/// One of its words is a test's name, or a code such as an allergen's `d1`.
fn names_substance(name: &str) -> bool {
    let is_code = |word: &str| word.starts_with(char::is_alphabetic) && word.ends_with(|c: char| c.is_ascii_digit());
    // A code alone, such as `G2`, is as often a stage.
    let described = lexicon::words(name).count() > 1;
    lexicon::words(name).any(|word| (described && is_code(word)) || (word.len() > 2 && is_test_name(word)))
}
