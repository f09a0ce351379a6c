//! The first pass over a table, which collects evidence of its notation and its people.

use chartgate_evidence::spreadsheet::Heading;

use super::captions::Captions;
use super::cell::{Cell, HEADER_ROWS_MAX, Row};
use super::column::Role;
use super::header::Header;
use super::header_search::HeaderSearch;
use super::notation::{self, NotationEvidence};
use super::people::{People, TITLES};
use super::rows;
use super::{labels, other_columns};
use crate::Place;
use crate::input::Opened;

const FOOTERS_MAX: usize = 64;

#[derive(Default)]
pub(super) struct Survey {
    pub evidence: NotationEvidence,
    pub sheets: usize,
    /// The lengths of rows that are longer than their header only by a separator at their end.
    pub padded: Vec<usize>,
    /// Lines that name the patient only below a sheet's rows, each with the place where its sheet starts.
    pub footers: Vec<(Place, Vec<Cell>)>,
}

impl Survey {
    pub fn of(opened: Opened, people: &mut People<'_>) -> Self {
        let (mut survey, mut dotted, mut is_ragged) = (Self::default(), None, false);
        let (mut sheet, mut header, mut is_named) = (HeaderSearch::default(), None::<Header>, false);
        let mut look = |row: Row| {
            if sheet.ends_before(&row) {
                (sheet, header, is_named) = Default::default();
            }
            if let Some(name) = sheet.name_before(&row) {
                survey.sheets += 1;
                for title in row.remarks.margins.iter().chain([&name]) {
                    Captions::survey(std::slice::from_ref(title), people);
                }
            }
            let is_caption = |_| labels::is_caption(&row.cells);
            if let Some(found) = sheet.header(&row) {
                survey.see_header(&found, &row.cells);
                found
                    .columns
                    .iter()
                    .filter_map(|column| column.group.as_ref())
                    .for_each(|it| people.see(TITLES, it, false));
                header = Some(found);
            } else if header.as_ref().map_or(sheet.rows <= HEADER_ROWS_MAX, is_caption) {
                if Captions::survey(&row.cells, people) && !is_named {
                    is_named = header.is_none();
                    let start = sheet.start.clone().filter(|_| !is_named && survey.footers.len() < FOOTERS_MAX);
                    survey.footers.extend(start.map(|start| (start, row.cells)));
                }
            } else if let Some(header) = &header {
                // With rows below it, it is a heading after all.
                while survey.footers.pop_if(|(start, _)| Some(&*start) == sheet.start.as_ref()).is_some() {
                    is_named = true;
                }
                let has_dot = |cell: &Cell| cell.text.contains('.') && notation::is_numeric(&cell.text);
                let length = row.cells.len();
                is_ragged |= length <= header.columns.len();
                if length > header.columns.len() && !survey.padded.contains(&length) {
                    survey.padded.extend((!header.may_be_split(&row.cells)).then_some(length));
                    dotted = dotted.or(row.cells.iter().any(has_dot).then_some(length));
                }
                survey.see_row(header, &row.cells, people);
            }
            Ok(())
        };
        // The second reading meets the same fault, and reports it.
        rows::each(opened, &mut look).ok();
        survey.padded.extend(dotted.filter(|_| !is_ragged));
        survey
    }

    fn see_header(&mut self, header: &Header, cells: &[Cell]) {
        header.cells(Role::Dated, cells).for_each(|(_, cell)| self.evidence.see_date(cell));
        for date in [Heading::Collected, Heading::Date] {
            header.cells(Role::Report(date), cells).for_each(|(_, cell)| self.evidence.see_date_title(&cell.text));
        }
    }

    fn see_row(&mut self, header: &Header, cells: &[Cell], people: &mut People<'_>) {
        for (column, cell) in header.columns.iter().zip(cells).filter(|(_, cell)| !cell.text.is_empty()) {
            if let Some(is_person) = other_columns::may_hold_people(column) {
                people.see(&column.title.text, &cell.text, is_person);
            }
            if other_columns::may_number_people(column, cell) {
                let of = |heading| header.cell(Role::Report(heading), cells).map(|cell| cell.text.as_str());
                let time = header.cell(Role::Time, cells).map(|cell| cell.text.as_str());
                let result = [of(Heading::Test), of(Heading::Collected).or(of(Heading::Date)), time];
                people.see_number(&column.title.text, &cell.text, result);
            }
            match column.role {
                Some(Role::Born | Role::Report(Heading::Collected | Heading::Date)) => self.evidence.see_date(cell),
                Some(Role::Dated | Role::Tested) => self.evidence.see_numbers(cell),
                Some(Role::Report(Heading::Value | Heading::Range | Heading::Low | Heading::High)) => {
                    self.evidence.see_numbers(cell)
                }
                _ => {}
            }
        }
    }
}
