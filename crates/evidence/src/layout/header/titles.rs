//! Reads one line's cells as column titles.

use super::role::field_label;
use super::{Column, Role};
use crate::lexicon::{self, Sense, Senses};
use crate::tokens::{Kind, Token, bounds_of, cells, phrase, spanning, text_of, wide_cells};

const COLUMNS_MAX: usize = 64;

/// The titles on a line that holds no results, each with the role that its own words give.
pub(crate) fn titles<'a>(line: &[Token<'a>]) -> Option<Vec<Column<'a>>> {
    if cells(line).enumerate().any(|(at, cell)| is_result(cell, at)) {
        return None;
    }
    let alone = wide_cells(line).count() == 1;
    let series = line.iter().filter(|token| token.date().is_some() && token.follows_gap()).count() > 1;
    let mut columns: Vec<Column<'a>> = Vec::new();
    let mut after_label = false;
    for cell in title_cells(line) {
        if cell.iter().any(|token| token.kind != Kind::Mark) {
            let found = run_together(cell, alone).unwrap_or_else(|| vec![column(cell)]);
            // What follows `Name:` or `Date:` is the letterhead's.
            if after_label && (found[0].role == Role::Unknown || (found[0].is_wordless() && !series)) {
                return None;
            }
            columns.extend(found);
        }
        after_label = text_of(cell).ends_with(':') && columns.last().is_some_and(|last| last.role != Role::Unknown);
    }
    (1..=COLUMNS_MAX).contains(&columns.len()).then_some(columns)
}

/// A line's only bar does not divide columns: `Results | 03/18/24` is one title.
fn title_cells<'t, 'a>(line: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    line.chunk_by(|last, next| {
        let is_barred = || {
            let mut bars = next.flat.line.words.iter().filter(|word| word.text.contains('|'));
            let between = last.bounds.left..next.bounds.left;
            bars.next().is_some_and(|bar| between.contains(&bar.bounds.left)) && bars.next().is_none()
        };
        let is_close = || next.bounds.left - last.bounds.right < 2.0 * next.em();
        !next.starts_cell || (next.date().is_some() && last.means(Sense::ValueColumn) && is_close() && is_barred())
    })
}

pub(super) fn column<'a>(cell: &[Token<'a>]) -> Column<'a> {
    let date = cell.iter().find(|token| token.date().is_some()).copied();
    let unit = cell
        .iter()
        .find(|token| token.is_unit() && !is_plural(token) && Role::of_phrase(token.text()) == Role::Unknown)
        .copied();
    // `(mmol/mol creatinine)`.
    let unit = match cell {
        [open, first, .., _] if open.text() == "(" && cell.len() == 4 && unit.is_some_and(|unit| unit.is(first)) => {
            Some(spanning(&cell[1..3], Kind::Unit))
        }
        _ => unit,
    };
    let is_worded = |token: &&Token<'a>| {
        !matches!(token.kind, Kind::Date(_) | Kind::Time) && unit.is_none_or(|unit| !unit.at().contains(&token.start))
    };
    let title = cell.iter().filter(is_worded).map(Token::text).collect::<Vec<_>>().join(" ");
    let fragment = (cell[0].kind == Kind::Time || is_date_part(cell)).then(|| spanning(cell, cell[0].kind));
    let (bounds, words) = (bounds_of(cell), Some(spanning(cell, Kind::Word)));
    Column { role: Role::of_title(&title, date.is_some()), bounds, title, words, date, unit, fragment }
}

/// The `(s)` of `Result(s)` is not seconds.
fn is_plural(token: &Token<'_>) -> bool {
    token.text().eq_ignore_ascii_case("s")
}

/// An order's or a sample's number, which a cumulative sheet may print over each column.
pub(super) fn is_serial(token: &Token<'_>) -> bool {
    token.date().is_none() && token.text().bytes().filter(u8::is_ascii_digit).count() > 6
}

/// A short cell with a number in it is a result or a range. A whole number at either end may mark a note.
fn is_result(cell: &[Token<'_>], at: usize) -> bool {
    let first = cell.iter().find(|token| !matches!(token.kind, Kind::Mark | Kind::Sign)).unwrap_or(&cell[0]);
    let is_mark = first.is_whole_number() && (is_serial(first) || at == 0 || at > 4 || cell.len() > 3);
    let labelled = field_label(cell).is_some_and(|(length, _)| match &cell[length..] {
        [number, unit, ..] if unit.is_unit() => number.is_number(),
        // `Result 1` is a title.
        [number, ..] => number.is_number() && number.text().len() > 1,
        [] => false,
    });
    let is_coverage =
        matches!(cell, [_, percent, title, ..] if percent.text() == "%" && title.means(Sense::RangeColumn));
    labelled
        || (first.is_number()
            && cell.len() < 6
            && !is_mark
            && !(is_coverage && first.text() == "95")
            && !is_date_part(cell))
        || (cell.len() < 8 && cell.iter().any(Token::is_range))
}

/// One line of a date that wrapped: `20 May`, `20/05` or `2023`.
fn is_date_part(cell: &[Token<'_>]) -> bool {
    let text = text_of(cell);
    let digits = |word: &str, most| word.len() <= most && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_month = |word| Senses::of(word).is(Sense::Month);
    match lexicon::words(text).take(3).collect::<Vec<_>>()[..] {
        [year] => year.len() == 4 && year.starts_with("20") && digits(year, 4),
        [a, b] if digits(a, 2) && digits(b, 2) => text.contains('/') || text.ends_with('.'),
        [a, b] => (digits(a, 2) && is_month(b)) || (digits(b, 2) && is_month(a)),
        _ => false,
    }
}

/// Splits titles that have only a space between them, as in `RESULTS UNITS`. `alone` means that the cell is the whole
/// line.
fn run_together<'a>(cell: &[Token<'a>], alone: bool) -> Option<Vec<Column<'a>>> {
    if !(2..=24).contains(&cell.len()) || Role::of_phrase(text_of(cell)) != Role::Unknown {
        return None;
    }
    let mut columns: Vec<Column<'a>> = Vec::new();
    let mut rest = cell;
    while let Some(first) = rest.first() {
        // A line that starts `Test Result` has two titles there.
        let name = (alone && columns.is_empty()).then(|| phrase(rest, &[Sense::NameColumn])).flatten();
        let dates_a_title = columns.last().is_some_and(|last| last.date.is_none() && last.role.holds_results());
        let date = (first.date().is_some() && !dates_a_title).then_some(1);
        let length = name.or_else(|| phrase(rest, &Role::senses())).map(|(length, _)| length).or(date)?;
        columns.push(column(&rest[..length]));
        rest = &rest[length..];
    }
    let is_one_title = |pair: &[Column<'_>]| match (pair[0].role, pair[1].role) {
        _ if pair.iter().all(Column::is_dated_value) => false,
        (Role::Previous | Role::Range | Role::Split, Role::Value) | (Role::Value, Role::Previous) => true,
        (Role::Range | Role::Previous, Role::Low | Role::High | Role::Date) => !alone,
        (Role::Collected | Role::OtherDate | Role::Date | Role::Specimen | Role::Other | Role::Code, _) => !alone,
        (Role::Name, Role::Value) => !alone && columns.len() == 2 && pair[1].date.is_none(),
        (first, second) => first == second,
    };
    (columns.len() > 1 && !columns.windows(2).any(is_one_title)).then_some(columns)
}
