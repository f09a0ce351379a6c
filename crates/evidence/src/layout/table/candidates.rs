//! Entries with their names cleaned and their fields settled, by order where there are no columns to go by.

use chartgate_terms::{Name, Specimen, fold, is_test_name};

use crate::layout::entries::{Entry, Tie};
use crate::layout::fields::{Fields, Reading, Table};
use crate::layout::geometry::{Stacks, left_edge};
use crate::layout::header::{Column, Header, Role};
use crate::layout::names::{is_duration, without_code};
use crate::layout::tokens::{Kind, Token, wide_cells};
use crate::layout::verdict::{Verdict, judge};
use crate::layout::wrapping::{is_latin, join, split_unit, without_unit};
use crate::lexicon;
use crate::methods::mentions_method;

/// An entry, with what its name says.
pub(super) struct Candidate<'t, 'a> {
    pub entry: Entry<'t, 'a>,
    pub name: Name,
    pub verdict: Verdict,
}

pub(super) fn candidates<'t, 'a>(mut entries: Vec<Entry<'t, 'a>>, table: Table<'_, 'a>) -> Vec<Candidate<'t, 'a>> {
    adopt_units(&mut entries);
    let mut candidates: Vec<_> = entries.into_iter().map(|entry| Candidate::of(entry, table)).collect();
    if table.columns.is_none() {
        if ranges_lead(&candidates) {
            candidates.iter_mut().for_each(|candidate| candidate.entry.fields.put_range_first());
        }
        spread_doubt(&mut candidates);
    }
    candidates
}

impl<'t, 'a> Candidate<'t, 'a> {
    fn of(mut entry: Entry<'t, 'a>, table: Table<'_, 'a>) -> Self {
        let asides = std::mem::take(&mut entry.fields.asides);
        entry.fields.add_line(entry.lead, table, false);
        let codes = entry.fields.asides.iter().map(Token::text).filter(|code| code.len() <= 12 || !is_latin(code));
        entry.other_names.extend(codes.map(str::to_owned));
        let bare = without_mark(without_code(&entry.name));
        entry.other_names.extend((bare != entry.name).then(|| entry.name.clone()));
        entry.name = bare.trim_end_matches([':', '=', ' ']).trim_end_matches(" -").replace('\t', " ");
        for aside in asides.iter().filter(|aside| aside.is_beside(&entry.own[0])) {
            add_aside(&mut entry, aside.text());
        }
        if let Some(header) = table.header.filter(|_| table.columns.is_none()) {
            by_order(&mut entry.fields, header);
        }
        if split_unit(&entry.name).is_some() && entry.tie != Tie::Follows {
            entry.fields.drop_stray_units();
        }
        entry.fields.finish(table.header);
        let name = Name::parse(without_unit(&entry.name));
        Self { verdict: judge(without_unit(&entry.name), &name), name, entry }
    }

    /// The same for every spelling of a known test.
    pub fn test_key(&self) -> String {
        self.name.identify(None, None).map_or_else(|| fold(&self.entry.name), |test| test.key().to_owned())
    }

    /// Its value is a number of hours or days.
    pub fn lasts(&self) -> bool {
        let Some(reading) = self.entry.fields.current() else { return false };
        self.entry.own.iter().find(|token| token.start > reading.value.start).is_some_and(is_duration)
    }

    /// Whether the row prints its range before its value; nothing if it has no range on that line.
    pub fn range_first(&self) -> Option<bool> {
        let reading = self.entry.fields.current()?;
        let band = reading.bands.first().filter(|band| band.first.is_beside(&reading.value))?;
        Some(band.first.start < reading.value.start)
    }
}

/// The name without a footnote's raised digit or dagger. `m²` keeps its power.
fn without_mark(name: &str) -> &str {
    let bare = name.trim_end_matches(|c| matches!(c, '†' | '‡' | '¹' | '²' | '³' | '⁰'..='⁹' | '⁽' | '⁾'));
    if bare.is_empty() || split_unit(name).is_some() { name } else { bare.trim_end() }
}

