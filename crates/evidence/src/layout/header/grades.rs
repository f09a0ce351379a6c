//! Tables that print each result under its grade: `Optimal`, `Borderline` or `High risk`.

use std::ops::Range;

use super::{Column, Header, Role};
use crate::lexicon::{self, Meaning, Sense, leading};
use crate::tokens::leading_numbers;
use crate::tokens::{Token, wide_cells};

impl<'a> Header<'a> {
    /// The header with its grades as columns of results, if rows have one plain number among them.
    pub(super) fn with_graded_values(&self, rows: &[&[Token<'a>]]) -> Option<Self> {
        let run = run(&self.columns);
        let grades = &self.columns[run.clone()];
        let is_result = |row: &&&[Token<'a>]| matches!(figures(row, grades)[..], [only] if only.is_plain_number());
        let results = rows.iter().filter(is_result).count();
        // A number under no known title may be the result, and the one under a grade its limit.
        let is_explained = |number: &Token<'a>| {
            let mut known = self.columns.iter().filter(|column| !matches!(column.role, Role::Unknown | Role::Name));
            grades.iter().any(|grade| grade.is_over(&number.bounds))
                || known.any(|column| column.is_over(&number.bounds))
        };
        let has_other =
            |row: &&&[Token<'a>]| leading_numbers(row).any(|number| number.is_plain_number() && !is_explained(number));
        (results >= 2 && results * 3 >= rows.len() && rows.iter().filter(has_other).count() * 4 < results).then(|| {
            let mut header = self.clone();
            header.columns[run].iter_mut().for_each(|column| column.role = Role::Value);
            header
        })
    }

    /// `Current result` may reach over only the first of its grades. The rest, up to the ranges, hold results too.
    pub(super) fn extend_graded_values(&mut self) {
        let is_first = |column: &Column<'a>| {
            let last_word = lexicon::words(&column.title).skip(1).last();
            column.role == Role::Value && last_word.is_some_and(|word| Meaning::of(word).is(Sense::NormalBand))
        };
        let Some(first) = self.columns.iter().position(is_first) else { return };
        let later = &mut self.columns[first + 1..];
        let end = later.iter().position(|column| column.role == Role::Range).unwrap_or(0);
        if later[..end].iter().all(|column| column.role == Role::Value || column.is_grade()) {
            later[..end].iter_mut().for_each(|column| column.role = Role::Value);
        }
    }

    /// Whether a line has a limit under each of several grades. Those define the grades, and none is a result.
    pub fn defines_grades(&self, line: &[Token<'a>]) -> bool {
        if line.iter().filter(|token| token.is_limit()).count() < 2 {
            return false;
        }
        let grades = &self.columns[run(&self.columns)];
        let figures = figures(line, grades);
        grades.iter().all(|grade| grade.role == Role::Value)
            && figures.len() > 1
            && figures.iter().all(|figure| figure.is_limit())
    }
}

impl Column<'_> {
    pub fn is_grade(&self) -> bool {
        let words = || lexicon::words(&self.title);
        self.date.is_none()
            && words().count() <= 2
            && leading(words(), &[Sense::Band, Sense::NormalBand]).is_some()
            && !words().any(|word| Meaning::of(word).is(Sense::RangeColumn))
    }
}

/// The first neighbouring grades after the names, if there are several and one is the normal one.
pub(super) fn run(columns: &[Column<'_>]) -> Range<usize> {
    let start = columns.iter().position(Column::is_grade).unwrap_or(0);
    let run = start..start + columns[start..].iter().take_while(|column| column.is_grade()).count();
    let named = columns[..start].iter().any(|column| column.role == Role::Name);
    let has_normal = columns[run.clone()].iter().any(|column| Meaning::of(&column.title).is(Sense::NormalBand));
    if named && has_normal && run.len() > 1 { run } else { 0..0 }
}

/// The numbers and ranges that start a line's cells under `grades`.
fn figures<'t, 'a>(line: &'t [Token<'a>], grades: &[Column<'a>]) -> Vec<&'t Token<'a>> {
    let starts = wide_cells(line).map(|cell| &cell[0]).filter(|token| token.is_number() || token.is_range());
    starts.filter(|token| grades.iter().any(|grade| grade.is_over(&token.bounds))).collect()
}
