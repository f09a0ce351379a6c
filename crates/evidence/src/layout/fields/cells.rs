//! Works out what a cell holds: by its column if that decides, and otherwise token by token.

use chartgate_terms::{Specimen, Unit};

use super::{Cursor, Fields, looks_like_unit, same_unit, whole};
use crate::geometry::overlap;
use crate::layout::header::field_label;
use crate::layout::header::{Column, Role};
use crate::lexicon::{Sense, Senses};
use crate::tokens::{Kind, Token, has_limits, spanning, text_of, word_count};

impl<'a> Fields<'a> {
    pub(super) fn add_cell(&mut self, cursor: Cursor<'_, 'a>) {
        let (cell, first) = (cursor.tokens, cursor.token());
        let numeric = cell.iter().any(|token| token.is_number() || token.is_range());
        let date = cell.iter().find(|token| token.date().is_some());
        let worded = !numeric && date.is_none() && cell.len() <= 4;
        let has_unit = cell.iter().any(Token::is_unit);
        let is_flag = worded
            && !has_unit
            && !first.is_dash()
            && cell.iter().any(|token| token.is_flag() || token.means(Sense::Band));
        match cursor.role {
            _ if self.readings.iter().any(|reading| reading.half.is_some_and(|half| half.is(first))) => {}
            _ if !cursor.own_line && self.completes_unit(cell) => self.unit_half = Some(spanning(cell, Kind::Unit)),
            Some(Role::Range | Role::Other) if self.is_second_unit(cursor) => self.add_tokens(cursor),
            // A comment under the row may quote a range that is not the row's.
            Some(Role::Range) if !cursor.own_line && word_count(cell) > 4 && cell.iter().any(Token::is_prose) => {}
            Some(Role::Range) => self.add_range(cell),
            // A column of flags often has no title, so its cells are assigned to a neighbouring column.
            Some(Role::Specimen | Role::Unit | Role::Code | Role::Other) if cursor.own_line && is_symbol(cell) => {
                self.flags.push(*first)
            }
            Some(Role::Low | Role::High) if !cursor.own_line => {}
            Some(role @ (Role::Low | Role::High)) if numeric && !cell.iter().any(Token::is_range) => {
                self.limits[usize::from(role == Role::High)] = cell.iter().find(|token| token.is_number()).copied();
                self.units.extend(cell.iter().find(|token| token.is_unit()));
            }
            Some(Role::Unit | Role::Flag | Role::Low | Role::High) if matches!(text_of(cell), "<" | ">") => {
                self.flags.push(*first)
            }
            Some(Role::Flag) if is_flag => self.flags.push(spanning(cell, first.kind)),
            Some(Role::Unit) if first.is_dash() => {}
            // `µmol x 100/mmol of TC`.
            Some(Role::Unit)
                if first.is_unit()
                    && !first.text().contains(['/', '%'])
                    && text_of(cell).contains('/')
                    && !has_limits(cell) =>
            {
                self.units.push(spanning(cell, Kind::Unit))
            }
            Some(Role::Unit) if worded && first.is_word() => self.units.push(spanning(cell, Kind::Unit)),
            Some(Role::Flag)
                if worded && !has_unit && (first.is_flag() || first.is_word() || first.is_word_result()) =>
            {
                self.flags.push(spanning(cell, first.kind));
            }
            Some(Role::Collected) => self.date = date.map(|date| (*date, true)).or(self.date),
            Some(Role::Specimen) if !numeric => self.specimen = Some(text_of(cell)).filter(|_| first.is_word()),
            Some(Role::OtherDate) => {}
            Some(Role::Code) => self.asides.extend(first.is_word().then(|| spanning(cell, Kind::Word))),
            Some(Role::Other) => {
                let is_status = cursor.column.is_some_and(|column| Senses::of(&column.title).is(Sense::StatusColumn));
                self.missing |= self.readings.is_empty() && first.is_missing();
                let is_specimen =
                    |text: &&str| text.len() > 3 && Specimen::parse_whole(text).is_some_and(|it| !it.is_blood());
                self.specimen = self.specimen.or(Some(text_of(cell)).filter(is_specimen));
                self.flags.extend((is_status && is_flag).then(|| spanning(cell, first.kind)));
            }
            _ => self.add_tokens(cursor),
        }
    }

    /// `1.73m²` under `mL/min/`, `x10^3` over `/µL`.
    fn completes_unit(&self, cell: &[Token<'a>]) -> bool {
        let half = spanning(cell, Kind::Unit);
        let completes = |unit: Token<'a>| {
            let is_open = unit.text().ends_with('/')
                && (-12.0 * unit.em()..unit.bounds.width()).contains(&(half.bounds.left - unit.bounds.left));
            let in_cell = !unit.is_on_line_of(&half) && overlap(&unit.bounds, &half.bounds) > 0.0;
            is_open || (in_cell && !same_unit(&unit, &half) && Unit::parse(&whole(&unit, Some(half))).is_some())
        };
        self.unit_half.is_none() && cell.len() <= 2 && !cell[0].is_limit() && self.unit().is_some_and(completes)
    }

