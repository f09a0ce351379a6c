//! Reads flowsheets, which have tests across the top and dates down the side.

use std::ops::Range;

use super::columns::Columns;
use super::entries::{Block, Entry, Pairing};
use super::fields::{Fields, Table};
use super::header::{Column, Header};
use crate::geometry::overlap;
use crate::lines::Rules;
use crate::names::{NameKind, join, kind_of_printed};
use crate::tokens::{Kind, Token, bounds_of, ranges, text_of, wide_cells};

/// Reads the flowsheet whose first dated line is `first`, and returns the lines that it covers. It looks no higher than
/// line `floor`.
pub(super) fn read<'t, 'a>(
    lines: &'t [Vec<Token<'a>>],
    first: usize,
    floor: usize,
    rules: &Rules,
) -> Option<(Range<usize>, Block<'t, 'a>)> {
    let side = lines[first][0].bounds;
    let beside = |line: &'_ [Token<'a>]| {
        line.iter()
            .position(|token| token.follows_gap() && token.bounds.left > side.right && token.kind != Kind::Time)
            .unwrap_or(line.len())
    };
    let is_test = |cell: &[Token<'_>]| kind_of_printed(cell) == NameKind::Test;
    if !is_dated(&lines[first]) {
        return None;
    }
    let top = (floor.max(first.saturating_sub(4))..first).find(|&at| {
        let cells = wide_cells(&lines[at][beside(&lines[at])..]);
        let tests = cells.clone().filter(|cell| is_test(cell)).count();
        tests >= 2 && tests * 2 >= cells.count()
    })?;
    let end = first + lines[first..].iter().take_while(|line| line[0].date().is_some()).count();
    let mut tests: Vec<Test<'t, 'a>> = wide_cells(&lines[top][beside(&lines[top])..]).map(Test::new).collect();
    // Units and ranges stand under the names, or under the last date.
    let foot = lines.get(end).filter(|line| line.iter().filter(|token| token.is_range()).count() >= 2);
    for cell in lines[top + 1..first].iter().chain(foot).flat_map(|line| wide_cells(&line[beside(line)..])) {
        let shared = |test: &&mut Test<'t, 'a>| overlap(&test.column.bounds, &bounds_of(cell));
        if let Some(test) = tests.iter_mut().max_by(|a, b| shared(a).total_cmp(&shared(b))) {
            test.add(cell);
        }
    }
    let header = Header { columns: tests.iter().map(|test| test.column.clone()).collect(), unspaced: false };
    let rows: Vec<&[Token<'a>]> = lines[first..end].iter().map(|line| &line[beside(line)..]).collect();
    let columns = Columns::of(&header, &rows, rules)?;
    let mut entries = Vec::new();
    for (at, (line, row)) in lines[first..end].iter().zip(&rows).enumerate() {
        let fields = Fields::of(row, Table { header: Some(&header), columns: Some(&columns) });
        for mut reading in fields.readings.into_iter().filter(|reading| reading.value.kind != Kind::Word) {
            let title = reading.column.take().map(|column| column.bounds);
            let Some(test) = tests.iter().find(|test| title == Some(test.column.bounds)) else { continue };
            reading.unit = reading.unit.or(test.column.unit);
            reading.bands = ranges::bands(&test.range);
            reading.contested = !test.column.is_over(&reading.value.bounds) && wide_cells(row).count() != tests.len();
            let mut fields = Fields::default();
            (fields.readings, fields.range, fields.date) = (vec![reading], test.range.clone(), Some((line[0], true)));
            let mut entry = Entry::new(at, line, test.title, fields, Pairing::Sideways);
            entry.name.clone_from(&test.name);
            entry.read_name();
            entries.push(entry);
        }
    }
    let own = lines[first..end].iter().map(Vec::as_slice).collect();
    Some((
        top..end + usize::from(foot.is_some()),
        Block { header: None, carried: false, before_header: false, lines: own, entries },
    ))
}

fn is_dated(line: &[Token<'_>]) -> bool {
    line[0].date().is_some()
        && line.iter().any(Token::is_number)
        && line.iter().filter(|token| token.is_word()).count() <= 1
}

struct Test<'t, 'a> {
    title: &'t [Token<'a>],
    name: String,
    column: Column<'a>,
    range: Vec<Token<'a>>,
}

impl<'t, 'a> Test<'t, 'a> {
    fn new(title: &'t [Token<'a>]) -> Self {
        Self { title, name: text_of(title).to_owned(), column: Column::of_values(bounds_of(title)), range: Vec::new() }
    }

    fn add(&mut self, cell: &[Token<'a>]) {
        self.column.unit = self.column.unit.or(cell.iter().find(|token| token.is_unit()).copied());
        if cell.iter().any(|token| token.is_range() || token.is_number()) {
            self.range.extend(cell);
        } else if !cell.iter().any(|token| token.is_unit() || token.is_dash()) {
            self.name = join(&self.name, text_of(cell));
        }
    }
}
