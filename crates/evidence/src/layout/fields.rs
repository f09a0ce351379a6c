//! What follows a name: its values, each with its unit, range, flag and date.

use chartgate_terms::{Specimen, Unit, is_test_name};

use super::columns::{Columns, Place, leading_numbers};
use super::geometry::overlap;
use super::header::{Column, Header, Role};
use super::names::field_label;
use super::ranges::{self, Band, Label};
use super::tokens::{Kind, Token, bounds_of, text_of, wide_cells};
use crate::DecimalMark;
use crate::lexicon::{Meaning, Sense};

/// One value on a row.
#[derive(Clone)]
pub(super) struct Reading<'a> {
    pub value: Token<'a>,
    pub column: Option<Column<'a>>,
    /// It is set apart as an earlier result, by its column or its date.
    pub previous: bool,
    pub unit: Option<Token<'a>>,
    pub flag: Option<Token<'a>>,
    pub date: Option<Token<'a>>,
    pub bands: Vec<Band<'a>>,
    /// The title of another column that it could be in.
    pub rival: Option<String>,
    /// Other rows have more numbers in this place than their header explains.
    pub contested: bool,
}

impl Reading<'_> {
    /// Nothing for words, or for a number with two readings.
    fn size(&self) -> Option<f64> {
        let Kind::Number(_, numeral) = self.value.kind else { return None };
        numeral.settled(None)?.parse().ok()
    }
}

