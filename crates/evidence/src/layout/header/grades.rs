//! Tables that print each result under its grade: `Optimal`, `Borderline` or `High risk`.

use super::column::grade_run;
use super::{Column, Header, Role};
use crate::lexicon::{self, Sense, Senses};
use crate::tokens::leading_numbers;
use crate::tokens::{Token, wide_cells};

impl<'a> Header<'a> {
    /// The header with its grades as columns of results, if rows have one plain number among them.
    pub(super) fn with_graded_values(&self, rows: &[&[Token<'a>]]) -> Option<Self> {
        let run = grade_run(&self.columns);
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

    /// Marks every grade up to the range column as holding results. The title `Current result` may be printed over only
    /// the first.
    pub(super) fn extend_graded_values(&mut self) {
        let is_first = |column: &Column<'a>| {
            let last_word = lexicon::words(&column.title).skip(1).last();
            column.role == Role::Value && last_word.is_some_and(|word| Senses::of(word).is(Sense::NormalBand))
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
        let grades = &self.columns[grade_run(&self.columns)];
        let figures = figures(line, grades);
        grades.iter().all(|grade| grade.role == Role::Value)
            && figures.len() > 1
            && figures.iter().all(|figure| figure.is_limit())
    }
}

/// The numbers and ranges that start a line's cells under `grades`.
fn figures<'t, 'a>(line: &'t [Token<'a>], grades: &[Column<'a>]) -> Vec<&'t Token<'a>> {
    let starts = wide_cells(line).map(|cell| &cell[0]).filter(|token| token.is_number() || token.is_range());
    starts.filter(|token| grades.iter().any(|grade| grade.is_over(&token.bounds))).collect()
}
