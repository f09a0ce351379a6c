//! Decides which of a row's numbers are results. The others are limits, or strays that put the row in doubt.

use super::{Cursor, Fields, Reading, same_unit};
use crate::layout::header::Role;
use crate::tokens::is_duration;
use crate::tokens::numerals::Numeral;
use crate::tokens::{Kind, Token};

impl<'a> Fields<'a> {
    pub(super) fn add_number(&mut self, cursor: Cursor<'_, 'a>) {
        if self.is_in_loose_range(cursor) {
            self.range.push(*cursor.token());
        } else if self.readings.is_empty() {
            self.add_first_number(cursor);
        } else {
            self.add_further_number(cursor);
        }
    }

    /// `2-4 /HPF` is a result where it has the result's place, or another range follows it.
    pub(super) fn add_span_or_range(&mut self, cursor: Cursor<'_, 'a>) {
        let token = cursor.token();
        let is_count = |limit: Numeral<'_>| limit.is_whole() || limit.0.ends_with("000");
        let counted = matches!(token.kind, Kind::Range(low, high) if is_count(low) && is_count(high));
        let placed =
            cursor.role == Some(Role::Value) && cursor.column.is_some_and(|column| column.is_over(&token.bounds));
        let ranged = cursor.following().any(|next| next.is_limit() || next.is_word_result());
        let first = self.readings.is_empty() && !token.bracketed && !cursor.following().any(Token::is_plain_number);
        if counted && first && (placed || ranged) { self.add_reading(*token, cursor) } else { self.range.push(*token) }
    }

    pub(super) fn add_reading(&mut self, value: Token<'a>, cursor: Cursor<'_, 'a>) {
        let previous = cursor.role == Some(Role::Previous);
        if !previous && (!cursor.own_line || (self.missing && !cursor.is_dated())) {
            return;
        }
        self.readings.push(Reading {
            value,
            half: None,
            column: cursor.column.cloned(),
            previous,
            unit: None,
            flag: self.flags.pop_if(|flag| flag.touches(&value) && !value.follows_gap()),
            date: self.previous_date.take_if(|_| previous),
            bands: Vec::new(),
            rival: cursor.rival.map(|rival| rival.printed()),
            contested: false,
        });
    }

    /// `3.5   -   5.1` with its parts in cells of their own, after the value.
    fn is_in_loose_range(&self, cursor: Cursor<'_, 'a>) -> bool {
        let mut following = cursor.following();
        let opens =
            following.next().is_some_and(Token::is_dash) && following.next().is_some_and(Token::is_plain_number);
        let closes = self.range.last().is_some_and(Token::is_dash);
        cursor.token().is_plain_number() && !cursor.in_results() && (closes || (opens && !self.readings.is_empty()))
    }

    fn add_first_number(&mut self, cursor: Cursor<'_, 'a>) {
        let token = cursor.token();
        if token.is_bound() && (!cursor.own_line || self.is_leading_limit(cursor)) {
            self.range.push(*token);
        } else if cursor.may_hold_results() && (!token.bracketed || unit_after(cursor).is_some()) {
            self.add_reading(*token, cursor);
        }
    }

    /// Whether a first number such as `< 35` is the range and not the result, going by its column, its brackets and
    /// what follows.
    fn is_leading_limit(&self, cursor: Cursor<'_, 'a>) -> bool {
        if let Some(role) = cursor.role {
            return !role.holds_results();
        }
        let is_figure = |token: &Token<'_>| token.is_number() || token.is_range() || token.date().is_some();
        // `< 35  U/L  28`, and not `< 0.5  mg/L  0  5` or `< 0.5 mg/L (4.8 nmol/L)`.
        let mut later = cursor.following().filter(|next| !next.is_flag()).skip_while(|next| next.is_unit());
        let value_follows =
            later.next().is_some_and(|next| next.is_plain_number() && !next.bracketed) && !later.any(is_figure);
        let ends_empty_row = !self.units.is_empty() && self.range.is_empty() && !cursor.following().any(is_figure);
        cursor.token().bracketed || self.missing || value_follows || ends_empty_row
    }

    fn add_further_number(&mut self, cursor: Cursor<'_, 'a>) {
        let (token, first, last) = (cursor.token(), self.readings[0].value, &self.readings[self.readings.len() - 1]);
        let other_unit = unit_after(cursor).zip(last.unit).is_some_and(|(unit, theirs)| !same_unit(unit, &theirs));
        let date_before = self.date.is_some_and(|(date, collected)| !collected && date.start > first.start);
        let dated = date_before || cursor.following().next().is_some_and(|next| next.date().is_some());
        // The unit `1` is that of a fraction. Another number there shows that the line is not in the table's columns.
        let for_unit =
            cursor.role == Some(Role::Unit) && cursor.tokens.len() == 1 && token.text() != "1" && last.unit.is_none();
        let after_range = self.range.iter().any(|limit| limit.start > first.start);
        if cursor.in_results() && !cursor.after_value {
            self.add_reading(*token, cursor);
        } else if cursor.after_value && last.unit.as_ref().is_some_and(is_duration) {
            // `2 min 30 sec` is neither 2 minutes nor 30 seconds.
            self.strays.push(*token);
        } else if other_unit && (!token.is_bound() || !last.value.is_plain_number()) {
            self.add_second_unit(cursor);
        } else if token.is_bound() && !dated {
            self.range.push(*token);
        } else if cursor.role.is_none() && dated {
            self.previous_date = self.date.take_if(|_| date_before).map(|(date, _)| date);
            self.add_reading(*token, Cursor { role: Some(Role::Previous), ..cursor });
        } else if cursor.own_line && (cursor.may_hold_results() || for_unit) && !token.bracketed && !after_range {
            self.strays.push(*token);
        }
    }

    /// It shares the column and the date of the value before it.
    fn add_second_unit(&mut self, cursor: Cursor<'_, 'a>) {
        let Some(before) = self.readings.last().cloned() else { return };
        let role = Some(if before.previous { Role::Previous } else { Role::Value });
        let column =
            if cursor.after_value { before.column.as_ref() } else { cursor.column.filter(|_| cursor.in_results()) };
        self.previous_date = self.previous_date.or(before.date);
        self.add_reading(*cursor.token(), Cursor { role, column, ..cursor });
    }
}

fn unit_after<'t, 'a>(cursor: Cursor<'t, 'a>) -> Option<&'t Token<'a>> {
    cursor.following().find(|next| !next.is_flag()).filter(|next| next.is_unit())
}