    /// Whether this is a second unit, as `33 mmol/mol` is after `5.2 %`, in an untitled column. After a range, it must
    /// have a range of its own.
    fn is_second_unit(&self, cursor: Cursor<'_, 'a>) -> bool {
        let Some(first) = self.current().and_then(|reading| reading.unit) else { return false };
        if cursor.token().is_unit() {
            return self.readings.last().is_some_and(|last| last.unit.is_none() && !last.previous);
        }
        let mut following = cursor.following();
        let other_unit = following.next().is_some_and(|unit| unit.is_unit() && !same_unit(unit, &first));
        let own_range = cursor.own_line && following.next().is_some_and(Token::is_limit);
        cursor.token().is_plain_number()
            && other_unit
            && (own_range || (self.range.is_empty() && cursor.tokens.len() == 2))
    }

    /// A flag may share the range's cell: `Low 13.0 - 17.0`, `3.5 - 5.1 H`.
    fn add_range(&mut self, mut cell: &[Token<'a>]) {
        if let [flag, range, ..] = cell
            && flag.is_flag()
            && flag.text().len() > 1
            && !flag.means(Sense::NormalBand)
            && range.is_range()
            && self.readings.last().is_some_and(|reading| reading.value.is_on_line_of(flag))
        {
            self.range_flag = Some(*flag);
        }
        if let [rest @ .., flag] = cell
            && flag.kind == Kind::Sign
            && !flag.is_dash()
            && rest.last().is_none_or(|last| last.end < flag.start)
        {
            self.flags.push(*flag);
            cell = rest;
        }
        // `100-500 when E2 1.3-3.3 pg/mL`.
        if let Some(at) = cell
            .iter()
            .position(Token::is_prose)
            .filter(|at| (has_limits(&self.range) || has_limits(&cell[..*at])) && has_limits(&cell[*at..]))
        {
            cell = &cell[..at];
        }
        // An unknown unit can be recognised by its slash.
        let words = cell.iter().rev().take_while(|token| token.is_word()).count();
        let (range, unit) = cell.split_at(cell.len() - words);
        if words <= 2 && unit.last().is_some_and(looks_like_unit) {
            self.range.extend(range.iter().copied().chain([spanning(unit, Kind::Unit)]));
        } else {
            self.range.extend(cell);
        }
    }

    fn add_tokens(&mut self, cell: Cursor<'_, 'a>) {
        let values_before = self.readings.len();
        let mut tokens = cell.tokens;
        while let Some(token) = tokens.first() {
            let cursor = Cursor { tokens, after_value: self.readings.len() > values_before, ..cell };
            let mut used = 1;
            match token.kind {
                Kind::Number(..) => self.add_number(cursor),
                Kind::Range(..) => self.add_span_or_range(cursor),
                Kind::Unit => used = self.add_unit(cursor),
                Kind::Word if self.is_unknown_unit(token) => used = self.add_unit(cursor),
                Kind::Date(_) => self.add_date(cursor),
                _ if token.is_missing() => {
                    self.missing |= self.readings.is_empty() && cursor.role != Some(Role::Previous)
                }
                _ if token.is_dash() && self.range.last().is_some_and(Token::is_plain_number) => {
                    self.range.push(*token)
                }
                _ if self.is_grade(cursor) => used = self.add_grade(cursor),
                _ if self.is_word_value(cursor) => used = self.add_worded_value(cursor),
                Kind::Mark if matches!(token.text(), "<" | ">") && !self.readings.is_empty() => self.add_flag(cursor),
                _ if token.is_flag() && !labels_range(tokens) => self.add_flag(cursor),
                // `Positive: 112 AU/mL`.
                Kind::Phrase(_) if token.is_word_result() && self.readings.is_empty() && precedes_number(cursor) => {}
                Kind::Word | Kind::Phrase(_) | Kind::Graded | Kind::Sign => {
                    return self.add_words(cursor, tokens.len() == cell.tokens.len());
                }
                _ => {}
            }
            tokens = &tokens[used..];
        }
    }

    /// A word with a slash, straight after a value or a range.
    fn is_unknown_unit(&self, token: &Token<'a>) -> bool {
        let last = self.readings.last().filter(|last| last.unit.is_none());
        let is_just_before =
            |value: &Token<'a>| value.is_on_line_of(token) && (value.end..value.end + 5).contains(&token.start);
        let after_number = last.is_some_and(|last| last.value.is_number() && is_just_before(&last.value));
        (after_number || self.range.last().is_some_and(|last| last.is_limit() && is_just_before(last)))
            && looks_like_unit(token)
    }

    /// Returns how many tokens the unit takes: a last word such as `creat.` in `µg/g creat.` is part of it.
    fn add_unit(&mut self, cursor: Cursor<'_, 'a>) -> usize {
        let is_basis = |word: &Token<'_>| word.text().len() <= 10 && !Senses::of(word.text()).is_known();
        let used = match cursor.rest() {
            [word] if (word.is_word() || word.is_unit()) && !word.starts_cell && is_basis(word) => 2,
            // `nmol BCE/mmol creat`.
            [per, ..] if per.is_word() && looks_like_unit(per) && !cursor.token().text().contains(['/', '%']) => {
                2 + cursor.rest()[1..].iter().take(1).filter(|word| word.is_word() && is_basis(word)).count()
            }
            _ => 1,
        };
        let unit = spanning(&cursor.tokens[..used], Kind::Unit);
        let start = |token: &Token<'a>| token.is_on_line_of(&unit).then_some(token.start);
        let range = self.range.last().and_then(start);
        // A unit in a cell of its own applies to every earlier value that lacks one, and to every dated column.
        let others_lack = self.readings.iter().rev().skip(1).any(|reading| reading.unit.is_none());
        let last = self.readings.last_mut().filter(|last| last.unit.is_none() && start(&last.value) > range);
        let is_shared = |previous: bool, dated: bool| !cursor.after_value && (others_lack || previous || dated);
        match last {
            Some(last) if !is_shared(last.previous, last.column_date().is_some()) => last.unit = Some(unit),
            _ if range.is_some() && !unit.follows_gap() => self.range.push(unit),
            _ => self.units.push(unit),
        }
        used
    }

    /// Gives a date to the undated earlier results before it, or to the one after it, or else to the row.
    fn add_date(&mut self, cursor: Cursor<'_, 'a>) {
        let date = Some(*cursor.token());
        let undated = self.readings.iter().rev().take_while(|last| last.previous && last.date.is_none()).count();
        let beside_previous = cursor.header.zip(cursor.column).is_some_and(|(header, own)| {
            let at = header.columns.iter().position(|column| column.bounds == own.bounds).unwrap_or(0);
            let mut around = header.columns[at.saturating_sub(1)..].iter().take(3);
            around.any(|column| column.role == Role::Previous && column.date.is_none())
        });
        if undated > 0 {
            self.readings.iter_mut().rev().take(undated).for_each(|last| last.date = date);
        } else if cursor.role == Some(Role::Previous) || (beside_previous && !self.readings.is_empty()) {
            self.previous_date = date;
        } else if !(cursor.after_value && cursor.role.is_some()) || self.readings.len() == 1 {
            self.date = self.date.or(date.map(|date| (date, false)));
        }
    }

    fn add_flag(&mut self, cursor: Cursor<'_, 'a>) {
        let token = cursor.token();
        // A comment under the row may start with `decreased`.
        if !cursor.own_line && word_count(cursor.rest()) > 0 {
            return;
        }
        if !cursor.after_value && cursor.rest().first().is_some_and(Token::is_plain_number) {
            return self.flags.push(*token);
        }
        let place = |column: Option<&Column<'a>>| column.map(|column| column.bounds);
        let filled = self.readings.last().is_some_and(|last| place(last.column.as_ref()) == place(cursor.column));
        let is_its = |previous: bool| cursor.after_value || (previous && cursor.role != Some(Role::Flag));
        match self.readings.last_mut().filter(|last| is_its(last.previous)) {
            Some(last) => {
                let begun = last.flag.filter(|flag| flag.start > last.value.start && flag.touches(token));
                last.flag = Some(begun.map_or(*token, |flag| spanning(&[flag, *token], flag.kind)));
            }
            // A dash under a date fills an empty cell.
            None if cursor.role == Some(Role::Previous) || (token.is_dash() && cursor.is_dated() && !filled) => {}
            None => {
                let begun = self.flags.pop_if(|flag| flag.touches(token) && flag.text() == token.text());
                self.flags.push(begun.map_or(*token, |flag| spanning(&[flag, *token], flag.kind)));
            }
        }
    }
}

fn precedes_number(cursor: Cursor<'_, '_>) -> bool {
    let next = cursor.rest().iter().find(|token| token.kind != Kind::Mark);
    cursor.own_line && cursor.in_results() && next.is_some_and(Token::is_plain_number)
}

fn is_symbol(cell: &[Token<'_>]) -> bool {
    matches!(cell, [sign] if sign.kind == Kind::Sign && !sign.text().contains(char::is_alphabetic))
}

/// `High: > 240`, `Normal < 100`, `normal range 3.5 - 5.1`.
fn labels_range(tokens: &[Token<'_>]) -> bool {
    let [first, next, ..] = tokens else { return false };
    next.text() == ":"
        || (next.is_limit()
            && (first.means(Sense::NormalBand)
                || (first.text() == "N" && next.is_bound() && first.follows_gap() && first.touches(next))))
        || field_label(tokens).is_some_and(|(length, role)| length > 1 && role == Role::Range)
}
