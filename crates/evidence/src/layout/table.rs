//! Reads a region as a table, or as a list of labels and values.

use chartgate_terms::{Specimen, is_test_name};

use super::columns::Columns;
use super::entries::{Block, Entry, Pairing, entries};
use super::fields::{Fields, Reading, Table};
use super::header::{Column, Header, Role};
use super::name_column;
use super::regions::Region;
use crate::geometry::{Stacks, left_edge};
use crate::lexicon::{self, Sense};
use crate::lines::Rules;
use crate::methods::mentions_method;
use crate::names::{is_latin, join, split_unit, without_code};
use crate::tokens::{Kind, Token, text_of, wide_cells, word_count};

/// Proposes an entry for every line of a region that has a value and a name, results or not.
pub(super) fn read<'t, 'a>(region: Region<'t, 'a>, rules: &Rules) -> Block<'t, 'a> {
    let lines = without_side_prose(&region);
    let parts = name_column::divide(&lines, region.header.as_ref());
    let rows: Vec<&[Token<'a>]> = parts.iter().filter(|parts| parts.could_be_row()).map(|parts| parts.fields).collect();
    let header = region
        .header
        .as_ref()
        .and_then(|header| Some(header.with_value_column(&rows)?.with_range_column(&rows).with_limit_columns(&rows)));
    let columns = header.as_ref().and_then(|header| Columns::of(header, &rows, rules));
    let table = Table { header: header.as_ref(), columns: columns.as_ref() };
    let mut entries = entries(&lines, &parts, table, rules);
    adopt_units(&mut entries);
    entries.iter_mut().for_each(|entry| finish(entry, table));
    if table.columns.is_none() && ranges_lead(&entries) {
        entries.iter_mut().for_each(|entry| entry.fields.put_range_first());
    }
    Block {
        header: header.or(region.header),
        carried: region.carried,
        before_header: region.before_header,
        lines,
        entries,
    }
}

/// Cleans the name and settles the fields, by order where there are no columns to go by.
fn finish<'a>(entry: &mut Entry<'_, 'a>, table: Table<'_, 'a>) {
    let asides = std::mem::take(&mut entry.fields.asides);
    if !table.header.is_some_and(Header::has_values_first) {
        entry.fields.add_line(entry.lead, table, false);
    }
    take_range_from_name(entry);
    let codes = entry.fields.asides.iter().map(Token::text).filter(|code| code.len() <= 12 || !is_latin(code));
    entry.other_names.extend(codes.map(str::to_owned));
    let bare = without_mark(without_code(&entry.name));
    entry.other_names.extend((bare != entry.name).then(|| entry.name.clone()));
    entry.name = bare.trim_end_matches([':', '=', ' ']).trim_end_matches(" -").replace('\t', " ");
    entry.fields.asides.clear();
    for aside in asides.iter().filter(|aside| aside.is_on_line_of(&entry.own[0])) {
        add_aside(entry, aside);
    }
    if let Some(header) = table.header.filter(|_| table.columns.is_none()) {
        by_order(&mut entry.fields, header);
    }
    if split_unit(&entry.name).is_some() && entry.pairing != Pairing::Follows {
        entry.fields.drop_stray_units();
    }
    entry.fields.finish(table.header);
    entry.read_name();
}

/// `MCV (N: 80 - 100)`.
fn take_range_from_name(entry: &mut Entry<'_, '_>) {
    let [name] = entry.name_lines[..] else { return };
    let Some(open) = name.iter().rposition(|token| token.text() == "(").filter(|open| *open > 0) else { return };
    let inside = || name[open..].iter().filter(|token| token.kind != Kind::Mark);
    let is_range = inside().any(Token::is_range)
        && inside()
            .all(|token| token.is_range() || token.is_unit() || token.text() == "N" || token.means(Sense::RangeColumn));
    if is_range && entry.fields.range.is_empty() && (inside().count() > 1 || is_test_name(text_of(&name[..open]))) {
        entry.fields.range.extend(inside().filter(|token| token.is_range() || token.is_unit()));
        entry.other_names.push(std::mem::replace(&mut entry.name, text_of(&name[..open]).to_owned()));
    }
}

/// Leaves out a column of prose to the right of the table.
fn without_side_prose<'t, 'a>(region: &Region<'t, 'a>) -> Vec<&'t [Token<'a>]> {
    let columns = region.header.iter().filter(|header| !header.unspaced).flat_map(|header| &header.columns);
    let right = columns.rev().find(|column| column.role != Role::Unknown).map_or(f32::MAX, |last| last.bounds.right);
    let cells = region.lines.iter().flat_map(|line| wide_cells(line));
    let prose = cells.filter(|cell| cell[0].bounds.left - cell[0].em() > right && word_count(cell) > 5);
    let starts = Stacks::of(prose.map(|cell| left_edge(&cell[0].bounds, 2.0 * cell[0].em())));
    let edge = starts.all().iter().find(|stack| stack.count >= 3).map_or(f32::MAX, |stack| stack.bounds.left);
    let inside = |line: &&'t [Token<'a>]| line.split(|token| token.starts_cell && token.bounds.left >= edge).next();
    region.lines.iter().filter_map(inside).filter(|line| !line.is_empty()).collect()
}

/// The name without a footnote's raised digit or dagger. `m²` keeps its power.
fn without_mark(name: &str) -> &str {
    let bare = name.trim_end_matches(|c| matches!(c, '†' | '‡' | '¹' | '²' | '³' | '⁰'..='⁹' | '⁽' | '⁾'));
    if bare.is_empty() || split_unit(name).is_some() { name } else { bare.trim_end() }
}

/// Treats an unknown short word as a unit if it lines up with the other rows' units.
fn adopt_units(entries: &mut [Entry<'_, '_>]) {
    let edge = |token: &Token<'_>| left_edge(&token.bounds, 0.2 * token.em());
    let units = Stacks::of(entries.iter().filter_map(|entry| entry.fields.unit()).map(|unit| edge(&unit)));
    for entry in entries.iter_mut().filter(|entry| entry.fields.unit().is_none()) {
        let Some(value) = entry.fields.current().map(|reading| reading.value).filter(Token::is_number) else {
            continue;
        };
        let is_unit = |token: &Token<'_>| {
            token.start > value.start
                && (token.is_word() || (token.text() == "L" && entry.fields.range.is_empty()))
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
fn add_aside<'a>(entry: &mut Entry<'_, 'a>, aside: &Token<'a>) {
    let (text, joined) = (aside.text(), join(&entry.name, aside.text()));
    match Specimen::parse(text).filter(|_| lexicon::words(text).count() <= 2) {
        Some(_) => entry.fields.specimen = Some(text),
        None if mentions_method(text) => entry.other_names.push(joined),
        None if !is_latin(text) || is_test_name(text) => entry.other_names.extend([text.to_owned(), joined]),
        None if is_test_name(&joined) => entry.name = joined,
        None => {
            entry.other_names.push(joined);
            entry.fields.asides.push(*aside);
        }
    }
}

/// Assigns a row's numbers to the header's numeric columns in order, if the counts match. Otherwise marks the column as
/// doubtful.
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
fn ranges_lead(entries: &[Entry<'_, '_>]) -> bool {
    let is_plain = |reading: &Reading<'_>| reading.value.is_plain_number();
    let plain = entries.iter().filter(|one| one.fields.current().is_some_and(is_plain));
    plain.filter_map(Entry::range_first).map(|first| if first { 1 } else { -1 }).sum::<i32>() > 0
}
