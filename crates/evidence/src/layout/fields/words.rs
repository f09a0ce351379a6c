//! Classifies the words among a row's fields: a result in words, a range's label, a method or a remark.

use chartgate_terms::{is_multiplier, is_test_name};

use super::{Cursor, Fields};
use crate::layout::header::field_label;
use crate::layout::header::{Column, Role};
use crate::lexicon::Sense;
use crate::tokens::leading_numbers;
use crate::tokens::{Kind, Token, has_limits, spanning, word_count};

impl<'a> Fields<'a> {
    /// Whether `Negative` or `1:80` is a result, and not its range or flag.
    pub(super) fn is_word_value(&self, cursor: Cursor<'_, 'a>) -> bool {
        let number_follows = cursor.rest().iter().any(|token| token.is_number() && !token.bracketed)
            || (cursor.token().is_flag()
                && cursor.later.first().is_some_and(Token::is_plain_number)
                && !cursor.is_dated())
            || (cursor.role.is_none() && cursor.later.iter().any(Token::is_plain_number));
        let has_room = self.readings.is_empty() || cursor.is_dated() || cursor.role == Some(Role::Previous);
        let placed = has_room && cursor.may_hold_results() && !cursor.after_value;
        cursor.token().is_word_result() && !cursor.token().bracketed && placed && !number_follows
    }

    /// Whether `++`, `A` or `Normal` is a result: it has a cell to itself, in a column or a row that has no number.
    pub(super) fn is_grade(&self, cursor: Cursor<'_, 'a>) -> bool {
        let token = cursor.token();
        let is_own =
            |number: &Token<'a>| !cursor.is_dated() || number.bounds.left - token.bounds.right < 2.5 * token.em();
        let has_number = cursor.following().find(|next| next.is_plain_number()).is_some_and(is_own);
        let place = |column: Option<&Column<'a>>| column.map(|column| column.bounds);
        let is_filled = self.readings.iter().any(|reading| place(reading.column.as_ref()) == place(cursor.column));
        let is_under = cursor.column.is_some_and(|column| column.is_over(&token.bounds));
        let has_room = self.readings.is_empty() || (cursor.is_dated() && is_under && !is_filled);
        let is_result = |next: &Token<'a>| {
            (next.is_word() || next.is_word_result())
                && !token.bracketed
                && cursor.column.is_some_and(|column| !is_under || column.is_over(&next.bounds))
        };
        let flags_words = cursor.following().next().is_some_and(is_result);
        let is_last = cursor.following().all(|next| next.kind == Kind::Sign);
        let is_group =
            (token.text() == "A" || token.means(Sense::NormalBand)) && is_under && is_last && self.readings.is_empty();
        (token.is_grade() || is_group)
            && (token.starts_cell || token.flat.text[..token.start].ends_with("\t("))
            && cursor.own_line
            && cursor.may_hold_results()
            && has_room
            && !has_number
            && !flags_words
    }

    /// Returns how many tokens it takes, as `+ +` is one grade.
    pub(super) fn add_grade(&mut self, cursor: Cursor<'_, 'a>) -> usize {
        let signs = &cursor.tokens[..=cursor.rest().iter().take_while(|next| next.is_pluses()).count()];
        self.add_reading(spanning(signs, Kind::Graded), cursor);
        signs.len()
    }

    /// Returns how many tokens it takes: in a column of results, all the words that follow.
    pub(super) fn add_worded_value(&mut self, cursor: Cursor<'_, 'a>) -> usize {
        let more =
            cursor.rest().iter().take_while(|next| cursor.in_results() && (next.is_word() || next.is_word_result()));
        let words = &cursor.tokens[..=more.count()];
        self.add_reading(spanning(words, if words.len() > 1 { Kind::Word } else { words[0].kind }), cursor);
        words.len()
    }

    /// The rest of a cell from its first word, which may be the `whole` cell.
    pub(super) fn add_words(&mut self, cursor: Cursor<'_, 'a>, whole: bool) {
        let words = cursor.tokens;
        let sentence = word_count(words) > 4 || words.iter().any(Token::is_prose);
        let has_value = !self.readings.is_empty();
        if let Some((length, role)) = field_label(words).filter(|(length, _)| *length < words.len()) {
            self.add_cell(Cursor { tokens: &words[length..], role: Some(role), ..cursor });
        } else if !sentence
            && has_limits(words)
            && (has_value || !cursor.own_line || cursor.later.iter().any(Token::is_number))
        {
            self.range.extend(words);
        } else if !whole {
            self.add_remark(cursor, sentence);
        } else if !has_value && !sentence && is_free_text(cursor) {
            self.add_reading(spanning(words, Kind::Word), cursor);
        } else if !has_value {
            self.asides.push(spanning(words, Kind::Word));
        } else if let Some(unit) = words.last().filter(|last| last.is_unit() && !sentence) {
            // `Not established mg/dL`.
            self.units.push(*unit);
        } else if words.len() == 1 && words[0].is_word_result() && self.range.is_empty() {
            self.range.extend(words.iter().filter(|_| !self.readings[0].value.is_number()));
        }
    }

    fn add_remark(&mut self, cursor: Cursor<'_, 'a>, sentence: bool) {
        let (words, first) = (cursor.tokens, cursor.token());
        // Digits or `million` straight after a value, in no unit or range, may be part of it.
        let value = self.readings.last().filter(|last| last.unit.is_none()).map(|last| last.value);
        let touches =
            value.is_some_and(|value| value.is_number() && value.is_on_line_of(first) && value.end + 1 >= first.start);
        self.strays.extend(
            (touches && (first.text().contains(|c: char| c.is_ascii_digit()) || is_multiplier(first.text())))
                .then_some(first),
        );
        let has_figures = words.iter().any(|token| token.is_number() || token.date().is_some());
        self.prose |= cursor.own_line && !first.bracketed && (sentence || has_figures || word_count(words) > 1);
    }
}

/// Whether unknown words are the result, because they are under the result's title or after its label.
fn is_free_text(cursor: Cursor<'_, '_>) -> bool {
    let all = spanning(cursor.tokens, Kind::Word);
    cursor.role == Some(Role::Value)
        && cursor.column.is_none_or(|column| column.is_over(&all.bounds))
        && !leading_numbers(cursor.later).any(Token::is_plain_number)
        && !all.text().ends_with(':')
        && !is_test_name(all.text())
}
