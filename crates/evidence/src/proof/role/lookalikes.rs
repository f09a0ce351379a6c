//! Recognises things that are laid out like results but are not: serial numbers, sentences, scales, bands and labels.

use chartgate_terms::is_test_name;

use super::case::RoleCheck;
use crate::lexicon::{Sense, Senses, mentioned};
use crate::methods::is_method;
use crate::names::{NameKind, is_minutes, starts_with_test};
use crate::tokens::{Token, word_count};

impl RoleCheck<'_, '_, '_> {
    pub fn is_lookalike(&self) -> bool {
        self.is_serial() || self.is_in_sentence() || self.is_among_limits()
    }

    /// Whether its name could be a test's. A name that reads like a band or label passes only in a full row, with a
    /// unit and a range.
    pub fn is_named(&self) -> bool {
        let entry = self.entry;
        if is_minutes(&entry.name) {
            return self.is_in_table() && self.has_unit();
        }
        let full = self.is_in_table() && self.has_unit() && self.is_ranged() && self.reading.value.is_plain_number();
        let has_reference = self.is_titled()
            && self.reading.value.is_word_result()
            && entry.fields.range.iter().any(Token::is_word_result);
        let is_name = match entry.kind {
            NameKind::Test | NameKind::Unknown => true,
            NameKind::Band | NameKind::Label => full || has_reference,
            NameKind::Prose => full && starts_with_test(entry.name_lines[0]),
        };
        // As a heading, `Baseline` or `Témoin` introduces other results. Inside a name it can be part of the test.
        let is_condition = |meaning: Senses| {
            meaning.is(Sense::Generic) && (meaning.is(Sense::OtherSubject) || starts_with_test(entry.name_lines[0]))
        };
        let disowned = || {
            mentioned(&entry.name, &[Sense::PreviousColumn, Sense::OtherSubject])
                .is_some_and(|meaning| !is_condition(meaning))
        };
        is_name
            && entry.name.contains(char::is_alphabetic)
            && !is_method(&entry.name)
            && (entry.is_known() || !disowned())
    }

    /// A patient's or a sample's number has a leading zero or many digits, and no range.
    fn is_serial(&self) -> bool {
        let value = &self.reading.value;
        let is_integer =
            value.numeral().and_then(|numeral| numeral.settled(None)).is_some_and(|plain| !plain.contains('.'));
        let is_long = value.text().len() > 4 && !self.has_unit();
        let is_padded = value.text().len() > 2 && value.text().starts_with('0');
        is_integer && !value.is_bound() && (is_long || is_padded) && !self.entry.is_known() && !self.is_ranged()
    }

    /// Whether the value is inside a sentence, with no column or range to set it apart.
    fn is_in_sentence(&self) -> bool {
        let (entry, value) = (self.entry, &self.reading.value);
        let rest = &entry.own[entry.own.partition_point(|token| token.start <= value.start)..];
        let runs_on = entry.fields.prose || (!entry.is_known() && word_count(rest) > 8);
        let complete = entry.is_known() && self.has_unit() && value.is_plain_number();
        let set_apart = self.is_titled() || self.is_ranged() && (complete || self.is_in_table());
        let is_another = |pair: &[Token<'_>]| {
            let is_range = pair[1].is_bound() && pair[1].follows_gap();
            pair[0].is_word() && !pair[0].bracketed && pair[1].is_number() && !is_range && is_test_name(pair[0].text())
        };
        (runs_on && !set_apart) || (!self.is_titled() && rest.windows(2).any(is_another))
    }

    /// It is one of a scale of limits, as in `<150  150-200  >200`, or stands past the range of a row with no result.
    fn is_among_limits(&self) -> bool {
        let (value, titled) = (&self.reading.value, self.is_titled());
        let beside = self.reading.bands.iter().filter(|band| band.first.is_on_line_of(value));
        let scale = value.is_limit() && beside.count() > 1 && !(titled && self.has_unit() && self.entry.is_known());
        let ranges_follow = self.grid.ranges_after >= self.grid.ranges_before.max(1);
        scale || ((!titled || value.is_bound()) && ranges_follow && self.entry.range_first() == Some(true))
    }
}
