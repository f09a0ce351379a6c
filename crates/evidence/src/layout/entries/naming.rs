//! Finds the name for a value: on its line, half a line away, on the row above, or in a heading.

use chartgate_terms::{Number, Unit, convert, heading, identify_listed, is_test_name};

use super::region_lines::{HALF_LINE, RegionLines};
use super::{Entry, Pairing};
use crate::geometry::middle;
use crate::layout::fields::{Fields, Table, same_unit};
use crate::layout::header::Role;
use crate::layout::parts::Parts;
use crate::lexicon::{self, Sense, leading};
use crate::methods::{is_method, mentions_method};
use crate::names::is_latin;
use crate::names::join;
use crate::names::{NameKind, kind_of_printed, starts_with_test};
use crate::tokens::SMALLER;
use crate::tokens::is_unclosed;
use crate::tokens::{Token, bounds_of, has_limits, text_of, wide_cells};

/// How many lines of method, material and range may stand between a heading and its result.
pub(super) const BLOCK_LINES_MAX: usize = 8;

impl<'t, 'a> RegionLines<'_, 't, 'a> {
    /// Builds the entry for a line with a value, or returns `None` if no name is found.
    pub fn entry(&mut self, at: usize, fields: Fields<'a>, before: Option<&Entry<'t, 'a>>) -> Option<Entry<'t, 'a>> {
        let Parts { lead, name, .. } = self.parts[at];
        let mut entry = Entry { lead, ..Entry::new(at, self.lines[at], name, fields, Pairing::Beside) };
        if matches!(name, [_, unit, _] if unit.is_unit() && unit.bracketed) {
            entry.fields.add_line(name, Table::default(), false);
        }
        let followed = before.filter(|before| self.follows(&entry, before));
        let mut centred = if name.is_empty() { self.centred_names(at) } else { Vec::new() };
        if followed.is_some() && centred.iter().all(|&line| is_method(text_of(self.parts[line].name))) {
            centred.clear();
        }
        if let Some(above) = self.name_over_method(&entry) {
            entry.other_names.push(join(text_of(self.parts[above].name), &entry.name));
            self.name_from(&mut entry, &[above]);
        } else if !centred.is_empty() {
            self.name_from(&mut entry, &centred);
        } else if let Some(before) = followed.filter(|_| name.is_empty() || restates(name)) {
            (entry.name_lines, entry.pairing) = (before.name_lines.clone(), Pairing::Follows);
        } else if let Some(before) = followed.filter(|before| self.continues_name(&entry, before)) {
            entry.name_lines.splice(..0, before.name_lines.iter().copied());
            (entry.name, entry.pairing, entry.continues) =
                (join(&before.name, &entry.name), Pairing::Follows, Some(before.name.len()));
        } else if name.is_empty() {
            let (heading, pairing) = self.heading(&entry)?;
            entry.pairing = pairing;
            self.name_from(&mut entry, &[heading]);
        }
        Some(entry)
    }

    /// Finds the name above, where a bottom-aligned cell puts the value beside the method.
    fn name_over_method(&self, entry: &Entry<'t, 'a>) -> Option<usize> {
        let (at, own) = (entry.line, self.parts[entry.line].name.first()?);
        let is_smaller = |other: &Token<'_>| own.em() < SMALLER * other.em();
        let small = entry.fields.readings.iter().any(|reading| is_smaller(&reading.value));
        let in_cell = |&line: &usize| {
            self.is_unused_name(line)
                && self.gap(line, line + 1) < 1.6 * self.em(line)
                && !self.is_ruled(line, line + 1)
        };
        let is_name = |&line: &usize| match self.parts[line].name {
            name if small => is_smaller(&name[0]),
            name => !is_method(text_of(name)),
        };
        (small || is_method(&entry.name)).then(|| (0..at).rev().take(3).take_while(in_cell).find(is_name))?
    }

    /// The lines of a name that a value is centred between.
    fn centred_names(&self, at: usize) -> Vec<usize> {
        let is_near = |line: &usize| {
            self.is_unused_name(*line)
                && !self.lines[*line][0].is_on_line_of(&self.lines[at][0])
                && self.gap(*line, at) < HALF_LINE * self.em(at).max(self.em(*line))
        };
        let (above, below) = ((at.saturating_sub(3)..at).rfind(is_near), (at + 1..at + 4).find(is_near));
        // A panel's heading may stand tight above a name that is set lower than its value.
        let heads = |above: &usize| {
            let (upper, lower) =
                (text_of(self.parts[*above].name), below.map_or("", |below| text_of(self.parts[below].name)));
            heading(upper).is_some()
                && !is_test_name(upper)
                && is_test_name(lower)
                && !is_test_name(&join(upper, lower))
        };
        above.filter(|above| !heads(above)).into_iter().chain(below).collect()
    }

    /// Names the entry after these lines, and takes the fields between them and its value.
    fn name_from(&mut self, entry: &mut Entry<'t, 'a>, sources: &[usize]) {
        let first = self.parts[sources[0]];
        (entry.name, entry.name_lines) = (text_of(first.name).to_owned(), vec![first.name]);
        if entry.lead.is_empty() {
            entry.lead = first.lead;
        }
        if let Some(second) = sources.get(1).map(|&line| self.parts[line].name) {
            let (text, joined) = (text_of(second), join(&entry.name, text_of(second)));
            let is_aside = second[0].em() < SMALLER * first.name[0].em()
                || is_latin(text) != is_latin(&entry.name)
                || (is_method(text) && !text.starts_with('('))
                || (mentions_method(text) && is_test_name(&entry.name));
            if is_aside {
                entry.other_names.push(joined);
            } else {
                entry.short_name = Some(std::mem::replace(&mut entry.name, joined)).filter(|_| text.starts_with('('));
            }
            entry.name_lines.push(second);
        }
        (entry.top, entry.bottom) = (sources[0].min(entry.line), sources[sources.len() - 1].max(entry.line));
        for line in entry.top..=entry.bottom {
            if self.is_unused(line) && (sources.contains(&line) || self.is_nameless(line)) {
                self.take(entry, line);
            }
        }
    }

    /// Whether the entry repeats the result just above it, in another unit or with another date.
    fn follows(&self, entry: &Entry<'t, 'a>, before: &Entry<'t, 'a>) -> bool {
        let mut between = before.line + 1..entry.line;
        let reach = (2.4 + between.len() as f32) * self.em(entry.line);
        let near = between.len() <= 1 && self.gap(entry.line, before.line) < reach;
        let numeric = entry.fields.readings.first().is_some_and(|reading| reading.value.is_number());
        let is_dated = |entry: &Entry<'t, 'a>| {
            entry.fields.date.is_some() || entry.lead.iter().any(|token| token.date().is_some())
        };
        let other_unit = || entry.fields.unit().zip(before.fields.unit()).is_some_and(|(a, b)| !same_unit(&a, &b));
        let is_bound = |entry: &Entry<'t, 'a>| entry.fields.readings.first().map(|reading| reading.value.is_bound());
        // A result keeps its comparator, or its lack of one, in every unit.
        let converted = || other_unit() && is_bound(entry) == is_bound(before);
        near && numeric
            && !entry.fields.prose
            && !before.fields.readings.is_empty()
            && (converted() || (is_dated(entry) && is_dated(before)))
            && !between.any(|line| !self.taken[line] && is_test_name(text_of(self.parts[line].name)))
    }

    /// A name that wraps may share its second line with the result's second unit.
    fn continues_name(&self, entry: &Entry<'t, 'a>, before: &Entry<'t, 'a>) -> bool {
        let (at, whole) = (entry.line, join(&before.name, &entry.name));
        if before.line + 1 != at
            || before.pairing != Pairing::Beside
            || self.is_ruled(at - 1, at)
            || entry.fields.date.is_some()
            || !entry.fields.asides.is_empty()
        {
            return false;
        }
        let longer = || self.is_unused_name(at + 1) && is_test_name(&join(&whole, text_of(self.parts[at + 1].name)));
        match (is_test_name(&before.name), starts_with_test(self.parts[at].name)) {
            _ if is_unclosed(&before.name) => true,
            (true, true) => false,
            (true, false) => converts(before, entry) == Some(true),
            (false, _) => converts(before, entry).unwrap_or_else(|| {
                (is_test_name(&whole) || longer())
                    && !(entry.name.starts_with(char::is_uppercase) && has_limits(&entry.fields.range))
            }),
        }
    }

    /// The line that names a value printed under it.
    fn heading(&self, entry: &Entry<'t, 'a>) -> Option<(usize, Pairing)> {
        let (at, reading) = (entry.line, entry.fields.readings.first()?);
        let (labelled, dated) = (self.label(at) == Some(Role::Value), entry.fields.date.is_some());
        let (line, verdict) = self.name_above(at, labelled || dated)?;
        if labelled {
            return Some((line, Pairing::Labelled));
        }
        if !dated && (self.label(at) == Some(Role::Previous) || self.has_caption_below(at)) {
            return None;
        }
        let (em, lines) = (self.em(line).max(self.em(at)), at - line);
        let near = self.gap(at, line) < (if dated { 6.0 } else { 1.0 } + 2.2 * lines as f32) * em;
        let is_card = (line + 1..at).any(|between| self.label(between) == Some(Role::Range));
        let (name, value) = (bounds_of(self.parts[line].name), &reading.value.bounds);
        let in_line = (value.left - name.left).abs() < 3.0 * em || (middle(value) - middle(&name)).abs() < 0.2 * em;
        let placed = is_card || in_line || dated || reading.column.is_some() || (reading.unit.is_some() && lines == 1);
        // A line of several names heads a table of its own.
        let alone = !wide_cells(self.parts[line].fields).any(starts_with_test);
        let plain = alone && entry.fields.strays.is_empty() && (verdict == NameKind::Test || lines <= 2);
        let in_one_row = reading.column.is_some()
            && lines == 1
            && self.gap(at, line) < 1.5 * em
            && !dated
            && (!reading.value.is_bound() || !entry.fields.range.is_empty());
        (near && placed && plain && (line + 1..at).all(|between| self.is_detail(between)))
            .then_some((line, if in_one_row { Pairing::Beside } else { Pairing::Under }))
    }

    /// On a tile, a test's name is under the value and its unit, and much nearer than anything above them.
    fn has_caption_below(&self, at: usize) -> bool {
        let has_unit_line = self.lines.get(at + 1).is_some_and(|line| matches!(line, [unit] if unit.is_unit()));
        let below = at + 1 + usize::from(has_unit_line);
        self.is_unused_name(below)
            && self.gap(below, below - 1) < 0.75 * self.gap(at, at - 1)
            && kind_of_printed(self.parts[below].name) == NameKind::Test
    }

    /// The nearest unused name above. With `prefer_known`, a known test wins over an unknown line just below it.
    fn name_above(&self, at: usize, prefer_known: bool) -> Option<(usize, NameKind)> {
        let block = (at.saturating_sub(BLOCK_LINES_MAX)..at).rev();
        let block = block.take_while(|&line| self.is_unused(line) || self.is_label(line));
        let mut names = block.filter(|&line| self.is_unused_name(line)).filter_map(|line| {
            let text = text_of(self.parts[line].name);
            match kind_of_printed(self.parts[line].name) {
                NameKind::Unknown if text.starts_with('(') || mentions_method(text) => None,
                verdict => matches!(verdict, NameKind::Test | NameKind::Unknown).then_some((line, verdict)),
            }
        });
        let (line, verdict) = names.next()?;
        let is_wrapped = |above: usize| above + 1 == line && self.lines[above][0].has_font_of(&self.lines[line][0]);
        let outranks = |&(above, theirs): &(usize, NameKind)| theirs == NameKind::Test && !is_wrapped(above);
        let known = (prefer_known && verdict == NameKind::Unknown).then(|| names.next().filter(outranks));
        known.flatten().or(Some((line, verdict)))
    }

    /// A method, a unit or a range between a name and its value.
    fn is_detail(&self, at: usize) -> bool {
        match self.parts[at].name.first() {
            None => self.label(at).is_some() || wide_cells(self.lines[at]).count() == 1,
            Some(first) => first.text() == "(" || self.is_label(at),
        }
    }
}

/// Whether one entry's value is the other's in another unit, to within rounding.
fn converts(from: &Entry<'_, '_>, to: &Entry<'_, '_>) -> Option<bool> {
    let measure = |entry: &Entry<'_, '_>| {
        let value = entry.fields.readings.first()?.value.numeral()?.settled(None)?;
        Some((Number::parse(&value)?, Unit::parse(entry.fields.unit()?.text())?))
    };
    let ((value, unit), (other, other_unit)) = (measure(from)?, measure(to)?);
    let test = identify_listed(&from.name, from.fields.unit().map(|unit| unit.text()), None);
    Some((convert(value, &unit, &other_unit, test.as_ref())?.to_f64() / other.to_f64() - 1.0).abs() < 0.02)
}

/// Whether the words only introduce the same result again, as `(Hexokinase)` and `i.e.` do and `Calculated osmolality`
/// does not.
fn restates(name: &[Token<'_>]) -> bool {
    let text = text_of(name);
    let worded = leading(lexicon::words(text), &[Sense::Method, Sense::MethodColumn, Sense::Restated]).is_some();
    is_method(text) || (worded && !(0..name.len()).any(|from| is_test_name(text_of(&name[from..]))))
}
