//! Extends an entry over the lines above and below it: the rest of its name, its method and its ranges.

use chartgate_terms::{is_test_name, unit_fits};

use super::naming::BLOCK_LINES_MAX;
use super::region_lines::{HALF_LINE, RegionLines, WRAPPED_LINES_MAX};
use super::{Entry, Pairing};
use crate::geometry::overlap;
use crate::layout::fields::same_unit;
use crate::layout::header::Role;
use crate::layout::header::field_label;
use crate::layout::labels::{heads_earlier, labelled_specimen};
use crate::layout::parts::Parts;
use crate::layout::wrapping::{LINE_GAP_MAX, Pair, Wrap, is_specimen};
use crate::lexicon::{Sense, Senses, mentioned};
use crate::methods::mentions_method;
use crate::names::join;
use crate::names::without_unit;
use crate::names::{NameKind, kind_of_printed};
use crate::tokens::SMALLER;
use crate::tokens::is_unclosed;
use crate::tokens::{Token, bounds_of, has_limits, text_of, wide_cells};

impl<'t, 'a> RegionLines<'_, 't, 'a> {
    /// Joins the fewest lines above and below a name that make it a known one, if possible one that fits the unit.
    pub fn complete_name(&mut self, entry: &mut Entry<'t, 'a>) {
        let (first, top, bottom) = (entry.name_lines[0][0], entry.top, entry.bottom);
        let fits = |line: usize, beside: usize| {
            let near = || self.gap(line, beside) < LINE_GAP_MAX * first.em() && !self.is_ruled(line, beside);
            self.is_unused_name(line) && self.parts[line].name[0].has_font_of(&first) && near()
        };
        let heads = |line: usize| self.parts[line].name[0].bounds.left < first.bounds.left - 0.6 * first.em();
        let above = (0..top).rev().take(3).take_while(|&line| fits(line, line + 1) && !heads(line)).count();
        let below = (bottom + 1..).take(3).take_while(|&line| fits(line, line - 1)).count();
        if above + below == 0 {
            return;
        }
        let text = |line: usize| text_of(self.parts[line].name);
        let joined = |(up, down): (usize, usize)| {
            let name = (top - up..top).rev().fold(entry.name.clone(), |name, line| join(text(line), &name));
            (bottom + 1..=bottom + down).fold(name, |name, line| join(&name, text(line)))
        };
        let mut reaches: Vec<_> = (0..=above).flat_map(|up| (0..=below).map(move |down| (up, down))).collect();
        let is_heading = |line: usize| is_specimen(text(line));
        reaches.retain(|&(up, down)| !(up > 0 && is_heading(top - up) || down > 0 && is_heading(bottom + down)));
        reaches.sort_by_key(|(up, down)| up + down);
        let mut known = reaches.into_iter().filter(|reach| is_test_name(without_unit(&joined(*reach))));
        let Some(shortest) = known.next() else { return };
        let suits = |reach: &(usize, usize)| unit_fits(&joined(*reach), entry.fields.unit()?.text());
        let longer = (suits(&shortest) == Some(false)).then(|| known.find(|reach| suits(reach) == Some(true)));
        let (up, down) = longer.flatten().unwrap_or(shortest);
        entry.name = joined((up, down));
        for line in (top - up..top).rev().chain(bottom + 1..=bottom + down) {
            entry.name_lines.insert(if line < top { 0 } else { entry.name_lines.len() }, self.parts[line].name);
            self.take(entry, line);
        }
        (entry.top, entry.bottom) = (top - up, bottom + down);
    }

    /// Extends the entry upwards, for centred or bottom-aligned cells. Above the `first` entry, a line may be a column
    /// title instead.
    pub fn extend_up(&mut self, entry: &mut Entry<'t, 'a>, first: bool) {
        for line in (entry.top.saturating_sub(WRAPPED_LINES_MAX)..entry.top).rev() {
            let gap = self.gap(line, line + 1) / self.em(line);
            let is_separated = gap > LINE_GAP_MAX || self.is_ruled(line, line + 1);
            let is_another_row = || {
                self.is_band(line)
                    || self.has_own_result(line, entry)
                    || self.lines[line][0].is_on_line_of(&entry.own[0])
            };
            if !self.is_unused(line) || is_separated || is_another_row() {
                break;
            }
            let close = self.is_close(line, line + 1);
            let is_own = if self.is_nameless(line) {
                // Labelled bands above an unlabelled range belong to the previous test.
                let is_labelled = |range: &[Token<'_>]| range.iter().any(|token| token.is_word() || token.is_flag());
                let foreign = has_limits(self.lines[line])
                    && is_labelled(self.lines[line])
                    && has_limits(&entry.fields.range)
                    && !is_labelled(&entry.fields.range);
                let in_cell = gap < HALF_LINE || (close && !foreign && (!first || self.table.columns.is_some()));
                // `Normal < 50` is the first of this test's bands, but `Normal range: < 50` belongs to the previous
                // test.
                let tops_stack = is_labelled(&entry.fields.range) && self.lines[line][0].means(Sense::NormalBand);
                in_cell && field_label(self.parts[line].fields).is_none_or(|(length, _)| length == 1 && tops_stack)
            } else {
                // With even spacing, only its own words show that a name began on the line above.
                let unfinished =
                    entry.name.starts_with(|c: char| c.is_lowercase() || c == '(') || !is_test_name(&entry.name);
                let bound = close && (!first || unfinished) && self.is_set_apart(entry.line, line);
                let is_title = Senses::of(text_of(self.parts[line].name)).is(Sense::NameColumn);
                entry.pairing != Pairing::Follows
                    && !is_title
                    && (close || unfinished)
                    && self.wrap(entry, self.parts[line].name, bound)
            };
            if !is_own {
                break;
            }
            self.take(entry, line);
        }
    }

    pub fn extend_down(&mut self, entry: &mut Entry<'t, 'a>) {
        let block = matches!(entry.pairing, Pairing::Labelled | Pairing::Under);
        let mut name_open = entry.pairing == Pairing::Beside || entry.continues.is_some();
        // `Reference values:` may end the result's own line.
        let mut range_open =
            wide_cells(entry.own).last().is_some_and(|cell| Role::of_phrase(text_of(cell)) == Role::Range);
        for line in (entry.bottom + 1..self.lines.len()).take(2 * BLOCK_LINES_MAX) {
            let (label, name, tokens) = (self.label(line), self.parts[line].name, self.lines[line]);
            let gap = self.gap(line, line - 1) / self.em(line);
            let gauged = label == Some(Role::Range) && self.is_under_gauge(line, entry);
            let banded = range_open && gap < 1.6 && label.is_none() && self.lists_a_band(line);
            let reach = if block || label.is_some() { 3.2 } else { 1.8 };
            // A result under its grade is often boxed, and the box's edge does not end the row.
            let grades = name.is_empty() && self.defines_grades(line);
            let ends_row = !block && !grades && !gauged && (self.is_ruled(line - 1, line) || heads_earlier(tokens));
            let second_range = label == Some(Role::Range) && has_limits(&entry.fields.range);
            let is_available = self.is_unused(line) || banded;
            let is_too_far = gap > reach && !gauged;
            let is_another_row = || self.is_empty_row(line, entry) || (!banded && self.has_own_result(line, entry));
            if !is_available || is_too_far || ends_row || second_range || is_another_row() {
                break;
            }
            range_open |= label == Some(Role::Range);
            if banded {
                self.taken[line] = true;
                entry.fields.range.extend(tokens);
            } else if name_open && is_unclosed(&entry.name) && tokens.len() <= 3 && self.wrap(entry, tokens, true) {
                self.taken[line] = true;
            } else if name.is_empty()
                || (name_open && !self.is_band(line) && self.wrap(entry, name, self.is_close(line, line - 1)))
            {
                self.take(entry, line);
            } else if self.is_label(line) && mentioned(text_of(name), &[Sense::Notes]).is_none() {
                name_open = false;
                self.take_details(entry, line, gap < 1.8);
            } else {
                break;
            }
        }
    }

    /// Outside a table, a bar may lie between a result and its range, which is in the result's unit.
    fn is_under_gauge(&self, line: usize, entry: &Entry<'t, 'a>) -> bool {
        let gap = self.gap(line, line - 1);
        let unit = self.lines[line].iter().find(|token| token.is_unit());
        let leads_next = (line + 1..self.lines.len())
            .take(2)
            .any(|next| self.gap(next, line) < gap && kind_of_printed(self.parts[next].name) == NameKind::Test);
        self.table.columns.is_none()
            && gap < 3.2 * self.em(entry.line)
            && !leads_next
            && unit.zip(entry.fields.unit()).is_none_or(|(unit, own)| same_unit(unit, &own))
    }

    /// From a line such as `Method: ISE  Specimen: Urine`, the specimen and any range in the range column.
    fn take_details(&mut self, entry: &mut Entry<'t, 'a>, line: usize, near: bool) {
        let smaller = self.em(line) < SMALLER * self.em(entry.line);
        let indented = self.lines[line][0].bounds.left > entry.own[0].bounds.left + 2.0;
        let is_own = near && (smaller || indented || matches!(entry.pairing, Pairing::Labelled | Pairing::Under));
        let specimen = labelled_specimen(self.lines[line]).filter(|_| is_own);
        entry.fields.specimen = entry.fields.specimen.or(specimen);
        let gives_range = near
            && !has_limits(&entry.fields.range)
            && wide_cells(self.lines[line]).any(|cell| field_label(cell).is_some_and(|(_, role)| role == Role::Range));
        if specimen.is_some() || gives_range || (self.table.columns.is_some() && has_limits(self.parts[line].fields)) {
            self.take(entry, line);
        }
    }

    /// Whether the line is another row, even an unreadable one: it has a name and a result, or another test's name and
    /// any field.
    fn has_own_result(&self, line: usize, entry: &Entry<'t, 'a>) -> bool {
        let Parts { name, fields, .. } = self.parts[line];
        // A worded result may wrap beside its name.
        let is_whole = |value: &Token<'a>| value.is_number() || is_test_name(text_of(name));
        let Some(value) = entry.reading().map(|own| own.value).filter(is_whole) else { return false };
        let is_named = text_of(name).starts_with(char::is_uppercase)
            && matches!(kind_of_printed(name), NameKind::Test | NameKind::Unknown)
            && !mentions_method(text_of(name));
        let is_level =
            |cell: &[Token<'a>]| !cell[0].is_unit() && overlap(&bounds_of(cell), &value.bounds) > -value.em();
        let is_worded = || {
            fields.first().is_some_and(Token::is_word_result) && !has_limits(fields) && !has_limits(&entry.fields.range)
        };
        let is_other = || {
            !fields.is_empty()
                && is_test_name(text_of(name))
                && is_test_name(&entry.name)
                && !is_test_name(&join(&entry.name, text_of(name)))
        };
        is_named
            && entry.pairing == Pairing::Beside
            && (wide_cells(fields).next().is_some_and(is_level) || is_worded() || is_other())
    }

    /// Another test's name, unit and range, with no result.
    fn is_empty_row(&self, line: usize, above: &Entry<'t, 'a>) -> bool {
        let Parts { name, fields, .. } = self.parts[line];
        let described = has_limits(fields) && fields.iter().any(Token::is_unit) && has_limits(&above.fields.range);
        (described || self.defines_grades(line))
            && is_test_name(text_of(name))
            && !is_test_name(&join(&above.name, text_of(name)))
    }

    fn defines_grades(&self, line: usize) -> bool {
        self.table.header.is_some_and(|header| header.defines_grades(self.parts[line].fields))
    }

    /// `Desirable  <200`.
    fn is_band(&self, line: usize) -> bool {
        has_limits(self.parts[line].fields) && kind_of_printed(self.parts[line].name) == NameKind::Band
    }

    /// One more range, with any words before it, in a list under `Reference values:`.
    fn lists_a_band(&self, line: usize) -> bool {
        let (tokens, name) = (self.lines[line], text_of(self.parts[line].name));
        let has_value = tokens.iter().any(|token| token.starts_cell && token.is_plain_number());
        let is_other = || is_test_name(name) || mentioned(name, &[Sense::Notes]).is_some();
        !self.taken[line] && tokens.len() < 14 && has_limits(tokens) && !has_value && !is_other()
    }

    /// Whether the line `above` is closer to line `at` than the next row is. A heading is near its first row too, but
    /// not that near.
    fn is_set_apart(&self, at: usize, above: usize) -> bool {
        let next = at + 1;
        next >= self.lines.len()
            || (self.is_unused(next) && next + 1 < self.lines.len() && self.is_close(next, at))
            || self.is_ruled(at, next)
            || self.gap(next, at) > 1.12 * self.gap(above, above + 1)
    }

    /// Joins `line` to the entry's name if it belongs there.
    fn wrap(&self, entry: &mut Entry<'t, 'a>, line: &'t [Token<'a>], close: bool) -> bool {
        let is_below = line[0].baseline() > entry.name_lines[0][0].baseline();
        let beside = entry.name_lines[if is_below { entry.name_lines.len() - 1 } else { 0 }];
        let name = bounds_of(beside);
        let first_field = self.parts[entry.line].fields.iter().find(|token| token.bounds.left > name.left + token.em());
        let limit = first_field.filter(|token| token.follows_gap()).map_or(f32::MAX, |token| token.bounds.left);
        let limit = self.rules.upright_between(name.right, limit, beside[0].baseline() - 2.0).unwrap_or(limit);
        let joined = if is_below { join(&entry.name, text_of(line)) } else { join(text_of(line), &entry.name) };
        let wrap = Pair { name: &entry.name, beside, line, close, limit }.wrap();
        match wrap {
            _ if entry.name_lines.len() >= WRAPPED_LINES_MAX => return false,
            Wrap::No => return false,
            Wrap::Aside => entry.other_names.push(joined),
            Wrap::Likely | Wrap::Unclear => {
                _ = entry.short_name.get_or_insert(std::mem::replace(&mut entry.name, joined))
            }
            Wrap::Certain | Wrap::Presumed => (entry.name, entry.short_name) = (joined, None),
        }
        entry.name_unclear |= matches!(wrap, Wrap::Unclear | Wrap::Presumed);
        entry.name_lines.insert(if is_below { entry.name_lines.len() } else { 0 }, line);
        true
    }
}
