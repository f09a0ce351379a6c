//! Words among the fields: a worded result, a range's label, a method or a remark.

use chartgate_terms::{is_multiplier, is_test_name};

use super::{Fields, Spot};
use crate::layout::header::field_label;
use crate::layout::header::{Column, Role};
use crate::lexicon::Sense;
use crate::tokens::leading_numbers;
use crate::tokens::{Kind, Token, has_limits, spanning, word_count};

impl<'a> Fields<'a> {
    /// Whether `Negative` or `1:80` is a result, and not its range or flag.
    pub(super) fn is_worded_value(&self, spot: Spot<'_, 'a>) -> bool {
        let number_follows = spot.rest().iter().any(|token| token.is_number() && !token.bracketed)
            || (spot.token().is_flag() && spot.later.first().is_some_and(Token::is_plain_number) && !spot.is_dated())
            || (spot.role.is_none() && spot.later.iter().any(Token::is_plain_number));
        let has_room = self.readings.is_empty() || spot.is_dated() || spot.role == Some(Role::Previous);
        let placed = has_room && spot.may_hold_results() && !spot.after_value;
        spot.token().is_word_result() && !spot.token().bracketed && placed && !number_follows
    }

    /// Whether `++`, `A` or `Normal` is a result: it has a cell to itself, in a column or a row that has no number.
    pub(super) fn is_grade(&self, spot: Spot<'_, 'a>) -> bool {
        let token = spot.token();
        let is_own =
            |number: &Token<'a>| !spot.is_dated() || number.bounds.left - token.bounds.right < 2.5 * token.em();
        let has_number = spot.following().find(|next| next.is_plain_number()).is_some_and(is_own);
        let place = |column: Option<&Column<'a>>| column.map(|column| column.bounds);
        let is_filled = self.readings.iter().any(|reading| place(reading.column.as_ref()) == place(spot.column));
        let is_under = spot.column.is_some_and(|column| column.is_over(&token.bounds));
        let has_room = self.readings.is_empty() || (spot.is_dated() && is_under && !is_filled);
        let is_result = |next: &Token<'a>| {
            (next.is_word() || next.is_word_result())
                && !token.bracketed
                && spot.column.is_some_and(|column| !is_under || column.is_over(&next.bounds))
        };
        let flags_words = spot.following().next().is_some_and(is_result);
        let is_last = spot.following().all(|next| next.kind == Kind::Sign);
        let is_group =
            (token.text() == "A" || token.means(Sense::NormalBand)) && is_under && is_last && self.readings.is_empty();
        (token.is_grade() || is_group)
            && (token.opens || token.strip.text[..token.start].ends_with("\t("))
            && spot.own_line
            && spot.may_hold_results()
            && has_room
            && !has_number
            && !flags_words
    }

    /// Returns how many tokens it takes, as `+ +` is one grade.
    pub(super) fn add_grade(&mut self, spot: Spot<'_, 'a>) -> usize {
        let signs = &spot.tokens[..=spot.rest().iter().take_while(|next| next.is_pluses()).count()];
        self.add_reading(spanning(signs, Kind::Graded), spot);
        signs.len()
    }

    /// Returns how many tokens it takes: in a column of results, all the words that follow.
    pub(super) fn add_worded_value(&mut self, spot: Spot<'_, 'a>) -> usize {
        let more = spot.rest().iter().take_while(|next| spot.in_results() && (next.is_word() || next.is_word_result()));
        let words = &spot.tokens[..=more.count()];
        self.add_reading(spanning(words, if words.len() > 1 { Kind::Word } else { words[0].kind }), spot);
        words.len()
    }

    /// The rest of a cell from its first word, which may be the `whole` cell.
    pub(super) fn add_words(&mut self, spot: Spot<'_, 'a>, whole: bool) {
        let words = spot.tokens;
        let sentence = word_count(words) > 4 || words.iter().any(Token::is_prose);
        let has_value = !self.readings.is_empty();
        if let Some((length, role)) = field_label(words).filter(|(length, _)| *length < words.len()) {
            self.add_cell(Spot { tokens: &words[length..], role: Some(role), ..spot });
        } else if !sentence
            && has_limits(words)
            && (has_value || !spot.own_line || spot.later.iter().any(Token::is_number))
        {
            self.range.extend(words);
        } else if !whole {
            self.add_remark(spot, sentence);
        } else if !has_value && !sentence && is_free_text(spot) {
            self.add_reading(spanning(words, Kind::Word), spot);
        } else if !has_value {
            self.asides.push(spanning(words, Kind::Word));
        } else if let Some(unit) = words.last().filter(|last| last.is_unit() && !sentence) {
            // `Not established mg/dL`.
            self.units.push(*unit);
        } else if words.len() == 1 && words[0].is_word_result() && self.range.is_empty() {
            self.range.extend(words.iter().filter(|_| !self.readings[0].value.is_number()));
        }
    }

    fn add_remark(&mut self, spot: Spot<'_, 'a>, sentence: bool) {
        let (words, first) = (spot.tokens, spot.token());
        // Digits or `million` straight after a value, in no unit or range, may be part of it.
        let value = self.readings.last().filter(|last| last.unit.is_none()).map(|last| last.value);
        let touches =
            value.is_some_and(|value| value.is_number() && value.is_beside(first) && value.end + 1 >= first.start);
        self.strays.extend(
            (touches && (first.text().contains(|c: char| c.is_ascii_digit()) || is_multiplier(first.text())))
                .then_some(first),
        );
        let has_figures = words.iter().any(|token| token.is_number() || token.date().is_some());
        self.prose |= spot.own_line && !first.bracketed && (sentence || has_figures || word_count(words) > 1);
    }
}

/// Words that no vocabulary has, standing as the result does: under its title, or after its label.
fn is_free_text(spot: Spot<'_, '_>) -> bool {
    let all = spanning(spot.tokens, Kind::Word);
    spot.role == Some(Role::Value)
        && spot.column.is_none_or(|column| column.is_over(&all.bounds))
        && !leading_numbers(spot.later).any(Token::is_plain_number)
        && !all.text().ends_with(':')
        && !is_test_name(all.text())
}
