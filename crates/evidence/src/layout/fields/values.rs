//! Which of a row's numbers are results. The others are limits, or strays that put the row in doubt.

use super::{Fields, Reading, Spot, same_unit};
use crate::layout::header::Role;
use crate::tokens::is_duration;
use crate::tokens::numerals::Numeral;
use crate::tokens::{Kind, Token};

impl<'a> Fields<'a> {
    pub(super) fn add_number(&mut self, spot: Spot<'_, 'a>) {
        if self.is_in_loose_range(spot) {
            self.range.push(*spot.token());
        } else if self.readings.is_empty() {
            self.add_first_number(spot);
        } else {
            self.add_further_number(spot);
        }
    }

    /// `2-4 /HPF` is a result where it has the result's place, or another range follows it.
    pub(super) fn add_span_or_range(&mut self, spot: Spot<'_, 'a>) {
        let token = spot.token();
        let is_count = |limit: Numeral<'_>| limit.is_whole() || limit.0.ends_with("000");
        let counted = matches!(token.kind, Kind::Range(low, high) if is_count(low) && is_count(high));
        let placed = spot.role == Some(Role::Value) && spot.column.is_some_and(|column| column.is_over(&token.bounds));
        let ranged = spot.following().any(|next| next.is_limit() || next.is_word_result());
        let first = self.readings.is_empty() && !token.bracketed && !spot.following().any(Token::is_plain_number);
        if counted && first && (placed || ranged) { self.add_reading(*token, spot) } else { self.range.push(*token) }
    }

    pub(super) fn add_reading(&mut self, value: Token<'a>, spot: Spot<'_, 'a>) {
        let previous = spot.role == Some(Role::Previous);
        if !previous && (!spot.own_line || (self.missing && !spot.is_dated())) {
            return;
        }
        self.readings.push(Reading {
            value,
            half: None,
            column: spot.column.cloned(),
            previous,
            unit: None,
            flag: self.flags.pop_if(|flag| flag.touches(&value) && !value.follows_gap()),
            date: self.previous_date.take_if(|_| previous),
            bands: Vec::new(),
            rival: spot.rival.map(|rival| rival.printed()),
            contested: false,
        });
    }

    /// `3.5   -   5.1` with its parts in cells of their own, after the value.
    fn is_in_loose_range(&self, spot: Spot<'_, 'a>) -> bool {
        let mut following = spot.following();
        let opens =
            following.next().is_some_and(Token::is_dash) && following.next().is_some_and(Token::is_plain_number);
        let closes = self.range.last().is_some_and(Token::is_dash);
        spot.token().is_plain_number() && !spot.in_results() && (closes || (opens && !self.readings.is_empty()))
    }

    fn add_first_number(&mut self, spot: Spot<'_, 'a>) {
        let token = spot.token();
        if token.is_bound() && (!spot.own_line || self.is_leading_limit(spot)) {
            self.range.push(*token);
        } else if spot.may_hold_results() && (!token.bracketed || unit_after(spot).is_some()) {
            self.add_reading(*token, spot);
        }
    }

    /// Whether a first `< 35` is a range: by its column or brackets, or because it has not the result's place.
    fn is_leading_limit(&self, spot: Spot<'_, 'a>) -> bool {
        if let Some(role) = spot.role {
            return !role.holds_results();
        }
        let is_figure = |token: &Token<'_>| token.is_number() || token.is_range() || token.date().is_some();
        // `< 35  U/L  28`, and not `< 0.5  mg/L  0  5` or `< 0.5 mg/L (4.8 nmol/L)`.
        let mut later = spot.following().filter(|next| !next.is_flag()).skip_while(|next| next.is_unit());
        let value_follows =
            later.next().is_some_and(|next| next.is_plain_number() && !next.bracketed) && !later.any(is_figure);
        let ends_empty_row = !self.units.is_empty() && self.range.is_empty() && !spot.following().any(is_figure);
        spot.token().bracketed || self.missing || value_follows || ends_empty_row
    }

    fn add_further_number(&mut self, spot: Spot<'_, 'a>) {
        let (token, first, last) = (spot.token(), self.readings[0].value, &self.readings[self.readings.len() - 1]);
        let other_unit = unit_after(spot).zip(last.unit).is_some_and(|(unit, theirs)| !same_unit(unit, &theirs));
        let date_before = self.date.is_some_and(|(date, collected)| !collected && date.start > first.start);
        let dated = date_before || spot.following().next().is_some_and(|next| next.date().is_some());
        // The unit `1` is that of a fraction. Another number there shows that the line is not in the table's columns.
        let for_unit =
            spot.role == Some(Role::Unit) && spot.tokens.len() == 1 && token.text() != "1" && last.unit.is_none();
        let after_range = self.range.iter().any(|limit| limit.start > first.start);
        if spot.in_results() && !spot.after_value {
            self.add_reading(*token, spot);
        } else if spot.after_value && last.unit.as_ref().is_some_and(is_duration) {
            // `2 min 30 sec` is neither 2 minutes nor 30 seconds.
            self.strays.push(*token);
        } else if other_unit && (!token.is_bound() || !last.value.is_plain_number()) {
            self.add_second_unit(spot);
        } else if token.is_bound() && !dated {
            self.range.push(*token);
        } else if spot.role.is_none() && dated {
            self.previous_date = self.date.take_if(|_| date_before).map(|(date, _)| date);
            self.add_reading(*token, Spot { role: Some(Role::Previous), ..spot });
        } else if spot.own_line && (spot.may_hold_results() || for_unit) && !token.bracketed && !after_range {
            self.strays.push(*token);
        }
    }

    /// It shares the column and the date of the value before it.
    fn add_second_unit(&mut self, spot: Spot<'_, 'a>) {
        let Some(before) = self.readings.last().cloned() else { return };
        let role = Some(if before.previous { Role::Previous } else { Role::Value });
        let column = if spot.after_value { before.column.as_ref() } else { spot.column.filter(|_| spot.in_results()) };
        self.previous_date = self.previous_date.or(before.date);
        self.add_reading(*spot.token(), Spot { role, column, ..spot });
    }
}

fn unit_after<'t, 'a>(spot: Spot<'t, 'a>) -> Option<&'t Token<'a>> {
    spot.following().find(|next| !next.is_flag()).filter(|next| next.is_unit())
}
