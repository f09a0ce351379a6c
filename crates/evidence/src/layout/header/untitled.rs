//! Adds the columns that the rows have and the header does not name.

use chartgate_reader::Rect;

use super::{Column, Header, Role};
use crate::geometry::{Stacks, overlap};
use crate::tokens::leading_numbers;
use crate::tokens::{Token, wide_cells, word_count};

impl<'a> Header<'a> {
    /// Many headers leave the results untitled, or title them in an unknown word. `rows` show where they are.
    pub fn with_value_column(&self, rows: &[&[Token<'a>]]) -> Option<Self> {
        let mut header = self.clone();
        if self.has(Role::Value) {
            header.extend_graded_values();
            return Some(header);
        }
        if let Some(graded) = self.with_graded_values(rows) {
            return Some(graded);
        }
        let numbers = || rows.iter().flat_map(|row| leading_numbers(row)).filter(|token| token.is_plain_number());
        let under = |column: &Column<'a>| numbers().filter(|token| column.is_over(&token.bounds)).count();
        let later = header.columns.iter_mut().skip(1);
        let mut unknown = later.filter(|column| column.role == Role::Unknown && under(column) * 2 > rows.len());
        if let Some(only) = unknown.next() {
            only.role = Role::Value;
            return unknown.next().is_none().then_some(header);
        }
        let is_field = |role| !matches!(role, Role::Name | Role::Code | Role::Specimen | Role::Unknown);
        let at = self.columns.iter().position(|column| is_field(column.role))?;
        let title = self.columns[at].bounds;
        let before = numbers().map(|token| token.bounds).filter(|bounds| bounds.right < title.left);
        // Even with no current results, add an empty result column, so that earlier results are not mistaken for them.
        let empty =
            self.has(Role::Previous).then_some(Rect { left: title.left - 9.0, right: title.left - 8.0, ..title });
        let bounds = before.reduce(|all, bounds| all.union(&bounds)).or(empty)?;
        header.columns.insert(at, Column::of_values(Rect { top: title.top, bottom: title.bottom, ..bounds }));
        Some(header)
    }

    /// Two untitled columns after the last title, with rising numbers on every row, are the limits.
    pub fn with_limit_columns(mut self, rows: &[&[Token<'a>]]) -> Self {
        let last = self.columns[self.columns.len() - 1].clone();
        let beyond = |row: &&[Token<'a>]| {
            let mut numbers = leading_numbers(row).filter(|token| token.bounds.left > last.bounds.right + token.em());
            Some([*numbers.next()?, *numbers.next()?]).filter(|_| numbers.next().is_none())
        };
        let pairs: Vec<[Token<'a>; 2]> = rows.iter().filter_map(beyond).collect();
        let rises = |[low, high]: &[Token<'a>; 2]| {
            low.numeral().zip(high.numeral()).is_some_and(|(low, high)| low.can_precede(high))
        };
        if last.role == Role::Unit && !self.has(Role::Range) && pairs.len() > 1 && pairs.iter().all(rises) {
            let column = |at: usize, role| Column {
                role,
                ..Column::of_values(Rect { top: last.bounds.top, bottom: last.bounds.bottom, ..pairs[0][at].bounds })
            };
            self.columns.extend([column(0, Role::Low), column(1, Role::High)]);
        }
        self
    }

    /// A cumulative sheet may title only its dates. Limits that stand well apart from them are ranges, not results.
    pub fn with_range_column(mut self, rows: &[&[Token<'a>]]) -> Self {
        let dates = self.columns.iter().filter(|column| column.is_dated_value()).map(|column| column.bounds);
        let dates = dates.reduce(|all, bounds| all.union(&bounds));
        let Some(dates) = dates.filter(|_| !self.has(Role::Range) && !self.has(Role::Low)) else { return self };
        let numbers = rows.iter().flat_map(|row| leading_numbers(row)).filter(|token| token.is_plain_number());
        let results = Stacks::of(numbers.map(|token| token.bounds));
        let is_apart = |token: &&Token<'a>| {
            token.is_limit()
                && overlap(&dates, &token.bounds) < -2.0 * token.em()
                && results.position(&token.bounds).is_none()
                && !self.columns.iter().any(|column| column.is_over(&token.bounds))
        };
        let cells = rows.iter().flat_map(|row| wide_cells(row)).filter(|cell| word_count(cell) == 0);
        let limits = Stacks::of(cells.flatten().filter(is_apart).map(|token| token.bounds));
        if let Some(stack) = limits.all().iter().max_by_key(|stack| stack.count) {
            let at = self.columns.partition_point(|column| column.bounds.left < stack.bounds.left);
            let bounds = Rect { top: dates.top, bottom: dates.bottom, ..stack.bounds };
            self.columns.insert(at, Column { role: Role::Range, ..Column::of_values(bounds) });
        }
        self
    }
}
