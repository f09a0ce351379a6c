//! Flowsheets, which have tests across the top and dates down the side.

use std::ops::Range;

use chartgate_terms::Name;

use super::columns::Columns;
use super::draft::{Draft, Naming};
use super::fields::{Fields, Table};
use super::geometry::overlap;
use super::header::{Column, Header};
use super::ranges;
use super::tokens::{Kind, Token, bounds_of, printed, spanning, text_of, wide_cells};
use super::verdict::{Verdict, judge_printed};
use super::wrapping::{join, without_unit};
use crate::lines::Rules;

/// The results of a flowsheet whose first dated line is `first`, and the lines that it takes. None lie above `floor`.
pub(super) fn read<'a>(
    lines: &[Vec<Token<'a>>],
    first: usize,
    floor: usize,
    page: u32,
    rules: &Rules,
) -> Option<(Range<usize>, Vec<Draft<'a>>)> {
    let side = lines[first][0].bounds;
    let beside = |line: &'_ [Token<'a>]| {
        line.iter()
            .position(|token| token.follows_gap() && token.bounds.left > side.right && token.kind != Kind::Time)
            .unwrap_or(line.len())
    };
    let is_test = |cell: &[Token<'_>]| judge_printed(cell) == Verdict::Test;
    if !is_dated(&lines[first]) {
        return None;
    }
    let top = (floor.max(first.saturating_sub(4))..first).find(|&at| {
        let cells = wide_cells(&lines[at][beside(&lines[at])..]);
        let tests = cells.clone().filter(|cell| is_test(cell)).count();
        tests >= 2 && tests * 2 >= cells.count()
    })?;
    let end = first + lines[first..].iter().take_while(|line| line[0].date().is_some()).count();
    let mut tests: Vec<Test<'a>> = wide_cells(&lines[top][beside(&lines[top])..]).map(Test::new).collect();
    // Units and ranges stand under the names, or under the last date.
    let foot = lines.get(end).filter(|line| line.iter().filter(|token| token.is_range()).count() >= 2);
    for cell in lines[top + 1..first].iter().chain(foot).flat_map(|line| wide_cells(&line[beside(line)..])) {
        let shared = |test: &&mut Test<'a>| overlap(&test.column.bounds, &bounds_of(cell));
        if let Some(test) = tests.iter_mut().max_by(|a, b| shared(a).total_cmp(&shared(b))) {
            test.add(cell);
        }
    }
    let header = Header { columns: tests.iter().map(|test| test.column.clone()).collect(), unspaced: false };
    let rows: Vec<&[Token<'a>]> = lines[first..end].iter().map(|line| &line[beside(line)..]).collect();
    let columns = Columns::of(&header, &rows, rules)?;
    let mut drafts = Vec::new();
    for (line, row) in lines[first..end].iter().zip(&rows) {
        let fields = Fields::of(row, Table { header: Some(&header), columns: Some(&columns) });
        for mut reading in fields.readings.into_iter().filter(|reading| reading.value.kind != Kind::Word) {
            let Some(test) = tests
                .iter()
                .find(|test| reading.column.as_ref().is_some_and(|column| column.bounds == test.column.bounds))
            else {
                continue;
            };
            reading.unit = reading.unit.or(test.column.unit);
            reading.bands = ranges::bands(&test.range);
            let under =
                overlap(&test.column.bounds, &reading.value.bounds) > 0.0 || wide_cells(row).count() == tests.len();
            drafts.push(Draft {
                range: test.range.clone(),
                date: Some((line[0], true)),
                text: printed(line),
                bounds: bounds_of(line),
                vouched: under
                    && (test.naming.parsed.is_known() || reading.unit.is_some() || test.naming.unit.is_some()),
                ..Draft::of(page, test.naming.clone(), reading)
            });
        }
    }
    Some((top..end + usize::from(foot.is_some()), drafts))
}

fn is_dated(line: &[Token<'_>]) -> bool {
    line[0].date().is_some()
        && line.iter().any(Token::is_number)
        && line.iter().filter(|token| token.is_word()).count() <= 1
}

struct Test<'a> {
    naming: Naming<'a>,
    column: Column<'a>,
    range: Vec<Token<'a>>,
}

impl<'a> Test<'a> {
    fn new(cell: &[Token<'a>]) -> Self {
        let name = spanning(cell, Kind::Word);
        let naming = Naming::new(name.text(), Name::parse(without_unit(name.text())), vec![name]);
        Self { naming, column: Column::of_values(name.bounds), range: Vec::new() }
    }

    fn add(&mut self, cell: &[Token<'a>]) {
        self.column.unit = self.column.unit.or(cell.iter().find(|token| token.is_unit()).copied());
        if cell.iter().any(|token| token.is_range() || token.is_number()) {
            self.range.extend(cell);
        } else if !cell.iter().any(|token| token.is_unit() || token.is_dash()) {
            self.naming.analyte = join(&self.naming.analyte, text_of(cell));
            self.naming.parsed = Name::parse(&self.naming.analyte);
        }
    }
}