/// A short word that lines up with the other rows' units is one too.
fn adopt_units(entries: &mut [Entry<'_, '_>]) {
    let edge = |token: &Token<'_>| left_edge(&token.bounds, 0.2 * token.em());
    let units = Stacks::of(entries.iter().filter_map(|entry| entry.fields.unit()).map(|unit| edge(&unit)));
    for entry in entries.iter_mut().filter(|entry| entry.fields.unit().is_none()) {
        let Some(value) = entry.fields.current().map(|reading| reading.value).filter(Token::is_number) else {
            continue;
        };
        let is_unit = |token: &Token<'_>| {
            token.start > value.start
                && token.is_word()
                && token.text().chars().count() <= 10
                && units.count_at(&edge(token)) > 1
        };
        let mut ends = wide_cells(entry.own).filter_map(|cell| match cell {
            [word] => Some(word),
            [number, word] if number.is(&value) => Some(word),
            _ => None,
        });
        if let Some(unit) = ends.find(|word| is_unit(word) && !mentions_method(word.text())) {
            entry.fields.adopt_unit(Token { kind: Kind::Unit, ..*unit });
        }
    }
}

/// Words between a name and its value are a specimen, the rest of the name, a translation or a method.
fn add_aside(entry: &mut Entry<'_, '_>, text: &str) {
    let joined = join(&entry.name, text);
    match Specimen::parse(text).filter(|_| lexicon::words(text).count() <= 2) {
        Some(specimen) => entry.fields.specimen = Some(specimen),
        None if mentions_method(text) => entry.other_names.push(joined),
        None if !is_latin(text) || is_test_name(text) => entry.other_names.extend([text.to_owned(), joined]),
        None if is_test_name(&joined) => entry.name = joined,
        None => entry.other_names.push(joined),
    }
}

/// A row with a number for each of the header's columns of numbers gives them in order. A shorter one is in doubt.
fn by_order<'a>(fields: &mut Fields<'a>, header: &Header<'a>) {
    let is_numeric =
        |column: &&Column<'a>| column.role.holds_results() || matches!(column.role, Role::Low | Role::High);
    let columns: Vec<&Column<'a>> = header.columns.iter().filter(is_numeric).collect();
    let ([first], [one, other, ..]) = (&mut fields.readings[..], &columns[..]) else { return };
    if columns.len() != fields.strays.len() + 1 {
        if one.role != Role::Value || (other.role == Role::Value && other.date.is_some()) {
            (first.column, first.rival) = (Some((*one).clone()), Some(other.printed()));
        }
        return;
    }
    let first = fields.readings.remove(0);
    for (value, column) in [first.value].into_iter().chain(std::mem::take(&mut fields.strays)).zip(columns) {
        let (flag, previous) = (first.flag.filter(|_| value.start == first.value.start), column.role == Role::Previous);
        match column.role {
            Role::Low | Role::High => fields.limits[usize::from(column.role == Role::High)] = Some(value),
            _ => fields.readings.push(Reading { value, column: Some(column.clone()), previous, flag, ..first.clone() }),
        }
    }
}

/// Whether most rows with a plain number print their range before it.
fn ranges_lead(candidates: &[Candidate<'_, '_>]) -> bool {
    let is_plain = |reading: &Reading<'_>| reading.value.is_plain_number();
    let plain = candidates.iter().filter(|one| one.entry.fields.current().is_some_and(is_plain));
    plain.filter_map(Candidate::range_first).map(|first| if first { 1 } else { -1 }).sum::<i32>() > 0
}

/// Where rows have two columns of numbers that nothing tells apart, a row with only one number is no clearer.
fn spread_doubt(candidates: &mut [Candidate<'_, '_>]) {
    let rows = candidates.iter().filter(|one| one.verdict == Verdict::Test && one.entry.tie == Tie::Beside);
    let doubtful =
        rows.map(|one| &one.entry.fields).filter(|fields| fields.strays.first().is_some_and(Token::follows_gap));
    let numbers = doubtful.flat_map(|fields| fields.strays.iter().chain(fields.readings.first().map(|one| &one.value)));
    let contested = Stacks::of(numbers.map(|token| token.bounds));
    let others = candidates.iter_mut().map(|one| &mut one.entry.fields).filter(|fields| fields.strays.is_empty());
    for reading in others.flat_map(|fields| &mut fields.readings) {
        reading.contested = contested.count_at(&reading.value.bounds) > 1;
    }
}