#[derive(Clone, Default)]
pub(super) struct Fields<'a> {
    pub readings: Vec<Reading<'a>>,
    pub range: Vec<Token<'a>>,
    /// The row's date, and whether its column calls it the collection date.
    pub date: Option<(Token<'a>, bool)>,
    pub specimen: Option<Specimen>,
    /// Cells of words between the name and the value.
    pub asides: Vec<Token<'a>>,
    /// Numbers that nothing explains, and that could be the result.
    pub strays: Vec<Token<'a>>,
    /// The row says that it has no result.
    pub missing: bool,
    /// A sentence runs on from the value.
    pub prose: bool,
    units: Vec<Token<'a>>,
    flags: Vec<Token<'a>>,
    /// From `Min` and `Max` columns.
    pub limits: [Option<Token<'a>>; 2],
    /// A date that waits for the earlier result after it.
    previous_date: Option<Token<'a>>,
}

/// What is known of the table that a line is in.
#[derive(Clone, Copy, Default)]
pub(super) struct Table<'t, 'a> {
    pub header: Option<&'t Header<'a>>,
    /// Nothing where the lines do not keep to the header's columns.
    pub columns: Option<&'t Columns<'t, 'a>>,
}

impl<'a> Fields<'a> {
    pub fn of(line: &[Token<'a>], table: Table<'_, 'a>) -> Self {
        let mut fields = Self::default();
        fields.add_line(line, table, true);
        fields
    }

    /// Takes in a line, or the part of one before the name. Only the row's own line may bring `values`.
    pub fn add_line(&mut self, line: &[Token<'a>], table: Table<'_, 'a>, values: bool) {
        let mut label = None;
        let mut from = 0;
        for cell in wide_cells(line) {
            from += cell.len();
            let labelled = field_label(cell).filter(|(_, role)| table.columns.is_none() || *role == Role::Range);
            let cell = &cell[labelled.map_or(0, |(length, _)| length)..];
            label = labelled.map(|(_, role)| role).or(label);
            if cell.is_empty() {
                continue;
            }
            let placed = table.columns.map(|columns| (columns, place(cell, columns)));
            let column = placed.map(|(columns, place)| columns.column(place.column));
            let role = label.take().or(column.map(|column| column.role));
            let rival = placed.and_then(|(columns, place)| Some(columns.column(place.rival?)));
            let context = Context { role, column, rival, values, later: &line[from..], table };
            self.add_cell(cell, &context);
        }
    }

    /// Shares the row's units, ranges and flags among its values.
    pub fn finish(&mut self, header: Option<&Header<'a>>) {
        self.range.sort_by(|a, b| a.baseline().total_cmp(&b.baseline()));
        let mut bands = ranges::bands(&self.range);
        bands.extend(self.band_from_limits(header, bands.is_empty()));
        self.share_units(&bands);
        self.share_bands(bands);
        for flag in std::mem::take(&mut self.flags) {
            let current = self.readings.iter_mut().filter(|reading| !reading.previous);
            let gap = |reading: &&mut Reading<'a>| -overlap(&reading.value.bounds, &flag.bounds);
            if let Some(nearest) = current.min_by(|a, b| gap(a).total_cmp(&gap(b))) {
                nearest.flag.get_or_insert(flag);
            }
        }
    }

    /// A unit in the name outranks one on another line.
    pub fn drop_stray_units(&mut self) {
        let own = self.readings.first().map(|reading| reading.value.strip);
        self.units.retain(|unit| own.is_some_and(|own| std::ptr::eq(own, unit.strip)));
    }

    /// In a table whose ranges stand before its results, `< 5  < 0.6` is a range and then a result.
    pub fn put_range_first(&mut self) {
        if let ([reading], [limit]) = (&mut self.readings[..], &mut self.range[..])
            && limit.is_number()
            && !reading.value.is_plain_number()
            && reading.value.start < limit.start
        {
            std::mem::swap(&mut reading.value, limit);
            reading.bands = ranges::bands(&self.range);
        }
    }

    /// The first value's unit, wherever on the line it stands.
    pub fn unit(&self) -> Option<Token<'a>> {
        let in_range = || self.range.iter().find(|token| token.is_unit()).copied();
        self.readings.first()?.unit.or(self.units.first().copied()).or_else(in_range)
    }

    pub fn current(&self) -> Option<&Reading<'a>> {
        self.readings.iter().find(|reading| !reading.previous)
    }

    fn add_cell(&mut self, cell: &[Token<'a>], context: &Context<'_, 'a>) {
        let whole = |kind| cell[0].through(&cell[cell.len() - 1], kind);
        let numeric = cell.iter().any(|token| token.is_number() || token.is_range());
        let date = cell.iter().find(|token| token.date().is_some());
        match context.role {
            Some(Role::Range) if !self.is_second_unit(cell) => self.add_range(cell),
            Some(Role::Low | Role::High) if !context.values => {}
            Some(role @ (Role::Low | Role::High)) if numeric && !cell.iter().any(Token::is_range) => {
                self.limits[usize::from(role == Role::High)] = cell.iter().find(|token| token.is_number()).copied();
            }
            Some(Role::Unit) if cell[0].is_dash() || cell[0].kind == Kind::Mark && cell.len() == 1 => {}
            Some(Role::Unit) if cell[0].is_word() && !numeric && cell.len() <= 3 => self.units.push(whole(Kind::Unit)),
            Some(Role::Flag)
                if !numeric
                    && date.is_none()
                    && cell.len() <= 4
                    && (cell[0].is_flag() || cell[0].is_word() || cell[0].is_word_result()) =>
            {
                self.flags.push(whole(cell[0].kind));
            }
            Some(Role::Collected) => self.date = date.map(|date| (*date, true)).or(self.date),
            Some(Role::Specimen) if !numeric => self.specimen = Specimen::parse(text_of(cell)),
            Some(Role::OtherDate) => {}
            Some(Role::Code) => self.asides.extend(cell[0].is_word().then(|| whole(Kind::Word))),
            Some(Role::Other) if !self.is_second_unit(cell) => {
                self.missing |= self.readings.is_empty() && cell[0].is_missing();
                self.flags.extend(
                    (cell.len() == 1
                        && cell[0].is_flag()
                        && !cell[0].is_dash()
                        && context.column.is_some_and(|column| Meaning::of(&column.title).is(Sense::StatusColumn)))
                    .then_some(cell[0]),
                );
            }
            _ => self.add_tokens(cell, context),
        }
    }

    /// `33 mmol/mol` after `5.2 %`, in a column that the header does not name.
    fn is_second_unit(&self, cell: &[Token<'a>]) -> bool {
        let first = self.current().and_then(|reading| reading.unit);
        matches!((cell, first), ([number, unit], Some(first)) if number.is_plain_number() && unit.is_unit() && !same_unit(unit, &first) && self.range.is_empty())
    }

    fn add_range(&mut self, cell: &[Token<'a>]) {
        let mut cell = cell;
        if let [flag, range, ..] = cell
            && flag.is_flag()
            && range.is_range()
            && flag.text().len() > 1
            && !Meaning::of(flag.text()).is(Sense::NormalBand)
            && self.readings.last().is_some_and(|reading| std::ptr::eq(reading.value.strip, flag.strip))
        {
            self.flags.push(*flag);
            cell = &cell[1..];
        }
        if let [rest @ .., flag] = cell
            && flag.kind == Kind::Sign
            && !flag.is_dash()
            && rest.last().is_none_or(|last| last.end < flag.start)
        {
            self.flags.push(*flag);
            cell = rest;
        }
        self.range.extend(cell);
    }

    fn add_tokens(&mut self, cell: &[Token<'a>], context: &Context<'_, 'a>) {
        let in_results = context.role.is_some_and(Role::holds_results);
        let mut at = 0;
        while let Some(token) = cell.get(at) {
            let rest = &cell[at + 1..];
            let after_value = self
                .readings
                .last()
                .filter(|last| std::ptr::eq(last.value.strip, token.strip) && last.value.start >= cell[0].start);
            let after_value = after_value.is_some();
            match token.kind {
                Kind::Number(..) if self.starts_loose_range(token, rest, context) => self.range.push(*token),
                Kind::Number(..) => self.add_number(token, rest, context, after_value),
                Kind::Range(..) if self.is_span(token, rest, context) => self.add_reading(*token, context),
                Kind::Range(..) => self.range.push(*token),
                Kind::Unit => at += self.add_unit(token, rest),
                Kind::Word if self.is_unknown_unit(token) => {
                    at += self.add_unit(&Token { kind: Kind::Unit, ..*token }, rest)
                }
                Kind::Date(_) => self.add_date(token, context, after_value),
                _ if token.is_missing() => {
                    self.missing |= self.readings.is_empty() && context.role != Some(Role::Previous)
                }
                _ if token.is_dash() && self.range.last().is_some_and(|last| last.is_plain_number()) => {
                    self.range.push(*token)
                }
                _ if token.is_word_result() && !after_value && self.takes_words(token, rest, context) => {
                    let length = if in_results {
                        rest.iter().take_while(|next| next.is_word() || next.is_word_result()).count()
                    } else {
                        0
                    };
                    self.add_reading(
                        token.through(&cell[at + length], if length > 0 { Kind::Word } else { token.kind }),
                        context,
                    );
                    at += length;
                }
                _ if token.is_flag() && !labels_range(&cell[at..]) => self.add_flag(token, rest, context, after_value),
                Kind::Word | Kind::Phrase(_) | Kind::Graded => return self.add_words(&cell[at..], context, at == 0),
                _ => {}
            }
            at += 1;
        }
    }

    /// `3.5   -   5.1` with its parts in cells of their own, after the value.
    fn starts_loose_range(&self, token: &Token<'a>, rest: &[Token<'a>], context: &Context<'_, 'a>) -> bool {
        let mut following = rest.iter().chain(context.later);
        let opens = matches!((following.next(), following.next()), (Some(dash), Some(high)) if dash.is_dash() && high.is_plain_number());
        let closes = self.range.last().is_some_and(Token::is_dash);
        token.is_plain_number()
            && !context.role.is_some_and(Role::holds_results)
            && (closes || (opens && !self.readings.is_empty()))
    }

    fn add_number(&mut self, token: &Token<'a>, rest: &[Token<'a>], context: &Context<'_, 'a>, after_value: bool) {
        let following = || rest.iter().chain(context.later).filter(|next| next.kind != Kind::Mark);
        let unit = following().find(|next| !next.is_flag()).filter(|next| next.is_unit());
        let own_unit = self.readings.last().and_then(|last| last.unit);
        let other_unit = unit.zip(own_unit).is_some_and(|(unit, own)| !same_unit(unit, &own));
        let bounded = !token.is_plain_number();
        // `< 35  U/L  28`, and not `< 0.5  mg/L  0  5` or `< 0.5 mg/L (4.8 nmol/L)`.
        let value_follows = || {
            let mut later = following().filter(|next| !next.is_flag()).skip_while(|next| next.is_unit());
            let plain = later.next().is_some_and(|next| next.is_plain_number() && !next.bracketed);
            plain && later.all(|next| !next.is_number() && !next.is_range() && next.date().is_none())
        };
        let last_bounded = self.readings.last().is_some_and(|last| !last.value.is_plain_number());
        let Some(first) = self.readings.first() else {
            let is_range = match context.role {
                Some(role) => bounded && !role.holds_results(),
                None => {
                    bounded
                        && (token.bracketed
                            || value_follows()
                            || (!self.units.is_empty()
                                && self.range.is_empty()
                                && !following().any(|next| next.is_range() || next.is_number())))
                }
            };
            return match () {
                () if is_range || (bounded && (!context.values || self.missing && context.role.is_none())) => {
                    self.range.push(*token)
                }
                () if context.role.is_none_or(Role::holds_results) && !(token.bracketed && unit.is_none()) => {
                    self.add_reading(*token, context)
                }
                () => {}
            };
        };
        let dated = following().next().is_some_and(|next| next.date().is_some())
            || self.date.is_some_and(|(date, collected)| !collected && date.start > first.value.start);
        match context.role {
            Some(role) if role.holds_results() && !after_value => self.add_reading(*token, context),
            _ if other_unit && (!bounded || last_bounded) => {
                let previous = self.readings.last().is_some_and(|last| last.previous);
                self.add_reading(*token, context);
                if let [.., before, last] = self.readings.as_mut_slice() {
                    (last.previous, last.date) = (previous, before.date.filter(|_| previous));
                    last.column = before
                        .column
                        .clone()
                        .filter(|_| after_value)
                        .or(last.column.take().filter(|column| column.role.holds_results()));
                }
            }
            _ if bounded && !dated => self.range.push(*token),
            None if dated => {
                self.add_reading(*token, context);
                let date =
                    self.date.take_if(|(date, _)| date.start > self.readings[0].value.start).map(|(date, _)| date);
                self.readings.last_mut().into_iter().for_each(|last| (last.previous, last.date) = (true, date));
            }
            _ if token.bracketed
                || !context.values
                || self.range.iter().any(|limit| limit.start > self.readings[0].value.start) => {}
            Some(role) if !role.holds_results() => {}
            _ => self.strays.push(*token),
        }
    }

    fn add_reading(&mut self, value: Token<'a>, context: &Context<'_, 'a>) {
        let previous = context.role == Some(Role::Previous);
        let dated = context.column.is_some_and(|column| column.date.is_some());
        if !previous && (!context.values || (self.missing && !dated)) {
            return;
        }
        let flag = self.flags.pop_if(|flag| {
            flag.end + 1 >= value.start
                && flag.start < value.start
                && std::ptr::eq(flag.strip, value.strip)
                && !value.follows_gap()
        });
        let rival = context.rival.map(title);
        let column = context.column.cloned();
        let date = self.previous_date.take_if(|_| previous);
        self.readings.push(Reading {
            value,
            column,
            previous,
            unit: None,
            flag,
            date,
            bands: Vec::new(),
            rival,
            contested: false,
        });
    }

    /// `2-4 /HPF`.
    fn is_span(&self, token: &Token<'a>, rest: &[Token<'a>], context: &Context<'_, 'a>) -> bool {
        let mut following = rest.iter().chain(context.later);
        let counted = matches!(token.kind, Kind::Range(low, high) if low.is_whole() && high.is_whole());
        let ranged = following
            .clone()
            .any(|next| next.is_range() || next.is_word_result() || (next.is_number() && !next.is_plain_number()));
        let placed = context.role == Some(Role::Value)
            && context.column.is_some_and(|column| overlap(&column.bounds, &token.bounds) > 0.0);
        counted
            && self.readings.is_empty()
            && !token.bracketed
            && (placed || ranged)
            && !following.any(Token::is_plain_number)
    }

    /// Whether `Negative` or `1:80` is the result, and not its range or flag.
    fn takes_words(&self, token: &Token<'a>, rest: &[Token<'a>], context: &Context<'_, 'a>) -> bool {
        let number_follows = rest.iter().any(Token::is_number)
            || (context.role.is_none() && context.later.iter().any(Token::is_plain_number));
        let free = self.readings.is_empty()
            || context.column.is_some_and(|column| column.date.is_some() || column.role == Role::Previous);
        free && !token.bracketed && !number_follows && context.role.is_none_or(Role::holds_results)
    }

    /// A word with a slash, or one that touches it, straight after a number.
    fn is_unknown_unit(&self, token: &Token<'a>) -> bool {
        let after_value = self.readings.last().is_some_and(|last| {
            last.unit.is_none()
                && last.value.is_number()
                && std::ptr::eq(last.value.strip, token.strip)
                && token.start >= last.value.end
                && token.start - last.value.end <= 4
        });
        after_value
            && token.text().contains('/')
            && token.text().chars().any(char::is_lowercase)
            && token.text().len() <= 16
    }

    /// Returns how many more tokens the unit takes, as `creat.` in `µg/g creat.`.
    fn add_unit(&mut self, token: &Token<'a>, rest: &[Token<'a>]) -> usize {
        let words = rest.iter().take_while(|next| (next.is_word() || next.is_unit()) && !next.opens).count();
        let plain = |word: &Token<'_>| !Meaning::of(word.text()).is_known() && word.text().len() <= 10;
        let more = if words == rest.len() && words <= 1 && rest.iter().all(plain) { words } else { 0 };
        let unit = rest[..more].last().map_or(*token, |last| token.through(last, Kind::Unit));
        let start = |token: &Token<'a>| std::ptr::eq(token.strip, unit.strip).then_some(token.start);
        let range = self.range.last().and_then(start);
        // A unit in a cell of its own serves every value before it that has none.
        let shared = unit.follows_gap() && self.readings.iter().rev().skip(1).any(|reading| reading.unit.is_none());
        match self.readings.last_mut().filter(|last| start(&last.value) > range && !shared) {
            Some(last)
                if last.unit.is_none()
                    && !(unit.follows_gap()
                        && (last.previous || last.column.as_ref().is_some_and(|column| column.date.is_some()))) =>
            {
                last.unit = Some(unit)
            }
            _ if range.is_some() && !unit.follows_gap() => self.range.push(unit),
            _ => self.units.push(unit),
        }
        more
    }

    fn add_date(&mut self, token: &Token<'a>, context: &Context<'_, 'a>, after_value: bool) {
        let valued = self.readings.len();
        let mut undated =
            self.readings.iter_mut().rev().take_while(|last| last.previous && last.date.is_none()).peekable();
        let beside_previous = context.table.header.zip(context.column).is_some_and(|(header, column)| {
            let at = header.columns.iter().position(|other| other.bounds == column.bounds).unwrap_or(0);
            header.columns[at.saturating_sub(1)..]
                .iter()
                .take(3)
                .any(|other| other.role == Role::Previous && other.date.is_none())
        });
        if undated.peek().is_some() {
            undated.for_each(|last| last.date = Some(*token));
        } else if context.role == Some(Role::Previous) || (beside_previous && valued > 0) {
            self.previous_date = Some(*token);
        } else if !(after_value && context.role.is_some()) || self.readings.len() == 1 {
            self.date = self.date.or(Some((*token, false)));
        }
    }

    fn add_flag(&mut self, token: &Token<'a>, rest: &[Token<'a>], context: &Context<'_, 'a>, after_value: bool) {
        let leads = rest.first().is_some_and(Token::is_plain_number) && !after_value;
        let last = self
            .readings
            .last_mut()
            .filter(|last| !leads && (after_value || (last.previous && context.role != Some(Role::Flag))));
        match last {
            Some(last) => {
                last.flag = Some(
                    last.flag
                        .filter(|flag| flag.end + 1 >= token.start && flag.start > last.value.start)
                        .map_or(*token, |flag| flag.through(token, flag.kind)),
                )
            }
            None if context.role == Some(Role::Previous) && !leads => {}
            None if token.is_dash() && !leads && context.column.is_some_and(|column| column.date.is_some()) => {}
            None => self.flags.push(*token),
        }
    }

    /// The rest of a cell, from its first word: a range with its label, a worded result, a method or a remark.
    fn add_words(&mut self, words: &[Token<'a>], context: &Context<'_, 'a>, whole_cell: bool) {
        let all = words[0].through(&words[words.len() - 1], Kind::Word);
        let sentence = words.iter().filter(|token| token.is_word()).count() > 4
            || words
                .iter()
                .any(|token| token.is_word() && token.text().len() > 1 && Meaning::of(token.text()).is(Sense::Prose));
        let ranged = words.iter().position(|token| token.is_range() || (token.is_number() && !token.is_plain_number()));
        let under_title = context.column.is_some_and(|column| overlap(&column.bounds, &all.bounds) > 0.0);
        if let Some((length, role)) = field_label(words).filter(|(length, _)| *length < words.len()) {
            self.add_cell(&words[length..], &Context { role: Some(role), ..*context });
        } else if ranged.is_some() && !sentence && (!self.readings.is_empty() || !context.values) {
            self.range.extend(words);
        } else if !whole_cell {
            // Digits straight after a value, in no unit or range, may be part of it.
            let touches = self.readings.last().is_some_and(|last| {
                last.value.is_number()
                    && last.unit.is_none()
                    && last.value.end + 1 >= words[0].start
                    && std::ptr::eq(last.value.strip, words[0].strip)
            });
            self.strays.extend((touches && words[0].text().contains(|c: char| c.is_ascii_digit())).then_some(words[0]));
            self.prose |= context.values
                && !words[0].bracketed
                && (sentence
                    || words.iter().filter(|token| token.is_word()).count() > 1
                    || words.iter().any(|token| token.is_number() || token.date().is_some()));
        } else if self.readings.is_empty()
            && context.role == Some(Role::Value)
            && (under_title || context.column.is_none())
            && !sentence
            && !all.text().ends_with(':')
            && !is_test_name(all.text())
            && leading_numbers(context.later).all(|number| !number.is_plain_number())
        {
            self.add_reading(all, context);
        } else if self.readings.is_empty() {
            self.asides.push(all);
        } else if words.len() == 1
            && words[0].is_word_result()
            && self.range.is_empty()
            && !self.readings[0].value.is_number()
        {
            self.range.push(words[0]);
        }
    }

    /// From `Min` and `Max` columns, or from two rising numbers that end a row with no other range.
    fn band_from_limits(&mut self, header: Option<&Header<'a>>, rangeless: bool) -> Option<Band<'a>> {
        let numeral =
            |token: Option<Token<'a>>| if let Kind::Number(_, numeral) = token?.kind { Some(numeral) } else { None };
        if let [low, high] = self.strays[..]
            && rangeless
            && (header.is_some_and(|header| header.has(Role::Low))
                || self.readings[0].unit.is_some_and(|unit| unit.start < low.start))
            && numeral(Some(low))?.can_precede(numeral(Some(high))?)
        {
            self.limits = [Some(low), Some(high)];
            self.strays.clear();
        }
        let [low, high] = self.limits;
        let (first, last) = (low.or(high)?, high.or(low)?);
        self.range.extend(low.into_iter().chain(high));
        // A lone `> 60` may be printed in either column.
        ranges::bands(&[first]).pop().filter(|_| low.is_none() || high.is_none()).or(Some(Band {
            low: numeral(low),
            high: numeral(high),
            unit: None,
            label: Label::None,
            first,
            last,
        }))
    }

    fn share_units(&mut self, bands: &[Band<'a>]) {
        let in_range =
            self.range.iter().filter(|token| token.is_unit() && bands.iter().all(|band| band.unit.is_none())).copied();
        let free = std::mem::take(&mut self.units).into_iter().chain(bands.iter().filter_map(|band| band.unit));
        let mut free = free.chain(in_range);
        let mut shared = None;
        for reading in self.readings.iter_mut().filter(|reading| !reading.previous) {
            let titled = reading.column.as_ref().and_then(|column| column.unit);
            let in_series = reading.column.as_ref().is_some_and(|column| column.date.is_some());
            reading.unit = reading.unit.or(titled).or(shared.filter(|_| in_series)).or_else(|| free.next());
            shared = shared.or(reading.unit);
        }
        // An earlier result beside a percentage and a count is the one that it is much nearer to in size.
        let current: Vec<(Option<f64>, Option<Token<'a>>)> = self
            .readings
            .iter()
            .filter(|reading| !reading.previous)
            .map(|reading| (reading.size(), reading.unit))
            .collect();
        let shared = shared.or_else(|| free.next());
        self.readings.retain_mut(|reading| {
            if !reading.previous || reading.unit.is_some() {
                return true;
            }
            let apart = |size: Option<f64>| size.zip(reading.size()).map_or(f64::MAX, |(a, b)| (a / b).log10().abs());
            let unit = match current[..] {
                [(a, Some(one)), (b, Some(other))] if !same_unit(&one, &other) => match apart(a) - apart(b) {
                    ..-0.5 => Some(one),
                    0.5.. => Some(other),
                    _ => return false,
                },
                _ => shared,
            };
            reading.unit = reading.column.as_ref().and_then(|column| column.unit).or(unit);
            true
        });
    }

    fn share_bands(&mut self, bands: Vec<Band<'a>>) {
        let first_unit = self.readings.first().and_then(|reading| reading.unit);
        let differs =
            |reading: &Reading<'a>| reading.unit.zip(first_unit).is_some_and(|(unit, first)| !same_unit(&unit, &first));
        let second = self.readings.iter().position(|reading| !reading.previous && differs(reading));
        let count = bands.len();
        for (at, band) in bands.into_iter().enumerate() {
            let distance = |at: usize| match self.readings[at].value.kind {
                Kind::Number(_, numeral) => {
                    let under = |mark| Some(band.distance(numeral.with(mark)?.parse().ok()?, mark));
                    [DecimalMark::Dot, DecimalMark::Comma].into_iter().filter_map(under).fold(f64::MAX, f64::min)
                }
                _ => f64::MAX,
            };
            let unit = match (band.unit, second) {
                (Some(unit), _) => Some(unit),
                (None, None) => first_unit,
                (None, Some(second)) if count == 2 => self.readings[at * second].unit,
                (None, Some(second)) if distance(second) + 0.3 < distance(0) => self.readings[second].unit,
                (None, Some(second))
                    if distance(0) + 0.3 < distance(second)
                        || self.readings[second].value.bracketed
                        || band.first.start < self.readings[second].value.start =>
                {
                    first_unit
                }
                (None, Some(_)) => continue,
            };
            let fits =
                |reading: &&mut Reading<'a>| reading.unit.zip(unit).is_none_or(|(own, unit)| same_unit(&own, &unit));
            self.readings.iter_mut().filter(fits).for_each(|reading| reading.bands.push(band.clone()));
        }
    }
}

#[derive(Clone, Copy)]
struct Context<'t, 'a> {
    role: Option<Role>,
    column: Option<&'t Column<'a>>,
    rival: Option<&'t Column<'a>>,
    values: bool,
    /// The cells after this one.
    later: &'t [Token<'a>],
    table: Table<'t, 'a>,
}

pub(super) fn same_unit(a: &Token<'_>, b: &Token<'_>) -> bool {
    a.text().eq_ignore_ascii_case(b.text())
        || Unit::parse(a.text()).zip(Unit::parse(b.text())).is_some_and(|(a, b)| a.same_as(&b))
}

pub(super) fn title(column: &Column<'_>) -> String {
    format!("{} {}", column.title, column.date.as_ref().map_or("", Token::text)).trim().to_owned()
}

/// `High: > 240`, `Normal < 100`, `N: 3.5 - 5.1`.
fn labels_range(tokens: &[Token<'_>]) -> bool {
    let [first, next, ..] = tokens else { return false };
    let bounded = next.is_range() || (next.is_number() && !next.is_plain_number());
    next.text() == ":"
        || (bounded && Meaning::of(first.text()).is(Sense::NormalBand))
        || field_label(tokens).is_some_and(|(length, role)| length > 1 && role == Role::Range)
}

/// The column of a cell: by its stack if it starts with a number, or else by its place and its kind.
fn place(cell: &[Token<'_>], columns: &Columns<'_, '_>) -> Place {
    let first = cell.iter().find(|token| token.kind != Kind::Mark).unwrap_or(&cell[0]);
    let start = cell.iter().find(|token| !token.is_flag() && token.kind != Kind::Mark);
    if let Some(number) = start.filter(|token| {
        token.is_number()
            && !cell.iter().take_while(|before| before.start < token.start).any(|before| before.text() == ":")
    }) {
        return columns.of_number(number);
    }
    let ranged = cell.iter().any(|token| token.is_range() || token.is_number());
    let misfit = |role: Role| match (first.kind, role) {
        (Kind::Date(_), Role::Date | Role::Collected | Role::OtherDate | Role::Previous) => 0.0,
        (Kind::Date(_), _) => 2.0,
        (Kind::Unit, Role::Unit) => 0.0,
        (Kind::Unit, Role::Value | Role::Previous | Role::Name | Role::Unknown) => 1.0,
        (Kind::Unit, Role::Range) if !ranged => 3.0,
        (Kind::Unit, _) => 5.0,
        (_, Role::Range) if ranged => 0.0,
        (_, Role::Low | Role::High | Role::Value) if ranged => 1.0,
        _ if ranged => 2.0,
        (_, Role::Flag) if first.is_flag() => 0.0,
        (Kind::Sign, Role::Value | Role::Name | Role::Unknown) => 0.5,
        (Kind::Sign, Role::Unit | Role::Range | Role::Low | Role::High) if first.is_dash() => 0.2,
        (Kind::Sign, Role::Unit | Role::Range | Role::Low | Role::High) => 3.0,
        (_, Role::Unit) if first.is_flag() || first.is_word_result() => 2.0,
        (_, Role::Unit) if !text_of(cell).contains('/') => 1.6,
        _ => 0.3,
    };
    Place { column: columns.nearest(&bounds_of(cell), first.em(), misfit), rival: None }
}
