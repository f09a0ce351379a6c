//! Finds legends: tables of limits or grades that explain the results. Their numbers often line up with the results'
//! own columns.

use std::ops::Range;

use chartgate_terms::is_test_name;

use super::header::{Column, Role, titles};
use crate::layout::parts::end_in;
use crate::lexicon::{self, Sense, leading, mentioned};
use crate::tokens::is_duration;
use crate::tokens::{Token, bounds_of, text_of, wide_cells};

const LINES_MAX: usize = 60;
/// How many other lines may come between two rows, such as a wrapped label or a limit in words.
const OTHER_LINES_MAX: usize = 2;

/// The lines of such a table, if it has its titles on line `at`.
pub(crate) fn legend(lines: &[Vec<Token<'_>>], at: usize) -> Option<Range<usize>> {
    let width = Some(wide_cells(&lines[at]).count()).filter(|width| *width > 1)?;
    let columns = titles(&lines[at]).filter(|columns| columns.len() == width)?;
    let (first, later) = columns.split_first()?;
    if columns.iter().any(|column| column.role.holds_results()) {
        return None;
    }
    let (mut rows, mut end) = (Vec::new(), at + 1);
    for (below, line) in lines.iter().enumerate().skip(end).take(LINES_MAX) {
        if let Some(row) = Row::under(later, line) {
            rows.push(row);
            end = below + 1;
        } else if below - end >= OTHER_LINES_MAX || ends_table(line, width) {
            break;
        }
    }
    let limits = later.iter().all(titles_limits) && !is_test_name(&first.title);
    (rows.len() > 1 && (limits || (later.len() > 1 && are_grades(&rows)))).then_some(at..end)
}

/// It is wider than the table, has a number that could be a result, or is another table's header.
fn ends_table(line: &[Token<'_>], width: usize) -> bool {
    wide_cells(line).count() > width
        || line.iter().any(Token::is_plain_number)
        || titles(line).is_some_and(|columns| columns.iter().any(|column| column.role.implies_results()))
}

/// A label, and the figure that starts each later cell.
struct Row<'t, 'a> {
    label: &'t [Token<'a>],
    figures: Vec<&'t Token<'a>>,
}

impl<'t, 'a> Row<'t, 'a> {
    /// Returns `None` unless the line has one figure under each of `columns`, and none before them.
    fn under(columns: &[Column<'_>], line: &'t [Token<'a>]) -> Option<Self> {
        let cells: Vec<&[Token<'a>]> = wide_cells(line).collect();
        let (label, later) = cells.split_first()?;
        let fits = |(cell, column): (&&[Token<'a>], &Column<'_>)| {
            let is_figure = |token: &Token<'a>| token.is_number() || token.is_range();
            is_figure(&cell[0])
                && !cell[1..].iter().any(|token| is_figure(token) && !token.bracketed)
                && column.is_over(&bounds_of(cell))
        };
        let is_label = || !label[0].is_plain_number() || label.iter().any(is_duration);
        let is_row = later.len() == columns.len()
            && later.iter().zip(columns).all(fits)
            && is_label()
            && end_in(label, &[]) == label.len();
        is_row.then(|| Self { label, figures: later.iter().map(|cell| &cell[0]).collect() })
    }
}

/// `Lower reference limit`, `Critical high`, `Threshold`, but not `Result / Range`.
fn titles_limits(column: &Column<'_>) -> bool {
    let start = leading(lexicon::words(&column.title), &[Sense::RangeColumn, Sense::ValueColumn]);
    match column.role {
        Role::Range | Role::Low | Role::High => start.is_none_or(|(_, meaning)| meaning.is(Sense::RangeColumn)),
        Role::Unknown => mentioned(&column.title, &[Sense::Goals]).is_some(),
        _ => false,
    }
}

/// No row names a test or has a plain number, and the first figures make a scale: `<100`, `100-125`.
fn are_grades(rows: &[Row<'_, '_>]) -> bool {
    rows.iter().any(|row| row.figures[0].is_range())
        && rows.iter().any(|row| row.figures[0].is_bound())
        && rows
            .iter()
            .all(|row| row.figures.iter().all(|figure| figure.is_limit()) && !is_test_name(text_of(row.label)))
}
