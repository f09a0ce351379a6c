//! Columns that belong together: those under one title in the row above the header, and tables side by side.

use chartgate_core::Write;
use chartgate_evidence::spreadsheet::Heading;
use chartgate_terms::{Specimen, Unit, fold, heading};

use super::header::{Column, Header, Role};
use super::people::{Kind, People, is_listed, words};
use super::rows::Cell;
use super::{captions, notation};

/// Gives each column of values the title above it, which reaches to the next. False if `above` is no such row.
pub(super) fn take(header: &mut Header, above: &[Cell], people: &mut People<'_>) -> bool {
    let is_value =
        |column: &Column| matches!(column.role, Some(Role::Tested | Role::Dated | Role::Report(Heading::Value)));
    let values: Vec<usize> = (0..header.columns.len()).filter(|at| is_value(&header.columns[*at])).collect();
    let is_title = |cell: &Cell| {
        cell.text.contains(char::is_alphabetic) && !notation::is_date(cell) && Unit::parse(&cell.text).is_none()
    };
    let titles: Vec<_> = above.iter().enumerate().filter(|(_, cell)| is_title(cell)).collect();
    let has_specimen = titles.iter().any(|(_, cell)| specimen(&cell.text).is_some());
    let has_people = titles.len() > 1 && titles.iter().any(|(_, cell)| people.kind(&cell.text) == Kind::Patient);
    let parts_values = values.first().zip(titles.last()).is_some_and(|(first, (last, _))| last > first);
    if values.len() < 2 || !parts_values || !(has_specimen || has_people) || captions::is_labelled(above) {
        return false;
    }
    for at in values {
        // A title may be centred, and so stand to the right of its first column.
        let own = titles.iter().rfind(|(start, _)| *start <= at).map(|(_, cell)| cell.text.clone());
        header.columns[at].group = own.or_else(|| Some(format!("beside {}", titles[0].1.text)));
    }
    true
}

/// Puts a result under what stands above its column, or in the brackets of its title.
pub(super) fn apply(column: &Column, write: &mut Write, people: &mut People<'_>) {
    let Some(group) = &column.group else { return };
    match people.kind(group) {
        Kind::Patient => {}
        _ if specimen(group).is_some() => write.place_under(group),
        _ if people.is_other_title(group) => {
            write.unclear.push(format!("it stands under \"{group:.60}\", which may be another person"));
        }
        // A department is harmless. `Previous`, `target` and `x1000` are not, whatever the range.
        _ if heading(group).is_none() => write.set_apart(group),
        _ => {}
    }
}

/// For tables side by side, the row once for each, without the cells of the others.
pub(super) fn side_by_side(header: &Header, row: &[Cell]) -> Option<Vec<Vec<Cell>>> {
    let starts = header.starts.as_slice();
    let is_repeated = |column: &Column| header.columns.iter().filter(|other| other.role == column.role).count() > 1;
    let part = |(number, start): (usize, &usize)| {
        let own = *start..starts.get(number + 1).copied().unwrap_or(usize::MAX);
        let has_result = header.columns.iter().zip(row).enumerate().any(|(at, (column, cell))| {
            own.contains(&at) && column.role == Some(Role::Report(Heading::Value)) && !cell.text.is_empty()
        });
        let is_kept = |at: usize| own.contains(&at) || header.columns.get(at).is_none_or(|column| !is_repeated(column));
        let kept = |(at, cell): (usize, &Cell)| if is_kept(at) { cell.clone() } else { Cell::default() };
        has_result.then(|| row.iter().enumerate().map(kept).collect())
    };
    Some(starts.iter().enumerate().filter_map(part).collect::<Vec<_>>()).filter(|parts| !parts.is_empty())
}

/// Where each of several tables starts, if a header has a test and a result more than once.
pub(super) fn starts(columns: &[Column]) -> Vec<usize> {
    let places = |role| (0..columns.len()).filter(move |at| columns[*at].role == role);
    let [tests, values] = [Heading::Test, Heading::Value].map(|it| places(Some(Role::Report(it))).collect::<Vec<_>>());
    let alternate = tests.len() == values.len()
        && values.iter().zip(&tests[tests.len().min(1)..]).all(|(value, next)| value < next);
    if tests.len() < 2 || !alternate {
        return Vec::new();
    }
    // Each starts with the first column that all of them have.
    let first = columns.iter().find(|column| column.role.is_some() && places(column.role).count() == tests.len());
    first.map(|first| places(first.role).collect()).unwrap_or_default()
}

/// Whether the brackets of `Result (SI)` say nothing of what the result is.
pub(super) fn is_idle(inside: &str) -> bool {
    let idle = "final current latest si conv conventional us unit units numeric number text value";
    words(&fold(inside)).all(|word| is_listed(idle, word))
}

fn specimen(text: &str) -> Option<Specimen> {
    Specimen::parse(text).or_else(|| heading(text)?.specimen)
}
