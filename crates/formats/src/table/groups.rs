//! Columns that belong together: those under one title in the row above the header, and tables side by side.

use chartgate_core::Write;
use chartgate_evidence::spreadsheet::Heading;
use chartgate_terms::{Specimen, Unit, heading};

use super::cell::Cell;
use super::column::{Column, Role};
use super::header::Header;
use super::people::{NameKind, People};
use super::{labels, notation};

/// Gives each value column its group title from the row above. A title covers the columns up to the next. Returns false
/// if `above` has no group titles.
pub(super) fn take(header: &mut Header, above: &[Cell], people: &mut People<'_>) -> bool {
    let is_value =
        |column: &Column| matches!(column.role, Some(Role::Tested | Role::Dated | Role::Report(Heading::Value)));
    let values: Vec<usize> = (0..header.columns.len()).filter(|at| is_value(&header.columns[*at])).collect();
    let is_title = |cell: &Cell| {
        cell.text.contains(char::is_alphabetic) && !notation::is_date(cell) && Unit::parse(&cell.text).is_none()
    };
    let titles: Vec<_> = above.iter().enumerate().filter(|(_, cell)| is_title(cell)).collect();
    let has_specimen = titles.iter().any(|(_, cell)| specimen(&cell.text).is_some());
    let has_people = titles.len() > 1 && titles.iter().any(|(_, cell)| people.kind(&cell.text) == NameKind::Patient);
    let parts_values = values.first().zip(titles.last()).is_some_and(|(first, (last, _))| last > first);
    if values.len() < 2 || !parts_values || !(has_specimen || has_people) || labels::is_labelled(above) {
        return false;
    }
    for at in values {
        // A title may be centred, and so stand to the right of its first column.
        let own = titles.iter().rfind(|(start, _)| *start <= at).map(|(_, cell)| cell.text.clone());
        header.columns[at].group = own.or_else(|| Some(format!("beside {}", titles[0].1.text)));
    }
    true
}

/// Applies a column's group title, or the brackets of its own title, to a result.
pub(super) fn apply(column: &Column, write: &mut Write, people: &mut People<'_>) {
    let Some(group) = &column.group else { return };
    match people.kind(group) {
        NameKind::Patient => {}
        _ if specimen(group).is_some() => write.apply_heading(group),
        _ if people.is_other_title(group) => {
            write.unclear.push(format!("it stands under \"{group:.60}\", which may be another person"));
        }
        // A department is harmless. `Previous`, `target` and `x1000` are not, whatever the range.
        _ if heading(group).is_none() => write.mark_as_printed(group),
        _ => {}
    }
}

/// Splits a row of side-by-side tables into one row for each, with the other tables' cells blanked.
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

fn specimen(text: &str) -> Option<Specimen> {
    Specimen::parse(text).or_else(|| heading(text)?.specimen)
}
